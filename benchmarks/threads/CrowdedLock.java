import java.util.function.LongSupplier;

/** Thirty-two threads want one monitor. */
public class CrowdedLock implements LongSupplier {
    private long total;

    @Override
    public long getAsLong() {
        total = 0;
        Workers.run(32, worker -> {
            long own = worker;
            for (int i = 0; i < 4000; i++) {
                own = Workers.compute(own, 100);
                synchronized (this) {
                    total += Workers.compute(own, 50);
                }
            }
        });
        return total;
    }
}
