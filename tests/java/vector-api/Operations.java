// Every operation of the Vector API, for each type of lane and each shape, on edge values. Compiled code must give what
// the first, interpreted round gave. Standard error names each family of operations that allocates once it is compiled.
// -Dshapes=all takes every shape and every pair of species, instead of a share of them.
// javac: --add-modules jdk.incubator.vector -Xlint:-incubating
// vm: --add-modules jdk.incubator.vector -XX:CompileThreshold=48 -XX:CompileCommand=quiet
// vm: -XX:CompileOnly=Probe*::* -XX:CompileOnly=Results::*
// stock: -Xint
// modes: baseline
import static jdk.incubator.vector.VectorOperators.*;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import jdk.incubator.vector.*;

public class Operations {
    /** Rounds go on until one allocates nothing, which only compiled code achieves. Without the property there is one. */
    static final int MAX_ROUNDS = Integer.getInteger("rounds", 1);
    static final boolean IS_THOROUGH = "all".equals(System.getProperty("shapes"));
    static final String ONLY = System.getProperty("only", "");
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final List<Class<?>> TYPES = List.of(byte.class, short.class, int.class, long.class, float.class, double.class);
    static final int[] SIZES = {64, 128, 256, 512};
    static final List<String> FAMILIES = List.of(
            "arithmetic", "bits", "shifts", "comparisons", "masks", "reductions", "shuffles", "lanes", "memory", "functions");
    /** A round tries this many places in the inputs. */
    static final int PLACES = 32;
    static final int LENGTH = 2400;

    /** What the next copy of Probe takes for its constants. */
    static VectorSpecies<?> nextSpecies, nextTarget;

    public static void main(String[] args) throws Exception {
        List<VectorSpecies<?>> all = new ArrayList<>();
        for (Class<?> type : TYPES) {
            for (int size : SIZES) {
                all.add(VectorShape.forBitSize(size).withLanes(type));
            }
        }
        for (int i = 0; i < all.size(); i++) {
            Family probe = probe(all.get(i), all.get(i));
            for (int family = 0; family < FAMILIES.size(); family++) {
                if (IS_THOROUGH || (i + i / SIZES.length + family) % SIZES.length == 0) {
                    check(all.get(i), all.get(i), FAMILIES.get(family), probe);
                }
            }
            for (int j = 0; j < all.size(); j++) {
                if (IS_THOROUGH || (i * 7 + j) % 11 == 0) {
                    check(all.get(i), all.get(j), "conversions", probe(all.get(i), all.get(j)));
                }
            }
        }
    }

    /** A class of its own has its own profile, and the species are constants in it. */
    static Family probe(VectorSpecies<?> species, VectorSpecies<?> target) throws Exception {
        nextSpecies = species;
        nextTarget = target;
        try (var in = Operations.class.getResourceAsStream("Probe.class")) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(in.readAllBytes(), true).lookupClass();
            return (Family) copy.getDeclaredConstructor().newInstance();
        }
    }

    static void check(VectorSpecies<?> species, VectorSpecies<?> target, String family, Family probe) {
        String name = family + " " + name(species) + (species == target ? "" : " " + name(target));
        if (!name.contains(ONLY)) {
            return;
        }
        Results results = new Results();
        long[][] first = new long[PLACES][];
        boolean fits = Math.max(species.vectorBitSize(), target.vectorBitSize()) <= VectorShape.preferredShape().vectorBitSize();
        long allocated = 1;
        for (int round = 0; round < (fits ? MAX_ROUNDS : 1) && allocated > 0; round++) {
            allocated = 0;
            for (int place = 0; place < PLACES; place++) {
                results.count = 0;
                long before = THREADS.getCurrentThreadAllocatedBytes();
                probe.run(family, place * 67, results);
                allocated += THREADS.getCurrentThreadAllocatedBytes() - before;
                long[] hashes = results.hashes();
                if (round == 0) {
                    first[place] = hashes;
                } else if (!Arrays.equals(hashes, first[place])) {
                    System.out.println(name + ": result " + Arrays.mismatch(hashes, first[place]) + " differs at " + place);
                    return;
                }
            }
        }
        System.out.println(name + " " + Arrays.deepHashCode(first));
        if (allocated > 0 && fits && MAX_ROUNDS > 1) {
            System.err.println("allocates: " + name);
        }
    }

    static String name(VectorSpecies<?> species) {
        return species.elementType().getName() + species.vectorBitSize();
    }
}

