package query;

import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Value;

/** Arguments: vertices, edges, rounds, then queries. Prints each result, and its best time to standard error. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        String[] size = {arguments[0], arguments[1]};
        try (Context context = Context.newBuilder("query").arguments("query", size).build()) {
            for (int index = 3; index < arguments.length; index++) {
                Value query = context.parse("query", arguments[index]);
                long best = Long.MAX_VALUE;
                for (int round = Integer.parseInt(arguments[2]); round > 0; round--) {
                    long start = System.nanoTime();
                    Value result = query.execute();
                    best = Math.min(best, System.nanoTime() - start);
                    if (round == 1) {
                        System.out.println(result);
                    }
                }
                System.err.printf("%.1f ms%n", best / 1e6);
            }
        }
    }
}
