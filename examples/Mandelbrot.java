/** Draws the Mandelbrot set several times. Each round is faster, until the optimizing compiler has taken over. */
public class Mandelbrot {
    static final int COLUMNS = 78, ROWS = 21, LIMIT = 20_000, ROUNDS = 8;

    record Complex(double re, double im) {
        Complex squaredPlus(Complex c) {
            return new Complex(re * re - im * im + c.re, 2 * re * im + c.im);
        }

        boolean hasEscaped() {
            return re * re + im * im > 4;
        }
    }

    static char shade(Complex c) {
        Complex z = c;
        for (int step = 0; step < LIMIT; step++) {
            if (z.hasEscaped()) {
                return " .:-=+*".charAt(Math.min(step / 3, 6));
            }
            z = z.squaredPlus(c);
        }
        return '#';
    }

    static String draw() {
        var picture = new StringBuilder();
        for (int row = 0; row < ROWS; row++) {
            for (int column = 0; column < COLUMNS; column++) {
                picture.append(shade(new Complex(-2.2 + 3.0 * column / COLUMNS, -1.2 + 2.4 * row / (ROWS - 1))));
            }
            picture.append('\n');
        }
        return picture.toString();
    }

    public static void main(String[] args) {
        String picture = "";
        for (int round = 1; round <= ROUNDS; round++) {
            long start = System.nanoTime();
            picture = draw();
            System.err.printf("round %d: %.1f ms%n", round, (System.nanoTime() - start) / 1e6);
        }
        System.out.print(picture);
        System.err.println("Drawn by " + System.getProperty("java.vm.name"));
    }
}
