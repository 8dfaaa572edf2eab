// vm: -Djdk.attach.allowAttachSelf -XX:+EnableDynamicAgentLoading -XX:+AllowRedefinitionToAddDeleteMethods
// stock: -Xint -XX:-PrintWarnings
// modes: default optimized
// What reflection shows of a redefined class, and methods that a redefinition adds, deletes or makes native.
import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.annotation.*;
import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.classfile.instruction.*;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.jar.*;

public class RedefinedMembers {
    static Instrumentation agent;

    public static void agentmain(String arguments, Instrumentation given) { agent = given; }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag { String value(); long weight() default 0; Thread.State[] states() default {}; Mark mark() default @Mark(0); }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Mark { double value(); }

    @Tag("first class")
    static class First {
        @Tag("first field") List<@Mark(1) String> field;
        @Tag("first method") static @Mark(1.5) int run(@Tag("first parameter") int x) throws IOException { return goes() + x; }
        private static int goes() { return 1; }
        static native int wrapped();
        static int bared() { return 3; }
    }

    @Tag(value = "other class", weight = 1L << 40, states = {Thread.State.NEW, Thread.State.BLOCKED}, mark = @Mark(7))
    static class Other {
        static native int bared();
        static int wrapped() { return 4; }
        private static int comes() { return 2; }
        @Tag("other method") static @Mark(2.5) int run(@Tag("other parameter") int x) throws EOFException { return comes() + x; }
        @Tag("other field") List<@Mark(2) String> field;
    }

    static final ClassDesc FIRST = ClassDesc.of(First.class.getName());

    /** Gives `First` the members of a class, with all constants numbered anew. */
    static void become(Class<?> model) throws Exception {
        ClassFile files = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL, ClassFile.DebugElementsOption.DROP_DEBUG);
        byte[] file = model.getResourceAsStream(model.getName() + ".class").readAllBytes();
        byte[] renamed = files.transformClass(files.parse(file), FIRST, ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof InvokeInstruction call && call.opcode() == Opcode.INVOKESTATIC) {
                code.invokestatic(FIRST, call.name().stringValue(), call.typeSymbol());
            } else {
                code.with(element);
            }
        }).andThen(ClassTransform.dropping(element -> element instanceof InnerClassesAttribute)));
        agent.redefineClasses(new ClassDefinition(First.class, renamed));
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable e) {
            System.out.println(e.getClass());
        }
    }

    static void show() throws Exception {
        Method run = First.class.getDeclaredMethod("run", int.class);
        var field = First.class.getDeclaredField("field");
        Tag tag = First.class.getAnnotation(Tag.class);
        System.out.println(List.of(tag.value(), tag.weight(), List.of(tag.states()), tag.mark().value()));
        System.out.println(field.getAnnotation(Tag.class).value() + " " + field.getAnnotatedType());
        System.out.println(run.getAnnotation(Tag.class).value() + " " + run.getAnnotatedReturnType() + " " + run);
        System.out.println(run.getParameters()[0].getAnnotation(Tag.class).value());
        Arrays.stream(First.class.getDeclaredMethods()).map(Method::toString).sorted().forEach(System.out::println);
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += First.run(i);
        System.out.println(sum);
        attempt(First::wrapped);
        attempt(First::bared);
    }

    public static void main(String[] args) throws Throwable {
        String attributes = "Manifest-Version: 1.0\nAgent-Class: RedefinedMembers\nCan-Redefine-Classes: true\n";
        new JarOutputStream(new FileOutputStream("agent.jar"), new Manifest(new ByteArrayInputStream(attributes.getBytes()))).close();
        VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");

        show();
        become(First.class);
        // Its annotations are not parsed until the class has other constants.
        Method early = First.class.getDeclaredMethod("run", int.class);
        MethodHandle goes = MethodHandles.lookup().findStatic(First.class, "goes", MethodType.methodType(int.class));
        become(Other.class);
        System.out.println(early.getAnnotation(Tag.class).value());
        show();
        System.out.println(First.class.getDeclaredMethod("comes").invoke(null));
        try {
            System.out.println((int) goes.invokeExact());
        } catch (NoSuchMethodError e) {
            System.out.println("goes has gone");
        }
        become(First.class);
        show();
    }
}
