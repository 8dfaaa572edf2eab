/** No other thread can see these objects, so their locks are never taken. Try -XX:-EliminateLocks. */
public class LockElision {
    static int work(int number, String unit) {
        var guard = new Object();
        var text = new StringBuffer();
        synchronized (guard) { // remark: lock-elided
            text.append(number).append(' ').append(unit);
        }
        return text.length();
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += work(i, "metres");
        }
        System.out.println(sum);
    }
}
