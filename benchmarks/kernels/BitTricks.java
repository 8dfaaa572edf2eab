// Stresses the bit operations of Integer and Long, and numbers of half precision.
import java.util.Random;
import java.util.function.LongSupplier;

public class BitTricks implements LongSupplier {
    private static final long EVEN_BITS = 0x5555_5555_5555_5555L;

    private final long[] words = new Random(5).longs(200_000).toArray();

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (long word : words) {
            long curve = Long.expand(word, EVEN_BITS) | Long.expand(word >>> 32, ~EVEN_BITS);
            checksum = Long.rotateLeft(checksum, 5) + Long.compress(curve, word) + Long.reverse(curve)
                    + Long.bitCount(curve) + Long.numberOfLeadingZeros(curve);
        }
        for (long word : words) {
            short half = Float.floatToFloat16((int) word * 0x1p-20f);
            checksum += (int) Float.float16ToFloat(half);
        }
        return checksum;
    }
}
