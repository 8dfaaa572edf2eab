import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Code is invalidated under a call, which then returns a value of each kind, or throws, with locks held. */
// vm: -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,PendingResults::callee*
public class PendingResults {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();
    static final Object LOCK = new Object();
    static int generation;

    static int current() {
        try {
            return (int) CURRENT.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static void calleeBreaks(boolean breaks) {
        if (breaks) {
            SITE.setTarget(MethodHandles.constant(int.class, ++generation));
            System.gc();
        }
    }

    static double calleeDouble(boolean breaks, double x) {
        calleeBreaks(breaks);
        return x / 3;
    }

    static int[] calleeArray(boolean breaks, int a, long b, double c, int d, long e, Object f) {
        calleeBreaks(breaks);
        return new int[] {a + (int) b + (int) c + d + (int) e + f.toString().length()};
    }

    static void calleeThrows(boolean breaks) {
        calleeBreaks(breaks);
        if (breaks) {
            throw new IllegalStateException("generation " + generation);
        }
    }

    static double viaDouble(boolean breaks, long i) {
        return i + calleeDouble(breaks, i) + current();
    }

    static synchronized double viaArray(boolean breaks, int i) {
        int[] local = {i};
        synchronized (LOCK) {
            return local[0] + calleeArray(breaks, i, 2, 3.5, 4, 5, "six")[0] + local[0] + current();
        }
    }

    static double viaException(boolean breaks, int i) {
        try {
            synchronized (LOCK) {
                calleeThrows(breaks);
            }
            return current();
        } catch (IllegalStateException e) {
            return e.getMessage().length() + i + current() + (Thread.holdsLock(LOCK) ? 0.5 : 0);
        }
    }

    static double call(int kind, boolean breaks, int i) {
        return 0.25 + (kind == 0 ? viaDouble(breaks, i) : kind == 1 ? viaArray(breaks, i) : viaException(breaks, i));
    }

    public static void main(String[] args) {
        for (int round = 0; round < 9; round++) {
            double sum = 0;
            for (int i = 0; i < 60_000; i++) {
                sum += call(round % 3, i == 59_000, i);
            }
            System.out.println(sum + " " + Thread.holdsLock(LOCK) + " " + Thread.holdsLock(PendingResults.class));
        }
    }
}
