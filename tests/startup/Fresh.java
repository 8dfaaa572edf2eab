import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadLocalRandom;

/** Prints what each start must find out anew. */
public class Fresh {
    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "hello" -> System.out.println("hello");
            case "seeds" -> seeds();
            case "processors" -> processors();
            default -> surroundings();
        }
    }

    /** Each line must differ between some runs. */
    static void seeds() {
        System.out.println(Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16));
        System.out.println(new Random().nextLong());
        System.out.println(new SplittableRandom().nextLong());
        System.out.println(ThreadLocalRandom.current().nextLong());
        System.out.println(Math.random());
    }

    static void processors() throws Exception {
        var count = ConcurrentHashMap.class.getDeclaredField("NCPU");
        count.setAccessible(true);
        print(count.get(null), Runtime.getRuntime().availableProcessors(), ForkJoinPool.getCommonPoolParallelism());
    }

    static void surroundings() throws Exception {
        var properties = new TreeMap<>(System.getProperties());
        properties.keySet().removeIf(key -> !key.toString().matches("(user|probe|jdk.module|std...|file|native)\\..*"));
        print(properties, System.getenv("PROBE"), System.getProperty("java.class.path"), System.getProperty("sun.java.command"));
        print(new File("a").getAbsolutePath(), Path.of("a").toAbsolutePath(), System.lineSeparator().length());
        print(Locale.getDefault(), Locale.getDefault(Locale.Category.FORMAT), DateTimeFormatter.ISO_DATE.getLocale());
        print(String.format("%,.2f", 1234.5), "i".toUpperCase().equals("I"), TimeZone.getDefault().getID(), ZoneId.systemDefault());
        print(Charset.defaultCharset(), System.out.charset(), System.err.charset(), "\u00e9".getBytes().length, System.in.read());
        print(Integer.valueOf(500) == Integer.valueOf(500), Fresh.class.desiredAssertionStatus(), List.class.desiredAssertionStatus());
        print(ClassLoader.getSystemClassLoader().getClass(), Thread.currentThread().getContextClassLoader().getName());
        print(ModuleLayer.boot().modules().size(), Object.class.getModule().isOpen("java.lang", Fresh.class.getModule()));
        var file = File.createTempFile("fresh", null);
        print(file.getParent(), file.delete(), ManagementFactory.getRuntimeMXBean().getUptime() < 100_000);
        try {
            print(ByteBuffer.allocateDirect(40 << 20).capacity());
        } catch (OutOfMemoryError error) {
            print("no direct memory");
        }
        threads();
    }

    @SuppressWarnings("removal")
    static void threads() throws Exception {
        var names = new ArrayList<String>();
        Thread.getAllStackTraces().keySet().forEach(thread -> names.add(thread.getName()));
        print(names.containsAll(List.of("main", "Reference Handler", "Finalizer")), new Thread().getName());
        print(Thread.currentThread().threadId(), Thread.currentThread().getThreadGroup().getParent().getName());
        var collected = new CountDownLatch(2);
        java.lang.ref.Cleaner.create().register(new Object(), collected::countDown);
        new Object() {
            @Override
            protected void finalize() {
                collected.countDown();
            }
        }.hashCode();
        System.gc();
        collected.await();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> print("hook")));
    }

    static void print(Object... values) {
        System.out.println(java.util.Arrays.asList(values));
    }

    public static class Loader extends ClassLoader {
        public Loader(ClassLoader parent) {
            super("own", parent);
        }
    }
}
