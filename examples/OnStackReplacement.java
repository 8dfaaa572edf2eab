/**
 * A method that is called once moves to compiled code in the middle of an inner loop, while it holds a monitor.
 * Try -XX:-UseOnStackReplacement.
 */
public class OnStackReplacement {
    long sum;

    synchronized void add(int value) {
        sum += value;
    }

    synchronized void work() {
        for (int row = 0; row < 10; row++) {
            for (int column = 0; column < 1_000_000; column++) { // remark: osr
                add(row ^ column);
            }
        }
    }

    public static void main(String[] args) {
        var once = new OnStackReplacement();
        once.work();
        System.out.println(once.sum);
    }
}
