// Prints how many bytes one call of each case allocates once it is compiled.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;

public class Allocations {
    static final class Pair {
        int first, second;
        Pair other;

        Pair(int first, int second) {
            this.first = first;
            this.second = second;
        }

        synchronized int sum() {
            return first + second;
        }
    }

    static final List<Integer> NUMBERS = new ArrayList<>(List.of(1, 2, 3, 4, 5));
    static final Pair ORIGIN = new Pair(0, 0);
    static final int CALLS = 1600;
    static Object escaped;

    static int nested(int i) {
        Pair outer = new Pair(i, 1);
        outer.other = new Pair(2, i);
        return outer.first + outer.other.second;
    }

    static int cycle(int i) {
        Pair a = new Pair(i, 1), b = new Pair(2, i);
        a.other = b;
        b.other = a;
        return a.other.other.first;
    }

    static int array(int i) {
        int[] digits = {i, i >> 4, i >> 8};
        int sum = 0;
        for (int digit : digits) {
            sum += digit & 15;
        }
        return sum;
    }

    static int box(int i) {
        Integer boxed = i + 1000;
        Long wide = boxed * 3L;
        return wide.intValue();
    }

    static int lambda(int i) {
        IntSupplier twice = () -> 2 * i;
        return twice.getAsInt();
    }

    static int iterator(int i) {
        for (int number : NUMBERS) {
            i += number;
        }
        return i;
    }

    static int merge(int i) {
        Pair either = (i & 1) == 0 ? new Pair(i, 1) : new Pair(2, i);
        return either.first - either.second;
    }

    static int loopCarried(int i) {
        Pair state = new Pair(0, 1);
        for (int step = 0; step < (i & 7); step++) {
            state = new Pair(state.second, state.first + state.second);
        }
        return state.first;
    }

    static int loopFromShared(int i) {
        Pair state = ORIGIN;
        for (int step = 0; step < 4 + (i & 7); step++) {
            state = new Pair(state.second, state.first + step);
        }
        return state.first;
    }

    static int locked(int i) {
        return new Pair(i, 1).sum();
    }

    static int escapesEveryEighth(int i) {
        Pair pair = new Pair(i, 1);
        if ((i & 7) == 0) {
            escaped = pair;
        }
        return pair.first;
    }

    static int escapesWhileLocked(int i) {
        Pair pair = new Pair(i, 1);
        synchronized (pair) {
            if ((i & 7) == 0) {
                escaped = pair;
                return 0;
            }
            return pair.first;
        }
    }

    static int alwaysEscapes(int i) {
        escaped = new Pair(i, 1);
        return i;
    }

    static void measure(String name, IntUnaryOperator work) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long bytes = 0;
        for (int round = 0; round < 10; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < CALLS; i++) {
                work.applyAsInt(i);
            }
            bytes = threads.getCurrentThreadAllocatedBytes() - before;
        }
        System.out.println(name + " " + bytes / CALLS);
    }

    public static void main(String[] args) {
        measure("nested", Allocations::nested);
        measure("cycle", Allocations::cycle);
        measure("array", Allocations::array);
        measure("box", Allocations::box);
        measure("lambda", Allocations::lambda);
        measure("iterator", Allocations::iterator);
        measure("merge", Allocations::merge);
        measure("loopCarried", Allocations::loopCarried);
        measure("loopFromShared", Allocations::loopFromShared);
        measure("locked", Allocations::locked);
        measure("escapesEveryEighth", Allocations::escapesEveryEighth);
        measure("escapesWhileLocked", Allocations::escapesWhileLocked);
        measure("alwaysEscapes", Allocations::alwaysEscapes);
    }
}
