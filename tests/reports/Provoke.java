// Makes the VM crash, or sends it SIGQUIT.
import java.util.concurrent.CountDownLatch;
import jdk.internal.misc.Signal;
import jdk.internal.misc.Unsafe;

public class Provoke {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("crash")) Unsafe.getUnsafe().setMemory(8, 1, (byte) 0);
        // One thread dispatches signals in order, so the dump is complete when the later one is handled.
        CountDownLatch dumped = new CountDownLatch(1);
        Signal.handle(new Signal("WINCH"), signal -> dumped.countDown());
        synchronized (new StringBuilder()) {
            long pid = ProcessHandle.current().pid();
            new ProcessBuilder("sh", "-c", "kill -QUIT " + pid + "; kill -WINCH " + pid).start();
            dumped.await();
        }
        System.out.println("still running");
    }
}
