// Loops that count down or by longs, and that read the neighbours of an element.
import java.util.Random;
import java.util.function.LongSupplier;

public class Neighbours implements LongSupplier {
    private static final int ROUNDS = 15000;
    private static final int LENGTH = 2003;

    private final Random random = new Random(8);
    private final int[] a = random.ints(LENGTH).toArray();
    private final int[] b = new int[LENGTH];
    private final double[] x = random.doubles(LENGTH, -99, 99).toArray();
    private final double[] y = new double[LENGTH];

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + smooth(round) + reverse(round) + knapsack(round) + byLongs(round);
        }
        return checksum;
    }

    private long smooth(int round) {
        for (int i = 1; i < x.length - 1; i++) {
            y[i] = (x[i - 1] + x[i] + x[i + 1]) * 0.25 + round;
        }
        return (long) y[1 + round % 99];
    }

    private long reverse(int round) {
        for (int i = 0; i < a.length; i++) {
            b[i] = a[a.length - 1 - i] + round;
        }
        return b[round % LENGTH];
    }

    private long knapsack(int round) {
        int weight = 1 + round % 90;
        for (int i = b.length - 1; i >= weight; i--) {
            b[i] = Math.max(b[i], b[i - weight] + 9);
        }
        return b[round % LENGTH];
    }

    private long byLongs(int round) {
        int sum = 0;
        for (long i = 0; i < a.length; i++) {
            sum += a[(int) i] & round;
        }
        return sum;
    }
}
