import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** What the tests of listings, dumps, debuggers and profilers look at. They find lines by the comments. */
public class Subject {
    static Subject shared = new Subject();
    static Object last;

    int count;
    volatile int version;
    int[] values = new int[64];

    void twoLocks() {
        synchronized (this) {
            count++;
        }
        synchronized (this) {
            count += 3;
        }
    }

    int everything(int index) {
        synchronized (this) { // lock
            version = index; // volatile store
        }
        last = new Object(); // allocation
        return apart(values[index]) + count; // call
    }

    static int apart(int value) {
        return value + 1;
    }

    static long churn(long x) {
        for (int i = 0; i < 2000; i++) {
            x = x * x / (i | 1) + i; // hot line
        }
        return x;
    }

    static int optimized(int kind, Runnable[] actions) {
        return inlined(kind, actions) + 1; // inlined call
    }

    static int inlined(int kind, Runnable[] actions) {
        return dispatch(actions[kind]); // outgoing call
    }

    static int dispatch(Runnable action) {
        action.run(); // baseline call
        return 1;
    }

    /** It calls a native method, where a debugger can wait. */
    static void stop() {
        Files.isReadable(Path.of("stop here"));
    }

    /** Loading this class invalidates the code that has called it. */
    static class Late extends Subject {
        @Override
        int everything(int index) {
            return 0;
        }
    }

    static int doomed(Subject subject, Runnable action) {
        dispatch(action); // doomed call
        return subject.everything(1);
    }

    public static void main(String[] arguments) throws Exception {
        Runnable[] actions = {() -> {}, Subject::stop, () -> {
            last = new Late().everything(0);
            stop();
        }};
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            shared.twoLocks();
            sum += shared.everything(i & 63) + optimized(0, actions) + doomed(shared, actions[0]);
        }
        switch (arguments.length == 0 ? "" : arguments[0]) {
            case "stop" -> {
                optimized(1, actions); // first stop
                doomed(shared, actions[2]);
            }
            case "churn" -> {
                for (int i = 0; i < 30_000; i++) {
                    sum += churn(i);
                }
            }
            case "library" -> {
                for (int i = 0; i < 300; i++) {
                    List<String> words = IntStream.range(0, 100).mapToObj(n -> "n" + n * 1.5).sorted().toList();
                    sum += String.join(" ", words).split("[ .]+").length;
                }
            }
            default -> {}
        }
        System.out.println(sum);
    }
}
