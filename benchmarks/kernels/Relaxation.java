// Stresses a stencil on a 2-D array, in which each point waits for the one before it.
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;

public class Relaxation implements LongSupplier {
    private static final int SIZE = 200;
    private static final int SWEEPS = 20;
    private static final double OMEGA = 1.25;

    private final double[][] start = new double[SIZE][];

    public Relaxation() {
        Random random = new Random(1);
        Arrays.setAll(start, _ -> random.doubles(SIZE).toArray());
    }

    @Override
    public long getAsLong() {
        double[][] grid = Arrays.stream(start).map(double[]::clone).toArray(double[][]::new);
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            for (int y = 1; y < SIZE - 1; y++) {
                for (int x = 1; x < SIZE - 1; x++) {
                    double around = grid[y - 1][x] + grid[y + 1][x] + grid[y][x + 1] + grid[y][x - 1];
                    grid[y][x] = OMEGA / 4 * around + (1 - OMEGA) * grid[y][x];
                }
            }
        }
        return Arrays.hashCode(grid[SIZE / 2]);
    }
}
