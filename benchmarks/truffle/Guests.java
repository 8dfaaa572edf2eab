import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.PolyglotException;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;

/**
 * Checks and times benchmarks of one Truffle language, each in a context of its own.
 *
 * <p>Arguments: the language; the most seconds that one benchmark may take to warm up, or {@code first} for the total
 * of its first ten iterations; the folder of the benchmarks; and the benchmarks, as {@code NAME[=PARAMETER]}. Prints a line of name
 * and milliseconds for each.
 */
public final class Guests {
    private static final Duration WINDOW = Duration.ofMillis(400);

    private final Context context;
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final Path folder;

    private Guests(String language, Path folder) {
        this.folder = folder;
        var builder = Context.newBuilder().allowAllAccess(true).out(output);
        if (language.equals("js")) {
            builder.option("js.commonjs-require", "true").option("js.commonjs-require-cwd", folder.toString());
        }
        context = builder.build();
    }

    public static void main(String[] arguments) throws IOException {
        String language = arguments[0];
        for (String benchmark : List.of(arguments).subList(3, arguments.length)) {
            String[] parts = benchmark.split("=", 2);
            var guest = new Guests(language, Path.of(arguments[2]).toAbsolutePath());
            Runnable iteration = switch (language) {
                case "llvm" -> guest.bitcode(parts[0], Long.parseLong(parts[1]));
                case "sl" -> guest.simpleLanguage(parts[0]);
                default -> guest.areWeFastYet(language, parts[0], Integer.parseInt(parts[1]));
            };
            double time = arguments[1].equals("first")
                    ? Timer.firstTen(iteration)
                    : Timer.warmed(iteration, WINDOW, Duration.ofSeconds(Long.parseLong(arguments[1])));
            System.out.printf(Locale.ROOT, "%s %.6f%n", parts[0], time);
            guest.context.close();
        }
    }

    /** These check their own results. */
    private Runnable areWeFastYet(String language, String name, int size) {
        Value load = context.eval(language, switch (language) {
            case "js" -> """
                (folder, name) => {
                    const benchmark = require(`${folder}/${name.toLowerCase()}.js`).newInstance();
                    return size => benchmark.innerBenchmarkLoop(size);
                }""";
            case "ruby" -> """
                lambda do |folder, name|
                  require "#{folder}/#{name.to_s.downcase}"
                  Object.const_get(name.to_s).new.method(:inner_benchmark_loop)
                end""";
            case "python" -> """
                import sys
                def load(folder, name):
                    sys.path.insert(0, folder)
                    return getattr(__import__(name.lower()), name)().inner_benchmark_loop
                load""";
            default -> throw new IllegalArgumentException("no such language: " + language);
        });
        Value run = load.execute(folder.toString(), name);
        return () -> check(name, true, run.execute(size).asBoolean());
    }

    /** The checksum is that of the same program as native code. */
    private Runnable bitcode(String name, long checksum) throws IOException {
        Source source = Source.newBuilder("llvm", folder.resolve(name + ".bc").toFile()).build();
        Value run = context.eval(source).getMember("run");
        return () -> check(name, checksum, run.execute().asLong());
    }

    /** A test of SimpleLanguage has its output, with its result or error, in a file beside it. */
    private Runnable simpleLanguage(String name) throws IOException {
        String expected = Files.readString(folder.resolve(name + ".output")).strip().replace("\r", "");
        Source source = Source.newBuilder("sl", folder.resolve(name + ".sl").toFile()).build();
        return () -> {
            output.reset();
            String last;
            try {
                Value result = context.eval(source);
                last = result.isNull() ? "" : result.toString();
            } catch (PolyglotException e) {
                last = e.getMessage();
            }
            check(name, expected, (output + last).strip());
        };
    }

    private static void check(String name, Object expected, Object actual) {
        if (!Objects.equals(expected, actual)) {
            throw new AssertionError(name + " gave " + actual + ", not " + expected);
        }
    }
}
