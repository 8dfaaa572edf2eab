package calix;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Does what most programs begin with, so that a snapshot has the classes, links and lambda forms for it. */
final class WarmUp {
    private record Sample(String name, Kind kind, int count, long size, double weight, boolean isSet) {}

    private enum Kind { SMALL, LARGE }

    private WarmUp() {}

    /** What the launcher's rehearsal finds. */
    public static void main(String[] arguments) {}

    /**
     * The classes that this initializes stay so. It must not depend on the process, and must initialize no class that
     * reads a property which programs set in their {@code main}.
     */
    static void prepare() throws Throwable {
        var samples = List.of(new Sample("a", Kind.SMALL, 1, 2, 0.5, true), new Sample("b", Kind.LARGE, 3, 4, 1.5, false));
        lambdas(samples.getFirst(), "text", 1, 2);
        concatenations(samples.getLast(), "text", 1, 2, 0.25, 'c');
        collections(samples);
        streams(samples);
        text();
        reflection(samples.getFirst());
    }

    /** What the least of programs does. */
    static void print() throws IOException {
        try (var out = new PrintStream(new BufferedOutputStream(new FileOutputStream("/dev/null")), true, StandardCharsets.UTF_8)) {
            out.println("text");
        }
    }

    /** The classes that only this initializes are saved with their code ready, and each process initializes them. */
    static void rehearse() throws Exception {
        Path home = Path.of(System.getProperty("java.home"));
        files(home.resolve("release"), Path.of("/dev/null"));
        jar(home.resolve("lib/jrt-fs.jar"));
        use(String.format(Locale.ROOT, "%-6s%8.2f %d %5s %x%n", "a", 1.5, 12, true, 255), "%s %d %.1f".formatted("a", 1, 0.5));
        use(LocalDate.parse("2000-01-31").plusDays(1).toString(), Duration.between(Instant.EPOCH, Instant.now()).toMillis());
        use(new Random().nextInt(10), new BigDecimal("1.5").multiply(BigDecimal.TEN).toString());
        var thread = new Thread(() -> use(ThreadLocal.withInitial(() -> 1).get(), Files.isDirectory(home)));
        thread.start();
        thread.join();
    }

    private static void lambdas(Sample sample, String text, int number, long big) {
        Runnable[] capturing = {
            () -> use(), () -> use(sample), () -> use(sample, text), () -> use(sample, text, sample.name),
            () -> use(number), () -> use(big), () -> use(text, number),
        };
        for (Runnable runnable : capturing) {
            runnable.run();
        }
        Supplier<List<String>> constructor = ArrayList::new;
        Function<Sample, String> virtual = Sample::name;
        Function<String, Integer> boxing = Integer::parseInt;
        Predicate<String> bound = text::equals;
        Consumer<List<String>> ofInterface = List::clear;
        BiFunction<String, Object, String> two = (first, second) -> first;
        BiConsumer<String, Double> consumer = (first, second) -> use(first, second);
        IntBinaryOperator primitive = Math::max;
        ofInterface.accept(constructor.get());
        consumer.accept(two.apply(virtual.apply(sample), sample), 1.0);
        use(boxing.apply("1"), bound.test(text), primitive.applyAsInt(1, 2));
    }

    private static void concatenations(Sample sample, String text, int number, long big, double real, char letter) {
        use("a" + text, text + text, "a" + number, "a" + big, "a" + real, text + letter, "a" + sample.isSet);
        use("a" + text + "b" + text, "a" + text + "b" + number, "a" + number + "b" + text, "a" + number + "b" + number);
        use("a" + text + "b" + big, "a" + text + "b" + text + "c" + text, "a" + text + "b" + text + "c" + number);
        use("a" + sample, sample.hashCode(), sample.equals(new Sample(text, Kind.SMALL, number, big, real, false)));
        for (Object value : List.of(sample, text, number)) {
            use(switch (value) {
                case Sample(String name, Kind kind, int count, long size, double weight, boolean isSet) -> name;
                case String string -> string;
                default -> text;
            });
        }
    }

