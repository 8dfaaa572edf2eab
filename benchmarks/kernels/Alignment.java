// Stresses dynamic programming over two strings: a whole table, and two rows that take turns.
import java.util.Random;
import java.util.function.LongSupplier;

public class Alignment implements LongSupplier {
    private final String left = genes(1, 900);
    private final String right = genes(2, 1000);
    private final int[][] table = new int[left.length() + 1][right.length() + 1];

    private static String genes(int seed, int length) {
        StringBuilder genes = new StringBuilder();
        new Random(seed).ints(length, 0, 4).forEach(base -> genes.append("ACGT".charAt(base)));
        return genes.toString();
    }

    @Override
    public long getAsLong() {
        return longestCommonSubsequence() * 10_000L + editDistance();
    }

    private int longestCommonSubsequence() {
        for (int i = 1; i <= left.length(); i++) {
            for (int j = 1; j <= right.length(); j++) {
                if (left.charAt(i - 1) == right.charAt(j - 1)) {
                    table[i][j] = table[i - 1][j - 1] + 1;
                } else {
                    table[i][j] = Math.max(table[i - 1][j], table[i][j - 1]);
                }
            }
        }
        return table[left.length()][right.length()];
    }

    private int editDistance() {
        int[] above = new int[right.length() + 1];
        int[] row = new int[above.length];
        for (int j = 0; j < above.length; j++) {
            above[j] = j;
        }
        for (int i = 1; i <= left.length(); i++) {
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = above[j - 1] + (left.charAt(i - 1) == right.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(replaced, Math.min(above[j], row[j - 1]) + 1);
            }
            int[] free = above;
            above = row;
            row = free;
        }
        return above[right.length()];
    }
}
