// Sums, products and extremes, alone and several in one loop.
import java.util.Random;
import java.util.function.LongSupplier;

public class Reductions implements LongSupplier {
    private static final int ROUNDS = 20000;
    private static final int LENGTH = 2003;

    private final Random random = new Random(3);
    private final int[] a = random.ints(LENGTH).toArray();
    private final int[] b = random.ints(LENGTH).toArray();
    private final double[] x = random.doubles(LENGTH, -99, 99).toArray();

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + dot(round) + wideSum(round) + spread(round) + largest(round);
        }
        return checksum;
    }

    private long dot(int round) {
        int sum = round;
        for (int i = 0; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return sum;
    }

    private long wideSum(int round) {
        long sum = round;
        for (int value : a) {
            sum += value;
        }
        return sum;
    }

    private long spread(int round) {
        int least = round;
        int most = round;
        for (int value : b) {
            least = Math.min(least, value);
            if (value > most) {
                most = value;
            }
        }
        return (long) most - least;
    }

    private long largest(int round) {
        double most = round % 7;
        for (double value : x) {
            most = Math.max(most, Math.abs(value));
        }
        return (long) most;
    }
}
