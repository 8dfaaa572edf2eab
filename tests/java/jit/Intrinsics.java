// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// vm: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED -XX:-OmitStackTraceInFastThrow
// Each intrinsic gets hot on easy arguments, then meets hard ones until it is compiled again with its slow path.
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.IntToLongFunction;
import jdk.internal.misc.Unsafe;

public class Intrinsics {
    static final Unsafe U = Unsafe.getUnsafe();
    static final long COUNT = U.objectFieldOffset(Cell.class, "count");
    static final long FLAG = U.objectFieldOffset(Cell.class, "flag");
    static final long LINK = U.objectFieldOffset(Cell.class, "link");

    // The first two of each table are the easy ones.
    static final int[] INTS = {1, 2, 0, -1, 5, 31, 32, 65, Integer.MAX_VALUE, Integer.MIN_VALUE, -0x1234_5678};
    static final long[] LONGS = {1, 2, 0, -1, 1L << 31, 1L << 32, 63, Long.MAX_VALUE, Long.MIN_VALUE, 0x1234_5678_9abc_def0L, -7};
    static final double[] DOUBLES = {1, 2.5, 0, -0.0, -0.5, 3.5, 1e300, -1e-310, Double.NaN, Double.NEGATIVE_INFINITY, -6};
    static final int[] SMALL = {0, 1, 2, 3, 4, 5, -1, 1, 2, -2, 0};
    static final Object[] OBJECTS = {"a", "b", null, 1, new int[2], new String[3], new Object(), int.class, new long[0][], 'c', 2L};
    static final Class<?>[] CLASSES = {
        String.class, Object.class, int.class, void.class, Comparable.class, Object[].class, int[].class, null,
        Number.class, Cloneable.class, CharSequence[].class
    };

    static class Cell implements Cloneable {
        long count;
        boolean flag;
        Object link;

