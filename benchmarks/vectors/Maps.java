// Element-wise arithmetic on long arrays.
import java.util.Random;
import java.util.function.LongSupplier;

public class Maps implements LongSupplier {
    private static final int ROUNDS = 20000;
    private static final int LENGTH = 2003;

    private final Random random = new Random(1);
    private final int[] a = random.ints(LENGTH).toArray();
    private final int[] b = random.ints(LENGTH).toArray();
    private final int[] c = new int[LENGTH];
    private final double[] x = random.doubles(LENGTH, -99, 99).toArray();
    private final double[] y = random.doubles(LENGTH, -99, 99).toArray();
    private final double[] z = new double[LENGTH];
    private final long[] keys = random.longs(LENGTH).toArray();
    private final long[] mixed = new long[LENGTH];

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + add(round) + polynomial(round) + scramble(round) + fill(round);
        }
        return checksum;
    }

    private long add(int round) {
        for (int i = 0; i < c.length; i++) {
            c[i] = a[i] + b[i] + round;
        }
        return c[round % LENGTH];
    }

    private long polynomial(int round) {
        for (int i = 0; i < z.length; i++) {
            z[i] = (x[i] * round + y[i]) * x[i] + 0.5;
        }
        return (long) z[round % LENGTH];
    }

    private long scramble(int round) {
        for (int i = 0; i < keys.length; i++) {
            long key = (keys[i] + round) * 0x9e3779b97f4a7c15L;
            mixed[i] = key ^ key >>> 29;
        }
        return mixed[round % LENGTH];
    }

    private long fill(int round) {
        for (int i = 0; i < c.length; i++) {
            c[i] = i * 3 + round;
        }
        return c[round % LENGTH];
    }
}
