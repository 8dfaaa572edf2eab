// Loops that stop at the first element with some property.
import java.util.Random;
import java.util.function.LongSupplier;

public class Searches implements LongSupplier {
    private static final int ROUNDS = 20000;
    private static final int LENGTH = 1009;

    private final Random random = new Random(5);
    private final int[] a = random.ints(LENGTH).toArray();
    private final int[] b = a.clone();
    private final byte[] text = new byte[LENGTH];
    private final char[] copy = new char[LENGTH];

    public Searches() {
        for (int i = 0; i < LENGTH; i++) {
            text[i] = (byte) (i % 400 == 399 ? '\n' : i == 900 ? -1 : 'a' + random.nextInt(26));
        }
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + find(round) + mismatch(round) + lineEnd(round) + decode(round);
        }
        return checksum;
    }

    private long find(int round) {
        int wanted = a[round * 7 % LENGTH];
        for (int i = 0; i < a.length; i++) {
            if (a[i] == wanted) {
                return i;
            }
        }
        return -1;
    }

    private long mismatch(int round) {
        int changed = round * 11 % LENGTH;
        b[changed]++;
        int i = 0;
        while (i < a.length && a[i] == b[i]) {
            i++;
        }
        b[changed]--;
        return i;
    }

    private long lineEnd(int round) {
        for (int i = round % 500; i < text.length; i++) {
            if (text[i] == '\n' || text[i] == '\r') {
                return i;
            }
        }
        return -1;
    }

    private long decode(int round) {
        int i = round % 50;
        for (; i < text.length && text[i] >= 0; i++) {
            copy[i] = (char) text[i];
        }
        return i + copy[99];
    }
}
