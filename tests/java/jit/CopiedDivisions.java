/** A division that needs no check, by what is known of a loop's variable, stays in each copy of an iteration. */
public class CopiedDivisions {
    static int others;

    static int peeled(int from, int to, int[] rounds) {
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

    static int unrolled(int number, int count) {
        int sum = 0, last = 0, next = (byte) number;
        for (int i = 0; i < count; i++) {
            sum += count / (last + 1);
            if (next < last) break;
            last = next;
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] rounds = new int[20];
        long total = 0;
        for (int call = 0; call < 20_000; call++) {
            int start = call % 50 == 0 ? -5 : call & 3;
            total += peeled(start, 20, rounds) + unrolled(start, 60);
        }
        System.out.println(total + " " + peeled(-1, 20, rounds) + " " + unrolled(-1, 60));
    }
}
