import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Loads and runs the mutants in a file, from a given one on, and prints one line for each. */
public class Worker extends ClassLoader {
    static final String REFUSED = "refused ", RAN = "ran", HUNG = "hung";
    private static final int CALLS = 6, FUEL = 1000, PATIENCE_MILLIS = 1000;

    private static int fuel;
    /** When the running mutant was called, or zero. */
    private static volatile long runningSince;

    private final Map<String, byte[]> classes;

    Worker(Map<String, byte[]> classes) {
        super(Worker.class.getClassLoader());
        this.classes = classes;
    }

    /** Ends most endless loops sooner than the watchdog does. */
    public static boolean burn() {
        if (--fuel < 0) throw new AssertionError("out of fuel");
        return true;
    }

    public static void main(String[] arguments) throws IOException {
        Thread.ofPlatform().daemon().start(Worker::watch);
        try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(Path.of(arguments[0]))))) {
            Map<String, byte[]> seeds = new HashMap<>();
            for (int count = in.readInt(); count > 0; count--) seeds.put(in.readUTF(), in.readNBytes(in.readInt()));
            for (int position = 0, count = in.readInt(); position < count; position++) {
                Map<String, byte[]> classes = new HashMap<>(seeds);
                String name = in.readUTF();
                classes.put(name, in.readNBytes(in.readInt()));
                if (position >= Integer.parseInt(arguments[1])) report(new Worker(classes).examine(name));
            }
        }
    }

    private static synchronized void report(String outcome) {
        System.out.println(outcome);
        if (outcome.equals(HUNG)) Runtime.getRuntime().halt(0);
    }

    private static void watch() {
        while (true) {
            java.util.concurrent.locks.LockSupport.parkNanos(100_000_000);
            long since = runningSince;
            if (since != 0 && System.currentTimeMillis() - since > PATIENCE_MILLIS) report(HUNG);
        }
    }

    private String examine(String name) {
        Class<?> mutant;
        try {
            mutant = loadClass(name);
            // Reflection links a class before it lists any member.
            mutant.getFields();
        } catch (LinkageError | ClassNotFoundException | SecurityException refusal) {
            String message = String.valueOf(refusal.getMessage()).lines().findFirst().orElse("");
            return REFUSED + refusal.getClass().getSimpleName() + " " + message.replaceAll("[^ -~]", "?");
        }
        StringBuilder outcome = new StringBuilder(RAN);
        fuel = FUEL;
        for (int call = 0; call < CALLS; call++) outcome.append(' ').append(call(mutant, call % 3));
        return outcome.toString();
    }

    private String call(Class<?> mutant, int argument) {
        try {
            Method run = (mutant.isInterface() ? loadClass("Seeds$Base") : mutant).getMethod("run", int.class);
            runningSince = System.currentTimeMillis();
            return run.invoke(null, argument) instanceof Long result ? result.toString() : "other";
        } catch (InvocationTargetException wrapper) {
            return wrapper.getCause().getClass().getSimpleName();
        } catch (ReflectiveOperationException | LinkageError | RuntimeException failure) {
            return failure.getClass().getSimpleName();
        } finally {
            runningSince = 0;
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> known = findLoadedClass(name);
        byte[] bytes = classes.get(name);
        return known != null ? known : bytes == null ? super.loadClass(name, resolve) : defineClass(name, bytes, 0, bytes.length);
    }
}
