// modes: default interpreter optimized deoptimize
// Closes shared arenas under loops that have moved their check of the arena out. The memory is unmapped, so a late access would crash.
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.*;
import java.util.concurrent.atomic.AtomicInteger;

public class ClosingArenas {
    static final AtomicInteger ROUNDS = new AtomicInteger();

    /** It never ends but by the exception. */
    static void scribble(MemorySegment segment) {
        for (long i = 0; ; i++) segment.setAtIndex(JAVA_LONG, i & 0xfff, i);
    }

    static void sum(MemorySegment segment) {
        for (long total = 0; total != -1; ROUNDS.incrementAndGet()) {
            for (int i = 0; i < 0x1000; i++) total += segment.getAtIndex(JAVA_LONG, i) & 1;
        }
    }

    static Thread start(Thread.Builder builder, Runnable loop) {
        return builder.start(() -> {
            try {
                loop.run();
            } catch (IllegalStateException closed) {
                System.out.print(".");
            }
        });
    }

    public static void main(String[] args) throws Exception {
        for (int turn = 0; turn < 4; turn++) {
            Arena arena = Arena.ofShared();
            // So large a block is a mapping of its own.
            MemorySegment segment = arena.allocate(40 << 20);
            ROUNDS.set(0);
            Thread writer = start(Thread.ofPlatform(), () -> scribble(segment)), reader = start(Thread.ofVirtual(), () -> sum(segment));
            while (ROUNDS.get() < 20) Thread.sleep(1);
            arena.close();
            writer.join();
            reader.join();
        }
        System.out.println(" all have stopped");
    }
}