        Cell copy() {
            try {
                return (Cell) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class WideCell extends Cell {
        int extra = 7;
    }

    static int x(int i) {
        return i % 11;
    }

    static int y(int i) {
        return i / 11;
    }

    static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    static long name(Object object) {
        return object == null ? 0 : object.getClass().getName().hashCode();
    }

    static void check(String name, IntToLongFunction operation) {
        long hash = 0;
        for (int round = 0; round < 12_000; round++) {
            hash = hash * 31 + operation.applyAsLong((round & 1) + (round & 2) / 2 * 11);
        }
        for (int round = 0; round < 121 * 150; round++) {
            try {
                hash = hash * 31 + operation.applyAsLong(round % 121);
            } catch (RuntimeException e) {
                hash = hash * 31 + name(e);
            }
        }
        System.out.println(name + " " + hash);
    }

    static void numbers() {
        check("int bits", i -> {
            int a = INTS[x(i)], b = INTS[y(i)];
            return Integer.rotateRight(a, b) + 3L * Integer.numberOfLeadingZeros(a) + 5L * Integer.numberOfTrailingZeros(b)
                    + 7L * Integer.bitCount(a) + 11L * Integer.reverseBytes(b) + 13L * Short.reverseBytes((short) a)
                    + 17L * Character.reverseBytes((char) b) + 19L * Integer.compare(a, b)
                    + 23L * Integer.compareUnsigned(a, b) + 29L * Math.abs(a) + 31L * Math.min(a, b);
        });
        check("long bits", i -> {
            long a = LONGS[x(i)], b = LONGS[y(i)];
            return Long.rotateLeft(a, (int) b) + 3 * Math.multiplyHigh(a, b) + 5 * Math.unsignedMultiplyHigh(a, b)
                    + 7 * Long.compare(a, b) + 11 * Long.compareUnsigned(a, b) + 13 * Long.reverseBytes(a);
        });
        check("doubles", i -> {
            double a = DOUBLES[x(i)], b = DOUBLES[y(i)];
            return bits(Math.min(a, b)) + 3 * bits(Math.max(a, b)) + 5 * bits(Math.rint(a)) + 7 * bits(Math.ceil(a))
                    + 11 * bits(Math.floor(b)) + 13 * bits(Math.sqrt(a)) + 17 * bits(Math.fma(a, b, -a)) + 19 * bits(a % b);
        });
        check("whole remainders", i -> bits((double) LONGS[x(i)] % LONGS[y(i)]));
        check("remainders", i -> bits(DOUBLES[x(i)] * 0.7 % (LONGS[y(i)] * 1e-3)) + bits((float) LONGS[x(i)] % (float) DOUBLES[y(i)]));
        check("half powers", i -> bits((float) Math.pow(DOUBLES[x(i)], 0.5)));
        check("compress", i -> Long.compress(LONGS[x(i)], LONGS[y(i)]) + 3L * Integer.compress(INTS[x(i)], INTS[y(i)]));
        check("expand", i -> Long.expand(LONGS[x(i)], LONGS[y(i)]) + 3L * Integer.expand(INTS[x(i)], INTS[y(i)]));
        check("exact ints", i -> Math.addExact(INTS[x(i)], INTS[y(i)]) + Math.multiplyExact(INTS[x(i)], INTS[y(i)]));
        check("exact longs", i -> Math.subtractExact(LONGS[x(i)], LONGS[y(i)]) + Math.multiplyExact(LONGS[x(i)], LONGS[y(i)]));
        check("unsigned", i -> Integer.divideUnsigned(INTS[x(i)], INTS[y(i)]) + Long.remainderUnsigned(LONGS[x(i)], LONGS[y(i)]));
        check("indices", i -> Objects.checkIndex(INTS[x(i)] - 1, INTS[y(i)] + 1) + Objects.checkIndex(LONGS[x(i)], 9));
    }

    static void classes() {
        check("isInstance", i -> CLASSES[x(i)].isInstance(OBJECTS[y(i)]) ? 1 : int.class.isInstance(OBJECTS[y(i)]) ? 2 : 3);
        check("cast", i -> name(CLASSES[x(i)].cast(OBJECTS[y(i)])));
        check("constant cast", i -> name(CharSequence.class.cast(OBJECTS[y(i)])));
        check("isAssignableFrom", i -> (CLASSES[x(i)].isAssignableFrom(CLASSES[y(i)]) ? 1 : 0) + (int.class.isAssignableFrom(CLASSES[y(i)]) ? 2 : 0));
        check("getSuperclass", i -> String.valueOf(CLASSES[x(i)].getSuperclass()).hashCode());
        check("isHidden", i -> (x(i) == 4 ? (Runnable) Intrinsics::classes : OBJECTS[y(i)]).getClass().isHidden() ? 1 : 0);
        check("hashes", i -> System.identityHashCode(OBJECTS[x(i)]) == 0 ? 1 : new Object().hashCode() == 0 ? 2 : 3);
        check("refersTo", i -> new WeakReference<>(OBJECTS[x(i)]).refersTo(OBJECTS[y(i)]) ? 1 : 0);
    }

    static void arrays() {
        check("newInstance", i -> name(Array.newInstance(CLASSES[x(i)], SMALL[y(i)])));
        check("rows", i -> Arrays.deepHashCode(new int[2][SMALL[x(i)]]) + name(new Object[1][2][SMALL[y(i)]][0][1]));
        check("getLength", i -> Array.getLength(i < 22 && x(i) < 2 ? SMALL : OBJECTS[x(i)]));
        check("overlapping copy", i -> {
            long[] array = {1, 2, 3, 4};
            System.arraycopy(array, SMALL[x(i)], array, 1, INTS[y(i)]);
            return Arrays.hashCode(array);
        });
        check("checked copy", i -> {
            Object[] from = {"a", OBJECTS[y(i)]}, to = x(i) < 2 ? new Object[2] : new String[2];
            try {
                System.arraycopy(from, 0, x(i) == 5 ? new int[2] : x(i) == 6 ? null : to, 0, 2);
            } catch (ArrayStoreException e) {
                return name(to[0]) - 1;
            }
            return name(to[1]);
        });
        check("copyOfRange", i -> {
            String[] copy = Arrays.copyOfRange(new String[] {"a", "b", "c"}, SMALL[x(i)], SMALL[y(i)] + 1);
            return Arrays.hashCode(copy) + name(copy);
        });
        check("copyOf", i -> name(Arrays.copyOf(new Object[] {OBJECTS[x(i)]}, SMALL[y(i)], x(i) < 2 ? Object[].class : String[].class)));
    }

    static int divide(int i) {
        try {
            return INTS[SMALL[x(i)]] / INTS[y(i)];
        } catch (ArithmeticException ignored) {
            return -1;
        }
    }

    static void failedChecks() {
        check("exceptions that pass a finally", i -> {
            try {
                return divideAndCleanUp(i);
            } catch (ArithmeticException ignored) {
                return cleanUps;
            } catch (IndexOutOfBoundsException e) {
                return e.getMessage().length();
            }
        });
        check("ignored exceptions", i -> {
            try {
                return divide(i) + ((String) OBJECTS[y(i)]).length();
            } catch (IndexOutOfBoundsException | NullPointerException ignored) {
                return -2;
            } catch (ClassCastException e) {
                return e.getStackTrace().length > 0 ? -3 : -4;
            }
        });
    }

    static int cleanUps;

    static int divideAndCleanUp(int i) {
        try {
            synchronized (INTS) {
                return INTS[SMALL[x(i)]] / INTS[y(i)];
            }
        } finally {
            cleanUps++;
        }
    }

    /** Every half, and the floats around the middle between it and the next. */
    static void halves() {
        long hash = 0;
        for (int half = Short.MIN_VALUE; half <= Short.MAX_VALUE; half++) {
            float value = Float.float16ToFloat((short) half), middle = value / 2 + Float.float16ToFloat((short) (half + 1)) / 2;
            for (float near : new float[] {value, Math.nextDown(middle), middle, Math.nextUp(middle), value * 1.9f}) {
                hash = hash * 31 + Float.floatToIntBits(value) + (Float.isNaN(near) ? 0 : Float.floatToFloat16(near));
            }
        }
        System.out.println("halves " + hash);
    }

    static void copies() {
        check("clone", i -> {
            Cell cell = x(i) < 2 ? new Cell() : new WideCell();
            cell.count = i;
            cell.link = OBJECTS[y(i)];
            Cell copy = cell.copy();
            cell.count = -1;
            return copy.count + name(copy) + name(copy.link) + (copy instanceof WideCell wide ? wide.extra : 0);
        });
        check("a copy whose final field is replaced", i -> {
            var set = new ConcurrentSkipListSet<Integer>();
            set.clone().add(i);
            return set.size();
        });
    }

    static void unsafe() {
        check("fields", i -> {
            Cell cell = new Cell();
            cell.count = LONGS[x(i)];
            long old = U.getAndAddLong(cell, COUNT, LONGS[y(i)]);
            U.putByte(cell, FLAG, (byte) (i & 1));
            boolean isSet = U.compareAndSetReference(cell, LINK, OBJECTS[x(i)], OBJECTS[y(i)]);
            return old + 3 * cell.count + (cell.flag ? 5 : 0) + (isSet ? 7 : 0) + name(cell.link);
        });
        check("unknown base", i -> {
            Cell cell = new Cell();
            long[] array = new long[4];
            long before = cell.count + array[0];
            U.putLong(x(i) % 2 == 0 ? cell : array, x(i) % 2 == 0 ? COUNT : Unsafe.ARRAY_LONG_BASE_OFFSET, i);
            return before + cell.count - array[0];
        });
        check("copyMemory", i -> {
            int[] array = {1, 2, 3, 4, 5, 6, 7, 8};
            byte[] bytes = new byte[32];
            U.copyMemory(array, Unsafe.ARRAY_INT_BASE_OFFSET + x(i), array, Unsafe.ARRAY_INT_BASE_OFFSET + 4, 2 * y(i));
            U.copyMemory(array, Unsafe.ARRAY_INT_BASE_OFFSET, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + y(i), x(i) + 9);
            return Arrays.hashCode(array) + Arrays.hashCode(bytes);
        });
        check("other element type", i -> {
            int[] array = {1, 2, 3, 4};
            U.putLongUnaligned(array, Unsafe.ARRAY_INT_BASE_OFFSET + x(i) % 8, LONGS[y(i)]);
            return Arrays.hashCode(array);
        });
    }

    public static void main(String[] args) {
        numbers();
        halves();
        classes();
        arrays();
        failedChecks();
        copies();
        unsafe();
    }
}
