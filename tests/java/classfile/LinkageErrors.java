// Separately built classes that do not fit together: each linkage error is raised lazily, and again on a second try.
// modes: default interpreter
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.PermittedSubclassesAttribute;
import java.lang.constant.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.function.Consumer;

public class LinkageErrors {
    static final Map<String, byte[]> LIBRARY = new HashMap<>();
    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT;

    /** Defines the named classes itself (all of them without a parent) and asks its parent for the rest. */
    static class Loader extends ClassLoader {
        final List<String> own;
        Loader(Loader parent, String... own) { super(parent); this.own = List.of(own); }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            byte[] b = getParent() == null || own.contains(name) ? LIBRARY.get(name) : null;
            return b == null ? super.loadClass(name, resolve) : defineClass(name, b, 0, b.length);
        }
    }

    static ClassDesc d(String name) { return ClassDesc.of(name); }
    static CodeBuilder make(CodeBuilder m, String name) { return m.new_(d(name)).dup().invokespecial(d(name), INIT_NAME, MTD_void); }

    static void type(String name, int flags, String parent, Consumer<ClassBuilder> members) {
        ClassDesc sup = parent == null ? CD_Object : d(parent);
        LIBRARY.put(name, ClassFile.of().build(d(name), c -> {
            members.accept(c.withFlags(flags).withSuperclass(sup));
            if (flags != INTERFACE) c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, m -> m.aload(0).invokespecial(sup, INIT_NAME, MTD_void).return_());
        }));
    }

    static void use(String name, Consumer<CodeBuilder> body, String... alsoOwn) throws Exception {
        type("User", ACC_PUBLIC, null, c -> c.withMethodBody("run", MethodTypeDesc.of(CD_void, CD_boolean), ACC_PUBLIC | ACC_STATIC,
            m -> m.iload(0).ifThen(b -> { body.accept(b); b.return_(); }).return_()));
        List<String> own = new ArrayList<>(List.of(alsoOwn));
        own.add("User");
        Class<?> user = new Loader(new Loader(null), own.toArray(String[]::new)).loadClass("User");
        System.out.print(name + ":");
        for (boolean reach : new boolean[] {false, true, true}) {
            try {
                user.getMethod("run", boolean.class).invoke(null, reach);
                System.out.print(" ran");
            } catch (InvocationTargetException e) {
                System.out.print(" " + e.getCause().getClass().getSimpleName());
            }
        }
        System.out.println();
    }

    public static void main(String[] args) throws Exception {
        MethodTypeDesc givesToken = MethodTypeDesc.of(d("Token"));
        type("Token", ACC_PUBLIC | ACC_FINAL, null, c -> {});
        type("Lib", ACC_PUBLIC, null, c -> c.withField("instance", CD_int, ACC_PUBLIC).withField("fixed", CD_int, ACC_PUBLIC | ACC_STATIC | ACC_FINAL)
            .withField("hidden", CD_int, ACC_PRIVATE | ACC_STATIC).withField("token", d("Token"), ACC_PUBLIC | ACC_STATIC)
            .withMethodBody("virtual", MTD_void, ACC_PUBLIC | ACC_FINAL, CodeBuilder::return_)
            .withMethodBody("local", MTD_void, ACC_STATIC, CodeBuilder::return_)
            .withMethod("unbound", MTD_void, ACC_PUBLIC | ACC_STATIC | ACC_NATIVE, m -> {})
            .withMethodBody("token", givesToken, ACC_PUBLIC | ACC_STATIC, m -> make(m, "Token").areturn()));
        type("Api", INTERFACE, null, c -> c.withMethod("m", MTD_void, ACC_PUBLIC | ACC_ABSTRACT, m -> {}));
        for (String n : List.of("One", "Two")) type(n, INTERFACE, null, c -> c.withMethodBody("m", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        type("Lacking", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Api")));
        type("Shy", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Api")).withMethodBody("m", MTD_void, 0, CodeBuilder::return_));
        type("Torn", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("One"), d("Two")));
        type("Abstract", ACC_PUBLIC | ACC_ABSTRACT, null, c -> {});
        type("Sealed", ACC_PUBLIC, null, c -> c.with(PermittedSubclassesAttribute.ofSymbols(d("Token"))));
        type("Childless", ACC_PUBLIC, null, c -> c.with(PermittedSubclassesAttribute.ofSymbols()));
        type("ExtendsChildless", ACC_PUBLIC, "Childless", c -> {});
        type("UnusedPair", ACC_PUBLIC, null, c -> c.constantPool().nameAndTypeEntry("<init>", MethodTypeDesc.of(CD_double)));
        type("ExtendsFinal", ACC_PUBLIC, "Token", c -> {});
        type("ExtendsSealed", ACC_PUBLIC, "Sealed", c -> {});
        type("ExtendsInterface", ACC_PUBLIC, "Api", c -> {});
        type("ImplementsClass", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Lib")));
        type("OverridesFinal", ACC_PUBLIC, "Lib", c -> c.withMethodBody("virtual", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        type("Hen", ACC_PUBLIC, "Egg", c -> {});
        type("Egg", ACC_PUBLIC, "Hen", c -> {});
        for (String n : List.of("Missing", "Abstract", "Api", "ExtendsFinal", "ExtendsSealed", "Childless", "ExtendsChildless", "UnusedPair", "ExtendsInterface", "ImplementsClass", "OverridesFinal", "Hen")) use("new " + n, m -> make(m, n));
        use("null is never a Missing", m -> m.aconst_null().instanceOf(d("Missing")));
        for (String f : List.of("absent", "instance", "hidden", "fixed")) use("putstatic " + f, m -> m.iconst_1().putstatic(d("Lib"), f, CD_int));
        use("getfield of a static", m -> m.aconst_null().getfield(d("Lib"), "fixed", CD_int));
        for (String f : List.of("absent", "virtual", "local", "unbound")) use("invokestatic " + f, m -> m.invokestatic(d("Lib"), f, MTD_void));
        use("invokevirtual of a static", m -> make(m, "Lib").invokevirtual(d("Lib"), "unbound", MTD_void));
        use("invokevirtual on an interface", m -> m.aconst_null().invokevirtual(d("Api"), "m", MTD_void));
        use("invokeinterface on a class", m -> m.aconst_null().invokeinterface(d("Lib"), "virtual", MTD_void));
        for (String n : List.of("Lib", "Lacking", "Shy")) use("Api.m on " + n, m -> make(m, n).invokeinterface(d("Api"), "m", MTD_void));
        use("conflicting defaults", m -> make(m, "Torn").invokevirtual(d("Torn"), "m", MTD_void));
        use("shared Token", m -> make(m.invokestatic(d("Lib"), "token", givesToken), "Token"));
        use("constraint broken by a load", m -> make(m.invokestatic(d("Lib"), "token", givesToken), "Token"), "Token");
        use("constraint broken by a field", m -> make(m, "Token").invokestatic(d("Lib"), "token", givesToken).getstatic(d("Lib"), "token", d("Token")), "Token");
    }
}
