// vm: -XX:MaxMetaspaceSize=24m -Xmx128m
// A name goes with the last class that has it, and no sooner. Each kind of name here adds up to more than the limit.
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_int;

import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.SourceFileAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

public class InventedNames {
    static final int ROUNDS = 1500;
    static final String PADDING = "x".repeat(20_000);

    static String name(String kind, int round) {
        return kind + round + PADDING;
    }

    static class Loader extends ClassLoader {
        Loader(int round) {
            super(name("loader", round), null);
        }

        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** Its method takes an array of its own class, and divides the round by its length. */
    static byte[] classFile(String name, int round) {
        ClassDesc self = ClassDesc.of(name);
        return ClassFile.of().build(self, type -> type.withFlags(ACC_PUBLIC)
            .with(SourceFileAttribute.of(name("source", round)))
            .withField(name("field", round), self, ACC_PUBLIC | ACC_STATIC)
            .withMethodBody(name("method", round), MethodTypeDesc.of(CD_int, self.arrayType()), ACC_PUBLIC | ACC_STATIC,
                code -> code.loadConstant(round).aload(0).arraylength().idiv().ireturn()));
    }

    static Class<?> define(int round) {
        String name = name("package", round) + ".Invented";
        return new Loader(round).define(name, classFile(name, round));
    }

    static void expect(Object actual, Object expected) {
        if (!actual.equals(expected)) throw new AssertionError(actual + " is not " + expected);
    }

    static void use(Class<?> type, int round) throws Throwable {
        expect(type.getPackageName(), name("package", round));
        expect(type.getField(name("field", round)).getType(), type);
        expect(Class.forName("[L" + type.getName() + ";", false, type.getClassLoader()), type.arrayType());
        // This binds the application's loader to the class's name.
        var handle = MethodHandles.lookup().findStatic(type, name("method", round), MethodType.methodType(int.class, type.arrayType()));
        expect(handle.invoke(java.lang.reflect.Array.newInstance(type, 1)), round);
        try {
            type.getMethods()[0].invoke(null, java.lang.reflect.Array.newInstance(type, 0));
            throw new AssertionError();
        } catch (InvocationTargetException e) {
            StackTraceElement top = e.getCause().getStackTrace()[0];
            expect(List.of(top.getClassName(), top.getMethodName(), top.getFileName()),
                List.of(type.getName(), name("method", round), name("source", round)));
        }
    }

    static void defineHidden(int round) throws IllegalAccessException {
        String name = name("Hidden", round);
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), type -> {});
        expect(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getName().split("/")[0], name);
    }

    static void defineModule(int round) {
        String name = name("module", round);
        var descriptor = ModuleDescriptor.newModule(name).version("1-" + name).packages(Set.of(name("exported", round))).build();
        var reference = new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
        var finder = new ModuleFinder() {
            @Override
            public Optional<ModuleReference> find(String wanted) {
                return wanted.equals(name) ? Optional.of(reference) : Optional.empty();
            }

            @Override
            public Set<ModuleReference> findAll() {
                return Set.of(reference);
            }
        };
        Loader loader = new Loader(round);
        var configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of(name));
        expect(ModuleLayer.boot().defineModules(configuration, _ -> loader).modules().iterator().next().getName(), name);
    }

    static void miss(int round) {
        try {
            throw new AssertionError(Class.forName(name("Missing", round), false, new Loader(round)));
        } catch (ClassNotFoundException e) {
            expect(e.getMessage(), name("Missing", round));
        }
    }

    /** A survivor shares its names with a twin that dies. */
    static List<Class<?>> churn(int first) {
        List<Class<?>> survivors = new ArrayList<>();
        try {
            for (int round = first; round < ROUNDS; round += 2) {
                Class<?> type = define(round);
                if (round % 500 < 2) survivors.add(define(round));
                else use(type, round);
                defineHidden(round);
                defineModule(round);
                miss(round);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        return survivors;
    }

    public static void main(String[] args) throws Throwable {
        List<List<Class<?>>> survivors = IntStream.range(0, 2).parallel().mapToObj(InventedNames::churn).toList();
        System.gc();
        for (int first = 0; first < 2; first++) {
            for (int i = 0; i < survivors.get(first).size(); i++) use(survivors.get(first).get(i), first + 500 * i);
            System.out.println(survivors.get(first).size() + " survivors have their names");
        }
    }
}
