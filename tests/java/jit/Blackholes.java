// modes: default optimized
// vm: -Xbatch -XX:+UnlockExperimentalVMOptions -XX:CompileCommand=quiet -XX:CompileCommand=blackhole,Blackholes::use*
// What a blackhole gets must be computed, also an object that nothing else sees.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

public class Blackholes {
    static final int CALLS = 100_000;

    static void use() {}

    static void use(int i, long l, float f, double d, Object none, Object some) {}

    static void work(int i) {
        use();
        use(i * i, 5L, i / 3f, Math.sqrt(i), null, new long[8]);
    }

    public static void main(String[] args) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (int round = 0; round < 3; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < CALLS; i++) work(i);
            System.out.println(threads.getCurrentThreadAllocatedBytes() - before >= 64L * CALLS);
        }
    }
}
