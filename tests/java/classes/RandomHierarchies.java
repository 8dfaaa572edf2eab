// Seeded hierarchies that javac would refuse: every way to call one method must select, or fail, as on the stock JVM.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;

public class RandomHierarchies {
    static final MethodTypeDesc GIVES_STRING = MethodTypeDesc.of(CD_String);
    static final MethodTypeDesc CALLER = MethodTypeDesc.of(CD_String, CD_Object);
    static final int[] OF_CLASSES = {
        -1, -1, -1, -1, ACC_PUBLIC, ACC_PUBLIC, ACC_PROTECTED, 0, 0, 0, ACC_PRIVATE, ACC_PUBLIC | ACC_ABSTRACT, ACC_PUBLIC | ACC_STATIC};
    /** The stock JVM can crash on a non-public method that meets an interface's, so classes with interfaces get none. */
    static final int[] OF_IMPLEMENTORS = {-1, -1, -1, -1, ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT};
    static final int[] OF_INTERFACES = {-1, ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT, ACC_PUBLIC | ACC_ABSTRACT, ACC_PRIVATE, ACC_PUBLIC | ACC_STATIC};

    record Type(String name, boolean isInterface, Type parent, List<Type> interfaces, int flags) {
        ClassDesc desc() { return ClassDesc.of(name); }
        @Override public String toString() {
            return name + "<" + (parent == null ? "" : parent.name) + interfaces.stream().map(Type::name).toList() + Integer.toHexString(flags);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static byte[] build(Type type) {
        ClassDesc parent = type.parent == null ? CD_Object : type.parent.desc();
        return ClassFile.of().build(type.desc(), c -> {
            c.withFlags(type.isInterface ? ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT : ACC_PUBLIC).withSuperclass(parent);
            c.withInterfaceSymbols(type.interfaces.stream().map(Type::desc).toList());
            if (type.flags != -1) c.withMethod("m", GIVES_STRING, type.flags, m -> {
                if ((type.flags & ACC_ABSTRACT) == 0) m.withCode(b -> b.ldc(type.name).areturn());
            });
            c.withMethodBody("dispatch", CALLER, ACC_PUBLIC | ACC_STATIC, b -> {
                b.aload(0).checkcast(type.desc());
                b.invoke(type.isInterface ? Opcode.INVOKEINTERFACE : Opcode.INVOKEVIRTUAL, type.desc(), "m", GIVES_STRING, type.isInterface).areturn();
            });
            if (type.isInterface) return;
            c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, b -> b.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_());
            c.withMethodBody("parent", CALLER, ACC_PUBLIC | ACC_STATIC,
                b -> b.aload(0).checkcast(type.desc()).invokespecial(parent, "m", GIVES_STRING).areturn());
            for (Type direct : type.interfaces) c.withMethodBody(direct.name.substring(2), CALLER, ACC_PUBLIC | ACC_STATIC,
                b -> b.aload(0).checkcast(type.desc()).invokespecial(direct.desc(), "m", GIVES_STRING, true).areturn());
        });
    }

    static String call(Class<?> holder, String name, Object receiver) throws Exception {
        try {
            return (String) holder.getDeclaredMethod(name, Object.class).invoke(null, receiver);
        } catch (InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName();
        }
    }

    static void check(int seed) throws Exception {
        Random random = new Random(seed);
        Loader loader = new Loader();
        Map<Type, Class<?>> classes = new LinkedHashMap<>();
        List<Type> interfaces = new ArrayList<>();
        Type parent = null;
        for (int i = 0; i < 8; i++) {
            boolean isInterface = i < 4 && seed % 2 == 0;
            int[] choices = isInterface ? OF_INTERFACES : interfaces.isEmpty() ? OF_CLASSES : OF_IMPLEMENTORS;
            Type type = new Type((random.nextBoolean() ? "p." : "q.") + (isInterface ? "I" : "C") + i, isInterface, parent,
                interfaces.stream().filter(x -> random.nextInt(4) == 0).toList(), choices[random.nextInt(choices.length)]);
            classes.put(type, loader.define(build(type)));
            if (isInterface) interfaces.add(type); else parent = type;
        }
        System.out.println(seed + " " + classes.keySet());
        for (Type type : classes.keySet()) {
            if (type.isInterface) continue;
            Class<?> own = classes.get(type);
            Object receiver = own.getConstructor().newInstance();
            StringBuilder line = new StringBuilder(seed + " " + type.name + " super=" + call(own, "parent", receiver));
            for (Type direct : type.interfaces) line.append(" " + direct.name + ".super=" + call(own, direct.name.substring(2), receiver));
            for (Class<?> view : classes.values()) if (view.isInstance(receiver)) line.append(" " + view.getName() + "=" + call(view, "dispatch", receiver));
            System.out.println(line);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < (args.length > 0 ? Integer.parseInt(args[0]) : 40); seed++) check(seed);
    }
}
