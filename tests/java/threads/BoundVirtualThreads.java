// vm: -XX:+UnlockExperimentalVMOptions -XX:-VMContinuations
// modes: default
// Without continuations a virtual thread has an OS thread, and yet is listed with no platform threads.
import java.lang.management.ManagementFactory;

public class BoundVirtualThreads {
    public static void main(String[] args) throws InterruptedException {
        Thread.ofVirtual().start(() -> {
            Thread self = Thread.currentThread();
            System.out.println(self.getClass().getSimpleName() + " " + Thread.getAllStackTraces().containsKey(self));
            System.out.println(ManagementFactory.getThreadMXBean().getThreadInfo(self.threadId()));
        }).join();
    }
}
