// Prints the nanoseconds that one call of C, one call back, or one access to a segment takes. It needs `cc`.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.*;

@SuppressWarnings("restricted")
public class NativeCosts {
    static final String SOURCE = """
        #include <jni.h>
        int next(int n) { return n + 1; }
        int first(int *p) { return *p; }
        int repeat(int (*f)(int), int count) { int n = 0; while (n < count) n = f(n); return n; }
        JNIEXPORT jint Java_NativeCosts_next(JNIEnv *env, jclass self, jint n) { return n + 1; }
        JNIEXPORT jint Java_NativeCosts_length(JNIEnv *env, jclass self, jarray array) { return (*env)->GetArrayLength(env, array); }
        JNIEXPORT jint Java_NativeCosts_repeat(JNIEnv *env, jclass self, jint count) {
            jmethodID method = (*env)->GetStaticMethodID(env, self, "successor", "(I)I");
            int n = 0;
            while (n < count) n = (*env)->CallStaticIntMethod(env, self, method, n);
            return n;
        }
        """;
    static final int COUNT = 4096;
    static final Linker LINKER = Linker.nativeLinker();
    static final SymbolLookup LIBRARY = build();
    static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final MethodHandle NEXT = down("next", INT_TO_INT);
    static final MethodHandle CRITICAL_NEXT = down("next", INT_TO_INT, Linker.Option.critical(false));
    static final MethodHandle FIRST = down("first", FunctionDescriptor.of(JAVA_INT, ADDRESS));
    static final MethodHandle REPEAT = down("repeat", INT_TO_INT.insertArgumentLayouts(0, ADDRESS));
    static final StructLayout POINT = MemoryLayout.structLayout(JAVA_INT.withName("x"), JAVA_INT.withName("y"));
    static final VarHandle Y = POINT.arrayElementVarHandle(MemoryLayout.PathElement.groupElement("y"));
    static int sink;

    interface Work {
        int run() throws Throwable;
    }

    static native int next(int n);
    static native int length(int[] array);
    static native int repeat(int count);

    static int successor(int n) { return n + 1; }

    static SymbolLookup build() {
        try {
            Path folder = Files.createTempDirectory("native"), include = Path.of(System.getProperty("java.home"), "include");
            Path source = Files.writeString(folder.resolve("costs.c"), SOURCE), library = folder.resolve("costs.so");
            new ProcessBuilder("cc", "-O2", "-shared", "-fPIC", "-I" + include, "-I" + include.resolve("linux"),
                "-o", library.toString(), source.toString()).inheritIO().start().waitFor();
            System.load(library.toString());
            for (Path path : new Path[] {source, library, folder}) Files.delete(path);
            return SymbolLookup.loaderLookup();
        } catch (java.io.IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static MethodHandle down(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LIBRARY.findOrThrow(name), type, options);
    }

    /** The best round in half a second. */
    static void time(String name, Work work) throws Throwable {
        long best = Long.MAX_VALUE;
        for (long end = System.nanoTime() + 500_000_000, start; (start = System.nanoTime()) < end; ) {
            sink += work.run();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.printf("%-28s %7.2f%n", name, (double) best / COUNT);
    }

    public static void main(String[] args) throws Throwable {
        MemorySegment confined = Arena.ofConfined().allocate(POINT, COUNT), shared = Arena.ofShared().allocate(POINT, COUNT);
        MemorySegment successor = LINKER.upcallStub(
            MethodHandles.lookup().findStatic(NativeCosts.class, "successor", INT_TO_INT.toMethodType()), INT_TO_INT, Arena.global());
        int[] one = {0};
        time("segment, int index", () -> { int n = 0; for (int i = 0; i < COUNT; i++) n += confined.getAtIndex(JAVA_INT, i); return n; });
        time("segment, long offset", () -> { int n = 0; for (long at = 0; at < confined.byteSize(); at += 8) n += confined.get(JAVA_INT, at); return n; });
        time("segment, shared, store", () -> { for (int i = 0; i < COUNT; i++) shared.setAtIndex(JAVA_LONG_UNALIGNED, i, i); return 0; });
        time("segment, field of a struct", () -> { int n = 0; for (int i = 0; i < COUNT; i++) n += (int) Y.get(confined, 0L, (long) i); return n; });
        time("downcall", () -> { int n = 0; while (n < COUNT) n = (int) NEXT.invokeExact(n); return n; });
        time("downcall, critical", () -> { int n = 0; while (n < COUNT) n = (int) CRITICAL_NEXT.invokeExact(n); return n; });
        time("downcall with a segment", () -> { int n = 0; for (int i = 0; i < COUNT; i++) n += (int) FIRST.invokeExact(confined); return n; });
        time("upcall", () -> (int) REPEAT.invokeExact(successor, COUNT));
        time("JNI call", () -> { int n = 0; while (n < COUNT) n = next(n); return n; });
        time("JNI call, GetArrayLength", () -> { int n = 0; while (n < COUNT) n += length(one); return n; });
        time("JNI call back", () -> repeat(COUNT));
    }
}
