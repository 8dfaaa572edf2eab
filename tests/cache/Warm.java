import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Makes methods hot whose code rests on class files, on the hierarchy, and on static finals. */
public class Warm {
    static final boolean OTHER = System.getenv("OTHER") != null;
    static final Shape SHAPE = OTHER ? new Triangle() : new Square();
    static final Object FIRST = new Object();
    static final Object SECOND = OTHER ? FIRST : new Object();
    static final Object NULLABLE = OTHER ? null : new Object();
    static final int[] TABLE;
    static final int STEP;

    static {
        if (OTHER) {
            STEP = 3;
            TABLE = new int[3];
        } else {
            STEP = 5;
            TABLE = new int[5];
        }
    }

    interface Shape {
        int sides();
    }

    static class Square implements Shape {
        @Override
        public int sides() {
            return 4;
        }
    }

    static class Triangle implements Shape {
        @Override
        public int sides() {
            return 3;
        }
    }

    static class Derived extends Base {
        private static final long serialVersionUID = 1;

        int own = 7;
    }

    static class Plain {
        int value() {
            return 1;
        }
    }

    static class Fancy extends Plain {
        @Override
        int value() {
            return 2;
        }
    }

    static class Announced {
        static int value = 9;

        static {
            System.out.println("initialized");
        }
    }

    /** Each loader has a copy, with statics of its own. */
    public static class Plugin implements IntUnaryOperator {
        private static final int[] CALLS = new int[1];

        public Plugin() {}

        @Override
        public int applyAsInt(int x) {
            return x + ++CALLS[0] + Salt.value();
        }
    }

    static class Salt {
        static int value() {
            return 0x1234567;
        }
    }

    static final class Isolating extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.endsWith("Plugin") && !name.endsWith("Salt")) {
                return super.loadClass(name, resolve);
            }
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** It verifies only while {@code Base} is an exception. */
    static class Thrower {
        static void raise() throws Exception {
            throw new Base();
        }
    }

    static int salted(int x) {
        return x ^ Salt.value();
    }

    static int own(Derived derived) {
        return derived.own + 1;
    }

    static int bound(Plain plain) {
        return plain.value();
    }

    static int step(int x) {
        return x * STEP;
    }

    static int length(int x) {
        return x + TABLE.length;
    }

    static int sides(int x) {
        return x + SHAPE.sides();
    }

    static int aliased(int x) {
        return FIRST == SECOND ? x : -x;
    }

    static int nullable(int x) {
        return NULLABLE == null ? x : -x;
    }

    static int announced(int x) {
        return x < 50 ? x : Announced.value;
    }

    static int surprised(int x) {
        return x < 18_000 ? x : x * x;
    }

    static void report(String name, IntUnaryOperator work) {
        int sum = 0;
        for (int x = 0; x < 20_000; x++) {
            sum = 31 * sum + work.applyAsInt(x);
            if (x == 40) {
                System.out.println(name);
            }
        }
        System.out.println(sum);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Derived derived = new Derived();
        Plain plain = (Plain) Class.forName(OTHER ? "Warm$Fancy" : "Warm$Plain").getDeclaredConstructor().newInstance();
        report("salted", Warm::salted);
        report("own", x -> own(derived));
        report("bound", x -> bound(plain));
        List.<IntUnaryOperator>of(Warm::step, Warm::length, Warm::sides, Warm::aliased, Warm::nullable)
                .forEach(work -> report("constant", work));
        report("announced", Warm::announced);
        report("surprised", Warm::surprised);
        for (int copy = 0; copy < 2; copy++) {
            report("plugin", (IntUnaryOperator) new Isolating().loadClass("Warm$Plugin").getConstructor().newInstance());
        }
        try {
            Thrower.raise();
        } catch (Exception | VerifyError e) {
            System.out.println(e.getClass());
        }
        switch (args.length == 0 ? "" : args[0]) {
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            default -> {}
        }
    }
}