interface Family {
    void run(String family, int at, Results out);
}

/** Arrays of each type of lane. */
class Lanes {
    final byte[] bytes = new byte[Operations.LENGTH * 2];
    final short[] shorts = new short[Operations.LENGTH];
    final int[] ints = new int[Operations.LENGTH];
    final long[] longs = new long[Operations.LENGTH];
    final float[] floats = new float[Operations.LENGTH];
    final double[] doubles = new double[Operations.LENGTH];

    Object of(Class<?> type) {
        return List.of(bytes, shorts, ints, longs, floats, doubles).get(Operations.TYPES.indexOf(type));
    }
}

class Inputs extends Lanes {
    static final Random RANDOM = new Random(7);
    static final double[] REALS = {
        0, -0.0, 1, -1, 0.5, -1.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE,
        Float.MIN_VALUE, Float.MAX_VALUE, Double.MAX_VALUE, 0x1p31, -0x1p31, 0x1p31 - 1, 0x1p63, -0x1p63, 0x1p32, 40000.7,
    };
    static final Inputs EDGES = new Inputs(false);
    /** Their sums and products are exact in any order. */
    static final Inputs TAME = new Inputs(true);
    static final boolean[] FLAGS = new boolean[Operations.LENGTH];
    static final char[] CHARS = new char[Operations.LENGTH];
    static final int[] INDICES = RANDOM.ints(Operations.LENGTH, 0, 100).toArray();
    static final MemorySegment NATIVE = Arena.global().allocateFrom(ValueLayout.JAVA_BYTE, EDGES.bytes);
    static final MemorySegment HEAP = MemorySegment.ofArray(EDGES.longs);

    static {
        for (int i = 0; i < FLAGS.length; i++) {
            FLAGS[i] = i / 134 % 4 == 1 || i / 134 % 4 != 3 && RANDOM.nextBoolean();
            CHARS[i] = (char) EDGES.shorts[i];
        }
    }

    Inputs(boolean isTame) {
        for (int i = 0; i < ints.length; i++) {
            bytes[i] = (byte) integer(8);
            shorts[i] = (short) integer(16);
            ints[i] = (int) integer(32);
            longs[i] = integer(64);
            floats[i] = (float) real(isTame);
            doubles[i] = real(isTame);
        }
    }

    static long integer(int bits) {
        return switch (RANDOM.nextInt(5)) {
            case 0 -> RANDOM.nextInt(-1, 2);
            case 1 -> (1L << bits - 1) + RANDOM.nextInt(-2, 2);
            case 2 -> RANDOM.nextInt(-70, 140);
            case 3 -> RANDOM.nextLong() >> RANDOM.nextInt(64);
            default -> RANDOM.nextLong();
        };
    }

    static double real(boolean isTame) {
        return switch (isTame ? 0 : RANDOM.nextInt(1, 5)) {
            case 0 -> RANDOM.nextInt(40) == 0 ? -0.0 : RANDOM.nextInt(1, 3) * (RANDOM.nextBoolean() ? 1 : -0.5);
            case 1, 2 -> REALS[RANDOM.nextInt(REALS.length)];
            case 3 -> RANDOM.nextInt(-70, 140);
            default -> RANDOM.nextGaussian() * Math.pow(2, RANDOM.nextInt(70));
        };
    }
}

/** What one call has computed, in order. Each result has a stretch of 64 bytes in the array of its type. */
class Results extends Lanes {
    final Class<?>[] types = new Class<?>[70];
    final boolean[] flags = new boolean[64];
    final char[] chars = new char[32];
    final MemorySegment segment = Arena.global().allocate(80);
    int count;

    void put(long value) {
        longs[count * 8] = value;
        types[count++] = long.class;
    }

