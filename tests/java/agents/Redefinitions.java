// vm: -Djdk.attach.allowAttachSelf -XX:+EnableDynamicAgentLoading
// stock: -Xint
// modes: default interpreter baseline optimized deoptimize collect
// Attaches an agent to itself, and changes code that is hot, inlined, running, or behind handles and reflection.
import com.sun.tools.attach.*;
import java.io.*;
import java.lang.classfile.*;
import java.lang.classfile.instruction.*;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;
import java.util.jar.*;

public class Redefinitions {
    static Instrumentation agent;
    static int edition;
    static volatile boolean released;

    public static void agentmain(String arguments, Instrumentation given) {
        System.out.println("agentmain " + arguments + " on " + Thread.currentThread().getName());
        agent = given;
    }

    interface Named {
        default String name() { return "default#"; }
    }

    static class Subject implements Named {
        final String made;
        int left = 1, right = 2;

        Subject() { made = "made#"; }
        int side() { return left; }
        static String text() { return "text#"; }
        synchronized String virtual() { return secret() + ((Supplier<String>) () -> "lambda#").get(); }
        private String secret() { return "secret#"; }
        static int fail(int[] array) { return array["#".length()]; }

        /** Its activation outlives two redefinitions, and then resolves constants that it has never used. */
        static String spin() {
            while (!released) Thread.onSpinWait();
            try {
                throw new UncheckedIOException("old#", new IOException());
            } catch (UncheckedIOException e) {
                return e.getMessage() + " then " + text() + " " + new long[1][2].length + new Subject().secret();
            }
        }
    }

    static class Heir extends Subject {}

