// Gives every tier and stress mode something to do: hot calls, a hot loop, and two million objects that escape.
public class Probe {
    record Cell(int value) {}

    static final Cell[] cells = new Cell[64];

    static int replace(int value) {
        Cell old = cells[value & 63];
        cells[value & 63] = new Cell(value);
        return old == null ? 0 : old.value();
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 2_000_000; i++) {
            sum = sum * 31 + replace(i);
        }
        System.out.println(sum);
    }
}
