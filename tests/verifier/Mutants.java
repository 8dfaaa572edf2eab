import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Loads and runs mutated classes on Calix and on the JVM that runs this program, and compares them. A mutant depends
 * only on its number. Each that shows a fault is kept in the folder.
 */
public class Mutants {
    private static final String USAGE = """
        Usage: Mutants <folder with these classes> <first> <count> <command that starts Calix's java>...
               Mutants <folder with these classes> --corpus <folder for a fuzzer's first inputs>""";
    private static final int BATCH = 5000, BATCH_MINUTES = 10, CORPUS = 2000;
    private static final String CRASHED = "crashed";

    enum Verdict {
        BOTH_REFUSE(false), BOTH_RUN_ALIKE(false), RAN_OUT_OF_TIME_OR_MEMORY(false), ONE_MISSES_A_CLASS(false), STOCK_CRASHES(false),
        CALIX_CRASHES(true), ONLY_CALIX_ACCEPTS(true), ONLY_STOCK_ACCEPTS(true), RESULTS_DIFFER(true);

        final boolean isFault;

        Verdict(boolean isFault) {
            this.isFault = isFault;
        }

        static Verdict of(String stock, String calix) {
            boolean stockRefuses = stock.startsWith(Worker.REFUSED), calixRefuses = calix.startsWith(Worker.REFUSED);
            if (calix.equals(CRASHED)) return CALIX_CRASHES;
            if (stock.equals(CRASHED)) return STOCK_CRASHES;
            if (stockRefuses && calixRefuses) return BOTH_REFUSE;
            // The stock verifier loads some classes that Calix's can do without.
            if (stock.startsWith(Worker.REFUSED + "NoClassDefFoundError")) return ONE_MISSES_A_CLASS;
            if (stockRefuses || calixRefuses) return stockRefuses ? ONLY_CALIX_ACCEPTS : ONLY_STOCK_ACCEPTS;
            if (Stream.of(Worker.HUNG, "OutOfMemoryError", "StackOverflowError").anyMatch((stock + calix)::contains)) return RAN_OUT_OF_TIME_OR_MEMORY;
            return stock.equals(calix) ? BOTH_RUN_ALIKE : RESULTS_DIFFER;
        }
    }

    record Mutant(int number, String name, byte[] bytes) {}

    private final Path folder;
    private final Map<String, byte[]> seeds = new TreeMap<>();
    private final List<Map.Entry<String, Mutator>> mutators;
    private final Map<Verdict, Integer> counts = new TreeMap<>();

    Mutants(Path folder) throws IOException {
        this.folder = folder;
        try (var files = Files.newDirectoryStream(folder, "Seeds*.class")) {
            for (Path file : files) seeds.put(file.getFileName().toString().replace(".class", ""), Files.readAllBytes(file));
        }
        Subroutines.addTo(seeds);
        mutators = seeds.keySet().stream().filter(name -> name.contains("$")).map(name -> Map.entry(name, new Mutator(seeds.get(name)))).toList();
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 3 && arguments[1].equals("--corpus")) {
            for (Mutant mutant : new Mutants(Path.of(arguments[0])).make(0, CORPUS)) {
                Files.write(Path.of(arguments[2], "mutant-" + mutant.number), mutant.bytes);
            }
            return;
        }
        if (arguments.length < 4) {
            System.err.println(USAGE);
            System.exit(2);
        }
        Mutants mutants = new Mutants(Path.of(arguments[0]));
        int first = Integer.parseInt(arguments[1]), end = first + Integer.parseInt(arguments[2]);
        List<String> calix = List.of(arguments).subList(3, arguments.length);
        for (int start = first; start < end; start += BATCH) mutants.compare(mutants.make(start, Math.min(start + BATCH, end)), calix);
        mutants.counts.forEach((verdict, count) -> System.out.printf("%8d %s%n", count, verdict));
        System.exit(mutants.counts.keySet().stream().anyMatch(verdict -> verdict.isFault) ? 1 : 0);
    }

    private List<Mutant> make(int start, int end) {
        List<Mutant> batch = new ArrayList<>();
        for (int number = start; number < end; number++) {
            var seed = mutators.get(number % mutators.size());
            batch.add(new Mutant(number, seed.getKey(), seed.getValue().mutate(new SplittableRandom(number))));
        }
        return batch;
    }

    private void compare(List<Mutant> batch, List<String> calixJava) throws Exception {
        Path file = write(batch);
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> stock = outcomes(List.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), file, batch.size());
        List<String> calix = outcomes(calixJava, file, batch.size());
        for (int position = 0; position < batch.size(); position++) {
            Mutant mutant = batch.get(position);
            Verdict verdict = Verdict.of(stock.get(position), calix.get(position));
            counts.merge(verdict, 1, Integer::sum);
            if (verdict.isFault) {
                Path kept = Files.write(folder.resolve("mutant-" + mutant.number + ".class"), mutant.bytes);
                System.out.printf("%s: %s%n  stock: %s%n  calix: %s%n", verdict, kept, stock.get(position), calix.get(position));
            }
        }
    }

    private Path write(List<Mutant> batch) throws IOException {
        Path file = folder.resolve("batch");
        try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
            out.writeInt(seeds.size());
            for (var seed : seeds.entrySet()) write(out, seed.getKey(), seed.getValue());
            out.writeInt(batch.size());
            for (Mutant mutant : batch) write(out, mutant.name, mutant.bytes);
        }
        return file;
    }

    private static void write(DataOutputStream out, String name, byte[] bytes) throws IOException {
        out.writeUTF(name);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    /** One line for each mutant. After one that hangs or crashes, a new JVM goes on with the next. */
    private List<String> outcomes(List<String> java, Path batch, int count) throws Exception {
        List<String> outcomes = new ArrayList<>();
        Path output = folder.resolve("output");
        while (outcomes.size() < count) {
            List<String> command = new ArrayList<>(java);
            command.addAll(List.of("-Xmx128m", "-XX:ErrorFile=" + folder.resolve("crash.log"), "-cp", folder.toString()));
            command.addAll(List.of("Worker", batch.toString(), Integer.toString(outcomes.size())));
            Process process = new ProcessBuilder(command).redirectOutput(output.toFile()).redirectError(ProcessBuilder.Redirect.INHERIT).start();
            if (!process.waitFor(BATCH_MINUTES, TimeUnit.MINUTES)) process.destroyForcibly().waitFor();
            Files.readAllLines(output).stream().filter(line -> Stream.of(Worker.REFUSED, Worker.RAN, Worker.HUNG).anyMatch(line::startsWith)).forEach(outcomes::add);
            if (process.exitValue() != 0) outcomes.add(CRASHED);
        }
        return outcomes;
    }
}
