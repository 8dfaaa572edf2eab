/** Loops are unswitched, unrolled and rid of their range checks. Try -XX:LoopUnrollLimit=0. */
public class Loops {
    static int work(int[] values, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) { // remark: loop-unrolled
            sum += values[i]; // remark: range-check-removed
        }
        return sum;
    }

    static int bytesOf(int value) {
        int sum = 0;
        for (int shift = 0; shift < 32; shift += 8) { // remark: loop-unrolled
            sum += value >>> shift & 0xff;
        }
        return sum;
    }

    static void fill(int[] values, int[] source, boolean copies) {
        for (int i = 0; i < values.length; i++) {
            if (copies) { // remark: loop-unswitched
                values[i] = source[i];
            } else {
                values[i] ^= i;
            }
        }
    }

    static int firstBelow(int[] values, int limit, boolean isEnabled) {
        int i = 0;
        while (values[i] >= limit) {
            if (!isEnabled) { // remark: loop-peeled
                return -1;
            }
            i++;
        }
        return i;
    }

    public static void main(String[] args) {
        int[] values = new int[100], source = new int[100];
        java.util.Arrays.setAll(source, i -> 99 - i);
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            fill(values, source, i % 2 == 0);
            sum += work(values, 50 + i % 50) + bytesOf(i) + firstBelow(source, 50, i % 4 != 0);
        }
        System.out.println(sum);
    }
}
