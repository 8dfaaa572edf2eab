/** A monitor that the compiled code holds is not locked again. Try -XX:-EliminateNestedLocks. */
public class NestedLocks {
    final Object lock = new Object();
    long balance;
    int entries;

    synchronized void work(int amount) {
        balance += amount;
        synchronized (lock) {
            record();
        }
    }

    void record() {
        synchronized (this) { // remark: lock-elided
            synchronized (lock) { // remark: lock-elided
                entries++;
            }
        }
    }

    public static void main(String[] args) {
        var account = new NestedLocks();
        for (int i = 0; i < 200_000; i++) {
            account.work(i);
        }
        System.out.println(account.balance + " " + account.entries);
    }
}
