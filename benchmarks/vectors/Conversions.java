// Casts between the kinds of numbers, rounding, and counts of bits.
import java.util.Random;
import java.util.function.LongSupplier;

public class Conversions implements LongSupplier {
    private static final int ROUNDS = 15000;
    private static final int LENGTH = 2003;

    private final Random random = new Random(7);
    private final int[] a = random.ints(LENGTH).toArray();
    private final double[] x = random.doubles(LENGTH, -99, 99).toArray();
    private final long[] bits = random.longs(LENGTH).toArray();
    private final float[] singles = new float[LENGTH];
    private final int[] whole = new int[LENGTH];
    private final double[] rounded = new double[LENGTH];

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + toFloat(round) + toInt(round) + floor(round) + distance(round);
        }
        return checksum;
    }

    private long toFloat(int round) {
        for (int i = 0; i < a.length; i++) {
            singles[i] = a[i] * 0.001f + round;
        }
        return (long) singles[round % LENGTH];
    }

    private long toInt(int round) {
        for (int i = 0; i < x.length; i++) {
            whole[i] = (int) (x[i] * round);
        }
        return whole[round % LENGTH];
    }

    private long floor(int round) {
        for (int i = 0; i < x.length; i++) {
            rounded[i] = Math.floor(x[i] + round);
        }
        return (long) rounded[round % LENGTH];
    }

    private long distance(int round) {
        int count = 0;
        for (long word : bits) {
            count += Long.bitCount(word ^ round);
        }
        return count;
    }
}
