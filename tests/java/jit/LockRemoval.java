// Locks that compiled code leaves out, or holds for longer, must look like the bytecode's once anything can tell.
// Each case runs hot without its rare path, then takes it. The callees named `lend…` recurse, so a call remains.
// `check` stays interpreted, so that the rare call runs the code that the others have made hot.
// vm: -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=exclude,LockRemoval::check
// The stock JVM's compiler loses the lock in `newClassDuringCall`.
// stock: -XX:-DoEscapeAnalysis
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Arrays;

public class LockRemoval {
    static class Cell {
        int value;
        Cell next;

        synchronized int add(int amount) {
            return value += amount;
        }
    }

    static final StringBuilder log = new StringBuilder();
    static final Cell SHARED = new Cell(), OTHER = new Cell();
    static final Cell[] BY_RARITY = {OTHER, SHARED};
    /** The number of the rare call. All others are greater. */
    static final int RARE = 7;
    static Object leaked;
    static Object lock = SHARED;

    /** Notes whether this thread holds the monitor, and whether a rival gets it. */
    static void probe(Object monitor) {
        Thread rival = Thread.ofPlatform().daemon().start(() -> {
            synchronized (monitor) {
                Thread.onSpinWait();
            }
        });
        while (rival.isAlive() && rival.getState() != Thread.State.BLOCKED) {
            Thread.yield();
        }
        boolean holds = Thread.holdsLock(monitor);
        // A rival of an earlier probe may block this one for a moment.
        while (!holds && rival.isAlive()) {
            Thread.yield();
        }
        log.append(holds ? 'H' : '-').append(rival.isAlive() ? "b " : "f ");
    }

    static void lend(Cell cell, int depth) {
        if (depth > 0) {
            lend(cell, depth - 1);
            lend(cell, depth - 2);
        }
        cell.add(1);
    }

    static Cell lendAndReturn(Cell cell, int depth) {
        return depth > 0 ? swap(null, cell, depth - 1) : cell;
    }

    static Cell swap(Cell unused, Cell cell, int depth) {
        return lendAndReturn(cell, depth);
    }

    static void lendToProbe(Cell cell, int depth, boolean rare) {
        if (depth > 0) {
            lendToProbe(cell, depth - 1, rare);
        } else if (rare) {
            probe(cell);
        }
    }

    static void lendToWait(Cell cell, int depth, boolean rare) throws InterruptedException {
        if (depth > 0) {
            lendToWait(cell, depth - 1, rare);
        } else if (rare) {
            cell.wait(1);
            cell.notify();
        }
    }

    static void lendToHandler(Cell cell, int depth, int divisor) {
        Cell kept = null;
        try {
            kept = cell;
            if (depth > 0) {
                lendToHandler(cell, depth - 1, divisor);
            }
            cell.value += 6 / divisor;
            kept = null;
        } catch (ArithmeticException e) {
            log.append(Thread.holdsLock(kept));
        }
    }

    static void lendHolder(Cell holder, int depth, boolean rare) {
        if (depth > 0) {
            lendHolder(holder, depth - 1, rare);
        } else if (rare) {
            probe(holder.next);
        }
    }

    static void lendAndFail(Cell cell, int depth, int divisor) {
        if (depth > 0) {
            lendAndFail(cell, depth - 1, divisor);
        }
        cell.value += 6 / divisor;
    }

    static class Visitor {
        void visit(Cell cell) {
            cell.value++;
        }

        static void lend(Cell cell, int depth, boolean rare) throws ReflectiveOperationException {
            if (depth > 0) {
                lend(cell, depth - 1, rare);
            } else {
                (rare ? (Visitor) Class.forName("LockRemoval$Nosy").getDeclaredConstructor().newInstance() : PLAIN).visit(cell);
            }
        }

        static final Visitor PLAIN = new Visitor();
    }

    static class Nosy extends Visitor {
        @Override
        void visit(Cell cell) {
            cell.add(1);
            cell.notifyAll();
            probe(leaked = cell);
        }
    }

    static int elided(int i, boolean rare) {
        Cell cell = new Cell();
        synchronized (cell) {
            lend(cell, 4);
            synchronized (SHARED) {
                synchronized (cell) {
                    if (rare) probe(cell);
                }
                if (rare) probe(cell);
            }
            if (rare) probe(SHARED);
        }
        if (rare) probe(cell);
        return cell.value;
    }

    static int returned(int i, boolean rare) {
        Cell cell = new Cell();
        synchronized (cell) {
            leaked = lendAndReturn(cell, 6);
            return Thread.holdsLock(leaked) ? 1 : 1000;
        }
    }

    static int calleeLooks(int i, boolean rare) throws InterruptedException {
        Cell probed = new Cell(), awaited = new Cell(), caught = new Cell(), holder = new Cell(), held = new Cell();
        holder.next = held;
        synchronized (probed) { lendToProbe(probed, 6, rare); }
        synchronized (awaited) { lendToWait(awaited, 6, rare); }
        synchronized (caught) { lendToHandler(caught, 6, rare ? 0 : 1); }
        synchronized (held) { lendHolder(holder, 6, rare); }
        return caught.value;
    }

    static int calleeThrows(int i, boolean rare) {
        Cell cell = new Cell();
        synchronized (cell) {
            try {
                synchronized (cell) {
                    lendAndFail(cell, 6, rare ? 0 : 1);
                }
            } catch (ArithmeticException e) {
                probe(cell);
            }
        }
        if (rare) probe(cell);
        return cell.value;
    }

