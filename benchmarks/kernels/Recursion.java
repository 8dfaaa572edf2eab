// Stresses calls that cannot be inlined away: shallow, deep, and with arguments of floating point.
import java.util.function.LongSupplier;

public class Recursion implements LongSupplier {
    private int size = 27;

    @Override
    public long getAsLong() {
        return fibonacci(size) + ackermann(2, 20 * size) + (long) takeuchi(size - 5, 16, 8) + queens(1023, 0, 0, 0);
    }

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static int ackermann(int m, int n) {
        return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
    }

    private static double takeuchi(double x, double y, double z) {
        return y >= x ? z : takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y));
    }

    /** Each argument has a bit for each column. */
    private static int queens(int board, int columns, int rising, int falling) {
        int solutions = columns == board ? 1 : 0;
        for (int free = board & ~(columns | rising | falling); free != 0; free &= free - 1) {
            int queen = Integer.lowestOneBit(free);
            solutions += queens(board, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
        }
        return solutions;
    }
}