    void put(Vector<?> v) {
        if (v instanceof ByteVector typed) {
            typed.intoArray(bytes, count * 64);
        } else if (v instanceof ShortVector typed) {
            typed.intoArray(shorts, count * 32);
        } else if (v instanceof IntVector typed) {
            typed.intoArray(ints, count * 16);
        } else if (v instanceof LongVector typed) {
            typed.intoArray(longs, count * 8);
        } else if (v instanceof FloatVector typed) {
            typed.intoArray(floats, count * 16);
        } else {
            ((DoubleVector) v).intoArray(doubles, count * 8);
        }
        types[count++] = v.elementType();
    }

    /** Takes the results, and leaves zeros. Which NaN an operation gives is not specified. */
    long[] hashes() {
        long[] hashes = new long[count + 1];
        for (int n = 0; n < count; n++) {
            Class<?> type = types[n];
            int lanes = type == byte.class ? 64 : type == short.class ? 32 : type == int.class || type == float.class ? 16 : 8;
            for (int i = n * lanes; i < (n + 1) * lanes; i++) {
                hashes[n] = hashes[n] * 1000003 + take(type, i);
            }
        }
        hashes[count] = Arrays.hashCode(flags) + 31L * Arrays.hashCode(chars)
                + 961L * Arrays.hashCode(segment.toArray(ValueLayout.JAVA_LONG));
        Arrays.fill(flags, false);
        Arrays.fill(chars, '\0');
        segment.fill((byte) 0);
        return hashes;
    }

    long take(Class<?> type, int i) {
        long bits = type == byte.class ? bytes[i] : type == short.class ? shorts[i] : type == int.class ? ints[i]
                : type == long.class ? longs[i] : type == float.class ? Float.floatToIntBits(floats[i])
                : Double.doubleToLongBits(doubles[i]);
        if (type == byte.class) {
            bytes[i] = 0;
        } else if (i < ints.length) {
            shorts[i] = type == short.class ? 0 : shorts[i];
            ints[i] = type == int.class ? 0 : ints[i];
            longs[i] = type == long.class ? 0 : longs[i];
            floats[i] = type == float.class ? 0 : floats[i];
            doubles[i] = type == double.class ? 0 : doubles[i];
        }
        return bits;
    }
}

/** `Object` stands for the type of the lanes. */
@SuppressWarnings("unchecked")
class Probe implements Family {
    static final VectorSpecies<Object> S = (VectorSpecies<Object>) Operations.nextSpecies;
    static final VectorSpecies<Object> TARGET = (VectorSpecies<Object>) Operations.nextTarget;
    static final Class<?> TYPE = S.elementType();
    static final boolean IS_INTEGRAL = TYPE != float.class && TYPE != double.class;
    static final Object EDGES = Inputs.EDGES.of(TYPE), TAME = Inputs.TAME.of(TYPE);
    static final Vector<Object> CONSTANT = S.fromArray(EDGES, 5);
    static final VectorMask<Object> CONSTANT_MASK = VectorMask.fromLong(S, 0x9249249249249249L);
    static final VectorShuffle<Object> NEIGHBOURS = VectorShuffle.fromOp(S, i -> i ^ 1);
    static final VectorShuffle<Object> SCATTERED = VectorShuffle.fromOp(S, i -> i * 5 + 3);
    static final Conversion<Object, Object> CAST = Conversion.ofCast(S.elementType(), TARGET.elementType());
    static final Conversion<Object, Object> BITWISE = Conversion.ofReinterpret(S.elementType(), TARGET.elementType());
    static final int LAST_PART = lastPart(true), LAST_RAW_PART = lastPart(false);

    static int lastPart(boolean isLanewise) {
        int limit = S.partLimit(TARGET, isLanewise);
        return limit - Integer.signum(limit);
    }

    @Override
    public void run(String family, int at, Results out) {
        switch (family) {
            case "arithmetic" -> arithmetic(at, out);
            case "bits" -> bits(at, out);
            case "shifts" -> shifts(at, out);
            case "comparisons" -> comparisons(at, out);
            case "masks" -> masks(at, out);
            case "reductions" -> reductions(at, out);
            case "shuffles" -> shuffles(at, out);
            case "lanes" -> lanes(at, out);
            case "memory" -> memory(at, out);
            case "functions" -> functions(at, out);
            default -> conversions(at, out);
        }
    }

