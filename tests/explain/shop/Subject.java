package shop;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** What the tests of `calix explain` look at. They find lines by their comments. */
public class Subject {
    record Point(int x, int y) {}

    static final Object LOCK = new Object();
    static Point last;
    static String label;
    static long total;
    static boolean stop;
    static volatile boolean stopVolatile;

    static int work(int x) {
        Point kept = new Point(x, 1); // escapes
        last = kept; // stored
        Point gone = new Point(x, 2); // removed
        synchronized (LOCK) { // locked
            total += gone.y;
        }
        label = "</script><img src=x onerror=console.log(1)>\033[2J";
        return x < 0 ? 0 : gone.x; // surprised
    }

    static int pure(int x) {
        Point point = new Point(x, x);
        return point == last ? 0 : point.y; // compared
    }

    static int indirectly(int x) {
        return work(x);
    }

    static int dispatch(IntUnaryOperator operator, int x) {
        return operator.applyAsInt(x); // dispatched
    }

    static void rarely() {}

    static void spin() {
        while (!stop) { } // spins
    }

    static void spinProperly() {
        while (!stopVolatile) { }
    }

    public static void main(String[] args) throws InterruptedException {
        if (args[0].equals("spin")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("saved")));
            for (Runnable loop : List.<Runnable>of(Subject::spin, Subject::spinProperly)) {
                Thread spinner = Thread.ofPlatform().start(loop);
                while (ManagementFactory.getThreadMXBean().getThreadCpuTime(spinner.threadId()) < 200_000_000) {
                    Thread.sleep(10);
                }
            }
            System.out.println("spinning");
            return;
        }
        List<IntUnaryOperator> operators = new ArrayList<>();
        operators.addAll(List.of(x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4, x -> x + 5, x -> x + 6));
        long sum = 0;
        for (int i = 0; i < 60_000; i++) { // loop
            sum += indirectly(i) + pure(i) + dispatch(operators.get(i % operators.size()), i);
        }
        work(-1);
        rarely();
        rarely();
        System.out.println(sum);
        if (!args[0].equals("return")) {
            System.exit(Integer.parseInt(args[0]));
        }
    }
}
