import java.util.function.LongSupplier;

/** Two threads do little but take turns in one monitor. */
public class ShortSections implements LongSupplier {
    private long total;

    @Override
    public long getAsLong() {
        total = 0;
        Workers.run(2, worker -> {
            long own = worker;
            for (int i = 0; i < 100_000; i++) {
                own = Workers.compute(own, 10);
                synchronized (this) {
                    total += Workers.compute(own, 2);
                }
            }
        });
        return total;
    }
}
