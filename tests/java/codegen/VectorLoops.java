import java.util.Arrays;
import java.util.Random;

/** Loops that run in vectors, at every length of their remainder, on arrays that may be one and the same. */
// vm: -Xbatch
public class VectorLoops {
    private static final int SIZE = 200;
    private static final Random RANDOM = new Random(3);
    private static final double[] EDGES = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, 1e-310, 3e38};

    public static void main(String[] args) {
        int[] ints = RANDOM.ints(SIZE).toArray();
        long[] longs = RANDOM.longs(SIZE).toArray();
        double[] doubles = RANDOM.doubles(SIZE, -9, 9).map(x -> x > 8 ? EDGES[RANDOM.nextInt(6)] : x).toArray();
        byte[] bytes = new byte[SIZE];
        RANDOM.nextBytes(bytes);
        char[] chars = new char[SIZE];
        short[] shorts = new short[SIZE];
        float[] floats = new float[SIZE];
        long all = 0;
        for (int round = 0; round < 3000; round++) {
            int n = SIZE - 40 - round % 37;
            int[] other = round % 3 == 0 ? ints : new int[SIZE];
            double[] result = new double[SIZE];
            shift(other, ints, round % 11, round % 7, n);
            narrow(bytes, round, n);
            widen(chars, bytes, n);
            multiply(shorts, chars, n);
            pack(bytes, shorts, ints, round, n);
            scramble(longs, ints, round, n);
            blend(floats, doubles, ints, n);
            clamp(result, doubles, floats, n);
            all = all * 31 + dot(ints, other, n) + least(longs, n) + count(ints, round << 20, n) + parity(bytes, n);
            all = all * 31 + Arrays.hashCode(result) + Arrays.hashCode(other) + Arrays.hashCode(shorts);
        }
        System.out.println(all);
        System.out.println(oddities(ints));
    }

    private static long oddities(int[] ints) {
        long all = 0;
        for (int round = 0; round < 3000; round++) {
            boolean isLate = round > 2900;
            int[] second = round % 50 == 1 || isLate ? null : ints;
            either(round % 50 == 0 ? null : ints, second, round % 20 != 2 && !isLate, SIZE);
            fromWrapped(ints, Integer.MAX_VALUE - round % 3, round, SIZE);
            all = all * 31 + Arrays.hashCode(ints);
        }
        return all;
    }

    /** The length of the chosen array must not be read ahead of the tests for null. */
    private static void either(int[] first, int[] second, boolean takesFirst, int n) {
        for (int i = 0; i < n && first != null && second != null; i++) {
            (takesFirst ? first : second)[i] += i;
        }
    }

    /** The first indices are negative, as sums that have wrapped. */
    private static void fromWrapped(int[] to, int start, int value, int n) {
        for (int i = 0; i < n; i++) {
            int index = i + start + Integer.MAX_VALUE;
            if (index >= 0 && index < to.length) {
                to[index] ^= value;
            }
        }
    }

    private static void shift(int[] to, int[] from, int toStart, int fromStart, int n) {
        for (int i = 0; i < n; i++) {
            to[toStart + i] = (from[fromStart + i] * 3 + i) ^ (from[fromStart + i] >> toStart);
        }
    }

    private static void narrow(byte[] bytes, int key, int n) {
        for (int i = 0; i < n; i++) {
            bytes[i] = (byte) (-bytes[i + 1] + (~bytes[i] ^ key));
        }
    }

    private static void widen(char[] to, byte[] from, int n) {
        for (int i = 0; i < n; i++) {
            to[i] = (char) (Math.abs(from[i]) << 7 | to[i] >>> 9);
        }
    }

    private static void multiply(short[] to, char[] from, int n) {
        for (int i = 1; i < n; i++) {
            to[i] = (short) (to[i] * from[i - 1] + 77);
        }
    }

    private static void pack(byte[] to, short[] shorts, int[] ints, int bias, int n) {
        for (int i = 0; i < n; i++) {
            to[i] += (byte) (Math.max(shorts[i], (byte) ints[i]) + bias >> 2);
        }
    }

    private static void scramble(long[] longs, int[] ints, int count, int n) {
        for (int i = 0; i < n; i++) {
            longs[i] = longs[i] * 0x9e3779b97f4a7c15L + (longs[i] >>> count) + ints[i];
            ints[i] += (int) longs[i];
        }
    }

    private static void blend(float[] to, double[] doubles, int[] ints, int n) {
        for (int i = 0; i < n; i++) {
            to[i] = (float) Math.sqrt(Math.abs(doubles[i])) - ints[i] / 3f;
        }
    }

    private static void clamp(double[] to, double[] doubles, float[] floats, int n) {
        for (int i = 0; i < n; i++) {
            double x = doubles[i], y = floats[i];
            to[i] = Math.fma(x < 0.5 ? x : y, -x, i);
        }
    }

    private static long dot(int[] x, int[] y, int n) {
        long sum = 9;
        for (int i = 0; i < n; i++) {
            sum += (long) x[i] * y[i];
        }
        return sum;
    }

    private static long least(long[] values, int n) {
        long least = 0;
        for (int i = 0; i < n; i++) {
            least = Math.min(least, values[i]);
        }
        return least;
    }

    private static int count(int[] values, int limit, int n) {
        int count = 0;
        for (int i = 0; i < n; i++) {
            if (values[i] < limit) {
                count++;
            }
        }
        return count;
    }

    private static int parity(byte[] bytes, int n) {
        int parity = 1;
        for (int i = 0; i < n; i++) {
            parity ^= bytes[i] & 0xff;
        }
        return parity;
    }
}
