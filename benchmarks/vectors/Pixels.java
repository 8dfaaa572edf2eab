// Bytes and shorts, which Java computes as ints.
import java.util.Random;
import java.util.function.LongSupplier;

public class Pixels implements LongSupplier {
    private static final int ROUNDS = 6000;
    private static final int LENGTH = 4001;

    private final Random random = new Random(6);
    private final byte[] a = new byte[LENGTH];
    private final byte[] b = new byte[LENGTH];
    private final byte[] result = new byte[LENGTH];
    private final short[] sound = new short[LENGTH];
    private final int[] colours = random.ints(LENGTH).toArray();

    public Pixels() {
        random.nextBytes(a);
        random.nextBytes(b);
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + blend(round) + difference(round) + amplify(round) + grey(round);
        }
        return checksum;
    }

    private long blend(int round) {
        int share = round & 0xff;
        for (int i = 0; i < a.length; i++) {
            result[i] = (byte) (((a[i] & 0xff) * share + (b[i] & 0xff) * (256 - share)) >> 8);
        }
        return result[round % LENGTH];
    }

    private long difference(int round) {
        int sum = round;
        for (int i = 0; i < a.length; i++) {
            sum += Math.abs((a[i] & 0xff) - (b[i] & 0xff));
        }
        return sum;
    }

    private long amplify(int round) {
        int gain = round % 400;
        for (int i = 0; i < a.length; i++) {
            sound[i] = (short) Math.max(-32768, Math.min(32767, a[i] * gain));
        }
        return sound[round % LENGTH];
    }

    private long grey(int round) {
        for (int i = 0; i < colours.length; i++) {
            int colour = colours[i];
            result[i] = (byte) (((colour >> 16 & 0xff) + (colour >> 8 & 0xff) + (colour & 0xff)) / 3);
        }
        return result[round % LENGTH];
    }
}
