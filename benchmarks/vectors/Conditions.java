// Loops with branches: counts, clamps, and stores that only some iterations make.
import java.util.Random;
import java.util.function.LongSupplier;

public class Conditions implements LongSupplier {
    private static final int ROUNDS = 8000;
    private static final int LENGTH = 2003;

    private final Random random = new Random(4);
    private final int[] a = random.ints(LENGTH, -1000, 1000).toArray();
    private final int[] b = new int[LENGTH];
    private final double[] x = random.doubles(LENGTH, -99, 99).toArray();
    private final double[] y = new double[LENGTH];

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + count(round) + rectify(round) + update(round);
        }
        return checksum;
    }

    private long count(int round) {
        int limit = round % 500;
        int count = 0;
        for (int value : a) {
            if (value > limit && value < 900) {
                count++;
            }
        }
        return count;
    }

    private long rectify(int round) {
        double floor = round % 9;
        for (int i = 0; i < x.length; i++) {
            y[i] = x[i] > floor ? x[i] : x[i] * 0.01;
        }
        return (long) y[round % LENGTH];
    }

    private long update(int round) {
        int bit = 1 << round % 8;
        for (int i = 0; i < a.length; i++) {
            if ((a[i] & bit) != 0) {
                b[i] = a[i] + round;
            }
        }
        int at = round % LENGTH;
        return (a[at] & bit) == 0 ? 0 : b[at];
    }
}
