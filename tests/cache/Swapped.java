import java.lang.reflect.Field;

/** Replaces a static final while its reader is cold, as test helpers do, if it has an argument. */
public class Swapped {
    static final int[] CELL = {1};

    static int read() {
        return CELL[0];
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        long sum = read() + read() + read();
        if (args.length > 0) {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field only = type.getDeclaredField("theUnsafe");
            only.setAccessible(true);
            Object offset = type.getMethod("staticFieldOffset", Field.class).invoke(only.get(null), Swapped.class.getDeclaredField("CELL"));
            type.getMethod("putObject", Object.class, long.class, Object.class).invoke(only.get(null), Swapped.class, offset, new int[] {2});
        }
        for (int i = 0; i < 100_000; i++) {
            sum += read() + String.valueOf(i).length();
        }
        System.out.println(sum);
    }
}
