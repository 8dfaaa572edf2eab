import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** A sum that a loop keeps in a field is whole when the loop's code is invalidated under it. */
// modes: default optimized
public class AfterVectors {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle ZERO = SITE.dynamicInvoker();

    int sum;

    int add(int[] numbers, int count) throws Throwable {
        sum = (int) ZERO.invokeExact();
        for (int i = 0; i != count; i++) {
            sum += numbers[i];
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        int[] ones = new int[1 << 22];
        Arrays.fill(ones, 1);
        var adder = new AfterVectors();
        int wrong = 0;
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 20_000; i++) {
                adder.add(ones, 200);
            }
            MethodHandle other = MethodHandles.insertArguments(MethodHandles.identity(int.class), 0, 0);
            Thread changer = Thread.ofPlatform().start(() -> {
                LockSupport.parkNanos(20_000_000);
                SITE.setTarget(other);
            });
            while (changer.isAlive()) {
                wrong += adder.add(ones, ones.length) == ones.length ? 0 : 1;
            }
        }
        System.out.println("wrong sums: " + wrong);
    }
}
