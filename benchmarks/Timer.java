import java.time.Duration;
import java.util.Arrays;
import java.util.stream.DoubleStream;

/** Times an iteration of a benchmark, in milliseconds. */
final class Timer {
    /** Time on other cores, beyond which a compiler is taken to be at work. A collector takes less. */
    private static final double BUSY = 1.5;
    private static final double GAIN = 0.95;
    private static final int CALM_WINDOWS = 3;

    private Timer() {}

    /**
     * The median of the best window. Windows follow each other until several in a row have brought no gain and seen no
     * compiler at work, or until the time is up.
     */
    static double warmed(Runnable iteration, Duration window, Duration limit) {
        long end = System.nanoTime() + limit.toNanos();
        double best = Double.MAX_VALUE;
        for (int calm = 0; calm < CALM_WINDOWS && System.nanoTime() < end; ) {
            long start = System.nanoTime();
            Duration used = processorTime();
            double[] times = sortedTimes(iteration, window);
            double cores = (double) processorTime().minus(used).toNanos() / (System.nanoTime() - start);
            double median = times[times.length / 2];
            calm = median < best * GAIN || cores > BUSY ? 0 : calm + 1;
            best = Math.min(best, median);
        }
        return best;
    }

    static double firstTen(Runnable iteration) {
        return DoubleStream.generate(() -> time(iteration)).limit(10).sum();
    }

    private static double[] sortedTimes(Runnable iteration, Duration window) {
        long end = System.nanoTime() + window.toNanos();
        var times = DoubleStream.builder();
        do {
            times.add(time(iteration));
        } while (System.nanoTime() < end);
        double[] sorted = times.build().toArray();
        Arrays.sort(sorted);
        return sorted;
    }

    private static double time(Runnable iteration) {
        long start = System.nanoTime();
        iteration.run();
        return (System.nanoTime() - start) / 1e6;
    }

    private static Duration processorTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
