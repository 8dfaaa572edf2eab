// vm: --enable-native-access=ALL-UNNAMED
// Passes values of each class of the C convention down to C and back up, while the heap moves and threads come and go.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

@SuppressWarnings("restricted")
public class CallShapes {
    static final String SOURCE = """
        #include <errno.h>
        #include <pthread.h>
        #include <xmmintrin.h>
        typedef struct { double x, y; } Doubles;
        typedef struct { long a; float x, y; } Mixed;
        typedef struct { float x; int a; long b; } Longs;
        typedef struct { long a[5]; } Large;
        typedef struct { char a[3]; } Tiny;
        #define ECHO(T) T echo##T(T (*f)(int, T, double), T value) { return f(-7, value, 0.5); }
        ECHO(Doubles) ECHO(Mixed) ECHO(Longs) ECHO(Large) ECHO(Tiny) ECHO(float) ECHO(short) ECHO(_Bool)

        #define FOUR(n) char b##n, float f##n, long l##n, double d##n
        #define PASS(n) b##n, f##n, l##n, d##n
        #define MANY FOUR(0), FOUR(1), FOUR(2), FOUR(3), FOUR(4), FOUR(5)
        double many(double (*f)(MANY), MANY) { return -f(PASS(5), PASS(4), PASS(3), PASS(2), PASS(1), PASS(0)); }

        int copy(long a, long b, long c, long d, long e, int *to, int *from) { errno = *to = *from + a + e; return -1; }
        int call(int (*f)(int), int n) { return f(n); }
        double roundingUp(double (*f)(double), double x) {
            unsigned control = _mm_getcsr();
            _mm_setcsr(control | _MM_ROUND_UP);
            double result = f(x);
            int kept = _MM_GET_ROUNDING_MODE() == _MM_ROUND_UP;
            _mm_setcsr(control);
            return kept ? result : 0;
        }
        static void *twice(void *f) { ((int (*)(int)) f)(0); return (void *) (long) ((int (*)(int)) f)(1); }
        int inNewThread(void *f) {
            pthread_t thread;
            void *result;
            pthread_create(&thread, 0, twice, f);
            pthread_join(thread, &result);
            return (long) result;
        }
        """;
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofAuto();
    static final SymbolLookup LIBRARY = build();
    static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final MethodHandle CALL = down("call", INT_TO_INT.insertArgumentLayouts(0, ADDRESS));
    static final MemorySegment DESCEND = up("descend", INT_TO_INT);
    static final List<Thread> VISITORS = new ArrayList<>();

