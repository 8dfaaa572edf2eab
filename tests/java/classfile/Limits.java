// Class files at and past the format's limits, and nesting without end, get a Java error or work.
// vm: -XX:+IgnoreUnrecognizedVMOptions -XX:MaxMetaspaceSize=96m -XX:MaxMetadataSize=192m
// modes: default
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.constant.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

public class Limits extends ClassLoader {
    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, ENTRY = ACC_PUBLIC | ACC_STATIC;

    final BiConsumer<Integer, ClassBuilder> author;

    /** Makes the classes `C0`, `C1` and so on as they are asked for. */
    Limits(BiConsumer<Integer, ClassBuilder> author) { this.author = author; }

    @Override protected Class<?> findClass(String name) {
        byte[] bytes = ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of(name), c -> author.accept(Integer.valueOf(name.substring(1)), c));
        return defineClass(name, bytes, 0, bytes.length);
    }

    Class<?> get(int number) throws Exception { return loadClass("C" + number); }
    static ClassDesc named(int number) { return ClassDesc.of("C" + number); }

    static void check(String what, Callable<?> attempt) throws Exception {
        Object outcome;
        try {
            outcome = attempt.call();
        } catch (LinkageError | VirtualMachineError error) {
            outcome = error.getClass().getName();
        }
        System.out.println(what + ": " + outcome);
    }

    static Object run(int version, Consumer<CodeBuilder> code) throws Exception {
        var loader = new Limits((_, c) -> c.withVersion(version, 0).withMethodBody("run", MethodTypeDesc.of(CD_int), ENTRY, code));
        return loader.get(0).getMethod("run").invoke(null);
    }

    /** An attribute whose body is given as it is. */
    static class Raw extends CustomAttribute<Raw> {
        Raw(String name, Consumer<BufWriter> body) {
            super(new AttributeMapper<>() {
                public String name() { return name; }
                public AttributeStability stability() { return AttributeStability.STATELESS; }
                public Raw readAttribute(AttributedElement element, ClassReader reader, int position) { throw new UnsupportedOperationException(); }
                public void writeAttribute(BufWriter out, Raw raw) {
                    out.writeIndex(out.constantPool().utf8Entry(name));
                    int start = out.size();
                    out.writeInt(0);
                    body.accept(out);
                    out.patchInt(start, 4, out.size() - start - 4);
                }
            });
        }
    }

    static Raw nestedAnnotation(int depth) {
        return new Raw("RuntimeVisibleAnnotations", out -> {
            Utf8Entry type = out.constantPool().utf8Entry("Ljava/lang/SuppressWarnings;"), name = out.constantPool().utf8Entry("value");
            out.writeU2(1);
            out.writeIndex(type);
            out.writeU2(1);
            out.writeIndex(name);
            for (int level = depth; level >= 0; level--) out.writeBytes(new byte[] {'[', 0, (byte) Math.min(level, 1)});
        });
    }

    public static void main(String[] args) throws Exception {
        for (int count : new int[] {255, 256}) {
            var type = MethodTypeDesc.of(CD_void, Collections.nCopies(count, CD_int));
            check(count + " parameters", () -> new Limits((_, c) -> c.withMethodBody("m", type, ENTRY, CodeBuilder::return_)).get(0));
            check(count + " dimensions", () -> run(69, m -> m.iconst_3().anewarray(CD_int.arrayType(count - 1)).arraylength().ireturn()));
        }
        check("longest code", () -> run(69, m -> {
            for (int i = 0; i < 65533; i++) m.nop();
            m.iconst_1().ireturn();
        }));
        for (int length : new int[] {65536, -1}) {
            check("code of length " + length, () -> new Limits((_, c) -> c.withMethod("m", MTD_void, ENTRY, m -> m.with(new Raw("Code", out -> {
                out.writeBytes(ByteBuffer.allocate(8 + 65536 + 4).putInt(4, length).array());
            })))).get(0));
        }
        check("last local", () -> run(69, m -> m.iconst_2().istore(65534).invokestatic(ClassDesc.of("java.lang.System"), "gc", MTD_void).iload(65534).ireturn()));
        check("ret in dead code", () -> run(49, m -> m.iconst_2().istore(0).invokestatic(ClassDesc.of("java.lang.System"), "gc", MTD_void).iload(0).ireturn()
            .with(RetInstruction.of(0))));
        check("nested annotation", () -> new Limits((_, c) -> c.with(nestedAnnotation(20_000))).get(0).getAnnotations().length);

        check("endless superclasses", () -> new Limits((n, c) -> c.withSuperclass(named(n + 1))).get(0));
        check("endless interfaces", () -> new Limits((n, c) -> c.withFlags(INTERFACE).withInterfaceSymbols(named(n + 1))).get(0));
        check("long chain", () -> {
            var loader = new Limits((n, c) -> c.withSuperclass(n == 0 ? CD_Object : named(n - 1)));
            for (int n = 0; n < 300; n++) loader.get(n);
            return loader.get(0).arrayType().isAssignableFrom(Class.forName("C300", true, loader).arrayType());
        });
        check("tower of diamonds", () -> {
            // Each pair extends both of the pair below, so 2^12 paths lead to the field at the bottom.
            var loader = new Limits((n, c) -> {
                c.withFlags(INTERFACE).withInterfaceSymbols(n < 2 ? List.of() : List.of(named(n / 2 * 2 - 2), named(n / 2 * 2 - 1)));
                if (n == 1) c.withField("f", CD_int, ENTRY | ACC_FINAL);
                c.withMethodBody("run", MethodTypeDesc.of(CD_int), ENTRY, m -> m.getstatic(named(n), "f", CD_int).ireturn());
            });
            return loader.get(24).getMethod("run").invoke(null);
        });

        String text = "x".repeat(60_000);
        var endless = new Limits((n, c) -> {
            for (int i = 0; i < 4; i++) c.withMethodBody("m" + i, MTD_void, ENTRY, m -> m.with(new Raw("StackMapTable", out -> out.writeBytes(text.getBytes()))).return_());
        });
        check("endless classes", () -> {
            for (int n = 0; ; n++) endless.get(n);
        });
    }
}
