import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.Callable;

/** Every accessor of java.lang.reflect.Array, on every kind of array and value. */
public class ArrayAccess {
    static final Object[] VALUES = {
        true, (byte) -2, '\uffee', (short) -300, 16_777_217, Long.MAX_VALUE - 1, 1.5f, 1e300, "text", null
    };

    static Object[] arrays() {
        return new Object[] {
            new boolean[] {true}, new byte[] {-1}, new char[] {'\uffff'}, new short[] {-1}, new int[] {16_777_217},
            new long[] {-1L << 40}, new float[] {0.1f}, new double[] {0.1}, new String[] {"s"}, "no array", null
        };
    }

    public static void main(String[] args) {
        Method[] methods = Array.class.getMethods();
        Arrays.sort(methods, Comparator.comparing(Method::toString));
        for (Method method : methods) {
            for (int index = -1; index <= 1; index++) {
                access(method, index);
            }
        }
        for (Object array : arrays()) show("getLength", () -> Array.getLength(array));

        Class<?> deepest = Array.newInstance(int.class, new int[255]).getClass();
        int[][] shapes = {{}, {2}, {-3}, {2, 0, 3}, {0, -1}, {1, 2}, new int[256], null};
        for (Class<?> type : new Class<?>[] {int.class, void.class, String[].class, deepest, null}) {
            for (int length : new int[] {-1, 2}) show("newArray", () -> Array.newInstance(type, length));
            for (int[] shape : shapes) show("multiNewArray", () -> Array.newInstance(type, shape));
        }
    }

    static void access(Method method, int index) {
        String name = method.getName();
        for (Object array : arrays()) {
            if (name.startsWith("get") && method.getParameterCount() == 2) {
                show(name + " " + index, () -> method.invoke(null, array, index));
            } else if (name.startsWith("set")) {
                for (Object value : VALUES) {
                    String type = value == null ? "" : value.getClass().getSimpleName();
                    if (!("set" + type).startsWith(name)) continue;
                    show(name + " " + index + " " + type, () -> {
                        method.invoke(null, array, index, value);
                        return array;
                    });
                }
            }
        }
    }

    static void show(String label, Callable<Object> action) {
        try {
            Object result = action.call();
            String text = Arrays.deepToString(new Object[] {result});
            System.out.println(label + ": " + result.getClass().getSimpleName() + " " + text);
        } catch (Exception e) {
            System.out.println(label + ": " + (e instanceof InvocationTargetException ? e.getCause() : e));
        }
    }
}
