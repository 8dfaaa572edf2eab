// Stresses division and remainder: by constants, by variables, and of floating-point numbers.
import java.util.Random;
import java.util.function.LongSupplier;

public class Divisions implements LongSupplier {
    private final long[] numbers = new Random(6).longs(5000, 1, Long.MAX_VALUE).toArray();
    private long modulus = 1_000_000_007;

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int i = 1; i < numbers.length; i++) {
            long number = numbers[i];
            checksum += greatestCommonDivisor(number, numbers[i - 1]) + power(number % modulus, i) + digitSum(number);
            for (double angle = i; angle < 1e9; angle *= 3) {
                checksum += (long) (100 * (angle % Math.TAU));
            }
        }
        return checksum;
    }

    private static long greatestCommonDivisor(long a, long b) {
        return b == 0 ? a : greatestCommonDivisor(b, a % b);
    }

    private long power(long base, int exponent) {
        long result = 1;
        for (; exponent > 0; exponent /= 2, base = base * base % modulus) {
            if (exponent % 2 == 1) {
                result = result * base % modulus;
            }
        }
        return result;
    }

    private static int digitSum(long number) {
        int sum = 0;
        for (; number > 0; number /= 10) {
            sum += (int) (number % 10);
        }
        return sum;
    }
}
