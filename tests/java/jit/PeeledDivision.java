/** A division that needs no check, by a test ahead of its loop, stays below that test in a peeled iteration. */
public class PeeledDivision {
    static int others;

    static int sum(int from, int to, int[] rounds) {
        int sum = 0;
        for (int round = 0; round < rounds.length; round++) {
            if (from >= 0 && from < 1000) {
                boolean isFirst = true;
                for (int i = from; i < to; i++) {
                    if (!isFirst) others++;
                    sum += to / (i + 1);
                    isFirst = false;
                    if (i >= 2000) break;
                }
            } else {
                others += rounds[round];
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] rounds = new int[20];
        long total = 0;
        for (int call = 0; call < 20_000; call++) {
            total += sum(call % 10 == 0 ? -5 : call & 3, 20, rounds);
        }
        System.out.println(total + " " + sum(-1, 20, rounds));
    }
}
