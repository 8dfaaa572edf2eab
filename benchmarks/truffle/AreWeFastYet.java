import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;
import org.graalvm.polyglot.proxy.ProxyExecutable;

/**
 * Runs one JavaScript benchmark of the "Are We Fast Yet" suite, which checks its own results.
 *
 * <p>Arguments: the suite's folder, the benchmark, its size, and for how many seconds to repeat it. Prints the median
 * milliseconds of the last third of the iterations, and the total of the first ten.
 */
public class AreWeFastYet {
    private final Context context = Context.create("js");
    private final Map<String, Value> modules = new HashMap<>();
    private final Path folder;

    AreWeFastYet(Path folder) {
        this.folder = folder;
    }

    /** The suite is written as CommonJS modules. */
    Value require(String name) {
        if (!modules.containsKey(name)) {
            Value exports = context.eval("js", "({})");
            modules.put(name, exports);
            ProxyExecutable require = arguments -> require(arguments[0].asString());
            context.eval(wrapped(folder.resolve(name + ".js"))).execute(exports, require);
        }
        return modules.get(name);
    }

    static Source wrapped(Path file) {
        try {
            String text = "(function (exports, require) {" + Files.readString(file) + "\n})";
            return Source.newBuilder("js", text, file.getFileName().toString()).build();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] arguments) {
        var suite = new AreWeFastYet(Path.of(arguments[0], "benchmarks", "JavaScript"));
        Value benchmark = suite.require("./" + arguments[1].toLowerCase(Locale.ROOT)).invokeMember("newInstance");
        int size = Integer.parseInt(arguments[2]);
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[3]) * 1e9);
        double[] times = {};
        do {
            long start = System.nanoTime();
            if (!benchmark.invokeMember("innerBenchmarkLoop", size).asBoolean()) {
                throw new AssertionError(arguments[1] + " gave a wrong result");
            }
            times = Arrays.copyOf(times, times.length + 1);
            times[times.length - 1] = (System.nanoTime() - start) / 1e6;
        } while (System.nanoTime() < end);
        double first = Arrays.stream(times).limit(10).sum();
        double[] warmed = Arrays.stream(times).skip(times.length * 2L / 3).sorted().toArray();
        System.out.printf(Locale.ROOT, "%.3f %.0f%n", warmed[warmed.length / 2], first);
    }
}
