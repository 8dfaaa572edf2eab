import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;

/**
 * Runs generated loops over arrays. Each first sees ranges of its usual length, then ranges of any length, and at last
 * some that leave the arrays. Its two sets of arrays are often one.
 */
public abstract class LoopHarness extends Harness {
    static final int SIZE = 640;
    /** How far from its counter a loop may reach, in the first phases. */
    static final int MARGIN = 20;
    /** No access leaves a segment, since that would spoil the profiles that all later loops share. */
    static final int SLACK = SIZE + MARGIN;
    static final int[] USUAL_LENGTHS = {13, 45, 590};
    static final VarHandle INT_VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED;

    static final class Data {
        final boolean[] z = new boolean[SIZE];
        final byte[] b = new byte[SIZE];
        final char[] c = new char[SIZE];
        final short[] s = new short[SIZE];
        final int[] i = new int[SIZE];
        final long[] l = new long[SIZE];
        final float[] f = new float[SIZE];
        final double[] d = new double[SIZE];
        final byte[] wide = new byte[4 * SIZE + 4];
        final ByteBuffer buffer = ByteBuffer.wrap(wide).order(ByteOrder.LITTLE_ENDIAN);
        final MemorySegment segment = Arena.global().allocate(INT, 5 * SIZE);
        int total;

        Data(int seed) {
            var random = new Random(seed);
            random.nextBytes(wide);
            MemorySegment.copy(random.ints(5 * SIZE).toArray(), 0, segment, INT, 0, 5 * SIZE);
            for (int k = 0; k < SIZE; k++) {
                l[k] = random.nextInt(8) == 0
                        ? EDGES[random.nextInt(EDGES.length)] : random.nextLong() >> random.nextInt(64);
                d[k] = random.nextInt(k < SIZE / 2 ? 400 : 8) == 0
                        ? ODDITIES[random.nextInt(ODDITIES.length)] : l[k] % 99 / 4.0;
                z[k] = random.nextBoolean();
                b[k] = (byte) l[k];
                c[k] = (char) (l[k] >> 3);
                s[k] = (short) l[k];
                i[k] = (int) l[k];
                f[k] = (float) d[k];
            }
        }

        /** Gives a hash of the contents, and replaces them. */
        int renew(Data from) {
            int hash = Arrays.deepHashCode(new Object[] {z, b, c, s, i, l, f, d, wide, segment.toArray(INT)});
            Object[] pairs = {from.z, z, from.b, b, from.c, c, from.s, s, from.i, i, from.l, l, from.f, f, from.d, d};
            for (int k = 0; k < pairs.length; k += 2) {
                System.arraycopy(pairs[k], 0, pairs[k + 1], 0, SIZE);
            }
            System.arraycopy(from.wide, 0, wide, 0, wide.length);
            segment.copyFrom(from.segment);
            return hash + total;
        }
    }

    interface Loop {
        long run(Data x, Data y, int from, int to, int near, int i0, long l0, float f0, double d0);
    }

    static final Data[] ORIGINALS = {new Data(1), new Data(2)};
    static final Data X = new Data(1);
    static final Data Y = new Data(2);

    abstract Loop[] loops();

    @Override
    Method[] methods() {
        return new Method[0];
    }

    static long callOnce(Loop loop, int usualLength) {
        int length = phase == 0 ? usualLength - random(5) : random(2) == 0 ? random(70) : random(SIZE - 2 * MARGIN);
        int from = MARGIN + random(SIZE - 2 * MARGIN - length) + (sometimes(2) ? random(2 * SIZE) - SIZE : 0);
        long wide = (long) someInt() << random(40);
        try {
            return loop.run(X, random(3) == 0 ? X : Y, from, from + length, random(2 * MARGIN - 4) - MARGIN + 2,
                    someInt(), wide, (float) someDouble(), someDouble());
        } catch (RuntimeException e) {
            return e.getClass().getSuperclass().getName().hashCode();
        }
    }

    @Override
    void run() {
        var line = new StringBuilder(getClass().getName());
        seed = getClass().getName().hashCode();
        for (Loop loop : loops()) {
            int usualLength = USUAL_LENGTHS[random(USUAL_LENGTHS.length)];
            for (phase = 0; phase < 3; phase++) {
                long sum = 0;
                for (int round = 1; round <= 80; round++) {
                    sum = sum * 31 + callOnce(loop, usualLength);
                    sum += round % 4 == 0 ? X.renew(ORIGINALS[0]) * 7L + Y.renew(ORIGINALS[1]) : 0;
                }
                line.append(' ').append(sum);
            }
        }
        System.out.println(line);
    }
}
