// Stresses exceptions that have a stack trace: those that the program throws, and those of failed checks.
import java.util.function.LongSupplier;

public class StackTraces implements LongSupplier {
    private final Object[] values = {"one", "two", 3, "four", "five", "six", "seven", null};
    private int cleanUps;

    @Override
    public long getAsLong() {
        cleanUps = 0;
        long checksum = 0;
        for (int round = 0; round < 4000; round++) {
            try {
                checksum += lengthAtDepth(round % 12, values[round % values.length]);
            } catch (ClassCastException | IllegalArgumentException e) {
                checksum = checksum * 31 + e.getClass().getName().length();
            }
        }
        return checksum + cleanUps;
    }

    private int lengthAtDepth(int depth, Object value) {
        try {
            if (depth > 0) {
                return lengthAtDepth(depth - 1, value) + 1;
            } else if (value == null) {
                throw new IllegalArgumentException("there is no value");
            }
            return ((String) value).length();
        } finally {
            cleanUps++;
        }
    }
}