    private static void collections(List<Sample> samples) {
        var sorted = new ArrayList<>(samples);
        sorted.sort(Comparator.comparing(Sample::name).thenComparingInt(Sample::count).reversed());
        var names = List.of("b", "a");
        for (var map : List.<Map<String, Integer>>of(new TreeMap<>(), new LinkedHashMap<>(), new ConcurrentHashMap<>())) {
            names.forEach(name -> map.merge(name, 1, Integer::sum));
            map.forEach(WarmUp::use);
            use(map.computeIfAbsent("c", String::length), map.toString(), Map.copyOf(map), List.copyOf(map.values()));
        }
        use(new TreeSet<>(names), new LinkedHashSet<>(names), new ArrayDeque<>(names).poll(), Set.copyOf(names).toString());
        use(new EnumMap<>(Kind.class), EnumSet.allOf(Kind.class), Kind.valueOf("SMALL"), Arrays.toString(new int[2]));
        use(new AtomicBoolean().compareAndSet(false, true), new AtomicReference<>().compareAndSet(null, names));
    }

    private static void streams(List<Sample> samples) {
        use(samples.stream().filter(Sample::isSet).map(Sample::name).toList());
        use(new ArrayList<>(samples).stream().map(Sample::name).sorted().distinct().collect(Collectors.joining(", ")));
        use(samples.stream().collect(Collectors.groupingBy(Sample::kind, TreeMap::new, Collectors.summingDouble(Sample::weight))));
        use(samples.stream().collect(Collectors.groupingBy(Sample::name, Collectors.counting())));
        use(samples.stream().collect(Collectors.groupingBy(Sample::name)));
        use(samples.stream().collect(Collectors.toMap(Sample::name, Function.identity())));
        use(samples.stream().flatMap(Stream::of).limit(1).collect(Collectors.toSet()));
        use(samples.stream().mapToInt(Sample::count).sum(), samples.stream().mapToLong(Sample::size).sum());
        use(samples.stream().anyMatch(Sample::isSet), samples.stream().findFirst().map(Sample::name).or(Optional::empty));
        IntStream.range(0, 2).mapToObj(Integer::toString).forEach(WarmUp::use);
        use(Arrays.stream(new String[] {"a"}).toArray(String[]::new), samples.stream().count());
    }

    private static void text() {
        use(Pattern.compile("\\s+").split("a  b"), "a,b".split(","), "a1".replaceAll("[a-z]\\d*", "b"), " a ".strip());
        var matcher = Pattern.compile("^(\\w+)=(.*?|x)$").matcher("a=b");
        use(matcher.matches() ? matcher.group(1) : "", String.join(",", "a", "b"), "a\nb".lines().toList());
        use(Double.parseDouble("12.25"), Double.toString(3.5), Float.toString(1.5f), Long.parseLong("12"));
        for (var charset : List.of(StandardCharsets.US_ASCII, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_8)) {
            use(new String("a".getBytes(charset), charset), charset.newEncoder(), charset.newDecoder());
        }
    }

    private static void reflection(Sample sample) throws Throwable {
        use(Sample.class.getDeclaredMethod("name").invoke(sample), Sample.class.getDeclaredField("name").get(sample));
        use(Object.class.getConstructor().newInstance(), Sample.class.getSimpleName(), String.class.getMethods());
        var length = MethodHandles.lookup().findVirtual(String.class, "length", MethodType.methodType(int.class));
        use((int) length.invokeExact("a"), length.invoke("a"));
    }

    private static void files(Path existing, Path sink) throws IOException {
        try (var out = new PrintStream(new FileOutputStream(sink.toFile()), true, StandardCharsets.UTF_8)) {
            out.println(1);
            out.printf("%s%n", sink);
        }
        new IllegalStateException("text").printStackTrace(new PrintWriter(new StringWriter()));
        use(new BufferedReader(new InputStreamReader(new ByteArrayInputStream(new byte[1]))).readLine());
        Files.writeString(sink, "text");
        if (Files.isRegularFile(existing)) {
            use(Files.readAllLines(existing), Files.readString(existing), Files.size(existing), existing.toRealPath());
            try (var in = new FileInputStream(existing.toFile()); var file = new RandomAccessFile(existing.toFile(), "r")) {
                use(in.readAllBytes(), file.read());
            }
        }
    }

    private static void jar(Path jar) throws IOException {
        if (!Files.exists(jar)) {
            return;
        }
        try (var file = new JarFile(jar.toFile())) {
            use(file.getManifest().getMainAttributes().getValue("Main-Class"));
            var entry = file.stream().filter(it -> it.getName().endsWith(".class")).findFirst().orElseThrow();
            use(file.getInputStream(entry).readAllBytes());
        }
    }

    private static void use(Object... values) {}
}
