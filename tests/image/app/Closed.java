import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import library.Greeter;
import library.Release;

/** What the analysis must find by itself, so that it works in a closed world. */
public class Closed {
    sealed interface Shape extends Serializable {}

    record Circle(double radius) implements Shape {}

    record Square(int side) implements Shape {}

    @Retention(RetentionPolicy.RUNTIME)
    @interface Due {
        DayOfWeek value() default DayOfWeek.FRIDAY;
    }

    @Due
    static class Plugin implements Supplier<String> {
        private int secret = 7;

        @Override
        public String get() {
            return "plugin";
        }

        static long twice(long value) {
            return 2 * value;
        }
    }

    static class Ledger implements Serializable {
        private static final long serialVersionUID = 1;
        ArrayList<Shape> shapes = new ArrayList<>(List.of(new Circle(1.5), new Square(2)));
    }

    void main() throws Throwable {
        for (Shape shape : copy(new Ledger()).shapes) {
            System.out.println(switch (shape) {
                case Circle(double radius) -> String.format(Locale.ROOT, "%.2f", radius);
                case Square square -> square + " " + square.hashCode();
            });
        }
        Object plugin = Class.forName("Closed$Plugin").getDeclaredConstructor().newInstance();
        System.out.println(((Supplier<?>) plugin).get() + " " + Plugin.class.getDeclaredField("secret").get(plugin));
        System.out.println(Plugin.class.getAnnotation(Due.class).value() + " " + EnumSet.allOf(DayOfWeek.class));
        var type = MethodType.methodType(long.class, long.class);
        System.out.println((long) MethodHandles.lookup().findStatic(Plugin.class, "twice", type).invoke(21));
        Object proxy = Proxy.newProxyInstance(null, new Class<?>[] {Supplier.class}, (_, method, _) -> method.getName());
        System.out.println(((Supplier<?>) proxy).get());
        System.out.println(ServiceLoader.load(Greeter.class).stream().map(it -> it.get().greet()).collect(Collectors.joining()));
        System.out.println(CompletableFuture.supplyAsync(Release::number).get());
        System.out.println(Instant.EPOCH.atZone(ZoneId.of("Asia/Kathmandu")));
        System.out.println(StackWalker.getInstance().walk(frames -> frames.findFirst()).orElseThrow());
        try {
            Plugin.class.getDeclaredMethod("never", int[].class);
        } catch (NoSuchMethodException absent) {
            System.out.println(absent);
        }
    }

    static Ledger copy(Ledger ledger) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(ledger);
        }
        return (Ledger) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }
}
