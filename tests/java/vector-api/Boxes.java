// Vectors that loops carry, that merge, escape, change their class, and outlive their compiled code. Each case first
// runs with small arguments until it is compiled, and then with others. Standard error names each case that allocates
// more than it must.
// javac: --add-modules jdk.incubator.vector -Xlint:-incubating
// vm: --add-modules jdk.incubator.vector -XX:CompileThreshold=500
// modes: default deoptimize collect
import static jdk.incubator.vector.VectorOperators.*;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import jdk.incubator.vector.*;

public class Boxes {
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final VectorSpecies<Integer> S = IntVector.SPECIES_128;
    static final VectorSpecies<Integer> WIDEST = IntVector.SPECIES_PREFERRED;
    static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    /** The bytes of a vector of S, with its array. */
    static final int BOX = 48;
    static final int WARM = 1500;
    static final int[] NUMBERS = IntStream.range(0, 4096).map(i -> i * i - 999 * i).toArray();
    static final IntVector STEP = IntVector.fromArray(S, NUMBERS, 7);

    static IntVector weights = IntVector.fromArray(S, NUMBERS, 11);
    static Object escaped;

    record Range(IntVector low, IntVector high) {
        Range with(IntVector v) {
            return new Range(low.min(v), high.max(v));
        }
    }

    public static void main(String[] args) {
        // The API's own profiles see every species.
        for (VectorShape shape : VectorShape.values()) {
            for (int i = 0; i < 100; i++) {
                escaped = IntVector.zero(S.withShape(shape)).add(i).mul(3).neg().lt(5);
            }
        }
        check("shared", 0, Boxes::shared);
        check("merged", 0, Boxes::merged);
        check("inRecord", 0, Boxes::inRecord);
        check("inArray", 0, Boxes::inArray);
        check("inLambda", 0, Boxes::inLambda);
        check("fromField", 0, Boxes::fromField);
        check("fromArgument", 0, n -> fromArgument(weights, n));
        check("afterLoop", BOX, Boxes::afterLoop);
        check("rarely", BOX / 4, Boxes::rarely);
        check("twice", BOX, Boxes::twice);
        check("leaves", 0, Boxes::leaves);
        check("changesClass", 0, Boxes::changesClass);
        check("becomesNull", 0, Boxes::becomesNull);
        check("outOfBounds", 0, Boxes::outOfBounds);
        check("acrossCall", 0, Boxes::acrossCall);
        check("inJava", 10_000, Boxes::inJava);
        System.out.println("entered " + entered());
        closed();
    }