    static Vector<Object> load(int at) {
        return S.fromArray(EDGES, at);
    }

    static VectorMask<Object> mask(int at) {
        return VectorMask.fromArray(S, Inputs.FLAGS, at);
    }

    static void arithmetic(int at, Results out) {
        Vector<Object> a = load(at), b = load(at + 70), c = load(at + 140);
        VectorMask<Object> m = mask(at);
        out.put(a.add(b));
        out.put(a.add(b, m));
        out.put(a.sub(b));
        out.put(a.mul(b));
        out.put(a.mul(CONSTANT, m));
        out.put(a.min(b));
        out.put(a.max(b));
        out.put(a.lanewise(MAX, b, m));
        out.put(a.lanewise(MAX, -3).lanewise(MIN, 0));
        out.put(a.lanewise(MIN, 70).lanewise(MAX, 0));
        out.put(b.lanewise(SUB, a, m).lanewise(MUL, c, m.not()));
        out.put(a.neg());
        out.put(a.lanewise(ABS, m));
        out.put(a.lanewise(FIRST_NONZERO, b));
        out.put(a.lanewise(ADD, at % 100));
        out.put(a.addIndex(-1));
        out.put(a.addIndex(at & 1));
        out.put(a.blend(b, CONSTANT_MASK));
        if (IS_INTEGRAL) {
            out.put(a.div(b, b.compare(NE, 0)));
            out.put(a.lanewise(SADD, b));
            out.put(a.lanewise(SSUB, b));
            out.put(a.lanewise(SUADD, b));
            out.put(a.lanewise(SUSUB, b, m));
            out.put(a.lanewise(UMIN, b));
            out.put(a.lanewise(UMAX, b));
        } else {
            out.put(a.div(b));
            out.put(a.lanewise(SQRT));
            out.put(a.lanewise(FMA, b, c));
            out.put(a.lanewise(FMA, b, c, m));
        }
    }

    static void bits(int at, Results out) {
        Vector<?> a = load(at).viewAsIntegralLanes();
        out.put(a.lanewise(NOT));
        out.put(a.lanewise(ZOMO));
        out.put(a.lanewise(BIT_COUNT));
        out.put(a.lanewise(LEADING_ZEROS_COUNT));
        out.put(a.lanewise(TRAILING_ZEROS_COUNT));
        out.put(a.lanewise(REVERSE));
        out.put(a.lanewise(REVERSE_BYTES));
        if (IS_INTEGRAL) {
            Vector<Object> x = load(at), y = load(at + 70);
            out.put(x.lanewise(AND, y));
            out.put(x.lanewise(OR, y, mask(at)));
            out.put(x.lanewise(XOR, y));
            out.put(x.lanewise(AND_NOT, y));
            out.put(x.lanewise(BITWISE_BLEND, y, load(at + 140)));
            if (S.elementSize() >= 32) {
                out.put(x.lanewise(COMPRESS_BITS, y));
                out.put(x.lanewise(EXPAND_BITS, y));
            }
        }
    }

    static void shifts(int at, Results out) {
        Vector<Object> a = (Vector<Object>) load(at).viewAsIntegralLanes();
        Vector<Object> b = (Vector<Object>) load(at + 70).viewAsIntegralLanes();
        int count = at % 101;
        out.put(a.lanewise(LSHL, b));
        out.put(a.lanewise(ASHR, b));
        out.put(a.lanewise(LSHR, b));
        out.put(a.lanewise(ROL, b));
        out.put(a.lanewise(ROR, b));
        out.put(a.lanewise(LSHL, count));
        out.put(a.lanewise(ASHR, count));
        out.put(a.lanewise(LSHR, count, b.lt(a)));
        out.put(a.lanewise(ROL, count));
        out.put(a.lanewise(ROR, count));
        out.put(a.lanewise(LSHL, 3));
        out.put(a.lanewise(ASHR, 63));
        out.put(a.lanewise(LSHR, 1));
        out.put(a.lanewise(ROL, 0));
        out.put(a.lanewise(ROR, 5));
    }

