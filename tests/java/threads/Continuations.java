// javac: --add-exports java.base/jdk.internal.vm=ALL-UNNAMED
// vm: --add-exports java.base/jdk.internal.vm=ALL-UNNAMED
// Continuations without virtual threads: generators, nesting, pinning, and moving between threads.
import java.util.Arrays;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer");
    static final ContinuationScope INNER = new ContinuationScope("inner");
    static long sum;

    public static void main(String[] args) throws Exception {
        generator();
        nested();
        pinned();
        underLocks();
    }

    static void walk(int depth, long path) {
        if (depth == 0) {
            sum = sum * 31 + path;
            Continuation.yield(OUTER);
            return;
        }
        walk(depth - 1, path * 2);
        walk(depth - 1, path * 2 + 1);
    }

    static void generator() {
        Continuation leaves = new Continuation(OUTER, () -> walk(14, 1));
        int runs = 0;
        for (; !leaves.isDone(); runs++) leaves.run();
        System.out.println(runs + " " + sum);

        Continuation failing = new Continuation(OUTER, () -> {
            Continuation.yield(OUTER);
            throw new ArithmeticException("thrown after a yield");
        });
        failing.run();
        try {
            failing.run();
        } catch (ArithmeticException e) {
            System.out.println(e.getMessage() + " " + failing.isDone());
        }
    }

    static void nested() throws InterruptedException {
        Continuation outer = new Continuation(OUTER, () -> {
            Continuation inner = new Continuation(INNER, () -> {
                Continuation.yield(INNER);
                Continuation.yield(OUTER);
                System.out.println("inner goes on in " + Thread.currentThread().getName());
            });
            inner.run();
            inner.run();
            System.out.println("inner is done " + inner.isDone());
        });
        outer.run();
        System.out.println(Arrays.stream(outer.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        Thread other = new Thread(outer::run, "other");
        other.start();
        other.join();
    }

    static void tryYield(String name) {
        try {
            Continuation.yield(OUTER);
            System.out.println(name + " has yielded");
        } catch (IllegalStateException e) {
            System.out.println(name + " " + e.getMessage());
        }
    }

    static class Initialized {
        static {
            tryYield("initializer");
        }
    }

    static void pinned() {
        Continuation continuation = new Continuation(OUTER, () -> {
            Continuation.pin();
            tryYield("critical section");
            Continuation.unpin();
            new Initialized();
            tryYield("free");
        });
        while (!continuation.isDone()) continuation.run();
    }

    static void lockThenYield(Object lock) {
        synchronized (lock) {
            sum++;
        }
        Continuation.yield(OUTER);
        synchronized (lock) {
            sum++;
        }
    }

    /** The continuation finds a lock stack of another depth each time. */
    static void underLocks() {
        Object lock = new Object();
        Continuation continuation = new Continuation(OUTER, () -> {
            for (int i = 0; i < 3; i++) lockThenYield(lock);
        });
        sum = 0;
        while (!continuation.isDone()) {
            synchronized (lock) {
                continuation.run();
            }
            continuation.run();
        }
        System.out.println(sum);
    }
}
