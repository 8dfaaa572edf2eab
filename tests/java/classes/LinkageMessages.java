// The text of each linkage error, at the first attempt and at the second.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.function.Consumer;

public class LinkageMessages {
    static final Map<String, byte[]> LIBRARY = new HashMap<>();
    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT;
    static final MethodTypeDesc GIVES_TOKEN = MethodTypeDesc.of(d("Token"));

    /** Defines the named classes itself (all of them without a parent) and asks its parent for the rest. */
    static class Loader extends ClassLoader {
        final List<String> own;
        Loader(Loader parent, String... own) { super(parent == null ? "outer" : "inner", parent); this.own = List.of(own); }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return LIBRARY.containsKey(name) && (getParent() == null || own.contains(name)) ? define(name) : super.loadClass(name, resolve);
        }
        Class<?> define(String name) { return defineClass(name, LIBRARY.get(name), 0, LIBRARY.get(name).length); }
    }

    static ClassDesc d(String name) { return ClassDesc.of(name); }
    static CodeBuilder make(CodeBuilder m, String name) { return m.new_(d(name)).dup().invokespecial(d(name), INIT_NAME, MTD_void); }

    static void type(String name, int flags, String parent, Consumer<ClassBuilder> members) {
        ClassDesc sup = parent == null ? CD_Object : d(parent);
        LIBRARY.put(name, ClassFile.of().build(d(name), c -> {
            members.accept(c.withFlags(flags).withSuperclass(sup));
            if ((flags & ACC_INTERFACE) == 0) c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, m -> m.aload(0).invokespecial(sup, INIT_NAME, MTD_void).return_());
        }));
    }

    static void show(Throwable error) {
        for (String indent = "  "; error != null; error = error.getCause(), indent += "  ") {
            System.out.println(indent + error.toString().replaceAll("@(0x)?[0-9a-f]+", "@"));
        }
    }

    static void use(String name, Consumer<CodeBuilder> body, String... alsoOwn) throws Exception {
        type("User", ACC_PUBLIC, null, c -> c.withMethodBody("run", MTD_void, ACC_PUBLIC | ACC_STATIC, m -> { body.accept(m); m.return_(); }));
        List<String> own = new ArrayList<>(List.of(alsoOwn));
        own.add("User");
        Class<?> user = new Loader(new Loader(null), own.toArray(String[]::new)).loadClass("User");
        System.out.println(name);
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                user.getMethod("run").invoke(null);
            } catch (InvocationTargetException e) {
                show(e.getCause());
            }
        }
    }

    static void library() {
        type("Token", ACC_PUBLIC | ACC_FINAL, null, c -> {});
        type("Lib", ACC_PUBLIC, null, c -> c.withField("instance", CD_int, ACC_PUBLIC).withField("fixed", CD_int, ACC_PUBLIC | ACC_STATIC | ACC_FINAL)
            .withField("hidden", CD_int, ACC_PRIVATE | ACC_STATIC).withField("guarded", CD_int, ACC_PROTECTED | ACC_STATIC)
            .withField("token", d("Token"), ACC_PUBLIC | ACC_STATIC)
            .withMethodBody("virtual", MTD_void, ACC_PUBLIC | ACC_FINAL, CodeBuilder::return_)
            .withMethodBody("local", MTD_void, ACC_STATIC, CodeBuilder::return_)
            .withMethodBody("open", MTD_void, ACC_PUBLIC | ACC_STATIC, CodeBuilder::return_)
            .withMethodBody("late", MTD_void, ACC_PUBLIC | ACC_STATIC, m -> m.iconst_0().putstatic(d("Lib"), "fixed", CD_int).return_())
            .withMethodBody("give", GIVES_TOKEN, ACC_PUBLIC, m -> m.aconst_null().areturn())
            .withMethodBody("token", GIVES_TOKEN, ACC_PUBLIC | ACC_STATIC, m -> make(m, "Token").areturn()));
        type("Api", INTERFACE, null, c -> c.withMethod("m", MTD_void, ACC_PUBLIC | ACC_ABSTRACT, m -> {})
            .withMethodBody("open", MTD_void, ACC_PUBLIC | ACC_STATIC, CodeBuilder::return_));
        type("Giver", INTERFACE, null, c -> c.withMethod("give", GIVES_TOKEN, ACC_PUBLIC | ACC_ABSTRACT, m -> {}));
        for (String n : List.of("One", "Two")) type(n, INTERFACE, null, c -> c.withMethodBody("m", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        type("Lacking", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Api")));
        type("Shy", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Api")).withMethodBody("m", MTD_void, 0, CodeBuilder::return_));
        type("Torn", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("One"), d("Two")));
        type("Abstract", ACC_PUBLIC | ACC_ABSTRACT, null, c -> c.withMethod("m", MTD_void, ACC_PUBLIC | ACC_ABSTRACT, m -> {}));
        type("Lazy", ACC_PUBLIC, "Abstract", c -> c.withMethodBody("up", MTD_void, ACC_PUBLIC, m -> m.aload(0).invokespecial(d("Abstract"), "m", MTD_void).return_()));
        type("Sealed", ACC_PUBLIC, null, c -> c.with(PermittedSubclassesAttribute.ofSymbols(d("q.Unlisted"))));
        type("SealedApi", INTERFACE, null, c -> c.with(PermittedSubclassesAttribute.ofSymbols(d("Token"))));
        type("q.Unlisted", 0, "Sealed", c -> {});
        type("Opener", ACC_PUBLIC, "q.Unlisted", c -> {});
        type("q.Secret", 0, null, c -> {});
        type("q.SecretApi", INTERFACE & ~ACC_PUBLIC, null, c -> {});
        type("ExtendsSecret", ACC_PUBLIC, "q.Secret", c -> {});
        type("ImplementsSecret", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("q.SecretApi")));
        type("ExtendsInternal", ACC_PUBLIC, "jdk.internal.misc.VM", c -> {});
        type("ImplementsInternal", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("jdk.internal.access.JavaIOAccess")));
        type("ExtendsFinal", ACC_PUBLIC, "Token", c -> {});
        type("ExtendsSealed", ACC_PUBLIC, "Sealed", c -> {});
        type("ImplementsSealed", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("SealedApi")));
        type("ExtendsInterface", ACC_PUBLIC, "Api", c -> {});
        type("ExtendsMissing", ACC_PUBLIC, "Missing", c -> {});
        type("ImplementsClass", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Lib")));
        type("OverridesFinal", ACC_PUBLIC, "Lib", c -> c.withMethodBody("virtual", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        type("Overrider", ACC_PUBLIC, "Lib", c -> c.withMethodBody("give", GIVES_TOKEN, ACC_PUBLIC, m -> m.aconst_null().areturn()));
        type("Implementor", ACC_PUBLIC, null, c -> c.withInterfaceSymbols(d("Giver")).withMethodBody("give", GIVES_TOKEN, ACC_PUBLIC, m -> m.aconst_null().areturn()));
        type("Hen", ACC_PUBLIC, "Egg", c -> {});
        type("Egg", ACC_PUBLIC, "Hen", c -> {});
        type("Failing", ACC_PUBLIC, null, c -> c.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC, m -> m.iconst_1().iconst_0().idiv().return_()));
        type("Stray", ACC_PUBLIC, null, c -> c.with(NestHostAttribute.of(d("Lib")))
            .withMethodBody("peek", MTD_void, ACC_PUBLIC | ACC_STATIC, m -> m.getstatic(d("Lib"), "hidden", CD_int).return_()));
        LIBRARY.put("Misnamed", LIBRARY.get("Token"));
    }

    public static void main(String[] args) throws Exception {
        library();
        for (String n : List.of("Missing", "Misnamed", "Abstract", "Api", "q.Secret", "jdk.internal.misc.VM", "ExtendsSecret", "ImplementsSecret",
                "ExtendsInternal", "ImplementsInternal", "ExtendsFinal", "ExtendsSealed", "ImplementsSealed", "Opener", "ExtendsInterface",
                "ExtendsMissing", "ImplementsClass", "OverridesFinal", "Hen", "Failing", "java.lang.Class")) use("new " + n, m -> make(m, n));
        use("sealed in another module", m -> make(m, "ExtendsSealed"), "ExtendsSealed");
        use("array of a missing class", m -> m.ldc(d("Missing").arrayType(2)));
        use("array of a secret class", m -> m.ldc(d("q.Secret").arrayType()));
        use("absent constructor", m -> m.new_(d("Lib")).iconst_0().invokespecial(d("Lib"), INIT_NAME, MethodTypeDesc.of(CD_void, CD_int)));
        for (String f : List.of("absent", "instance", "hidden", "guarded", "fixed")) use("putstatic " + f, m -> m.iconst_1().putstatic(d("Lib"), f, CD_int));
        use("getfield of a static", m -> m.aconst_null().getfield(d("Lib"), "fixed", CD_int));
        for (String f : List.of("absent", "virtual", "local", "late")) use("invokestatic " + f, m -> m.invokestatic(d("Lib"), f, MTD_void));
        use("invokevirtual of a static", m -> m.aconst_null().invokevirtual(d("Lib"), "open", MTD_void));
        use("invokeinterface of a static", m -> m.aconst_null().invokeinterface(d("Api"), "open", MTD_void));
        use("invokevirtual on an interface", m -> m.aconst_null().invokevirtual(d("Api"), "m", MTD_void));
        use("invokeinterface on a class", m -> m.aconst_null().invokeinterface(d("Lib"), "virtual", MTD_void));
        use("Methodref to an interface", m -> m.invokestatic(d("Api"), "open", MTD_void, false));
        use("InterfaceMethodref to a class", m -> m.invokestatic(d("Lib"), "open", MTD_void, true));
        use("absent interface method", m -> m.aconst_null().invokeinterface(d("Api"), "clone", MethodTypeDesc.of(CD_Object)));
        for (String n : List.of("Lib", "Lacking", "Shy")) use("Api.m on " + n, m -> make(m, n).invokeinterface(d("Api"), "m", MTD_void));
        use("abstract method", m -> make(m, "Lazy").invokevirtual(d("Lazy"), "m", MTD_void));
        use("abstract method of super", m -> make(m, "Lazy").invokevirtual(d("Lazy"), "up", MTD_void));
        use("conflicting defaults", m -> make(m, "Torn").invokevirtual(d("Torn"), "m", MTD_void));
        use("false nestmate", m -> m.invokestatic(d("Stray"), "peek", MTD_void));
        use("handle of an absent method", m -> m.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, d("Lib"), "absent", MTD_void)));
        use("handle of a hidden field", m -> m.ldc(MethodHandleDesc.ofField(DirectMethodHandleDesc.Kind.STATIC_GETTER, d("Lib"), "hidden", CD_int)));
        use("handle with the wrong tag", m -> m.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, d("Api"), "open", MTD_void)));
        for (String n : List.of("Missing", "q.Secret")) use("type with " + n, m -> m.ldc(MethodTypeDesc.of(d(n))));
        use("constraint on a load", m -> make(m.invokestatic(d("Lib"), "token", GIVES_TOKEN), "Token"), "Token");
        Consumer<CodeBuilder> twoTokens = m -> make(m, "Token").ldc(d("Lib")).invokevirtual(CD_Class, "getMethods", MethodTypeDesc.of(d("java.lang.reflect.Method").arrayType()));
        use("constraint on a method", twoTokens.andThen(m -> m.invokestatic(d("Lib"), "token", GIVES_TOKEN)), "Token");
        use("constraint on a field", twoTokens.andThen(m -> m.getstatic(d("Lib"), "token", d("Token"))), "Token");
        for (String n : List.of("Overrider", "Implementor")) use("constraint on " + n, twoTokens.andThen(m -> make(m, n)), "Token", n);
        try {
            Loader loader = new Loader(null);
            loader.define("Api");
            loader.define("Api");
        } catch (LinkageError e) {
            show(e);
        }
    }
}
