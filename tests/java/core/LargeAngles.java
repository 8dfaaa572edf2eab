// modes: interpreter optimized
// Angles so near a multiple of pi/2 that their reduction needs over a hundred bits beyond their own.
public class LargeAngles {
    static boolean isClose(double actual, double strict) {
        return Math.abs(actual - strict) <= 2 * Math.ulp(strict);
    }

    static boolean allAreClose(double x) {
        return isClose(Math.sin(x), StrictMath.sin(x)) && isClose(Math.cos(x), StrictMath.cos(x)) && isClose(Math.tan(x), StrictMath.tan(x));
    }

    public static void main(String[] args) {
        // No double is nearer to such a multiple than this one.
        double worst = Math.scalb(6381956970095103.0, 797);
        int misses = 0;
        for (int i = 0; i < 20_000; i++) {
            if (!allAreClose(Math.scalb(i % 3 == 0 ? -worst : worst, i % 4))) misses++;
        }
        // Each entry of a table of sines, the places between two, and the zeros of ever larger turns.
        for (int i = -10_000; i < 10_000; i++) {
            if (!allAreClose(i * Math.PI / 256) || !allAreClose(4567.0 * i * Math.PI / 2)) misses++;
        }
        System.out.println(Math.sin(-0.0) + " " + Math.cos(Math.PI) + " " + Math.sin(Math.PI / 2) + " " + Math.tan(1e-300));
        System.out.println(misses + " " + Math.sin(Double.POSITIVE_INFINITY) + " " + Math.tan(Double.NaN));
    }
}