    static void check(String name, int bytesPerCall, IntToLongFunction work) {
        long sum = 0, allocated = 0;
        for (int round = 0; round < 4; round++) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < WARM / 3; i++) {
                sum = sum * 31 + work.applyAsLong(16 + i % 8 * 16);
            }
            allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
        }
        if (allocated > bytesPerCall * (WARM / 3)) {
            System.err.println("allocates: " + name + " " + allocated / (WARM / 3));
        }
        System.out.println(name + " " + sum + " " + work.applyAsLong(1024) + " " + work.applyAsLong(4096));
    }

    static IntVector load(int i) {
        return IntVector.fromArray(S, NUMBERS, i);
    }

    static long shared(int n) {
        IntVector a = IntVector.zero(S), b = a;
        for (int i = 0; i < n; i += 4) {
            IntVector next = a.mul(3).add(load(i));
            a = b;
            b = next;
        }
        return a.sub(b).reduceLanes(ADD);
    }

    static long merged(int n) {
        IntVector sum = STEP;
        for (int i = 0; i < n; i += 4) {
            sum = sum.add(i % 12 == 0 ? weights : i % 12 == 4 ? STEP : load(i));
        }
        return sum.reduceLanes(ADD);
    }

    static long inRecord(int n) {
        Range range = new Range(load(0), load(0));
        for (int i = 0; i < n; i += 4) {
            range = range.with(load(i));
        }
        return range.high.sub(range.low).reduceLanes(ADD);
    }

    static long inArray(int n) {
        IntVector[] sums = {load(0), load(4)};
        for (int i = 0; i < n; i += 8) {
            sums[0] = sums[0].add(load(i));
            sums[1] = sums[1].mul(load(i + 4).or(1));
        }
        return sums[0].add(sums[1]).reduceLanes(ADD);
    }

    static long inLambda(int n) {
        IntVector factor = load(n / 2), sum = factor;
        UnaryOperator<IntVector> scale = v -> v.mul(factor).add(1);
        for (int i = 0; i < n; i += 4) {
            sum = scale.apply(sum);
        }
        return sum.reduceLanes(ADD);
    }

    static long fromField(int n) {
        IntVector sum = IntVector.zero(S);
        for (int i = 0; i < n; i += 4) {
            sum = weights.mul(load(i)).add(weights.add(i)).add(sum);
        }
        return sum.reduceLanes(ADD);
    }

    static long fromArgument(IntVector sum, int n) {
        for (int i = 0; i < n; i += 4) {
            sum = sum.add(load(i));
        }
        return sum.reduceLanes(ADD);
    }

    static long afterLoop(int n) {
        IntVector sum = IntVector.zero(S);
        int[] scratch = NUMBERS;
        for (int i = 0; i < n; i += 4) {
            sum = sum.add(load(i));
            scratch[i] = NUMBERS[i];
        }
        scratch[0] = 0;
        escaped = sum;
        return sum.lane(1);
    }

    static long rarely(int n) {
        IntVector v = load(n / 2).add(n);
        if (n == 32) {
            escaped = v;
        }
        return v.lane(2);
    }

    static long twice(int n) {
        IntVector v = load(n / 2).add(n);
        escaped = v;
        weights = v;
        return ((IntVector) escaped).lane(0) + weights.lane(3);
    }

    /** The compiled code ends in the middle of the loop, where every kind of box is in use. */
    static long leaves(int n) {
        IntVector sum = IntVector.zero(WIDEST);
        VectorMask<Integer> seen = WIDEST.maskAll(false);
        DoubleVector halves = DoubleVector.broadcast(DOUBLES, 0.5);
        VectorShuffle<Integer> shuffle = load(1).toShuffle();
        long extra = 0;
        for (int i = 0; i < n; i += WIDEST.length()) {
            IntVector v = IntVector.fromArray(WIDEST, NUMBERS, i);
            seen = seen.xor(v.and(4).eq(0));
            if (i == 512) {
                extra = shuffle.toString().hashCode() + (seen.trueCount() & 1) + Arrays.stream(v.toArray()).min().orElse(0) / 99999;
            }
            sum = sum.add(v);
            halves = halves.add(WIDEST.length());
            shuffle = load(2).toShuffle();
        }
        return sum.reduceLanes(ADD) + (seen.trueCount() & 1) + (long) (2 * halves.lane(0)) + extra;
    }

    static long changesClass(int n) {
        IntVector v = IntVector.zero(S);
        for (int i = 0; i < n; i += 8) {
            v = v.add(i);
            if (i % 512 == 504) {
                v = IntVector.broadcast(v.length() == 4 ? IntVector.SPECIES_64 : S, v.lane(0));
            }
        }
        return v.reduceLanes(ADD);
    }

    static long becomesNull(int n) {
        IntVector v = IntVector.zero(S);
        for (int i = 0; i < n && v != null; i += 4) {
            v = i < 2000 ? v.add(load(i)) : null;
        }
        return v == null ? -1 : v.reduceLanes(ADD);
    }

    static long outOfBounds(int n) {
        IntVector sum = IntVector.zero(S);
        try {
            for (int i = 1; i < n; i += 4) {
                sum = sum.add(load(i));
            }
        } catch (IndexOutOfBoundsException e) {
            return sum.reduceLanes(XOR) + e.getMessage().length();
        }
        return sum.reduceLanes(ADD);
    }

    static long acrossCall(int n) {
        IntVector v = IntVector.fromArray(WIDEST, NUMBERS, 0).mul(0).add(n);
        VectorMask<Integer> first = v.addIndex(1).eq(n);
        if (n > 1000 || n % 32 == 0) {
            pause(n);
        }
        return v.reduceLanes(ADD, first);
    }

    static void pause(int n) {
        if (n > 1000) {
            System.gc();
        }
        Thread.yield();
    }

    /** One operator is no constant, and most processors lack the shape. */
    static long inJava(int n) {
        IntVector sum = IntVector.zero(IntVector.SPECIES_512);
        for (int i = 0; i < n; i += 32) {
            sum = sum.add(IntVector.fromArray(IntVector.SPECIES_512, NUMBERS, i)).lanewise(i % 64 == 0 ? XOR : MUL, 3);
        }
        return sum.reduceLanes(ADD);
    }

    /** It runs once, so its loop is entered with the boxes of a lower tier. */
    static String entered() {
        IntVector sum = IntVector.zero(S), step = load(3);
        VectorMask<Integer> odd = S.maskAll(false);
        long before = 0;
        for (int i = 0; i < 30_000; i++) {
            before = i % 1000 == 0 ? THREADS.getCurrentThreadAllocatedBytes() : before;
            sum = sum.add(step, odd).add(i);
            odd = sum.addIndex(1).and(1).eq(1);
        }
        if (THREADS.getCurrentThreadAllocatedBytes() - before > 20 * BOX) {
            System.err.println("allocates: entered");
        }
        return sum + " " + odd;
    }

    static void closed() {
        Arena arena = Arena.ofConfined();
        MemorySegment segment = arena.allocate(64).fill((byte) 1);
        long sum = 0;
        try {
            for (int i = 0; ; i++) {
                sum += IntVector.fromMemorySegment(S, segment, i % 48, ByteOrder.nativeOrder()).reduceLanes(ADD);
                if (i == 20_000) {
                    arena.close();
                }
            }
        } catch (IllegalStateException e) {
            System.out.println("closed " + sum);
        }
    }
}
