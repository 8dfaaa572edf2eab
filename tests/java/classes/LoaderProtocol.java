// What the VM asks of class loaders and in which order, races between definitions, and changes to the module graph.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.module.*;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

public class LoaderProtocol {
    static byte[] type(String name, int flags, String parent, String... interfaces) {
        return ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(flags).withSuperclass(ClassDesc.of(parent))
            .withInterfaceSymbols(Stream.of(interfaces).map(ClassDesc::of).toList()));
    }

    static byte[] user(String name, String used) {
        return ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(ACC_PUBLIC)
            .withMethodBody("run", MethodTypeDesc.of(CD_Class), ACC_PUBLIC | ACC_STATIC, m -> m.ldc(ClassDesc.of(used)).areturn()));
    }

    static class Serial extends ClassLoader {
        final Map<String, byte[]> library = new HashMap<>();
        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            System.out.println("  asked for " + name + ", locked " + Thread.holdsLock(this));
            if (name.equals("Null")) return null;
            if (name.equals("Other")) return String.class;
            if (name.equals("Throws")) throw new IllegalStateException(name);
            return library.containsKey(name) ? defineClass(name, ByteBuffer.wrap(library.get(name)), null) : super.loadClass(name);
        }
        Class<?> loaded(String name) { return findLoadedClass(name); }
    }

    static class Parallel extends ClassLoader {
        static { registerAsParallelCapable(); }
        Class<?> define(byte[] bytes) {
            return defineClass(null, ByteBuffer.allocateDirect(bytes.length + 3).position(3).put(bytes).position(3), null);
        }
    }

    static void show(String title, Callable<?> action) {
        try {
            System.out.println(title + ": " + action.call());
        } catch (Throwable e) {
            Throwable error = e instanceof InvocationTargetException ? e.getCause() : e;
            System.out.println(title + ": " + error.toString().replaceAll("@(0x)?[0-9a-f]{2,}", "@"));
        }
    }

    static void requests() {
        Serial loader = new Serial();
        for (String name : List.of("I", "J")) loader.library.put(name, type(name, ACC_INTERFACE | ACC_ABSTRACT, "java.lang.Object"));
        loader.library.put("Base", type("Base", 0, "java.lang.Object", "J"));
        loader.library.put("Leaf", type("Leaf", 0, "Base", "I", "J"));
        for (String name : List.of("[[LLeaf;", "Leaf", "Null", "Other", "Throws", "Absent", "[LAbsent;", "[V", "[I", "int", "[Leaf", "a/b", "")) {
            show("forName " + name, () -> Class.forName(name, false, loader));
        }
        for (String name : List.of("Leaf", "java.lang.Object", "java.lang.String", "[LLeaf;")) show("loaded " + name, () -> loader.loaded(name));
        for (String name : List.of("Null", "Other", "Throws")) {
            Parallel child = new Parallel();
            loader.library.put("Uses" + name, user("Uses" + name, name));
            show("ldc " + name, () -> Class.forName("Uses" + name, true, loader).getMethod("run").invoke(null));
            show("unknown to another loader", () -> child.define(user("User", name)).getMethod("run").invoke(null));
        }
        show("prohibited", () -> new Parallel().define(type("java.lang.Mine", 0, "java.lang.Object")));
    }

    static void race() throws Exception {
        Parallel loader = new Parallel();
        List<byte[]> classes = IntStream.range(0, 50).mapToObj(i -> type("R" + i, 0, "java.lang.Object")).toList();
        Callable<Integer> definer = () -> {
            int won = 0;
            for (byte[] bytes : classes) {
                try {
                    won += loader.define(bytes) == null ? 0 : 1;
                } catch (LinkageError duplicate) {
                    if (duplicate.getClass() != LinkageError.class) throw duplicate;
                }
            }
            return won;
        };
        try (ExecutorService pool = Executors.newFixedThreadPool(4)) {
            System.out.println("defined " + pool.invokeAll(Collections.nCopies(4, definer)).stream().mapToInt(Future::resultNow).sum());
        }
    }

    static void modules() {
        Map<String, ModuleReference> references = new HashMap<>();
        for (String name : List.of("a", "b")) {
            ModuleDescriptor.Builder builder = ModuleDescriptor.newModule(name).version("1.2").packages(Set.of(name));
            references.put(name, new ModuleReference((name.equals("a") ? builder.exports("a") : builder).build(), null) {
                @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
            });
        }
        ModuleFinder finder = new ModuleFinder() {
            @Override public Optional<ModuleReference> find(String name) { return Optional.ofNullable(references.get(name)); }
            @Override public Set<ModuleReference> findAll() { return Set.copyOf(references.values()); }
        };
        Parallel loader = new Parallel();
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), references.keySet());
        ModuleLayer.Controller controller = ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
        Module a = controller.layer().findModule("a").orElseThrow(), b = controller.layer().findModule("b").orElseThrow();
        Class<?> target = loader.define(type("b.Target", ACC_PUBLIC, "java.lang.Object"));
        System.out.println(target.getModule() + ", " + target.arrayType().getModule());

        Class<?> early = loader.define(user("a.Early", "b.Target"));
        show("not read", () -> early.getMethod("run").invoke(null));
        controller.addReads(a, b);
        show("not exported", () -> loader.define(user("a.Later", "b.Target")).getMethod("run").invoke(null));
        controller.addExports(b, "b", a);
        show("exported", () -> loader.define(user("a.Last", "b.Target")).getMethod("run").invoke(null));
        show("the failure sticks", () -> early.getMethod("run").invoke(null));
        show("unnamed", () -> loader.define(user("Outsider", "b.Target")).getMethod("run").invoke(null));
        show("cast", () -> (Runnable) java.lang.reflect.Array.newInstance(target, 0));
    }

    public static void main(String[] args) throws Exception {
        requests();
        race();
        modules();
        System.out.println(Object.class.getPackage() + " " + Stream.of(Package.getPackages()).anyMatch(p -> p.getName().equals("java.util")));
    }
}
