// Keeps the values of a column that lie in a range, as a database does: compress, trueCount and masked reductions.
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public class Filter implements LongSupplier {
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final int LENGTH = 4096;
    private static final int ROUNDS = 40_000;

    private final int[] column = new Random(206).ints(LENGTH, 0, 1000).toArray();

    @Override
    public long getAsLong() {
        int[] kept = new int[LENGTH];
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            int low = round % 500;
            int count = keepBetween(low, low + 400, kept);
            checksum = checksum * 31 + count + kept[count / 2] + largestBelow(low);
        }
        return checksum;
    }

    private int keepBetween(int low, int high, int[] kept) {
        int count = 0;
        for (int i = 0; i < column.length; i += INTS.length()) {
            IntVector values = IntVector.fromArray(INTS, column, i);
            VectorMask<Integer> fits = values.compare(VectorOperators.GE, low).and(values.lt(high));
            values.compress(fits).intoArray(kept, count);
            count += fits.trueCount();
        }
        return count;
    }

    private int largestBelow(int limit) {
        IntVector largest = INTS.zero().reinterpretAsInts();
        for (int i = 0; i < column.length; i += INTS.length()) {
            IntVector values = IntVector.fromArray(INTS, column, i);
            largest = largest.lanewise(VectorOperators.MAX, values, values.lt(limit));
        }
        return largest.reduceLanes(VectorOperators.MAX);
    }
}
