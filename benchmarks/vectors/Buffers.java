// Loops over a byte buffer, a view of a byte array, and memory segments.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.function.LongSupplier;

public class Buffers implements LongSupplier {
    private static final int ROUNDS = 15000;
    private static final int LENGTH = 2003;
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private final byte[] bytes = new byte[4 * LENGTH];
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(4 * LENGTH).order(ByteOrder.nativeOrder());
    private final MemorySegment source = Arena.ofAuto().allocate(ValueLayout.JAVA_INT, LENGTH);
    private final MemorySegment target = Arena.ofAuto().allocate(ValueLayout.JAVA_INT, LENGTH);
    private final MemorySegment onHeap = MemorySegment.ofArray(new long[LENGTH]);

    public Buffers() {
        new Random(9).nextBytes(bytes);
        buffer.put(0, bytes);
        source.copyFrom(MemorySegment.ofArray(bytes));
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + sumBuffer(round) + sumView(round) + mapSegment(round) + fillSegment(round);
        }
        return checksum;
    }

    private long sumBuffer(int round) {
        int sum = round;
        for (int at = 0; at < 4 * LENGTH; at += 4) {
            sum += buffer.getInt(at);
        }
        return sum;
    }

    private long sumView(int round) {
        int sum = round;
        for (int i = 0; i < LENGTH; i++) {
            sum += (int) INTS.get(bytes, 4 * i);
        }
        return sum;
    }

    private long mapSegment(int round) {
        for (long i = 0; i < LENGTH; i++) {
            target.setAtIndex(ValueLayout.JAVA_INT, i, source.getAtIndex(ValueLayout.JAVA_INT, i) + round);
        }
        return target.getAtIndex(ValueLayout.JAVA_INT, round % LENGTH);
    }

    private long fillSegment(int round) {
        for (int i = 0; i < LENGTH; i++) {
            onHeap.setAtIndex(ValueLayout.JAVA_LONG, i, (long) i + round);
        }
        return onHeap.getAtIndex(ValueLayout.JAVA_LONG, round % LENGTH);
    }
}
