import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Has classes to initialize at build time, and a loop that gets hot. */
public class Early {
    static {
        System.out.println("Early is initialized");
    }

    static class Table {
        static final List<Integer> SQUARES = IntStream.range(0, 5).map(number -> number * number).boxed().toList();
        static final Map<Object, String> BY_IDENTITY = Map.of(Table.class, "found");
        static final IntUnaryOperator NEXT = number -> number + 1;
        static int uses;

        static {
            System.out.println("Table is initialized");
        }
    }

    static class Personal {
        static final String HOME = System.getProperty("user.home");
    }

    static class Failing {
        static final int VALUE = Integer.parseInt("no number");
    }

    static int mix(int value) {
        for (int round = 0; round < 8; round++) {
            value = value * 31 + round;
        }
        return value;
    }

    public static void main(String[] arguments) {
        System.out.println(Table.SQUARES + " " + Table.BY_IDENTITY.get(Table.class) + " " + Table.NEXT.applyAsInt(Table.uses++));
        int value = 0;
        for (int call = 0; call < Integer.parseInt(arguments[0]); call++) {
            value = mix(value);
        }
        System.out.println(value);
    }
}
