// vm: --enable-native-access=ALL-UNNAMED
// Builds a JNI library with the C compiler, and goes through the families of JNI functions.
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class NativeInterface {
    static final String SOURCE = """
        #include <jni.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <string.h>
        #define J(f, ...) (*env)->f(env __VA_OPT__(,) __VA_ARGS__)
        #define NATIVE(type, name, ...) JNIEXPORT type Java_NativeInterface_##name(JNIEnv *env, jclass self __VA_OPT__(,) __VA_ARGS__)
        #define MANY "(ZBCSIJFDLjava/lang/Object;FDFDFDFD[[IJ)Ljava/lang/String;"

        static JavaVM *vm;
        static jclass test;
        static jint registered(JNIEnv *env, jclass self) { return 42; }

        JNIEXPORT jint JNI_OnLoad(JavaVM *created, void *reserved) {
            JNIEnv *env;
            vm = created;
            (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
            test = J(NewGlobalRef, J(FindClass, "NativeInterface"));
            JNINativeMethod method = { "registered", "()I", registered };
            J(RegisterNatives, test, &method, 1);
            return JNI_VERSION_21;
        }

        NATIVE(jstring, relay, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jobject o,
               jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5, jdouble d5, jobject a, jlong k) {
            return J(CallStaticObjectMethod, self, J(GetStaticMethodID, self, "show", MANY),
                z, b, c, s, i, j, f, d, o, f2, d2, f3, d3, f4, d4, f5, d5, a, k);
        }
        NATIVE(jbyte, half__B, jbyte value) { return value / 2; }
        NATIVE(jfloat, half__F, jfloat value) { return value / 2; }
        NATIVE(jboolean, truthy) { return 2; }

        NATIVE(jdouble, dispatch, jobject object) {
            jmethodID scale = J(GetMethodID, self, "scale", "(F)F");
            jvalue three = { .f = 3 };
            jobject fresh = J(NewObject, self, J(GetMethodID, self, "<init>", "(J)V"), 7LL);
            return J(CallFloatMethodA, object, scale, &three) * 1000.0 + J(CallNonvirtualFloatMethod, fresh, self, scale, 2.0);
        }

        NATIVE(void, fields, jobject object) {
            jfieldID wide = J(GetFieldID, self, "wide", "J"), real = J(GetStaticFieldID, self, "real", "D");
            J(SetLongField, object, wide, J(GetLongField, object, wide) << 33);
            J(SetStaticDoubleField, self, real, J(GetStaticDoubleField, self, real) + 0.25);
            J(SetObjectField, object, J(GetFieldID, self, "link", "Ljava/lang/Object;"), J(ToReflectedField, self, wide, 0));
        }

        NATIVE(jstring, strings, jstring text, jint start) {
            char region[64], result[128];
            J(GetStringUTFRegion, text, start, 2, region);
            if (J(ExceptionCheck)) return NULL;
            const char *all = J(GetStringUTFChars, text, NULL);
            const jchar *units = J(GetStringCritical, text, NULL);
            sprintf(result, "%s %s %x", all, region, units[1]);
            J(ReleaseStringCritical, text, units);
            J(ReleaseStringUTFChars, text, all);
            sprintf(result + strlen(result), " %d %d", J(GetStringLength, text), J(GetStringUTFLength, text));
            return J(NewStringUTF, result);
        }

        NATIVE(jlongArray, arrays, jshortArray shorts, jint count) {
            jshort *elements = J(GetShortArrayElements, shorts, NULL), read[4];
            elements[0] = -5;
            J(ReleaseShortArrayElements, shorts, elements, 0);
            elements = J(GetPrimitiveArrayCritical, shorts, NULL);
            elements[2] += 100;
            J(ReleasePrimitiveArrayCritical, shorts, elements, 0);
            J(GetShortArrayRegion, shorts, 1, count, read);
            if (J(ExceptionCheck)) return NULL;
            jlong wide[2] = { read[0], read[1] };
            jlongArray result = J(NewLongArray, 3);
            J(SetLongArrayRegion, result, 1, 2, wide);
            return result;
        }

        NATIVE(jobjectArray, store, jobject value, jint index) {
            jobjectArray array = J(NewObjectArray, 2, J(FindClass, "java/lang/String"), J(NewStringUTF, "first"));
            J(SetObjectArrayElement, array, index, value);
            return array;
        }

        NATIVE(jstring, references) {
            char result[64];
            J(PushLocalFrame, 4);
            jweak dead = J(NewWeakGlobalRef, J(NewStringUTF, "dead"));
            jobject kept = J(PopLocalFrame, J(NewStringUTF, "kept"));
            jweak alive = J(NewWeakGlobalRef, kept);
            for (int i = 0; i < 50000; i++) J(DeleteLocalRef, J(NewIntArray, 100));
            jclass system = J(FindClass, "java/lang/System");
            J(CallStaticVoidMethod, system, J(GetStaticMethodID, system, "gc", "()V"));
            sprintf(result, "%d %d %d%d%d %d", J(IsSameObject, dead, NULL), J(IsSameObject, alive, kept),
                J(GetObjectRefType, kept), J(GetObjectRefType, test), J(GetObjectRefType, alive), J(GetStringLength, alive));
            J(DeleteWeakGlobalRef, dead);
            J(DeleteWeakGlobalRef, alive);
            return J(NewStringUTF, result);
        }

        NATIVE(void, fail, jint how) {
            if (how == 0) J(FindClass, "no/Such");
            if (how == 1) J(GetMethodID, self, "show", MANY);
            if (how == 2) J(GetFieldID, self, "real", "D");
            if (how == 3) J(AllocObject, J(FindClass, "java/lang/Number"));
            if (how == 4) J(MonitorExit, self);
            if (how < 5) return;
            J(ThrowNew, J(FindClass, "java/io/IOException"), "from C");
            jthrowable caught = J(ExceptionOccurred);
            J(ExceptionClear);
            J(MonitorEnter, self);
            J(Throw, caught);
            J(MonitorExit, self);
        }

        NATIVE(jobject, unbalanced, jobject value) {
            J(PushLocalFrame, 1);
            return J(GetObjectRefType, self) == JNILocalRefType ? J(NewLocalRef, value) : NULL;
        }
        NATIVE(jobject, framed, jobject value) {
            J(PushLocalFrame, 1);
            jmethodID inner = J(GetStaticMethodID, self, "unbalanced", "(Ljava/lang/Object;)Ljava/lang/Object;");
            jweak dead = J(NewWeakGlobalRef, J(NewStringUTF, "dead"));
            jobject kept = J(PopLocalFrame, J(CallStaticObjectMethod, self, inner, value));
            J(DeleteWeakGlobalRef, dead);
            return kept;
        }
        NATIVE(jchar, following, jchar c) { return c + 1; }
        NATIVE(void, forget) { J(UnregisterNatives, self); }

        NATIVE(jobject, upper, jobject buffer) {
            return J(NewDirectByteBuffer, (char *) J(GetDirectBufferAddress, buffer) + 4, J(GetDirectBufferCapacity, buffer) - 4);
        }

        static void *visit(void *unused) {
            JNIEnv *env;
            JavaVMAttachArgs arguments = { JNI_VERSION_1_8, "visitor", NULL };
            jint before = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
            (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, &arguments);
            J(CallStaticVoidMethod, test, J(GetStaticMethodID, test, "visited", "(I)V"), before);
            (*vm)->DetachCurrentThread(vm);
            return NULL;
        }
        NATIVE(void, attach) {
            pthread_t thread;
            pthread_create(&thread, NULL, visit, NULL);
            pthread_join(thread, NULL);
        }
        """;

    static native int registered();
    static native void missing(int[] unused);
    static native String relay(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o,
        float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, int[][] a, long k);
    static native byte half(byte value);
    static native float half(float value);
    static native boolean truthy();
    static native double dispatch(NativeInterface object);
    static native void fields(NativeInterface object);
    static native String strings(String text, int start);
    static native long[] arrays(short[] shorts, int count);
    static native String[] store(Object value, int index);
    static native String references();
    static native void fail(int how);
    static native Object unbalanced(Object value);
    static native Object framed(Object value);
    native char following(char c);
    static native void forget();
    static native ByteBuffer upper(ByteBuffer buffer);
    static synchronized native void attach();

    static double real = 1;
    static Thread visitor;
    long wide;
    Object link;

    NativeInterface(long wide) { this.wide = wide; }

    float scale(float factor) { return wide * factor; }

    static String show(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o,
        float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, int[][] a, long k) {
        if (z) System.gc();
        return Arrays.deepToString(new Object[] {z, b, (int) c, s, i, j, f, d, o, f2, d2, f3, d3, f4, d4, f5, d5, a, k});
    }

    static void visited(int before) {
        visitor = Thread.currentThread();
        System.out.println(before + " " + visitor.getName() + " " + visitor.isDaemon() + " " + visitor.getThreadGroup().getName());
    }

    static void check(Callable<Object> call) {
        try {
            System.out.println(Arrays.deepToString(new Object[] {call.call()}));
        } catch (Throwable thrown) {
            System.out.println(thrown);
        }
    }

    /** A method that is called often takes another path. */
    static void repeat(Callable<Object> call) {
        for (int i = 0; i < 300; i++) {
            try {
                call.call();
            } catch (Exception expected) {
                // The last call shows it.
            }
        }
        check(call);
    }

    @SuppressWarnings("restricted")
    static void load() throws Exception {
        Path folder = Files.createTempDirectory("jni"), include = Path.of(System.getProperty("java.home"), "include");
        Path source = Files.writeString(folder.resolve("test.c"), SOURCE), library = folder.resolve("libtest.so");
        new ProcessBuilder("cc", "-shared", "-fPIC", "-pthread", "-I" + include, "-I" + include.resolve("linux"),
            "-o", library.toString(), source.toString()).inheritIO().start().waitFor();
        System.load(library.toString());
        for (Path path : new Path[] {source, library, folder}) Files.delete(path);
    }

    public static void main(String[] args) throws Exception {
        load();
        check(NativeInterface::registered);
        check(() -> { missing(null); return null; });
        check(() -> relay(true, (byte) -2, '\uffff', (short) -4, -5, 1L << 40, 1.5f, 2.5, "o", 3, 4, 5, 6, 7, 8, 9, 10,
            new int[][] {{1}, null}, -1));
        check(() -> half((byte) -100) + " " + half(-3f) + " " + (truthy() == true));
        NativeInterface object = new NativeInterface(3) {
            @Override float scale(float factor) { return -factor; }
        };
        check(() -> dispatch(object));
        check(() -> { fields(object); return object.wide + " " + real + " " + ((Field) object.link).getName(); });
        check(() -> strings("a\u20ac\0z", 1).chars().toArray());
        check(() -> strings("ab", 1));
        short[] shorts = {1, 2, 3};
        check(() -> new Object[] {arrays(shorts, 2), shorts});
        check(() -> arrays(shorts, 3));
        check(() -> store(null, 1));
        check(() -> store(1, 0));
        check(() -> store("x", 2));
        check(NativeInterface::references);
        for (int how = 0; how < 6; how++) {
            try {
                fail(how);
            } catch (Throwable thrown) {
                System.out.println(thrown.getClass() + " " + Thread.holdsLock(NativeInterface.class));
            }
        }
        ByteBuffer buffer = ByteBuffer.allocateDirect(12).putInt(4, 77);
        check(() -> upper(buffer).getInt() + " " + upper(buffer).capacity() + " " + buffer.capacity());
        attach();
        check(visitor::getState);

        int[] calls = {0};
        repeat(() -> relay(calls[0]++ == 300, (byte) -2, 'c', (short) -4, -5, 6, 7, 8, null, 3, 4, 5, 6, 7, 8, 9, 10, new int[][] {{1}}, -1));
        repeat(() -> half((byte) -100));
        repeat(() -> half(-3f));
        repeat(() -> truthy() == true);
        repeat(() -> (int) object.following('\ufffe'));
        repeat(() -> dispatch(object));
        repeat(() -> store(1, 0));
        repeat(() -> framed("framed"));
        repeat(() -> unbalanced(null));
        repeat(NativeInterface::registered);
        forget();
        check(NativeInterface::registered);
        check(() -> half(5f));
    }
}
