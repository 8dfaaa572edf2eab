// Finds line ends with firstTrue, and the separators outside quotes with toLong, as fast parsers of CSV and JSON do.
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.VectorSpecies;

public class ByteSearch implements LongSupplier {
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final int LENGTH = 1 << 15;
    private static final int ROUNDS = 2500;

    /** A vector's worth of line ends follows the text, so that no search runs out of it. */
    private final byte[] text = new byte[LENGTH + 64];

    public ByteSearch() {
        Random random = new Random(204);
        for (int i = 0; i < text.length; i++) {
            int kind = i < LENGTH ? random.nextInt(120) : 0;
            text[i] = (byte) (kind == 0 ? '\n' : kind < 3 ? '"' : kind < 12 ? ',' : 'a' + kind % 26);
        }
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + longestLine() + countFields();
        }
        return checksum;
    }

    private int longestLine() {
        int longest = 0;
        for (int start = 0; start < LENGTH; ) {
            int end = indexOf((byte) '\n', start);
            longest = Math.max(longest, end - start);
            start = end + 1;
        }
        return longest;
    }

    private int indexOf(byte wanted, int from) {
        for (int i = from; ; i += BYTES.length()) {
            int lane = ByteVector.fromArray(BYTES, text, i).eq(wanted).firstTrue();
            if (lane < BYTES.length()) {
                return i + lane;
            }
        }
    }

    private int countFields() {
        int fields = 0;
        long wasQuoted = 0;
        for (int i = 0; i < LENGTH; i += BYTES.length()) {
            ByteVector chunk = ByteVector.fromArray(BYTES, text, i);
            long quoted = prefixParity(chunk.eq((byte) '"').toLong()) ^ wasQuoted;
            fields += Long.bitCount(chunk.eq((byte) ',').or(chunk.eq((byte) '\n')).toLong() & ~quoted);
            wasQuoted = quoted >> 63;
        }
        return fields;
    }

    private static long prefixParity(long bits) {
        for (int shift = 1; shift < 64; shift *= 2) {
            bits ^= bits << shift;
        }
        return bits;
    }
}
