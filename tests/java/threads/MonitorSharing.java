import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;

/** No update is lost while a class goes from one locking thread to the next, to many, and to sleeping ones. */
public class MonitorSharing {
    public static class Counter {
        public long count;

        public Counter() {}

        public synchronized void add() {
            count++;
        }
    }

    public static class Fresh extends Counter {
        public Fresh() {}
    }

    public static void main(String[] args) throws Exception {
        byte[] file;
        try (var in = Fresh.class.getResourceAsStream("MonitorSharing$Fresh.class")) {
            file = in.readAllBytes();
        }
        long lost = 0;
        for (int round = 0; round < 60; round++) {
            var threads = (round % 3 == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).factory();
            var counter = (Counter) new Copier().define(file).getConstructor().newInstance();
            lost += handOver(counter, threads, round % 20) + race(counter, threads) + besiege(counter, threads);
            lost -= counter.count;
        }
        System.out.println("lost " + lost);
    }

    /** One thread after another, while this one sleeps. */
    static long handOver(Counter counter, ThreadFactory threads, int turns) throws InterruptedException {
        for (int turn = 0; turn < turns; turn++) {
            counter.add();
            start(threads, counter::add).join();
        }
        return 2 * turns;
    }

    /** A second thread comes while the first is locking as fast as it can. */
    static long race(Counter counter, ThreadFactory threads) throws InterruptedException {
        var isDone = new AtomicBoolean();
        long own = 1;
        counter.add();
        Thread other = start(threads, () -> {
            for (int i = 0; i < 2000; i++) {
                counter.add();
            }
            isDone.set(true);
        });
        for (; !isDone.get(); own++) {
            counter.add();
        }
        other.join();
        return own + 2000;
    }

    /** The others go to sleep on a monitor that was entered before any had to. */
    static long besiege(Counter counter, ThreadFactory threads) throws InterruptedException {
        List<Thread> others = new ArrayList<>();
        synchronized (counter) {
            for (int i = 0; i < 3; i++) {
                others.add(start(threads, counter::add));
            }
            while (others.getFirst().getState() != Thread.State.BLOCKED) {
                Thread.yield();
            }
        }
        for (Thread other : others) {
            other.join();
        }
        return others.size();
    }

    static Thread start(ThreadFactory threads, Runnable work) {
        Thread thread = threads.newThread(work);
        thread.start();
        return thread;
    }

    /** Each copy of a class starts with no thread that has locked it. */
    static class Copier extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }
    }
}