    static void comparisons(int at, Results out) {
        Vector<Object> a = load(at), b = load(at + 70);
        out.put(a.compare(EQ, b).toLong());
        out.put(a.compare(NE, b).toLong());
        out.put(a.compare(LT, b).toLong());
        out.put(a.compare(LE, b).toLong());
        out.put(a.compare(GT, b).toLong());
        out.put(a.compare(GE, b, mask(at)).toLong());
        out.put(a.compare(GE, b).not().toVector());
        out.put(a.test(IS_DEFAULT).toLong());
        out.put(a.test(IS_NEGATIVE).toLong());
        if (IS_INTEGRAL) {
            out.put(a.compare(ULT, b).toLong());
            out.put(a.compare(ULE, b).toLong());
            out.put(a.compare(UGT, b).toLong());
            out.put(a.compare(UGE, b).toLong());
        } else {
            out.put(a.test(IS_NAN).toLong());
            out.put(a.test(IS_FINITE, mask(at)).toLong());
        }
    }

    static void masks(int at, Results out) {
        VectorMask<Object> m = mask(at), n = VectorMask.fromLong(S, Inputs.EDGES.longs[at]);
        out.put(m.and(n).toLong());
        out.put(m.or(n).toVector());
        out.put(m.xor(CONSTANT_MASK).toLong());
        out.put(m.andNot(n).toLong());
        out.put(m.eq(n).toLong());
        out.put(m.not().trueCount());
        out.put(m.firstTrue());
        out.put(m.lastTrue());
        out.put(m.anyTrue() ? 1 : 0);
        out.put(m.allTrue() ? 1 : 0);
        out.put(m.not().anyTrue() ? 1 : 0);
        out.put(m.laneIsSet(at % S.length()) ? 1 : 0);
        out.put(m.compress().toLong());
        out.put(S.maskAll(at % 3 == 0).toLong());
        out.put(S.indexInRange(at % 70 - 5, 66).toLong());
        out.put(m.indexInRange(1L << 40, (1L << 40) + at % 66).toLong());
        n.intoArray(out.flags, 0);
    }

    static void reductions(int at, Results out) {
        Vector<Object> tame = S.fromArray(TAME, at), a = load(at);
        VectorMask<Object> m = mask(at);
        out.put(reduce(tame, ADD, null));
        out.put(reduce(tame, ADD, m));
        out.put(reduce(tame, MUL, null));
        out.put(reduce(tame, MUL, m));
        out.put(reduce(a, MIN, null));
        out.put(reduce(a, MIN, m));
        out.put(reduce(a, MAX, null));
        out.put(reduce(a, MAX, m));
        out.put(reduce(a, FIRST_NONZERO, m));
        if (IS_INTEGRAL) {
            out.put(a.reduceLanesToLong(AND));
            out.put(a.reduceLanesToLong(AND, m));
            out.put(a.reduceLanesToLong(OR, m));
            out.put(a.reduceLanesToLong(XOR));
            out.put(a.reduceLanesToLong(UMIN));
            out.put(a.reduceLanesToLong(UMAX, m));
        }
    }

    static long reduce(Vector<?> v, Associative op, VectorMask<?> m) {
        if (v instanceof FloatVector f) {
            return Float.floatToIntBits(m == null ? f.reduceLanes(op) : f.reduceLanes(op, (VectorMask<Float>) m));
        } else if (v instanceof DoubleVector d) {
            return Double.doubleToLongBits(m == null ? d.reduceLanes(op) : d.reduceLanes(op, (VectorMask<Double>) m));
        }
        return m == null ? v.reduceLanesToLong(op) : ((Vector<Object>) v).reduceLanesToLong(op, (VectorMask<Object>) m);
    }

    static void shuffles(int at, Results out) {
        Vector<Object> a = load(at), b = load(at + 70), indices = load(at + 140);
        VectorShuffle<Object> shuffle = indices.toShuffle();
        VectorMask<Object> m = mask(at);
        out.put(shuffle.toVector());
        out.put(a.rearrange(shuffle));
        out.put(a.rearrange(shuffle, m));
        out.put(a.rearrange(shuffle, b));
        out.put(a.rearrange(NEIGHBOURS));
        out.put(a.rearrange(SCATTERED));
        out.put(a.rearrange(S.iotaShuffle(at % 9, 1, true)));
        out.put(shuffle.wrapIndexes().rearrange(SCATTERED).toVector());
        out.put(indices.selectFrom(a));
        out.put(indices.selectFrom(a, m));
        out.put(indices.selectFrom(a, b));
        out.put(a.compress(m));
        out.put(a.expand(m));
    }