    /** Puts the edition for each `#`, swaps two fields, and numbers all constants anew. */
    static byte[] edit(byte[] file) {
        ClassFile files = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);
        ClassTransform shift = ClassTransform.endHandler(builder -> builder.constantPool().utf8Entry("shifted"));
        return files.transformClass(files.parse(file), ClassTransform.transformingMethodBodies((code, element) -> {
            switch (element) {
                case ConstantInstruction it when it.constantValue() instanceof String text ->
                    code.ldc(edition * 1_000_000L).pop2().ldc(text.replace("#", "#" + edition));
                case FieldInstruction it when it.opcode() == Opcode.GETFIELD && it.name().equalsString("left") && edition % 2 == 1 ->
                    code.getfield(it.owner().asSymbol(), "right", ConstantDescs.CD_int);
                default -> code.with(element);
            }
        }).andThen(shift));
    }

    static final MethodHandle TEXT;
    static {
        try {
            TEXT = MethodHandles.lookup().findStatic(Subject.class, "text", MethodType.methodType(String.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int weigh(Subject subject) throws Throwable {
        return subject.side() + subject.virtual().hashCode() + subject.name().hashCode() + ((String) TEXT.invokeExact()).hashCode();
    }

    static int side(Subject subject) { return subject.side(); }

    static void show(Subject subject, Method text) throws Throwable {
        long sum = 0;
        for (int i = 0; i < 8000; i++) sum += weigh(subject);
        for (int i = 0; i < 200; i++) sum += side(subject);
        System.out.println(List.of(new Heir().made, subject.side(), subject.virtual(), subject.name(), text.invoke(null), sum));
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable e) {
            System.out.println(e instanceof UnsupportedOperationException ? e : e.getClass());
        }
    }

    static void redefine(byte[] file, ClassTransform change) {
        attempt(() -> {
            agent.redefineClasses(new ClassDefinition(Subject.class, ClassFile.of().transformClass(ClassFile.of().parse(file), change)));
            return "redefined";
        });
    }

    static void attach() throws Exception {
        Manifest manifest = new Manifest(new ByteArrayInputStream("""
            Manifest-Version: 1.0
            Agent-Class: Redefinitions
            Can-Redefine-Classes: true
            Can-Retransform-Classes: true
            """.getBytes()));
        new JarOutputStream(new FileOutputStream("agent.jar"), manifest).close();
        VirtualMachine self = VirtualMachine.attach("" + ProcessHandle.current().pid());
        System.out.println(self.getSystemProperties().containsKey("jdk.attach.allowAttachSelf"));
        attempt(() -> { self.loadAgent("nowhere.jar"); return null; });
        self.loadAgent("agent.jar", "a=b");
        self.detach();
    }

    public static void main(String[] args) throws Throwable {
        Subject subject = new Heir();
        Method text = Subject.class.getDeclaredMethod("text");
        Thread spinner = Thread.ofPlatform().start(() -> System.out.println(Subject.spin()));
        while (Arrays.stream(spinner.getStackTrace()).noneMatch(frame -> frame.getMethodName().equals("spin"))) Thread.yield();
        show(subject, text);
        attach();

        ClassFileTransformer editor = new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] file) {
                return redefined == Subject.class || redefined == Named.class ? edit(file) : null;
            }
        };
        agent.addTransformer(editor, true);
        for (edition = 1; edition <= 2; edition++) {
            agent.retransformClasses(Subject.class, Named.class, Object.class, Throwable.class, ArrayList.class);
            show(subject, text);
        }
        released = true;
        spinner.join();
        try {
            Subject.fail(null);
        } catch (NullPointerException e) {
            System.out.println(e.getMessage() + " at " + e.getStackTrace()[0]);
        }
        agent.removeTransformer(editor);
        agent.retransformClasses(Subject.class, Named.class);
        show(subject, text);

        // A redefinition is where later retransformations start, and one that is refused changes nothing.
        byte[] file = Subject.class.getResourceAsStream("Redefinitions$Subject.class").readAllBytes();
        redefine(edit(file), ClassTransform.ACCEPT_ALL);
        redefine(file, ClassTransform.endHandler(builder -> builder.withField("extra", ConstantDescs.CD_int, 0)));
        redefine(file, ClassTransform.endHandler(builder -> builder.withMethodBody("extra", ConstantDescs.MTD_void, 0, CodeBuilder::return_)));
        redefine(file, ClassTransform.dropping(element -> element instanceof MethodModel it && it.methodName().equalsString("side")));
        redefine(file, ClassTransform.dropping(element -> element instanceof Interfaces));
        redefine(file, ClassTransform.dropping(element -> element instanceof java.lang.classfile.attribute.NestHostAttribute));
        redefine(file, ClassTransform.transformingMethods(it -> it.methodName().equalsString("side"),
            (method, element) -> method.with(element).withFlags(ClassFile.ACC_PUBLIC)));
        redefine(file, ClassTransform.transformingMethodBodies(it -> it.methodName().equalsString("side"),
            (code, element) -> { if (element instanceof ReturnInstruction) code.areturn(); else code.with(element); }));
        attempt(() -> { agent.redefineClasses(new ClassDefinition(Heir.class, file)); return null; });
        attempt(() -> { agent.redefineClasses(new ClassDefinition(Heir.class, Arrays.copyOf(file, 99))); return null; });
        attempt(() -> { agent.retransformClasses(int[].class); return null; });
        agent.retransformClasses(Subject.class);
        show(subject, text);

        Runnable hidden = () -> {};
        System.out.println(agent.isModifiableClass(String.class) + " " + agent.isModifiableClass(hidden.getClass()));
        System.out.println(agent.getObjectSize(new long[9]) - agent.getObjectSize(new long[2]));
        System.out.println(List.of(agent.getAllLoadedClasses()).containsAll(List.of(Heir.class, int[].class)));
        System.out.println(List.of(agent.getInitiatedClasses(null)).contains(Heir.class) + " "
            + List.of(agent.getInitiatedClasses(Heir.class.getClassLoader())).containsAll(List.of(Heir.class, Object.class)));
    }
}
