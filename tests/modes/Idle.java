// stock: -XX:+UseG1GC -XX:G1PeriodicGCInterval=100 -XX:-G1PeriodicGCInvokesConcurrent
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

// Drops 80 MB of old data, and does nothing until a collection has noticed.
public class Idle {
    static long[][] data = new long[1000][10_000];

    public static void main(String[] args) throws InterruptedException {
        System.gc();
        var queue = new ReferenceQueue<Object>();
        var reference = new WeakReference<Object>(data, queue);
        data = null;
        System.out.println(queue.remove() == reference);
    }
}
