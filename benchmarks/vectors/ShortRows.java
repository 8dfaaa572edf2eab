// Loops of 5 to 44 iterations, where the time goes to entering and leaving.
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;

public class ShortRows implements LongSupplier {
    private static final int ROUNDS = 25000;
    private static final int ROWS = 40;

    private final Random random = new Random(2);
    private final int[][] counts = new int[ROWS][];
    private final double[][] weights = new double[ROWS][];
    private final byte[][] words = new byte[ROWS][];
    private final double[] scaled = new double[64];
    private final byte[] masked = new byte[64];

    public ShortRows() {
        for (int row = 0; row < ROWS; row++) {
            int length = 5 + row * 17 % ROWS;
            counts[row] = random.ints(length).toArray();
            weights[row] = random.doubles(length).toArray();
            words[row] = new byte[length];
            random.nextBytes(words[row]);
        }
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + sums(round) + scale(round) + mask(round);
        }
        return checksum;
    }

    private long sums(int round) {
        long all = 0;
        for (int[] row : counts) {
            int sum = round;
            for (int count : row) {
                sum += count;
            }
            all ^= sum;
        }
        return all;
    }

    private long scale(int round) {
        Arrays.fill(scaled, 0);
        for (double[] row : weights) {
            for (int i = 0; i < row.length; i++) {
                scaled[i] += row[i] * round;
            }
        }
        return (long) scaled[round % 5];
    }

    private long mask(int round) {
        long all = 0;
        for (byte[] word : words) {
            for (int i = 0; i < word.length; i++) {
                masked[i] = (byte) (word[i] ^ round);
            }
            all += masked[3];
        }
        return all;
    }
}
