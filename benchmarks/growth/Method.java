import java.util.function.LongSupplier;

/** The frame of a generated method. It is called until it is optimized. */
public final class Method implements LongSupplier {
    record Pair(int a, int b) {}

    static final class Cell {
        Cell next;
        int value;
    }

    static Object kept;
    static int total;

    static int work(int x, int y, int[] a, String text) {
        var cell = new Cell();
        // The body
        return x + y;
    }

    @Override
    public long getAsLong() {
        int[] a = new int[64];
        for (int call = 0; call < 6000; call++) {
            total += work(call * 0x9e3779b9, call, a, "text");
        }
        return total;
    }
}
