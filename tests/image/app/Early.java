import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.Random;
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
        static final MethodHandle ROLL;
        static int uses;

        static {
            try {
                Dice.roll();
                ROLL = MethodHandles.lookup().findStatic(Dice.class, "roll", MethodType.methodType(void.class));
            } catch (ReflectiveOperationException missing) {
                throw new AssertionError(missing);
            }
            System.out.println("Table is initialized");
        }
    }

    /** Like its superclass, it is initialized again in each run. */
    @SuppressWarnings("serial")
    static class Dice extends Random {
        static {
            System.out.println("Dice is initialized");
        }

        static void roll() {}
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

    public static void main(String[] arguments) throws Throwable {
        Table.ROLL.invokeExact();
        System.out.println(Table.SQUARES + " " + Table.BY_IDENTITY.get(Table.class) + " " + Table.NEXT.applyAsInt(Table.uses++));
        int value = 0;
        for (int call = 0; call < Integer.parseInt(arguments[0]); call++) {
            value = mix(value);
        }
        System.out.println(value);
    }
}
