// Small tables in registers (selectFrom), a fixed permutation (rearrange), and a large table in memory (gathers).
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

public class TableLookup implements LongSupplier {
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED.length() < 16
            ? ByteVector.SPECIES_128 : ByteVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final ByteVector DIGITS = ByteVector.fromArray(BYTES, "0123456789abcdef".repeat(4).getBytes(), 0);
    /** Exchanges the red and the blue of each pixel. */
    private static final VectorShuffle<Byte> SWAP = VectorShuffle.fromOp(BYTES, i -> i % 2 == 0 ? i ^ 2 : i);
    private static final int LENGTH = 4096;
    private static final int ROUNDS = 40_000;

    private final byte[] data = new byte[LENGTH];
    private final int[] palette;
    private final int[] colours;

    public TableLookup() {
        Random random = new Random(205);
        random.nextBytes(data);
        palette = random.ints(1024).toArray();
        colours = random.ints(LENGTH / 16, 0, palette.length).toArray();
    }

    @Override
    public long getAsLong() {
        byte[] pixels = data.clone();
        byte[] high = new byte[LENGTH];
        byte[] low = new byte[LENGTH];
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            swapChannels(pixels);
            toHex(pixels, high, low);
            checksum = checksum * 31 + high[round % LENGTH] + low[round % LENGTH] + sumOfColours();
        }
        return checksum + Arrays.hashCode(high) + Arrays.hashCode(low);
    }

    private static void swapChannels(byte[] pixels) {
        for (int i = 0; i < pixels.length; i += BYTES.length()) {
            ByteVector.fromArray(BYTES, pixels, i).rearrange(SWAP).intoArray(pixels, i);
        }
    }

    private static void toHex(byte[] bytes, byte[] high, byte[] low) {
        for (int i = 0; i < bytes.length; i += BYTES.length()) {
            ByteVector chunk = ByteVector.fromArray(BYTES, bytes, i);
            chunk.lanewise(VectorOperators.LSHR, 4).selectFrom(DIGITS).intoArray(high, i);
            chunk.and((byte) 15).selectFrom(DIGITS).intoArray(low, i);
        }
    }

    private int sumOfColours() {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < colours.length; i += INTS.length()) {
            sum = sum.add(IntVector.fromArray(INTS, palette, 0, colours, i));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }
}
