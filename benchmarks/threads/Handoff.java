import java.util.function.LongSupplier;

/** Two threads take strict turns, with wait and notify. */
public class Handoff implements LongSupplier {
    private long turns;

    @Override
    public long getAsLong() {
        turns = 0;
        Workers.run(2, worker -> {
            for (int i = 0; i < 500; i++) {
                takeTurn(worker);
            }
        });
        return turns;
    }

    private synchronized void takeTurn(int worker) {
        try {
            while (turns % 2 != worker) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        turns++;
        notify();
    }
}
