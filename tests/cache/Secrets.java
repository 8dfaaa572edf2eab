import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.function.LongSupplier;

/** Holds a secret wherever the optimizer folds, and works with it until its input ends. */
public class Secrets {
    static final String TEXT = System.getenv("SECRET");
    static final long NUMBER = Long.parseLong(TEXT);
    static final int LOW = (int) NUMBER;
    static final double BITS = Double.longBitsToDouble(NUMBER);
    static final Long BOXED = NUMBER;
    static final Key KEY = new Key(NUMBER);
    static final LongSupplier CAPTURED = capture(NUMBER);
    static final MethodHandle BOUND = MethodHandles.insertArguments(MethodHandles.identity(long.class), 0, NUMBER);
    static final byte[] SIZED = new byte[LOW & 0xffffff];

    static volatile boolean isOver;

    record Key(long value) {}

    static LongSupplier capture(long value) {
        return () -> value;
    }

    static long mix(long x) throws Throwable {
        x = (x ^ NUMBER) * 31;
        x = (x ^ LOW) * 31;
        x = (x ^ Double.doubleToRawLongBits(BITS)) * 31;
        x = (x ^ BOXED) * 31;
        x = (x ^ KEY.value()) * 31;
        x = (x ^ CAPTURED.getAsLong()) * 31;
        x = (x ^ (long) BOUND.invokeExact()) * 31;
        x = (x ^ TEXT.hashCode()) * 31;
        return (x ^ SIZED.length) * 31 + TEXT.charAt(3);
    }

    static void awaitEndOfInput() {
        try {
            System.in.readAllBytes();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        isOver = true;
    }

    public static void main(String[] args) throws Throwable {
        new Thread(Secrets::awaitEndOfInput).start();
        long expected = mix(1);
        for (int round = 0; round < 50_000 || !isOver; round++) {
            // The conversion gives the optimizer enough work for the run to be worth storing.
            if (mix(1) != expected || Integer.parseInt(Integer.toString(round)) != round) {
                throw new AssertionError();
            }
        }
        System.out.println("result " + mix(2));
    }
}
