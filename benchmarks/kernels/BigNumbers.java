// Stresses BigInteger with a spigot for the digits of pi, and BigDecimal with compound interest.
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.function.LongSupplier;

public class BigNumbers implements LongSupplier {
    @Override
    public long getAsLong() {
        return digitsOfPi(300) * 31 + savings(10_000).hashCode();
    }

    /** Gibbons's streaming algorithm: the digits still to come are those of {@code (scale * x + offset) / divisor}. */
    private static long digitsOfPi(int count) {
        BigInteger scale = BigInteger.ONE, offset = BigInteger.ZERO, divisor = BigInteger.ONE;
        long checksum = 0;
        for (long term = 1; count > 0; ) {
            BigInteger digit = scale.multiply(BigInteger.valueOf(3)).add(offset).divide(divisor);
            if (digit.equals(scale.shiftLeft(2).add(offset).divide(divisor))) {
                checksum = checksum * 31 + digit.intValue();
                offset = offset.subtract(digit.multiply(divisor)).multiply(BigInteger.TEN);
                scale = scale.multiply(BigInteger.TEN);
                count--;
            } else {
                BigInteger odd = BigInteger.valueOf(2 * term + 1);
                offset = offset.add(scale.shiftLeft(1)).multiply(odd);
                scale = scale.multiply(BigInteger.valueOf(term++));
                divisor = divisor.multiply(odd);
            }
        }
        return checksum;
    }

    private static BigDecimal savings(int days) {
        BigDecimal balance = BigDecimal.ZERO, rate = new BigDecimal("0.0375"), year = BigDecimal.valueOf(365);
        for (int day = 0; day < days; day++) {
            BigDecimal interest = balance.multiply(rate).divide(year, MathContext.DECIMAL64);
            balance = balance.add(interest).add(BigDecimal.valueOf(day % 1000, 2)).setScale(2, RoundingMode.HALF_EVEN);
        }
        return balance;
    }
}
