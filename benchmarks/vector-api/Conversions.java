// Takes audio samples from shorts to floats and back, and mixes them with saturation.
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

public class Conversions implements LongSupplier {
    private static final int BITS = Math.max(128, FloatVector.SPECIES_PREFERRED.vectorBitSize());
    private static final VectorSpecies<Float> FLOATS = VectorShape.forBitSize(BITS).withLanes(float.class);
    private static final VectorSpecies<Short> SHORTS = VectorShape.forBitSize(BITS).withLanes(short.class);
    private static final VectorSpecies<Short> FEW_SHORTS = VectorShape.forBitSize(BITS / 2).withLanes(short.class);
    private static final int LENGTH = 2048;
    private static final int ROUNDS = 60_000;

    private final short[] samples = new short[LENGTH];

    public Conversions() {
        Random random = new Random(207);
        for (int i = 0; i < LENGTH; i++) {
            samples[i] = (short) random.nextInt();
        }
    }

    @Override
    public long getAsLong() {
        short[] sound = samples.clone();
        float[] levels = new float[LENGTH];
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            decode(sound, levels);
            encode(levels, 9000f + round % 40_000, sound);
            mix(samples, sound);
            checksum = checksum * 31 + sound[round % LENGTH];
        }
        return checksum + Arrays.hashCode(sound);
    }

    private static void decode(short[] sound, float[] levels) {
        for (int i = 0; i < sound.length; i += SHORTS.length()) {
            ShortVector chunk = ShortVector.fromArray(SHORTS, sound, i);
            ((FloatVector) chunk.convert(VectorOperators.S2F, 0)).mul(1f / 32768).intoArray(levels, i);
            ((FloatVector) chunk.convert(VectorOperators.S2F, 1)).mul(1f / 32768).intoArray(levels, i + FLOATS.length());
        }
    }

    private static void encode(float[] levels, float gain, short[] sound) {
        for (int i = 0; i < levels.length; i += FLOATS.length()) {
            FloatVector clipped = FloatVector.fromArray(FLOATS, levels, i).mul(gain).max(-32768f).min(32767f);
            ((ShortVector) clipped.castShape(FEW_SHORTS, 0)).intoArray(sound, i);
        }
    }

    private static void mix(short[] from, short[] into) {
        for (int i = 0; i < from.length; i += SHORTS.length()) {
            ShortVector other = ShortVector.fromArray(SHORTS, from, i);
            ShortVector.fromArray(SHORTS, into, i).lanewise(VectorOperators.SADD, other).intoArray(into, i);
        }
    }
}
