/**
 * A recursive callee cannot be inlined away, but its bytecode shows that it keeps nothing of what it is lent.
 * Try -XX:-DoEscapeAnalysis.
 */
public class EscapeSummaries {
    static class Tally {
        long total;
    }

    static Tally count(int n, Tally tally) {
        if (n < 2) {
            tally.total += n;
            return tally;
        }
        return count(n - 2, count(n - 1, tally)); // remark: escape-summary
    }

    static long work(int n) {
        var tally = new Tally();
        count(n, tally);
        synchronized (tally) { // remark: lock-elided
            return tally.total;
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            sum += work(i % 10);
        }
        System.out.println(sum);
    }
}
