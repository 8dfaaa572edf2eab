// Stresses short-lived 2-D arrays, in powers of the matrix of the Fibonacci numbers.
import java.util.function.LongSupplier;

public class SmallMatrices implements LongSupplier {
    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int n = 1; n < 6000; n++) {
            checksum = checksum * 31 + fibonacci(n);
        }
        return checksum;
    }

    private static long fibonacci(int n) {
        long[][] result = {{1, 0}, {0, 1}};
        for (long[][] power = {{1, 1}, {1, 0}}; n > 0; n >>= 1, power = product(power, power)) {
            if ((n & 1) != 0) {
                result = product(result, power);
            }
        }
        return result[0][1];
    }

    private static long[][] product(long[][] left, long[][] right) {
        long[][] product = new long[2][2];
        for (int row = 0; row < 2; row++) {
            for (int column = 0; column < 2; column++) {
                for (int k = 0; k < 2; k++) {
                    product[row][column] += left[row][k] * right[k][column];
                }
            }
        }
        return product;
    }
}
