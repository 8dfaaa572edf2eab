// Stresses binary formats: numbers written byte by byte, and read through ByteBuffer and a VarHandle.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.function.LongSupplier;

public class Messages implements LongSupplier {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private final int[] values = new Random(8).ints(16_000).toArray();
    private final byte[] bytes = new byte[values.length * Integer.BYTES];
    private final ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length);

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < 40; round++) {
            for (int i = 0; i < values.length; i++) {
                write(i * Integer.BYTES, values[i] + round);
            }
            checksum += read(ByteBuffer.wrap(bytes)) + read(direct.clear().put(bytes).flip());
            for (int offset = 0; offset < bytes.length; offset += Integer.BYTES) {
                checksum = checksum * 31 + (int) INTS.get(bytes, offset);
            }
        }
        return checksum;
    }

    private void write(int offset, int value) {
        bytes[offset] = (byte) (value >> 24);
        bytes[offset + 1] = (byte) (value >> 16);
        bytes[offset + 2] = (byte) (value >> 8);
        bytes[offset + 3] = (byte) value;
    }

    private static long read(ByteBuffer buffer) {
        long checksum = 0;
        while (buffer.remaining() >= 15) {
            checksum = checksum * 31 + buffer.get() + buffer.getShort() + buffer.getInt() + buffer.getLong();
        }
        return checksum;
    }
}
