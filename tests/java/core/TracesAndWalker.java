// Stack traces and StackWalker report each method and line through inlined frames; finally, suppression and causes.
import java.lang.invoke.*;
import java.util.*;
import java.util.stream.*;

public class TracesAndWalker {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    static String walked;

    @SuppressWarnings("serial")
    static class Failure extends RuntimeException { Failure(String message) { super(message); } }
    static class Box { final int value; Box(int i, int mode) { value = leaf(i, mode); } }
    interface Step { default int apply(int i, int mode) { return new Box(i, mode).value; } }
    static final Step STEP = new Step() {};

    static int leaf(int i, int mode) {
        if (mode == 1) throw new Failure("at " + i);
        if (mode == 2) walked = WALKER.walk(s -> s.map(f -> f.getMethodName() + ":" + f.getLineNumber() + "@" + f.getByteCodeIndex()).limit(5).toList()).toString();
        if (mode == 3) walked = WALKER.getCallerClass().getName();
        if (mode == 4) walked = frames(Thread.currentThread().getStackTrace());
        return i & 3;
    }

    static synchronized int middle(int i, int mode) {
        return (i & 1) == 0
            ? STEP.apply(i, mode)
            : STEP.apply(i + 1, mode);
    }

    static int outer(int i, int mode) { return middle(i, mode) + 1; }

    static String frames(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(e -> e.getClassName().startsWith("TracesAndWalker"))
            .map(e -> e.getMethodName() + ":" + e.getLineNumber()).collect(Collectors.joining(" "));
    }

    static long depth(int n) { return n == 0 ? WALKER.walk(Stream::count) : depth(n - 1); }
    static List<String> callers() { return WALKER.walk(s -> s.map(StackWalker.StackFrame::getMethodName).toList()); }

    record Resource(String name) implements AutoCloseable { public void close() { throw new Failure("close " + name); } }

    @SuppressWarnings("finally")
    static int overridden(StringBuilder log) {
        for (int i = 0; ; i++) {
            try {
                try {
                    if (i == 0) throw new Failure("lost");
                    return i;
                } finally {
                    log.append("inner").append(i).append(' ');
                    if (i < 2) continue;
                }
            } finally {
                log.append("outer").append(i).append(' ');
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        Map<String, Integer> seen = new TreeMap<>();
        long sum = 0;
        for (int i = 0; i < 600_000; i++) {
            int mode = i % 101 == 0 ? i / 101 % 5 : 0;
            try {
                sum += outer(i, mode);
                if (mode > 1) seen.merge(mode + " " + walked, 1, Integer::sum);
            } catch (Failure e) {
                seen.merge("1 " + frames(e.getStackTrace()), 1, Integer::sum);
            }
        }
        seen.forEach((trace, count) -> System.out.println(count + " x " + trace));
        System.out.println("sum " + sum + " depth " + depth(500));
        System.out.println(TracesAndWalker.class.getDeclaredMethod("callers").invoke(null));
        System.out.println(MethodHandles.lookup().findStatic(TracesAndWalker.class, "callers", MethodType.methodType(List.class)).invoke());
        try (var a = new Resource("a"); var b = new Resource("b")) {
            throw new IllegalStateException(a.name() + b.name(), new Failure("cause"));
        } catch (IllegalStateException e) {
            System.out.println(e + " " + Arrays.toString(e.getSuppressed()) + " " + e.getCause());
            System.out.println(e.getStackTrace()[0] + " refilled " + e.fillInStackTrace().getStackTrace()[0]);
        }
        StringBuilder log = new StringBuilder();
        System.out.println(overridden(log) + " " + log);
    }
}