    static void lanes(int at, Results out) {
        Vector<Object> a = load(at), b = load(at + 70);
        int lane = at % S.length(), last = S.length() - 1;
        out.put(a.slice(lane, b));
        out.put(a.slice(S.length() / 2));
        out.put(a.slice(1, b));
        out.put(a.unslice(lane, b, 1));
        out.put(a.unslice(1));
        Vector<?> v = a;
        if (v instanceof ByteVector x) {
            out.put(x.withLane(last, x.lane(1)).withLane(0, x.lane(lane)));
        } else if (v instanceof ShortVector x) {
            out.put(x.withLane(last, x.lane(1)).withLane(0, x.lane(lane)));
        } else if (v instanceof IntVector x) {
            out.put(x.withLane(lane, x.lane(last)).withLane(0, x.lane(lane)));
        } else if (v instanceof LongVector x) {
            out.put(x.withLane(lane, x.lane(last)).withLane(0, x.lane(lane)));
        } else if (v instanceof FloatVector x) {
            out.put(x.withLane(lane, x.lane(last)).withLane(0, x.lane(lane)));
        } else if (v instanceof DoubleVector x) {
            out.put(x.withLane(lane, x.lane(last)).withLane(0, x.lane(lane)));
        }
    }

    static void memory(int at, Results out) {
        Vector<?> v = load(at);
        VectorMask<?> m = mask(at);
        // Some of its lanes lie beyond the end.
        int tail = Operations.LENGTH - at % (S.length() + 1), slot = out.count;
        VectorMask<?> inside = S.indexInRange(tail, Operations.LENGTH);
        int[] map = Inputs.INDICES, near = Targets.of(S.length());
        Inputs in = Inputs.EDGES;
        out.put(S.zero());
        out.put(S.zero());
        out.put(S.zero());
        if (v instanceof ByteVector x) {
            VectorMask<Byte> k = (VectorMask<Byte>) m;
            x.intoArray(out.bytes, slot * 64, k);
            x.intoBooleanArray(out.flags, 0, k);
            out.put(ByteVector.fromBooleanArray(x.species(), Inputs.FLAGS, tail, (VectorMask<Byte>) inside));
            out.put(ByteVector.fromArray(x.species(), in.bytes, at, map, at));
            out.put(ByteVector.fromArray(x.species(), in.bytes, at, map, at, k));
            x.intoMemorySegment(out.segment, 3, ByteOrder.BIG_ENDIAN, k);
            out.put(ByteVector.fromMemorySegment(x.species(), Inputs.NATIVE, at, ByteOrder.BIG_ENDIAN, k));
        } else if (v instanceof ShortVector x) {
            VectorMask<Short> k = (VectorMask<Short>) m;
            x.intoArray(out.shorts, slot * 32, k);
            x.intoCharArray(out.chars, 0);
            out.put(ShortVector.fromCharArray(x.species(), Inputs.CHARS, tail, (VectorMask<Short>) inside));
            out.put(ShortVector.fromArray(x.species(), in.shorts, at, map, at));
            out.put(ShortVector.fromArray(x.species(), in.shorts, at, map, at, k));
        } else if (v instanceof IntVector x) {
            VectorMask<Integer> k = (VectorMask<Integer>) m;
            x.intoArray(out.ints, slot * 16, k);
            x.intoArray(out.ints, slot * 16 + 16, near, at % 7);
            x.intoArray(out.ints, slot * 16 + 32, near, at % 7, k);
            out.put(IntVector.fromArray(x.species(), in.ints, tail, (VectorMask<Integer>) inside));
            out.put(IntVector.fromArray(x.species(), in.ints, at, map, at));
            out.put(IntVector.fromArray(x.species(), in.ints, at, map, at, k));
        } else if (v instanceof LongVector x) {
            VectorMask<Long> k = (VectorMask<Long>) m;
            x.intoArray(out.longs, slot * 8, k);
            x.intoArray(out.longs, slot * 8 + 8, near, at % 7);
            x.intoArray(out.longs, slot * 8 + 16, near, at % 7, k);
            out.put(LongVector.fromArray(x.species(), in.longs, tail, (VectorMask<Long>) inside));
            out.put(LongVector.fromArray(x.species(), in.longs, at, map, at));
            out.put(LongVector.fromArray(x.species(), in.longs, at, map, at, k));
        } else if (v instanceof FloatVector x) {
            VectorMask<Float> k = (VectorMask<Float>) m;
            x.intoArray(out.floats, slot * 16, k);
            x.intoArray(out.floats, slot * 16 + 16, near, at % 7, k);
            out.put(FloatVector.fromArray(x.species(), in.floats, tail, (VectorMask<Float>) inside));
            out.put(FloatVector.fromArray(x.species(), in.floats, at, map, at, k));
        } else if (v instanceof DoubleVector x) {
            VectorMask<Double> k = (VectorMask<Double>) m;
            x.intoArray(out.doubles, slot * 8, k);
            x.intoArray(out.doubles, slot * 8 + 8, near, at % 7, k);
            out.put(DoubleVector.fromArray(x.species(), in.doubles, tail, (VectorMask<Double>) inside));
            out.put(DoubleVector.fromArray(x.species(), in.doubles, at, map, at, k));
        }
        out.put(S.fromMemorySegment(Inputs.NATIVE, at, ByteOrder.BIG_ENDIAN).viewAsIntegralLanes());
        out.put(S.fromMemorySegment(Inputs.HEAP, at, ByteOrder.LITTLE_ENDIAN).viewAsIntegralLanes());
        load(at + 1).intoMemorySegment(out.segment, at % 9, ByteOrder.LITTLE_ENDIAN, mask(at + 9));
    }