    static int newClassDuringCall(int i, boolean rare) throws ReflectiveOperationException {
        Cell cell = new Cell();
        synchronized (cell) { cell.value++; }
        Visitor.lend(cell, 6, false);
        synchronized (cell) { Visitor.lend(cell, 6, rare); }
        log.append(rare ? Thread.holdsLock(leaked) : "");
        synchronized (cell) { return cell.value; }
    }

    static final class Watcher extends WeakReference<Object> {
        final Cell cell;

        Watcher(Object referent, ReferenceQueue<Object> queue, Cell cell) {
            super(referent, queue);
            this.cell = cell;
        }
    }

    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();

    static void lookInQueue(Watcher watcher, int depth, boolean rare) throws InterruptedException {
        if (depth > 0) {
            lookInQueue(watcher, depth - 1, rare);
        } else if (rare) {
            leaked = null;
            while (true) {
                System.gc();
                if (QUEUE.remove(10) instanceof Watcher found && found.cell.value == RARE) {
                    probe(found.cell);
                    break;
                }
            }
        }
    }

    static int publishedByCollector(int i, boolean rare) throws InterruptedException {
        Cell cell = new Cell();
        cell.value = i;
        Watcher watcher = new Watcher(leaked, QUEUE, cell);
        synchronized (cell) { lookInQueue(watcher, 6, rare); }
        Reference.reachabilityFence(watcher);
        leaked = new Object();
        return 1;
    }

    static int nested(int i, boolean rare) throws InterruptedException {
        synchronized (SHARED) {
            synchronized (OTHER) {
                synchronized (SHARED) {
                    lendToWait(SHARED, 6, rare);
                    if (rare) probe(SHARED);
                }
                if (rare) probe(SHARED);
            }
            if (rare) probe(OTHER);
        }
        if (rare) probe(SHARED);
        return 1;
    }

    static int fieldChanges(int i, boolean rare) {
        Object next = BY_RARITY[Integer.signum(i - RARE)];
        lock = SHARED;
        synchronized (lock) {
            synchronized (SHARED) { lock = next; }
            lend(OTHER, 1);
            synchronized (lock) { return Thread.holdsLock(OTHER) ? 1000 : 1; }
        }
    }

    static int twoInTheGap(int i, boolean rare) {
        int[] made;
        synchronized (SHARED) { OTHER.add(1); }
        leaked = made = new int[(i & 3) + 1];
        if (rare) { probe(SHARED); probe(OTHER); }
        synchronized (SHARED) { return OTHER.add(made.length) & 1; }
    }

    static int leavesTheGap(int i, boolean rare) {
        SHARED.add(1);
        if ((i & 1) == 0) {
            return Thread.holdsLock(SHARED) ? 1000 : 1;
        }
        return SHARED.add(2) & 1;
    }

    static int dumped(int i, boolean rare) {
        synchronized (SHARED) {
            synchronized (SHARED) {
                synchronized (OTHER) {
                    dump(6, rare);
                }
            }
        }
        return 1;
    }

    static void dump(int depth, boolean rare) {
        if (depth > 0) {
            dump(depth - 1, rare);
        } else if (rare) {
            long[] self = {Thread.currentThread().threadId()};
            MonitorInfo[] monitors = ManagementFactory.getThreadMXBean().getThreadInfo(self, true, false)[0].getLockedMonitors();
            log.append(Arrays.stream(monitors).map(monitor -> monitor.getLockedStackFrame().getMethodName()
                    + (monitor.getIdentityHashCode() == System.identityHashCode(SHARED) ? " shared" : " other"))
                    .distinct().sorted().toList());
        }
    }

    static synchronized int longLoop(Cell cell) {
        int sum = 0;
        synchronized (cell) {
            for (int i = 0; i < 400_000; i++) {
                sum += cell.add(1) & 1;
                synchronized (LockRemoval.class) {
                    if (i == 399_990) probe(cell);
                }
            }
        }
        probe(cell);
        probe(LockRemoval.class);
        return sum;
    }

    interface Case {
        int run(int i, boolean rare) throws Exception;
    }

    static void check(String name, Case test) throws Exception {
        long sum = 0;
        for (int round = 0; round < 2; round++) {
            for (int i = RARE + 1; i < 15_000; i++) {
                sum += test.run(i, false);
            }
            System.out.println(name + " " + sum + " " + test.run(RARE, true) + " " + log);
            log.setLength(0);
        }
    }

    public static void main(String[] arguments) throws Exception {
        check("elided", LockRemoval::elided);
        check("returned", LockRemoval::returned);
        check("callee looks", LockRemoval::calleeLooks);
        check("callee throws", LockRemoval::calleeThrows);
        check("new class", LockRemoval::newClassDuringCall);
        check("collector", LockRemoval::publishedByCollector);
        check("nested", LockRemoval::nested);
        check("field changes", LockRemoval::fieldChanges);
        check("two in the gap", LockRemoval::twoInTheGap);
        check("leaves the gap", LockRemoval::leavesTheGap);
        check("dumped", LockRemoval::dumped);
        System.out.println("long loop " + longLoop(new Cell()) + " " + log);
        probe(LockRemoval.class);
        System.out.println(log);
    }
}
