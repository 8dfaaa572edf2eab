package benchmarks;

import org.openjdk.jmh.annotations.Benchmark;

public class Allocating {
    @Benchmark
    public byte[] kilobyte() {
        return new byte[1024];
    }
}
