// vm: -Djdk.reflect.useNativeAccessorOnly=true
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Method;
import java.util.concurrent.Callable;

/** Reflective calls made by the VM itself, as they are before method handles work. */
public class NativeCalls {
    interface Named {
        default String name() { return "default"; }
    }

    abstract static class Base implements Named {
        Base() {}
        private String own() { return "base"; }
        abstract String chosen();
    }

    static class Derived extends Base {
        Derived(long value) { if (value < 0) throw new IllegalStateException("negative"); }
        String own() { return "derived"; }
        @Override String chosen() { return "chosen"; }
        @Override public String toString() { return "a Derived"; }
    }

    static class Broken {
        static final int VALUE = Integer.parseInt("broken");
        static int value() { return VALUE; }
    }

    static boolean pass(boolean value) { return value; }
    static byte pass(byte value) { return value; }
    static char pass(char value) { return value; }
    static short pass(short value) { return value; }
    static int pass(int value) { return value; }
    static long pass(long value) { return value; }
    static float pass(float value) { return value; }
    static double pass(double value) { return value; }
    static void pass(Number value) {}

    static String many(long a, double b, int c, Object d, long e, float f, byte g) {
        return a + " " + b + " " + c + " " + d + " " + e + " " + f + " " + g;
    }

    public static void main(String[] args) throws Exception {
        Class<?>[] types = {
            boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class,
            Number.class
        };
        for (Class<?> type : types) {
            Method pass = NativeCalls.class.getDeclaredMethod("pass", type);
            for (Object value : new Object[] {true, (byte) -1, 'c', (short) -2, -3, -4L, 5f, 6d, "s", null}) {
                show(() -> pass.invoke(null, value));
            }
        }
        Method many = NativeCalls.class.getDeclaredMethod(
            "many", long.class, double.class, int.class, Object.class, long.class, float.class, byte.class);
        show(() -> many.invoke(null, 1, 2, 'c', "d", 5L, 6L, (byte) 7));
        show(() -> many.invoke(null, 1));
        show(() -> many.invoke(null, (Object[]) null));

        for (Object receiver : new Object[] {new Derived(0), "stranger"}) {
            show(() -> Base.class.getDeclaredMethod("own").invoke(receiver));
            show(() -> Base.class.getDeclaredMethod("chosen").invoke(receiver));
            show(() -> Named.class.getMethod("name").invoke(receiver));
        }
        show(() -> Object.class.getMethod("toString").invoke(null));
        show(() -> Base.class.getDeclaredConstructor().newInstance());
        for (Object value : new Object[] {1, -1, 1.0}) {
            show(() -> Derived.class.getDeclaredConstructor(long.class).newInstance(value));
        }
        for (int attempt = 0; attempt < 2; attempt++) show(() -> Broken.class.getDeclaredMethod("value").invoke(null));

        show(() -> MethodHandles.class.getMethod("lookup").invoke(null));
        Object none = new Object[0];
        for (String name : new String[] {"invoke", "invokeExact"}) {
            show(() -> MethodHandle.class.getMethod(name, Object[].class).invoke(MethodHandles.zero(int.class), none));
        }
        VarHandle element = MethodHandles.arrayElementVarHandle(int[].class);
        show(() -> VarHandle.class.getMethod("get", Object[].class).invoke(element, none));
    }

    static void show(Callable<Object> action) {
        try {
            Object result = action.call();
            System.out.println(result == null ? "null" : result.getClass().getSimpleName() + " " + result);
        } catch (Throwable e) {
            System.out.println(e + " / " + e.getCause());
        }
    }
}
