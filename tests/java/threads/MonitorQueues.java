import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Contended monitors lose no update and no wake-up, whatever else happens to their objects. */
public class MonitorQueues {
    static final Object LOCK = new Object();
    static long counter;

    public static void main(String[] args) throws InterruptedException {
        inParallel(4, () -> {
            for (int i = 0; i < 50_000; i++) {
                synchronized (LOCK) {
                    synchronized (MonitorQueues.class) {
                        synchronized (LOCK) {
                            counter++;
                        }
                    }
                }
            }
        });
        System.out.println("counted " + counter);
        System.out.println("handed over " + handOver());
        System.out.println("nested " + nest(200, new Object()));
        waitReleasesEveryEntry();
    }

    static long handOver() throws InterruptedException {
        var queue = new ArrayDeque<Integer>();
        long[] sum = {0};
        int[] roles = {0};
        inParallel(6, () -> {
            boolean produces;
            synchronized (roles) {
                produces = roles[0]++ % 2 == 0;
            }
            for (int i = 0; i < 2000; i++) {
                synchronized (queue) {
                    while (produces ? queue.size() == 2 : queue.isEmpty()) {
                        await(queue, i % 2);
                    }
                    if (produces) {
                        queue.add(i);
                    } else {
                        sum[0] += queue.remove();
                    }
                    queue.notifyAll();
                    if (produces && i == 1000) {
                        System.gc();
                    }
                }
            }
        });
        return sum[0];
    }

    static boolean nest(int depth, Object outermost) {
        synchronized (depth % 3 == 2 ? outermost : new Object()) {
            return depth == 0 ? Thread.holdsLock(outermost) : nest(depth - 1, outermost);
        }
    }

    static void waitReleasesEveryEntry() throws InterruptedException {
        boolean[] flag = {false};
        Thread waiter = new Thread(() -> {
            synchronized (flag) {
                synchronized (flag) {
                    while (!flag[0]) {
                        await(flag, 0);
                    }
                }
                System.out.println("still held " + Thread.holdsLock(flag));
            }
        });
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        synchronized (flag) {
            flag[0] = true;
            flag.notify();
            System.out.println("notified thread is " + waiter.getState());
        }
        waiter.join();
    }

    static void await(Object monitor, long milliseconds) {
        try {
            monitor.wait(milliseconds);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void inParallel(int count, Runnable body) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.ofPlatform().start(body));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
