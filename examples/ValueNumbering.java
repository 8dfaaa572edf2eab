/** Equal values are computed once, and a test that an earlier one decides is gone. Try -XX:-UseGVN. */
public class ValueNumbering {
    static int work(int x, int y) {
        int area = (x + 1 + 2) * y;
        if (x > 10) {
            if (x > 5) { // remark: value-numbered
                area ^= y * (3 + x) >> 3;
            }
        }
        return area;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += work(i % 20, i);
        }
        System.out.println(sum);
    }
}
