// Dot product and squared distance of quantized embeddings in memory segments: bytes are widened, then summed as ints.
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.B2I;
import static jdk.incubator.vector.VectorOperators.B2S;
import static jdk.incubator.vector.VectorOperators.S2I;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

public class ByteSimilarity implements LongSupplier {
    private static final int BITS = Math.max(256, IntVector.SPECIES_PREFERRED.vectorBitSize());
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_64.withShape(VectorShape.forBitSize(BITS));
    private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_64.withShape(VectorShape.forBitSize(BITS / 2));
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_64.withShape(VectorShape.forBitSize(BITS / 4));
    private static final int DIMENSIONS = 768;
    private static final int DOCUMENTS = 64;
    private static final int ROUNDS = 16;

    private final byte[][] queries = new byte[DOCUMENTS][DIMENSIONS];
    private final MemorySegment[] documents = new MemorySegment[DOCUMENTS];

    public ByteSimilarity() {
        Random random = new Random(202);
        for (int i = 0; i < DOCUMENTS; i++) {
            random.nextBytes(queries[i]);
            documents[i] = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, queries[i]);
        }
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (byte[] query : queries) {
                for (MemorySegment document : documents) {
                    checksum = checksum * 31 + dot(query, document) + squaredDistance(query, document);
                }
            }
        }
        return checksum;
    }

    private static int dot(byte[] query, MemorySegment document) {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < query.length; i += BYTES.length()) {
            Vector<Short> x = ByteVector.fromArray(BYTES, query, i).convertShape(B2S, SHORTS, 0);
            Vector<Short> y = ByteVector.fromMemorySegment(BYTES, document, i, LITTLE_ENDIAN).convertShape(B2S, SHORTS, 0);
            sum = sum.add(x.mul(y).convertShape(S2I, INTS, 0));
        }
        return sum.reduceLanes(ADD);
    }

    private static int squaredDistance(byte[] query, MemorySegment document) {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < query.length; i += BYTES.length()) {
            Vector<Integer> x = ByteVector.fromArray(BYTES, query, i).convertShape(B2I, INTS, 0);
            Vector<Integer> y = ByteVector.fromMemorySegment(BYTES, document, i, LITTLE_ENDIAN).convertShape(B2I, INTS, 0);
            Vector<Integer> difference = x.sub(y);
            sum = sum.add(difference.mul(difference));
        }
        return sum.reduceLanes(ADD);
    }
}
