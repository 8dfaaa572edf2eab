import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.LongSupplier;

/**
 * Times the class that the first argument names: a {@code LongSupplier} or a {@code Callable} that gives the same
 * result at each call. The others are the timer's window and limit, in milliseconds. It prints the milliseconds of a
 * warmed call, the peak resident megabytes, and the result.
 */
final class Drive {
    private Drive() {}

    public static void main(String[] arguments) {
        try {
            Object benchmark = Class.forName(arguments[0]).getConstructor().newInstance();
            Callable<?> work = benchmark instanceof LongSupplier kernel ? kernel::getAsLong : (Callable<?>) benchmark;
            Object result = work.call();
            double time = Timer.warmed(() -> repeat(work, result), millis(arguments[1]), millis(arguments[2]));
            System.out.println(time + " " + peakMegabytes() + " " + result);
            // A benchmark's own threads must not keep the process alive.
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void repeat(Callable<?> work, Object expected) {
        Object result;
        try {
            result = work.call();
        } catch (Exception failure) {
            throw new AssertionError(failure);
        }
        if (!result.equals(expected)) {
            throw new AssertionError("The result " + expected + " has become " + result);
        }
    }

    private static Duration millis(String argument) {
        return Duration.ofMillis(Long.parseLong(argument));
    }

    private static long peakMegabytes() throws IOException {
        var status = Files.readAllLines(Path.of("/proc/self/status"));
        String peak = status.stream().filter(line -> line.startsWith("VmHWM:")).findAny().orElseThrow();
        return Long.parseLong(peak.replaceAll("\\D", "")) / 1024;
    }
}
