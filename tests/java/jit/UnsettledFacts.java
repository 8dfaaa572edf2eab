// Hot code that runs while what it would rely on is not settled: classes in their initializers, and a changing call site.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.concurrent.CountDownLatch;

public class UnsettledFacts {
    static final CountDownLatch HOT = new CountDownLatch(1);

    static class Slow {
        static final long EARLY = spin();
        static final int LATE;

        static {
            HOT.countDown();
            try {
                Thread.sleep(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            LATE = 5;
        }

        static int own() {
            return LATE;
        }
    }

    static class Broken {
        static int value = 1 / Integer.parseInt("0");
    }

    static int read() {
        return Slow.LATE + Slow.own() + 1;
    }

    static long spin() {
        long sum = 0;
        for (int i = 0; i < 300_000; i++) {
            sum += read();
        }
        return sum;
    }

    static int broken() {
        try {
            return Broken.value;
        } catch (ExceptionInInitializerError e) {
            return 1_000_000;
        } catch (NoClassDefFoundError e) {
            return 1;
        }
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(int.class));
    static final MethodHandle CALL = SITE.dynamicInvoker();

    static int call() throws Throwable {
        return (int) CALL.invokeExact();
    }

    public static void main(String[] args) throws Throwable {
        Thread other = Thread.ofPlatform().start(() -> {
            try {
                HOT.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("another thread waits, and reads " + read());
        });
        long early = Slow.EARLY;
        other.join();
        System.out.println(early + " " + spin());

        int failures = 0;
        for (int i = 0; i < 20_000; i++) {
            failures += broken();
        }
        System.out.println(failures);

        long sum = 0;
        for (int target = 0; target < 40; target++) {
            SITE.setTarget(MethodHandles.constant(int.class, target));
            for (int i = 0; i < 12_000; i++) {
                sum += call();
            }
        }
        System.out.println(sum);
    }
}
