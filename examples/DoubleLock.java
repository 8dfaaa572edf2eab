/** Two synchronized increments end as one lock and one {@code += 2}. Try -XX:-EliminateLocks. */
public class DoubleLock {
    int counter;

    void work() {
        synchronized (this) {
            counter++;
        }
        synchronized (this) { // remark: lock-coarsened
            counter++;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        var shared = new DoubleLock();
        Runnable count = () -> {
            for (int i = 0; i < 200_000; i++) {
                shared.work();
            }
        };
        Thread rival = Thread.ofPlatform().start(count);
        count.run();
        rival.join();
        System.out.println(shared.counter);
    }
}
