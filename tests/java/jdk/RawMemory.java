// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// vm: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// Unsafe outside the heap, a mapped file that shrinks, and a shared arena that closes under its readers.
import java.lang.foreign.*;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import jdk.internal.misc.Unsafe;

public class RawMemory {
    static final Unsafe U = Unsafe.getUnsafe();
    static volatile int sink;

    static void blocks() {
        long block = U.reallocateMemory(U.allocateMemory(8), 32);
        U.setMemory(block, 32, (byte) 0x11);
        U.putLong(block + 1, 0x0102030405060708L);
        U.putFloatVolatile(null, block + 12, 1.5f);
        System.out.println(U.compareAndSetLong(null, block + 16, 0x1111111111111111L, -2) + " "
            + U.compareAndExchangeInt(null, block + 16, 0, 1) + " " + U.getShort(block + 3) + " " + (int) U.getChar(block + 17));
        U.copyMemory(block, block + 3, 20);
        for (int size = 2; size <= 8; size *= 2) {
            byte[] bytes = new byte[24];
            U.copySwapMemory(null, block, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, 24, size);
            System.out.println(Arrays.toString(bytes));
        }
        U.freeMemory(block);
    }

    static int sum(MappedByteBuffer buffer) {
        int sum = 0;
        for (int index = 0; index < buffer.capacity(); index += 512) sum += buffer.getInt(index);
        return sum;
    }

    static void shrinkingFile(int warmUp, boolean inBulk) throws Exception {
        Path file = Files.createTempFile("mapped", null);
        try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 16384);
            for (int round = 0; round < warmUp; round++) sink = sum(buffer);
            channel.truncate(0);
            if (inBulk) buffer.get(new byte[16384]); else sink = sum(buffer);
            // The error may come a little after the access.
            Thread.sleep(1);
            System.out.println("no error");
        } catch (InternalError error) {
            System.out.println("InternalError");
        }
    }

    static void closingArena() throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(1 << 22);
        CountDownLatch warm = new CountDownLatch(3);
        Thread reader = Thread.ofPlatform().start(() -> {
            try {
                for (int sum = 0; ; warm.countDown()) {
                    for (long index = 0; index < 1 << 16; index++) sum += segment.getAtIndex(ValueLayout.JAVA_INT, index);
                }
            } catch (IllegalStateException closed) {
                System.out.println(closed.getMessage());
            }
        });
        warm.await();
        arena.close();
        reader.join();
    }

    public static void main(String[] args) throws Exception {
        blocks();
        shrinkingFile(0, false);
        shrinkingFile(0, true);
        shrinkingFile(20_000, false);
        closingArena();
    }
}
