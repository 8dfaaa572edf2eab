/** An object is allocated only on the path where it escapes, if there is one. Try -XX:-EliminateAllocations. */
public class PartialEscape {
    record Point(int x, int y) {}

    static Point cached = new Point(0, 0);

    static int work(int x, int y) {
        var step = new Point(x & 1, y & 1); // remark: allocation-removed
        var key = new Point(x + step.x, y + step.y); // remark: allocation-deferred
        if (key.x != cached.x || key.y != cached.y) {
            cached = key;
        }
        return key.x + key.y;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += work(i / 100, i / 1000);
        }
        System.out.println(sum + " " + cached);
    }
}
