// Stresses the elementary functions. Their last bits may differ between JVMs, so the sum is rounded.
import java.util.Random;
import java.util.function.LongSupplier;

public class Elementary implements LongSupplier {
    private final double[] samples = new Random(7).doubles(40_000, 0.01, 20).toArray();

    @Override
    public long getAsLong() {
        double sum = 0;
        for (double x : samples) {
            sum += Math.sin(x) * Math.cos(3 * x) + Math.exp(-x) + Math.log(x) + Math.pow(x, 0.5) + Math.pow(x, -1.3)
                    + Math.cbrt(x) + Math.tanh(x - 10);
        }
        return Math.round(sum);
    }
}
