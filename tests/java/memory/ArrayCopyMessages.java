// modes: default interpreter
// Each way in which System.arraycopy and array creation fail, with its message.
import java.util.Arrays;

public class ArrayCopyMessages {
    static void attempt(Runnable action) {
        try {
            action.run();
            System.out.println("done");
        } catch (RuntimeException | OutOfMemoryError e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) {
        Object[] operands = {
            "text", new int[3], new long[3], new Object[] {"a", 1, null}, new String[3], new Integer[] {1, 2, 3},
            new int[3][1], new Object[3][1], new String[3][],
        };
        int[][] ranges = {{0, 0, 3}, {-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {2, 0, 2}, {0, 2, 2}, {2, 2, Integer.MAX_VALUE}};
        for (int[] range : ranges) {
            for (Object source : operands) {
                for (Object template : operands) {
                    Object target = template instanceof Object[] array ? array.clone() : template;
                    attempt(() -> System.arraycopy(source, range[0], target, range[1], range[2]));
                }
            }
        }
        for (int length : new int[] {-1, Integer.MAX_VALUE}) {
            attempt(() -> Arrays.fill(new long[length], 0));
            attempt(() -> Arrays.fill(new long[0][length], null));
        }
    }
}
