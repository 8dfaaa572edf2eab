import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** One thread enters many monitors, some of them twice, and never finds one taken. */
public class FreeLocks implements LongSupplier {
    private static final class Counter {
        private long count;

        synchronized long add(int amount) {
            return count += amount;
        }

        synchronized long exchange(Counter other, int amount) {
            return other.add(amount) + add(-amount);
        }
    }

    private final Counter[] counters = Stream.generate(Counter::new).limit(256).toArray(Counter[]::new);

    @Override
    public long getAsLong() {
        long sum = 0;
        for (int i = 0; i < 256 * 400; i++) {
            sum += counters[i % 256].exchange(counters[(i * 7 + 1) % 256], 3);
        }
        return sum;
    }
}
