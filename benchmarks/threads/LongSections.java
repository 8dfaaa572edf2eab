import java.util.function.LongSupplier;

/** Two threads hold one monitor for about ten microseconds, half of their time. */
public class LongSections implements LongSupplier {
    private long total;

    @Override
    public long getAsLong() {
        total = 0;
        Workers.run(2, worker -> {
            long own = worker;
            for (int i = 0; i < 500; i++) {
                own = Workers.compute(own, 6000);
                synchronized (this) {
                    total += Workers.compute(own, 6000);
                }
            }
        });
        return total;
    }
}
