import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** What the benchmarks with several threads share. */
final class Workers {
    private Workers() {}

    /** Gives each of some new threads its number, and waits for them all. */
    static void run(int count, IntConsumer work) {
        var threads = IntStream.range(0, count).mapToObj(i -> Thread.ofPlatform().start(() -> work.accept(i))).toList();
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Takes a nanosecond or two for each step. */
    static long compute(long value, int steps) {
        for (int i = 0; i < steps; i++) {
            value = (value ^ value >>> 29) * 0x9E3779B97F4A7C15L + 1;
        }
        return value;
    }
}
