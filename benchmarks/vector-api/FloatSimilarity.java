// Dot product and cosine of float embeddings, with several accumulators, as a search engine computes them.
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public class FloatSimilarity implements LongSupplier {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final int DIMENSIONS = 388;
    private static final int DOCUMENTS = 64;
    private static final int ROUNDS = 40;

    private final float[][] documents = new float[DOCUMENTS][DIMENSIONS];

    public FloatSimilarity() {
        Random random = new Random(201);
        for (float[] document : documents) {
            for (int i = 0; i < DIMENSIONS; i++) {
                // Small integers add up exactly, in whichever order the lanes are reduced.
                document[i] = random.nextInt(-9, 10);
            }
        }
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (float[] query : documents) {
                for (float[] document : documents) {
                    checksum = checksum * 31 + (long) dot(query, document) + Float.floatToIntBits(cosine(query, document));
                }
            }
        }
        return checksum;
    }

    private static float dot(float[] a, float[] b) {
        int lanes = FLOATS.length();
        int limit = FLOATS.loopBound(a.length);
        FloatVector first = FloatVector.zero(FLOATS);
        FloatVector second = first;
        FloatVector third = first;
        FloatVector fourth = first;
        int i = 0;
        for (; i < limit - 3 * lanes; i += 4 * lanes) {
            first = addProduct(first, a, b, i);
            second = addProduct(second, a, b, i + lanes);
            third = addProduct(third, a, b, i + 2 * lanes);
            fourth = addProduct(fourth, a, b, i + 3 * lanes);
        }
        for (; i < limit; i += lanes) {
            first = addProduct(first, a, b, i);
        }
        float sum = first.add(second).add(third.add(fourth)).reduceLanes(VectorOperators.ADD);
        for (; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return sum;
    }

    private static FloatVector addProduct(FloatVector sum, float[] a, float[] b, int at) {
        return FloatVector.fromArray(FLOATS, a, at).fma(FloatVector.fromArray(FLOATS, b, at), sum);
    }

    private static float cosine(float[] a, float[] b) {
        FloatVector products = FloatVector.zero(FLOATS);
        FloatVector squaresOfA = FloatVector.zero(FLOATS);
        FloatVector squaresOfB = FloatVector.zero(FLOATS);
        int i = 0;
        for (int limit = FLOATS.loopBound(a.length); i < limit; i += FLOATS.length()) {
            FloatVector x = FloatVector.fromArray(FLOATS, a, i);
            FloatVector y = FloatVector.fromArray(FLOATS, b, i);
            products = x.fma(y, products);
            squaresOfA = x.fma(x, squaresOfA);
            squaresOfB = y.fma(y, squaresOfB);
        }
        float product = products.reduceLanes(VectorOperators.ADD);
        float normOfA = squaresOfA.reduceLanes(VectorOperators.ADD);
        float normOfB = squaresOfB.reduceLanes(VectorOperators.ADD);
        for (; i < a.length; i++) {
            product += a[i] * b[i];
            normOfA += a[i] * a[i];
            normOfB += b[i] * b[i];
        }
        return (float) (product / Math.sqrt((double) normOfA * normOfB));
    }
}
