// modes: default optimized deoptimize
// Loops too long to go without a poll give the same results in strips, and do not hold up a collection.
public class LongLoops {
    static int sum(int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++) sum = sum * 31 + i;
        return sum;
    }

    static long down(int from, int to) {
        long sum = 0;
        for (int i = from; i >= to && i >= -2_000_000_000; i -= 3) sum += i ^ sum >>> 7;
        return sum;
    }

    static int fill(byte[] bytes, int length) {
        int sum = 0;
        for (int i = 0; i < length; i++) bytes[i] += 3;
        for (int i = 0; i < length; i++) sum += bytes[i] + i;
        return sum;
    }

    /** Takes minutes for all ints. */
    static double slow(int count) {
        double x = 1;
        for (int i = 0; i < count; i++) {
            x = 1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(x)))));
            x = 1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(x)))));
            x = 1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(1 + 1 / Math.sqrt(x)))));
        }
        return x;
    }

    static double sink;

    public static void main(String[] args) throws InterruptedException {
        byte[] bytes = new byte[30_000_001];
        for (int round = 0; round < 3; round++) {
            long warm = 0;
            for (int i = 0; i < 6000; i++) warm += sum(i, i + 50) + down(i + 50, i) + fill(bytes, 50) + (long) slow(10);
            System.out.println(warm + " " + sum(Integer.MAX_VALUE - 40_000_000, Integer.MAX_VALUE));
            System.out.println(down(60_000_000, -60_000_001) + " " + fill(bytes, bytes.length));
        }
        Thread counter = new Thread(() -> sink = slow(Integer.MAX_VALUE));
        counter.setDaemon(true);
        counter.start();
        for (int i = 0; i < 3; i++) {
            Thread.sleep(50);
            System.gc();
        }
        System.out.println(counter.isAlive());
    }
}
