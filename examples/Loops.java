/** Loops are peeled, unswitched, unrolled and rid of their range checks. Try -XX:LoopUnrollLimit=0. */
public class Loops {
    static int work(int[] values, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) { // remark: loop-unrolled
            sum = sum * 31 ^ values[i]; // remark: range-check-removed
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

    static int climb(int[] values) {
        int climbed = 0, previous = 0;
        boolean isFirst = true;
        for (int value : values) { // remark: loop-peeled
            if (!isFirst) {
                climbed += Math.abs(value - previous);
            }
            previous = value;
            isFirst = false;
        }
        return climbed;
    }

    public static void main(String[] args) {
        int[] values = new int[100], source = new int[100];
        java.util.Arrays.setAll(source, i -> 99 - i);
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            fill(values, source, i % 2 == 0);
            sum += work(values, 50 + i % 50) + bytesOf(i) + climb(values);
        }
        System.out.println(sum);
    }
}
