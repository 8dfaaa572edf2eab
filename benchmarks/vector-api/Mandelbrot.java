// Escape times of a row of points at once: masks carried around a loop, masked arithmetic, and anyTrue.
import java.util.function.LongSupplier;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public class Mandelbrot implements LongSupplier {
    private static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    private static final int SIZE = 512;
    private static final int LIMIT = 250;

    @Override
    public long getAsLong() {
        double[] row = new double[SIZE];
        long checksum = 0;
        for (int y = 0; y < SIZE; y++) {
            escapeTimes(row, y * (2.0 / SIZE) - 1);
            for (double time : row) {
                checksum = checksum * 31 + (long) time;
            }
        }
        return checksum;
    }

    private static void escapeTimes(double[] row, double ci) {
        for (int x = 0; x < SIZE; x += DOUBLES.length()) {
            DoubleVector cr = DoubleVector.broadcast(DOUBLES, (double) x).addIndex(1).mul(2.0 / SIZE).sub(1.5);
            DoubleVector zr = DoubleVector.zero(DOUBLES);
            DoubleVector zi = zr;
            DoubleVector times = zr;
            VectorMask<Double> inside = DOUBLES.maskAll(true);
            for (int step = 0; step < LIMIT && inside.anyTrue(); step++) {
                DoubleVector rr = zr.mul(zr);
                DoubleVector ii = zi.mul(zi);
                inside = inside.and(rr.add(ii).compare(VectorOperators.LE, 4.0));
                times = times.add(1.0, inside);
                zi = zr.add(zr).mul(zi).add(ci);
                zr = rr.sub(ii).add(cr);
            }
            times.intoArray(row, x);
        }
    }
}
