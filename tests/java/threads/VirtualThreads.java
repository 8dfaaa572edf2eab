// vm: -Xmx128m -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// Virtual threads on two carriers: nothing here ends unless blocking unmounts.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

public class VirtualThreads {
    static final ScopedValue<Integer> ID = ScopedValue.newInstance();
    static final LongAdder total = new LongAdder();
    static int counter;

    interface Body {
        void run(int index) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        parking();
        monitors();
        waiting();
        deepStacks();
        invalidation();
        scopedValues();
        traces();
        pinning();
    }

    static Thread start(int index, Body body) {
        return Thread.startVirtualThread(() -> {
            try {
                body.run(index);
            } catch (Exception e) {
                System.out.println(e);
            }
        });
    }

    static List<Thread> startMany(int count, Body body) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) threads.add(start(i, body));
        return threads;
    }

    static void finish(String name, List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
        System.out.println(name + " " + total.sumThenReset());
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void parking() throws Exception {
        CountDownLatch all = new CountDownLatch(1000);
        finish("parked holding monitors", startMany(1000, i -> {
            Object own = new Object();
            int[] moved = {i};
            synchronized (own) {
                synchronized (own) {
                    all.countDown();
                    if (i == 500) System.gc();
                    all.await();
                }
                total.add(Thread.holdsLock(own) ? moved[0] : -1);
            }
        }));
    }

    static synchronized double increment(double kept, long wide) {
        int seen = counter;
        if (seen % 64 == 0) Thread.yield();
        counter = seen + 1;
        return kept + wide;
    }

    static void monitors() throws Exception {
        Object lock = new Object();
        Body body = i -> {
            double sum = 0;
            for (int round = 0; round < 1000; round++) {
                String kept = round % 2 == 0 ? "a" : "bc";
                synchronized (lock) {
                    if (round % 64 == 0) Thread.yield();
                    sum += kept.length();
                }
                sum = increment(sum, round);
            }
            total.add((long) sum);
        };
        List<Thread> threads = startMany(20, body);
        body.run(0);
        finish("contended", threads);
        System.out.println(counter);
    }

    static void waiting() throws Exception {
        Object lock = new Object();
        counter = 0;
        finish("in turn", startMany(30, i -> {
            synchronized (lock) {
                while (counter != 29 - i) lock.wait();
                counter++;
                lock.notifyAll();
            }
            total.increment();
        }));
        finish("timed out", startMany(10, i -> {
            synchronized (lock) {
                lock.wait(2);
                total.add(Thread.holdsLock(lock) ? 1 : 0);
            }
        }));
        Thread waiter = start(0, i -> {
            synchronized (lock) {
                try {
                    lock.wait();
                } catch (InterruptedException e) {
                    System.out.println("interrupted " + Thread.holdsLock(lock) + " " + Thread.interrupted());
                }
            }
        });
        await(waiter, Thread.State.WAITING);
        synchronized (lock) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
        }
        waiter.join();
    }

    static double deep(int n, long wide, int[] array, boolean fails) {
        if (n % 70 == 0) Thread.yield();
        if (n == 0 && fails) throw new IllegalStateException();
        return n == 0 ? wide : deep(n - 1, wide + n, new int[] {array[0] + 1}, fails) + array[0] * 0.5;
    }

    static int endless(int depth) {
        if (depth % 500 == 0 && depth < 2000) Thread.yield();
        return endless(depth + 1) + 1;
    }

    static void deepStacks() throws Exception {
        finish("deep", startMany(40, i -> {
            try {
                total.add((long) deep(300, i, new int[1], i % 4 == 0));
            } catch (IllegalStateException e) {
                total.add(Arrays.stream(e.getStackTrace()).filter(line -> line.getMethodName().equals("deep")).count());
            }
        }));
        finish("overflow", startMany(1, i -> {
            try {
                endless(1);
            } catch (StackOverflowError e) {
                total.increment();
            }
        }));
    }

    static class Shape {
        int sides() {
            return 3;
        }
    }

    static Shape shape = new Shape();

    static int sidesAround(int depth, IntUnaryOperator pause) {
        int inner = depth == 0 ? pause.applyAsInt(0) : sidesAround(depth - 1, pause);
        return inner + shape.sides();
    }

    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }

        static Shape make() {
            return new Square();
        }
    }

    static void invalidation() throws Exception {
        CountDownLatch loaded = new CountDownLatch(1);
        IntUnaryOperator[] pauses = {x -> x, x -> -x, x -> x * x, x -> x / 2, x -> x % 2, x -> {
            while (loaded.getCount() > 0) LockSupport.park();
            return x;
        }};
        for (int i = 0; i < 20_000; i++) sidesAround(3, pauses[i % 5]);
        List<Thread> threads = startMany(4, i -> total.add(sidesAround(200, pauses[5])));
        for (Thread thread : threads) await(thread, Thread.State.WAITING);
        shape = Square.make();
        System.gc();
        loaded.countDown();
        threads.forEach(LockSupport::unpark);
        finish("invalidated while frozen", threads);
    }

    static void bindUntilOverflow(int depth) {
        try {
            ScopedValue.where(ID, depth + 1).run(() -> bindUntilOverflow(ID.get()));
        } catch (StackOverflowError e) {
            if (ID.get() != depth) total.increment();
        }
    }

    static void scopedValues() throws Exception {
        finish("scoped", startMany(100, i -> ScopedValue.where(ID, i).run(() -> {
            int before = ID.get();
            Thread.yield();
            total.add(before + ID.get());
        })));
        finish("stale bindings after an overflow", startMany(1, i -> ScopedValue.where(ID, 0).run(() -> bindUntilOverflow(0))));
    }

    static void show(String name, StackTraceElement[] trace) {
        System.out.println(name + " " + Arrays.stream(trace).map(StackTraceElement::getMethodName).toList());
    }

    static volatile boolean spinning;

    static void traces() throws Exception {
        start(0, i -> {
            Thread.yield();
            show("exception", new Throwable().getStackTrace());
            show("own", Thread.currentThread().getStackTrace());
            System.out.println("walked " + StackWalker.getInstance().walk(frames -> frames.map(StackWalker.StackFrame::getMethodName).toList()));
        }).join();

        Object lock = new Object();
        Thread thread;
        synchronized (lock) {
            thread = start(0, i -> {
                synchronized (lock) {
                    lock.wait();
                }
                spinning = true;
                while (spinning) continue;
            });
            await(thread, Thread.State.BLOCKED);
            show("blocked", thread.getStackTrace());
        }
        await(thread, Thread.State.WAITING);
        show("waiting", thread.getStackTrace());
        synchronized (lock) {
            lock.notify();
        }
        while (!spinning) Thread.sleep(1);
        show("mounted", thread.getStackTrace());
        spinning = false;
        thread.join();
    }

    static class Slow {
        static {
            String carrier = Thread.currentThread().toString();
            LockSupport.parkNanos(2_000_000);
            Thread.yield();
            System.out.println("pinned in an initializer " + carrier.equals(Thread.currentThread().toString()));
        }
    }

    static void pinning() throws Exception {
        finish("initialized", startMany(3, i -> total.add(new Slow().hashCode() * 0 + 1)));
    }
}
