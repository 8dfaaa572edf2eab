import java.util.function.LongSupplier;

/** Two threads store references into arrays of their own, which lie so close that their cards share a cache line. */
public class NeighbourStores implements LongSupplier {
    private final Integer[][] arrays = new Integer[2][256];
    private final Integer[] values = {1, 2, 3, 4};

    @Override
    public long getAsLong() {
        Workers.run(2, worker -> {
            Integer[] array = arrays[worker];
            for (int i = 0; i < 4_000_000; i++) {
                array[64 + i * 7 % 128] = values[i % 4];
            }
        });
        return arrays[0][100] + arrays[1][101];
    }
}
