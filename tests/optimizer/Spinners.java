// Says of each loop whether it sees its flag. Progress is counted in iterations, so that no outcome depends on time.
// A loop that does not is left running while the VM collects, dumps its threads and gets Ctrl-C.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import jdk.internal.misc.Signal;

public class Spinners {
    /** Enough for the loop to be compiled, if its thread waits for compilations. */
    static final long WARM = 200_000;

    /** An opaque store orders no other access. */
    final AtomicLong progress = new AtomicLong();
    volatile boolean ordered;
    boolean plain;

    void onVolatile() {
        for (long n = 0; !ordered; n++) {
            progress.setOpaque(n);
        }
    }

    void insideThis() {
        for (long n = 0; ; n++) {
            progress.setOpaque(n);
            synchronized (this) {
                if (plain) return;
            }
        }
    }

    void insideOut() {
        for (long n = 0; ; n++) {
            progress.setOpaque(n);
            synchronized (System.out) {
                if (plain) return;
            }
        }
    }

    /** Coarsening may join the two regions, but not those of different iterations. */
    void insideThisTwice() {
        for (long n = 0; ; n++) {
            synchronized (this) {
                progress.setOpaque(n);
            }
            synchronized (this) {
                if (plain) return;
            }
        }
    }

    void onPlain() {
        for (long n = 0; !plain; n++) {
            progress.setOpaque(n);
        }
    }

    void awaitProgress(Thread spinner) {
        for (long goal = progress.get() + WARM; progress.get() < goal && spinner.isAlive(); ) {
            Thread.yield();
        }
    }

    static Thread check(String name, Consumer<Spinners> loop, boolean writesUnderOut) {
        Spinners state = new Spinners();
        Thread spinner = Thread.ofPlatform().daemon().name(name).start(() -> loop.accept(state));
        state.awaitProgress(spinner);
        synchronized (writesUnderOut ? System.out : state) {
            state.plain = true;
            state.ordered = true;
        }
        state.awaitProgress(spinner);
        System.out.println(name + (spinner.isAlive() ? " spins" : " stops"));
        return spinner;
    }

    static void send(String signals) throws Exception {
        new ProcessBuilder("sh", "-c", "for s in " + signals + "; do kill -$s " + ProcessHandle.current().pid() + "; done").start();
    }

    public static void main(String[] args) throws Exception {
        check("volatile", Spinners::onVolatile, false);
        check("this", Spinners::insideThis, false);
        check("out", Spinners::insideOut, true);
        check("twice", Spinners::insideThisTwice, false);
        Thread spinner = check("plain", Spinners::onPlain, false);
        if (spinner.isAlive()) {
            System.gc();
            System.out.println("collected");
            // One thread dispatches signals in order, so the dump is complete when the later one is handled.
            CountDownLatch dumped = new CountDownLatch(1);
            Signal.handle(new Signal("WINCH"), signal -> dumped.countDown());
            send("QUIT WINCH");
            dumped.await();
            send("INT");
            spinner.join();
        }
    }
}
