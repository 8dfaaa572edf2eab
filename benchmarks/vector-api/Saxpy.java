// y += a * x over rows of many lengths, with masks instead of a scalar loop for the last elements.
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorSpecies;

public class Saxpy implements LongSupplier {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final int ROWS = 24;
    private static final int ROUNDS = 10_000;

    private final float[][] rows = new float[ROWS][];

    public Saxpy() {
        Random random = new Random(203);
        for (int row = 0; row < ROWS; row++) {
            rows[row] = new float[random.nextInt(20, 300)];
            for (int i = 0; i < rows[row].length; i++) {
                rows[row][i] = random.nextFloat();
            }
        }
    }

    @Override
    public long getAsLong() {
        float[][] sums = new float[ROWS][];
        for (int row = 0; row < ROWS; row++) {
            sums[row] = new float[rows[row].length];
        }
        for (int round = 0; round < ROUNDS; round++) {
            for (int row = 0; row < ROWS; row++) {
                maskedTail(round * 0.001f, rows[row], sums[row]);
                maskedThroughout(-0.5f, rows[row], sums[row]);
            }
        }
        long checksum = 0;
        for (float[] row : sums) {
            for (float sum : row) {
                checksum = checksum * 31 + Float.floatToIntBits(sum);
            }
        }
        return checksum;
    }

    private static void maskedTail(float a, float[] x, float[] y) {
        int i = 0;
        for (; i < FLOATS.loopBound(x.length); i += FLOATS.length()) {
            FloatVector.fromArray(FLOATS, x, i).mul(a).add(FloatVector.fromArray(FLOATS, y, i)).intoArray(y, i);
        }
        VectorMask<Float> rest = FLOATS.indexInRange(i, x.length);
        FloatVector.fromArray(FLOATS, x, i, rest).mul(a).add(FloatVector.fromArray(FLOATS, y, i, rest)).intoArray(y, i, rest);
    }

    private static void maskedThroughout(float a, float[] x, float[] y) {
        for (int i = 0; i < x.length; i += FLOATS.length()) {
            VectorMask<Float> mask = FLOATS.indexInRange(i, x.length);
            FloatVector scaled = FloatVector.fromArray(FLOATS, x, i, mask).mul(a);
            scaled.add(FloatVector.fromArray(FLOATS, y, i, mask)).intoArray(y, i, mask);
        }
    }
}
