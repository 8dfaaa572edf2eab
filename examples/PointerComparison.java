/** An object that has not escaped cannot be one that comes from elsewhere. Try -XX:-OptimizePtrCompare. */
public class PointerComparison {
    static Object[] table = {"a", null, "c"};

    static int work(int index) {
        var missing = new Object();
        Object entry = table[index];
        return entry == missing ? -1 : index; // remark: comparison-folded
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += work(i % 3);
        }
        System.out.println(sum);
    }
}
