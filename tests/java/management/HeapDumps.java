// modes: default
// Dumps its own heap in each way, and follows a static field through the file.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.function.Supplier;
import javax.management.*;

public class HeapDumps {
    static class Base {
        short inherited = -2;
    }

    static class Sample extends Base {
        boolean flag = true;
        double share = 0.25;
        Object[] parts = {new byte[] {1, -1}, new char[] {'é'}, new int[] {1 << 20, 3}, new long[] {-5}, null, new Base()};
    }

    static final Sample KEPT = new Sample();

    record Field(String name, byte type) {}

    record Type(long superclass, Map<String, Long> statics, List<Field> fields) {}

    record Instance(long type, ByteBuffer values) {}

    static class Dump {
        static final int[] SIZES = {0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8};
        static final byte OBJECT = 2;
        final Map<Long, String> names = new HashMap<>();
        final Map<Long, Object> objects = new HashMap<>();
        final Map<String, Long> classes = new HashMap<>();
        final Set<String> methods = new HashSet<>();
        final Set<Long> roots = new HashSet<>();

        Dump(Path file) throws IOException {
            ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file));
            System.out.println(text(take(in, 19)).trim() + " " + in.getInt());
            for (in.getLong(); in.hasRemaining(); ) {
                byte tag = take(in, 5).get();
                ByteBuffer body = take(in, in.getInt());
                switch (tag) {
                    case 1 -> names.put(body.getLong(), text(body));
                    case 2 -> classes.put(names.get(body.getLong(16)), body.getLong(4));
                    case 4 -> methods.add(names.get(body.getLong(8)));
                    case 0x1c -> { while (body.hasRemaining()) entry(body); }
                    default -> {}
                }
            }
            System.out.println(show(((Type) objects.get(classes.get("HeapDumps"))).statics.get("KEPT"), OBJECT));
            System.out.println(methods.contains("main") + " " + (roots.size() > 100 && roots.stream().filter(objects::containsKey).count() > 100));
        }

        void entry(ByteBuffer in) {
            byte tag = in.get();
            long id = in.getLong();
            if (tag < 0x20) {
                roots.add(id);
                take(in, tag == 4 || tag == 6 ? 4 : tag == -1 || tag == 5 || tag == 7 ? 0 : 8);
                return;
            }
            in.getInt();
            objects.put(id, switch (tag) {
                case 0x20 -> type(in);
                case 0x21 -> new Instance(in.getLong(), take(in, in.getInt()));
                case 0x22 -> elements(in, take(in, 12).getInt(), OBJECT);
                default -> elements(in, in.getInt(), in.get());
            });
        }

        Type type(ByteBuffer in) {
            Type type = new Type(take(in, 54).getLong(), new HashMap<>(), new ArrayList<>());
            for (int n = in.getShort(); n > 0; n--) type.statics.put(names.get(in.getLong()), value(in, in.get()));
            for (int n = in.getShort(); n > 0; n--) type.fields.add(new Field(names.get(in.getLong()), in.get()));
            return type;
        }

        Object elements(ByteBuffer in, int length, byte type) {
            ByteBuffer values = take(in, length * SIZES[type]);
            return (Supplier<String>) () -> {
                List<String> shown = new ArrayList<>();
                while (values.hasRemaining()) shown.add(show(value(values, type), type));
                return type + "" + shown;
            };
        }

        String show(long value, byte type) {
            if (type != OBJECT || value == 0) return Long.toHexString(value);
            if (!(objects.get(value) instanceof Instance instance)) return "" + ((Supplier<?>) objects.get(value)).get();
            Map<String, String> fields = new TreeMap<>();
            for (long id = instance.type; objects.get(id) instanceof Type holder; id = holder.superclass) {
                for (Field field : holder.fields) fields.put(field.name, show(value(instance.values, field.type), field.type));
            }
            return fields.toString();
        }

        static long value(ByteBuffer in, byte type) {
            long value = 0;
            for (int i = 0; i < SIZES[type]; i++) value = value << 8 | in.get() & 0xff;
            return value;
        }

        static ByteBuffer take(ByteBuffer in, int size) {
            return in.position(in.position() + size).slice(in.position() - size, size);
        }

        static String text(ByteBuffer in) {
            return StandardCharsets.ISO_8859_1.decode(in).toString();
        }
    }

    static String command(String name, String... arguments) throws Exception {
        var bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, name, new Object[] {arguments}, new String[] {String[].class.getName()});
    }

    static void run(List<String> command) throws Exception {
        Process child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        System.out.println(new String(child.getInputStream().readAllBytes()).contains("Heap dump file created") + " " + child.waitFor());
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) System.out.println(new byte[64 << 20].length);
        Path folder = Files.createTempDirectory(Path.of("").toAbsolutePath(), "dumps");
        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (int i = 0; i < 2; i++) {
            try {
                diagnostics.dumpHeap(folder + "/bean.hprof", true);
            } catch (IOException exists) {
                System.out.println("it is not overwritten");
            }
        }
        new Dump(folder.resolve("bean.hprof"));
        System.out.println(Files.getPosixFilePermissions(folder.resolve("bean.hprof")).size());

        run(List.of(System.getProperty("java.home") + "/bin/jcmd", "" + ProcessHandle.current().pid(), "GC.heap_dump", '"' + folder.toString() + "/a tool.hprof\""));
        System.out.println(Files.size(folder.resolve("a tool.hprof")) > 100_000);

        List<String> again = new ArrayList<>(List.of(Files.readString(Path.of("/proc/self/cmdline")).split("\0")));
        again.addAll(again.indexOf("-cp"), List.of("-Xmx32m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=" + folder + "/error.hprof"));
        again.add("child");
        run(again);
        new Dump(folder.resolve("error.hprof"));

        command("gcClassHistogram").lines().filter(line -> line.endsWith("$Sample")).forEach(line -> System.out.println(line.trim().split(" +")[1]));
        System.out.println(command("threadPrint", "-l").contains("at HeapDumps.main("));
        for (String[] wrong : new String[][] {{"threadPrint", "-nonsense"}, {"gcHeapDump", "remote.hprof"}}) {
            try {
                command(wrong[0], wrong[1]);
            } catch (JMException | JMRuntimeException refusal) {
                System.out.println(refusal.getCause().getClass());
            }
        }
    }
}
