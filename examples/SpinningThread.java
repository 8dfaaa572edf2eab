/**
 * A thread that spins on a plain field never stops once its loop is compiled: the field is read once, ahead of the
 * loop. It stops under -Xint or -XX:-UseLoopInvariantCodeMotion. The cure is to declare {@code stop} volatile.
 */
public class SpinningThread {
    static volatile boolean started;
    static boolean stop;

    static void work() {
        started = true;
        while (!stop) { } // remark: load-hoisted endless-wait
    }

    public static void main(String[] args) throws InterruptedException {
        Thread spinner = Thread.ofPlatform().daemon().start(SpinningThread::work);
        do {
            Thread.sleep(500);
        } while (!started);
        stop = true;
        spinner.join(500);
        System.out.println(spinner.isAlive() ? "The thread still spins." : "The thread has stopped.");
    }
}
