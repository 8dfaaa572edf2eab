// Hot code of a class whose initializer is running must not let another thread past the class's barrier.
import java.util.concurrent.CountDownLatch;

public class RunningInitializer {
    static final CountDownLatch STARTED = new CountDownLatch(1);
    static Thread other;

    static class Slow {
        static int count;
        static String stage = "early";

        static {
            Slow instance = new Slow();
            for (int round = 0; round < 100_000; round++) count += step() + instance.stage().length();
            other = new Thread(new Reader(instance));
            other.start();
            try {
                STARTED.await();
                other.join(100);
            } catch (InterruptedException exception) {
                throw new AssertionError(exception);
            }
            stage = "late";
        }

        static int step() { return count & 1; }

        String stage() { return stage; }
    }

    record Reader(Slow instance) implements Runnable {
        public void run() {
            STARTED.countDown();
            System.out.println(instance.stage() + " " + Slow.count);
        }
    }

    public static void main(String[] args) throws Exception {
        Slow.step();
        other.join();
    }
}
