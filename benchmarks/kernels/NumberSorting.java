// Stresses Arrays.sort of primitives, in one long range and in many short ones.
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;

public class NumberSorting implements LongSupplier {
    private static final int SHORT_RANGE = 40;

    private final int[] ints = new Random(9).ints(200_000).toArray();
    private final double[] doubles = new Random(10).doubles(50_000).toArray();

    @Override
    public long getAsLong() {
        int[] whole = ints.clone();
        Arrays.sort(whole);
        int[] pieces = ints.clone();
        for (int start = 0; start < pieces.length; start += SHORT_RANGE) {
            Arrays.sort(pieces, start, start + SHORT_RANGE);
        }
        double[] fractions = doubles.clone();
        Arrays.sort(fractions);
        return (long) Arrays.hashCode(whole) + Arrays.hashCode(pieces) + Double.hashCode(fractions[1000]);
    }
}
