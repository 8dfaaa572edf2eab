// A loader stays bound to a class after the loader that bound it has died, since its fields may hold instances.
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.function.Consumer;

public class LastBound {
    static final ClassDesc SHARED = ClassDesc.of("Shared");

    static class Loader extends ClassLoader {
        final List<Class<?>> lent;

        Loader(Class<?>... lent) {
            this.lent = List.of(lent);
        }

        Class<?> define(String name, Consumer<ClassBuilder> members) {
            byte[] bytes = ClassFile.of().build(ClassDesc.of(name), members);
            return defineClass(name, bytes, 0, bytes.length);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            return lent.stream().filter(type -> type.getName().equals(name)).findAny().orElseThrow(ClassNotFoundException::new);
        }
    }

    static Reference<?> bind(Class<?> holder, Class<?> shared) throws ClassNotFoundException {
        Loader binder = new Loader(holder, shared);
        binder.define("Binder", type -> type.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC,
            code -> code.ldc(SHARED).pop().aconst_null().putstatic(ClassDesc.of("Holder"), "field", SHARED).return_()));
        Class.forName("Binder", true, binder);
        return new WeakReference<>(binder);
    }

    public static void main(String[] args) throws ClassNotFoundException {
        Loader survivor = new Loader();
        Class<?> holder = survivor.define("Holder", type -> type.withField("field", SHARED, ACC_PUBLIC | ACC_STATIC));
        Class<?> shared = new Loader().define("Shared", _ -> {});
        Reference<?> binder = bind(holder, shared);
        do System.gc(); while (!binder.refersTo(null));
        try {
            System.out.println("defined a second " + survivor.define("Shared", _ -> {}));
        } catch (LinkageError e) {
            System.out.println(e.getClass());
        }
        Reference.reachabilityFence(shared);
    }
}
