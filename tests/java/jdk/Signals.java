// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// vm: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// modes: default collect
// Handlers of a program's own, the signals that the VM keeps, and the shutdown that SIGTERM starts.
import java.util.concurrent.SynchronousQueue;
import jdk.internal.misc.Signal;

public class Signals {
    public static void main(String[] args) throws Exception {
        SynchronousQueue<String> handled = new SynchronousQueue<>();
        Signal.Handler handler = signal -> {
            while (!handled.offer(signal + " " + Thread.currentThread().isDaemon())) Thread.yield();
        };
        Signal user = new Signal("USR1");
        Signal.handle(user, handler);
        for (int round = 0; round < 3; round++) {
            Signal.raise(user);
            System.out.println(handled.take());
        }
        System.out.println(Signal.handle(user, Signal.Handler.SIG_IGN) == handler);
        for (String name : new String[] {"QUIT", "SEGV", "KILL", "NOPE"}) {
            try {
                Signal.handle(new Signal(name), handler);
            } catch (IllegalArgumentException refused) {
                System.out.println(refused.getMessage());
            }
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Signal.raise(new Signal("TERM"));
        Thread.currentThread().join();
    }
}
