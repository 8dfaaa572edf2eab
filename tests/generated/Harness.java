import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/**
 * Runs the generated programs that its arguments name, and prints a line for each. It calls each method often enough
 * for it to be optimized, with inputs of ever more kinds, so that the compiler's guesses fail one after another.
 */
public abstract class Harness {
    static final int ROUNDS = 130;

    static class Node {
        int i;
        long l;
        double d;
        float f;
        byte b;
        char c;
        volatile int v;
        Node next;

        Node(int i, Node next) {
            this.i = i;
            this.next = next;
        }

        synchronized int bump(int by) {
            return i += by;
        }

        int weight() {
            return i + b;
        }
    }

    static final class Heavy extends Node {
        Heavy(int i, Node next) {
            super(i, next);
        }

        @Override
        int weight() {
            return i * 3 - c;
        }
    }

    interface Op {
        int apply(int x);
    }

    record Add(int k) implements Op {
        public int apply(int x) {
            return x + k;
        }
    }

    record Divide(int k) implements Op {
        public int apply(int x) {
            return k / x;
        }
    }

    record Count() implements Op {
        public int apply(int x) {
            return si++ ^ x;
        }
    }

    record Pair(int x, long y) {}

    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
        final int code;

        Failure(int code) {
            super(null, null, false, false);
            this.code = code;
        }
    }

    interface Method {
        int call(int i0, int i1, long l0, double d0, Node n0, int[] a0, Op op, float f0);
    }

    static final int[] EDGES = {0, 1, -1, 31, 32, 255, -128, 65536, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final double[] ODDITIES = {Double.NaN, -0.0, 1e300, -1e19, Double.MIN_VALUE, 0.5, 1 / 0.0, 2147483647.5};
    static final Op[] OPS = {new Add(3), new Count(), new Divide(1000), x -> x * x};
    static final byte[] BYTES = new byte[16];
    static final char[] CHARS = new char[16];
    static final long[] LONGS = new long[16];
    static final double[] DOUBLES = new double[16];
    static final Object[] OBJECTS = new Object[16];

    static int phase;
    static int si;
    static long sl;
    static double sd;
    static Node sn = new Node(1, null);
    static long seed;

    static int random(int bound) {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        return (int) ((seed >>> 33) % bound);
    }

    static boolean sometimes(int fromPhase) {
        return phase >= fromPhase && random(6) == 0;
    }

    static int someInt() {
        return sometimes(2) ? EDGES[random(EDGES.length)] : sometimes(1) ? random(4000) - 2000 : 1 + random(12);
    }

    static double someDouble() {
        return sometimes(2) ? ODDITIES[random(ODDITIES.length)] : someInt() / 4.0;
    }

    static int apply(IntBinaryOperator operator, int x, int y) {
        return operator.applyAsInt(x, y);
    }

    // These four are never inlined. Their argument does not escape, escapes to the caller, or escapes for good.
    static int opaqueRead(Node node) {
        return node.bump(1) + node.b;
    }

    static Node opaqueReturn(Node node, Node other) {
        return (node.i & 1) == 0 ? node : other;
    }

    static int opaqueStore(Node node) {
        OBJECTS[node.i & 15] = node;
        return node.i;
    }

    static int opaqueHolds(Node node) {
        return Thread.holdsLock(node) ? 1 : 0;
    }

    static int hash(Node node) {
        int hash = 0;
        for (int depth = 0; node != null && depth < 3; depth++, node = node.next) {
            hash = hash * 31 + node.i + Long.hashCode(node.l) + Double.hashCode(node.d) + Float.hashCode(node.f);
            hash += node.b + node.c + node.v + (Thread.holdsLock(node) ? 1000 : 0);
        }
        return hash;
    }

    static int callOnce(Method method) {
        Node node = sometimes(3) ? null : sometimes(2) ? new Heavy(someInt(), sn) : new Node(someInt(), sn);
        int[] array = sometimes(3) ? null : new int[sometimes(2) ? random(40) : 16];
        for (int k = 0; array != null && k < array.length; k++) {
            array[k] = k * 7 + phase;
        }
        long wide = sometimes(2) ? (long) someInt() << 32 : someInt();
        Op op = OPS[random(phase + 1)];
        int result;
        try {
            result = method.call(someInt(), someInt(), wide, someDouble(), node, array, op, (float) someDouble());
        } catch (RuntimeException e) {
            result = e.getClass().getName().hashCode();
        }
        result += hash(node) + Arrays.hashCode(array) + si + Long.hashCode(sl) + Double.hashCode(sd) + hash(sn);
        result += OBJECTS[random(16)] instanceof Node stored ? hash(stored) : 0;
        if (sn == null || sn.next != null || random(8) == 0) {
            sn = new Node(someInt(), null);
            sd = 0;
        }
        return result;
    }

    abstract Method[] methods();

    void run() {
        si = 0;
        seed = sl = 0;
        sd = 0;
        sn = new Node(1, null);
        Arrays.fill(BYTES, (byte) 0);
        Arrays.fill(CHARS, ' ');
        Arrays.fill(LONGS, 0);
        Arrays.fill(OBJECTS, null);
        var line = new StringBuilder(getClass().getName());
        for (phase = 0; phase < OPS.length; phase++) {
            for (Method method : methods()) {
                Arrays.fill(DOUBLES, phase);
                int sum = 0;
                for (int round = 0; round < ROUNDS; round++) {
                    sum = sum * 31 + callOnce(method);
                }
                sum += Arrays.hashCode(BYTES) + Arrays.hashCode(CHARS) + Arrays.hashCode(LONGS);
                line.append(' ').append(sum + Arrays.hashCode(DOUBLES));
            }
        }
        System.out.println(line);
    }

    public static void main(String[] programs) throws ReflectiveOperationException {
        for (String program : programs) {
            ((Harness) Class.forName(program).getDeclaredConstructor().newInstance()).run();
        }
    }
}