    static SymbolLookup build() {
        try {
            Files.writeString(Path.of("shapes.c"), SOURCE);
            new ProcessBuilder("cc", "-shared", "-fPIC", "-pthread", "-o", "shapes.so", "shapes.c").inheritIO().start().waitFor();
            return SymbolLookup.libraryLookup(Path.of("shapes.so"), ARENA);
        } catch (java.io.IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static MethodHandle down(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LIBRARY.findOrThrow(name), type, options);
    }

    static MemorySegment up(String name, FunctionDescriptor type) {
        try {
            return LINKER.upcallStub(MethodHandles.lookup().findStatic(CallShapes.class, name, type.toMethodType()), type, ARENA);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static MemorySegment up(MethodHandle collector, FunctionDescriptor type) {
        return LINKER.upcallStub(collector.asCollector(Object[].class, type.argumentLayouts().size()).asType(type.toMethodType()), type, ARENA);
    }

    static String show(Object value) {
        return value instanceof MemorySegment segment ? HexFormat.of().formatHex(segment.toArray(JAVA_BYTE)) : value.toString();
    }

    static Object second(Object[] arguments) {
        System.out.println(Stream.of(arguments).map(CallShapes::show).toList());
        return arguments[1];
    }

    static int call(MemorySegment function, int n) {
        try {
            return (int) CALL.invokeExact(function, n);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static int descend(int depth) {
        int[] kept = {depth};
        if (depth == 0) {
            System.gc();
            return (int) Stream.of(new Throwable().getStackTrace()).filter(frame -> frame.getMethodName().equals("descend")).count();
        }
        return call(DESCEND, depth - 1) + kept[0];
    }

    static int visit(int turn) {
        VISITORS.add(Thread.currentThread());
        return turn + 40;
    }

    static int allocate(int n) { return new int[n & 255].length; }

    static double third(double x) { return x / 3; }

    public static void main(String[] args) throws Throwable {
        MethodHandle second = MethodHandles.lookup().findStatic(CallShapes.class, "second", MethodType.methodType(Object.class, Object[].class));
        Map<String, MemoryLayout> structs = new TreeMap<>(Map.of(
            "Doubles", MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE),
            "Mixed", MemoryLayout.structLayout(JAVA_LONG, JAVA_FLOAT, JAVA_FLOAT),
            "Longs", MemoryLayout.structLayout(JAVA_FLOAT, JAVA_INT, JAVA_LONG),
            "Large", MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, JAVA_LONG)),
            "Tiny", MemoryLayout.structLayout(MemoryLayout.sequenceLayout(3, JAVA_BYTE))));
        for (var struct : structs.entrySet()) {
            MemoryLayout layout = struct.getValue();
            MemorySegment value = ARENA.allocate(layout), callback = up(second, FunctionDescriptor.of(layout, JAVA_INT, layout, JAVA_DOUBLE));
            for (int i = 0; i < layout.byteSize(); i++) value.set(JAVA_BYTE, i, (byte) (i + 1));
            System.out.println(show(down("echo" + struct.getKey(), FunctionDescriptor.of(layout, ADDRESS, layout)).invoke(ARENA, callback, value)));
        }
        for (Object[] row : new Object[][] {{"float", JAVA_FLOAT, -1.25f}, {"short", JAVA_SHORT, (short) -300}, {"_Bool", JAVA_BOOLEAN, true}}) {
            MemoryLayout layout = (MemoryLayout) row[1];
            MemorySegment callback = up(second, FunctionDescriptor.of(layout, JAVA_INT, layout, JAVA_DOUBLE));
            System.out.println(down("echo" + row[0], FunctionDescriptor.of(layout, ADDRESS, layout)).invoke(callback, row[2]));
        }

        FunctionDescriptor many = FunctionDescriptor.of(JAVA_DOUBLE);
        List<Object> arguments = new ArrayList<>();
        for (int i = 1; i <= 6; i++) {
            many = many.appendArgumentLayouts(JAVA_BYTE, JAVA_FLOAT, JAVA_LONG, JAVA_DOUBLE);
            arguments.addAll(List.of((byte) -i, i + 0.5f, (long) i << 40, i / 8.0));
        }
        arguments.addFirst(up(second, many));
        System.out.println(down("many", many.insertArgumentLayouts(0, ADDRESS)).invokeWithArguments(arguments));

        int[] cells = {0, 30, 0};
        MemorySegment heap = MemorySegment.ofArray(cells);
        down("copy", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS, ADDRESS),
            Linker.Option.critical(true), Linker.Option.captureCallState("errno")).invoke(heap.asSlice(8), 1L, 0L, 0L, 0L, 5L, heap, heap.asSlice(4));
        System.out.println(Arrays.toString(cells));

        FunctionDescriptor real = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE);
        System.out.println(down("roundingUp", real.insertArgumentLayouts(0, ADDRESS)).invoke(up("third", real), 1.0));
        System.out.println("nested " + descend(10));

        System.out.println(down("inNewThread", FunctionDescriptor.of(JAVA_INT, ADDRESS)).invoke(up("visit", INT_TO_INT)));
        Thread visitor = VISITORS.getFirst();
        System.out.println("same " + (visitor == VISITORS.getLast()) + ", daemon " + visitor.isDaemon() + ", alive " + visitor.isAlive());

        MemorySegment allocate = up("allocate", INT_TO_INT);
        System.out.println(IntStream.range(0, 40_000).parallel().mapToLong(n -> call(allocate, n)).sum());
    }
}
