// vm: -Xmx64m
// A class lives exactly as long as something needs it, and what knew of it goes on without it.
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

public class Unloading {
    /** Each `Loader` has a copy of its own. */
    public static class Plugin implements IntSupplier {
        static final byte[] BALLAST = new byte[500_000];

        @Override
        public int getAsInt() {
            return BALLAST.length;
        }

        public static Throwable fail() {
            return new IllegalStateException("in " + BALLAST.length);
        }

        public static Runnable lambda() {
            return () -> BALLAST[0]++;
        }

        public static void stay(Runnable meanwhile) {
            meanwhile.run();
            System.out.println("a literal is still there, and " + BALLAST.length);
        }
    }

    static final String PLUGIN = "Unloading$Plugin";

    static class Loader extends ClassLoader {
        final Class<?> plugin;

        Loader() {
            try (InputStream file = Unloading.class.getResourceAsStream(PLUGIN + ".class")) {
                byte[] bytes = file.readAllBytes();
                plugin = defineClass(PLUGIN, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Forgets the loader that it has asked. */
    static class Borrower extends ClassLoader {
        Class<?> lent;

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return name.equals(PLUGIN) ? lent : super.loadClass(name, resolve);
        }
    }

    interface Anchor {
        Object from(Class<?> plugin) throws Throwable;
    }

    static Object kept;
    static Reference<?> watched;

    public static void main(String[] args) throws Throwable {
        check("instance", Unloading::create);
        check("array", plugin -> Array.newInstance(plugin, 0, 0));
        check("module", Class::getModule);
        check("exception", plugin -> plugin.getMethod("fail").invoke(null));
        check("lambda", plugin -> plugin.getMethod("lambda").invoke(null));
        check("initiating loader", Unloading::borrow);
        check("proxy", plugin -> Proxy.newProxyInstance(plugin.getClassLoader(), new Class<?>[] {Runnable.class}, (p, m, a) -> null));
        frames();
        hidden();
        reusedAddresses();
    }

    static IntSupplier create(Class<?> type) throws ReflectiveOperationException {
        return (IntSupplier) type.getConstructor().newInstance();
    }

    static Object borrow(Class<?> plugin) throws ClassNotFoundException {
        Borrower borrower = new Borrower();
        borrower.lent = plugin;
        Class.forName(PLUGIN, false, borrower);
        borrower.lent = null;
        return borrower;
    }

    static Class<?> newPlugin() {
        Loader loader = new Loader();
        watched = new WeakReference<>(loader);
        return loader.plugin;
    }

    static boolean isGone(int attempts) {
        for (int i = 0; i < attempts && !watched.refersTo(null); i++) {
            System.gc();
            LockSupport.parkNanos(i * 1_000_000L);
        }
        return watched.refersTo(null);
    }

    static void hold(Anchor anchor) throws Throwable {
        kept = anchor.from(newPlugin());
    }

    static void release() {
        if (kept instanceof Throwable exception) System.out.println(exception.getStackTrace()[0].getMethodName());
        kept = null;
    }

    static void check(String name, Anchor anchor) throws Throwable {
        hold(anchor);
        boolean early = isGone(1);
        release();
        System.out.println(name + " " + early + " " + isGone(100));
    }

    /** The handle is dead by the time that the method runs. */
    static void stay(Runnable meanwhile) {
        try {
            MethodHandles.publicLookup().findStatic(newPlugin(), "stay", MethodType.methodType(void.class, Runnable.class)).invokeExact(meanwhile);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static void frames() throws InterruptedException {
        stay(() -> System.out.println("frame " + isGone(1)));
        System.out.println(isGone(100));
        CountDownLatch go = new CountDownLatch(1);
        Thread thread = Thread.startVirtualThread(() -> stay(() -> {
            while (go.getCount() > 0) LockSupport.park();
        }));
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println("frozen frame " + isGone(1));
        go.countDown();
        LockSupport.unpark(thread);
        thread.join();
        System.out.println(isGone(100));
    }

    static Class<?> defineHidden(int value, MethodHandles.Lookup.ClassOption... options) throws IllegalAccessException {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Constant"), type -> type.withFlags(ACC_PUBLIC)
            .withInterfaceSymbols(ClassDesc.of("java.util.function.IntSupplier"))
            .withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
            .withMethodBody("getAsInt", MethodTypeDesc.of(CD_int), ACC_PUBLIC, code -> code.loadConstant(value).ireturn()));
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true, options).lookupClass();
        watched = new WeakReference<>(hidden);
        return hidden;
    }

    static void holdHidden(MethodHandles.Lookup.ClassOption... options) throws IllegalAccessException {
        kept = Array.newInstance(defineHidden(1, options), 0);
    }

    static void hidden() throws IllegalAccessException {
        holdHidden();
        boolean early = isGone(1);
        kept = null;
        System.out.println("hidden " + early + " " + isGone(100));
        holdHidden(MethodHandles.Lookup.ClassOption.STRONG);
        kept = null;
        System.out.println("strong hidden " + isGone(2));
    }

    static long sum(Object supplier) {
        long sum = 0;
        for (int i = 0; i < 20; i++) sum += supplier instanceof IntSupplier known ? known.getAsInt() : -1;
        return sum;
    }

    static long heat(int round) throws ReflectiveOperationException {
        IntSupplier supplier = create(round % 3 == 0 ? newPlugin() : defineHidden(round));
        long sum = 0;
        for (int i = 0; i < 3000; i++) sum += sum(supplier);
        return sum;
    }

    /** A new class may lie where an old one did, which no cache, profile or code must take it for. */
    static void reusedAddresses() throws ReflectiveOperationException {
        for (int round = 0; round < 9; round++) System.out.println(heat(round) + " " + isGone(100));
    }
}