    /** Their last bits are not specified, so they are held against identities. The API has no routine for one lane. */
    static void functions(int at, Results out) {
        if (!IS_INTEGRAL && S.length() > 1) {
            Vector<Object> x = S.fromArray(TAME, at).abs().addIndex(1).lanewise(ADD, 1), y = S.fromArray(TAME, at + 70);
            Vector<Object> sine = x.lanewise(SIN), cosine = x.lanewise(COS), length = x.lanewise(HYPOT, y);
            out.put(areClose(sine.mul(sine).add(cosine.mul(cosine)), S.broadcast(1)));
            out.put(areClose(x.lanewise(LOG).lanewise(EXP), x));
            out.put(areClose(y.lanewise(ATAN2, x).lanewise(TAN).mul(x), y));
            out.put(areClose(length.mul(length), x.mul(x).add(y.mul(y))));
            out.put(areClose(y.lanewise(EXPM1, mask(at)).lanewise(LOG1P, mask(at)), y));
        }
    }

    static long areClose(Vector<Object> a, Vector<Object> b) {
        return a.sub(b).abs().lanewise(MUL, 1000).compare(LT, 1).toLong();
    }

    static void conversions(int at, Results out) {
        Vector<Object> a = load(at);
        out.put(a.convertShape(CAST, TARGET, 0));
        out.put(a.convertShape(CAST, TARGET, LAST_PART));
        out.put(a.convertShape(BITWISE, TARGET, 0));
        out.put(a.reinterpretShape(TARGET, 0));
        out.put(a.reinterpretShape(TARGET, LAST_RAW_PART));
        if (S.length() == TARGET.length()) {
            out.put(mask(at).cast(TARGET).toVector());
            out.put(a.toShuffle().cast(TARGET).toVector());
        }
    }
}

/** Indices for scatters. Some are the same, and then the last lane wins. */
class Targets {
    static final int[][] BELOW = new int[65][];

    static {
        for (int limit = 1; limit < BELOW.length; limit *= 2) {
            BELOW[limit] = Inputs.RANDOM.ints(80, 0, limit).toArray();
        }
    }

    static int[] of(int limit) {
        return BELOW[limit];
    }
}
