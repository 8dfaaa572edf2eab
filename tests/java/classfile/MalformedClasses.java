// Malformed and ill-typed class files are refused with the right error class, and their well-formed neighbours load.
// modes: default interpreter
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.Consumer;

public class MalformedClasses {
    static final ClassDesc SELF = ClassDesc.of("Subject");

    static byte[] type(Consumer<ClassBuilder> body) { return ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(SELF, body); }
    static byte[] code(Consumer<CodeBuilder> body) { return type(c -> c.withMethodBody("marker", MethodTypeDesc.of(CD_void, CD_int), ACC_STATIC, body)); }
    static byte[] constructor(Consumer<CodeBuilder> body) { return type(c -> c.withMethodBody(INIT_NAME, MTD_void, 0, body)); }
    static byte[] patch(byte[] b, int at, int value) { b = b.clone(); b[at] = (byte) value; return b; }
    static int find(byte[] b, String latin) { return new String(b, StandardCharsets.ISO_8859_1).indexOf(latin); }

    static byte[] branch(boolean frame, StackMapFrameInfo.VerificationTypeInfo local) {
        return code(m -> {
            Label end = m.newLabel();
            m.iload(0).ifeq(end).nop().labelBinding(end).return_();
            if (frame) m.with(StackMapTableAttribute.of(List.of(StackMapFrameInfo.of(end, List.of(local), List.of()))));
        });
    }

    static void load(String name, byte[] bytes) {
        String result = "loaded";
        try {
            Class.forName("Subject", true, new ClassLoader(null) {
                @Override protected Class<?> findClass(String wanted) { return defineClass(wanted, bytes, 0, bytes.length); }
            });
        } catch (Throwable t) {
            result = t.getClass().getName();
        }
        System.out.println(name + ": " + result);
    }

    public static void main(String[] args) {
        byte[] good = code(m -> m.sipush(0x1234).pop().return_());
        int start = find(good, "\u0011\u0012\u0034"), name = find(good, "marker");
        load("good", good);
        load("magic", patch(good, 0, 0));
        load("future version", patch(good, 7, 99));
        load("preview minor", patch(patch(good, 4, 255), 5, 255));
        load("truncated", Arrays.copyOf(good, good.length - 3));
        load("trailing byte", Arrays.copyOf(good, good.length + 1));
        load("constant tag", patch(good, 10, 2));
        load("bad UTF-8", patch(good, name, 0xff));
        load("dot in method name", patch(good, name + 1, '.'));
        load("bad descriptor", patch(good, find(good, "(I)V") + 1, 'Q'));
        load("final interface", type(c -> c.withFlags(ACC_INTERFACE | ACC_ABSTRACT | ACC_FINAL)));
        load("final volatile field", type(c -> c.withField("f", CD_int, ACC_FINAL | ACC_VOLATILE)));
        load("duplicate field", type(c -> c.withField("f", CD_int, 0).withField("f", CD_int, 0)));
        load("fields differing in type", type(c -> c.withField("f", CD_int, 0).withField("f", CD_long, 0)));
        load("missing code", type(c -> c.withMethod("m", MTD_void, 0, m -> {})));
        load("native with code", type(c -> c.withMethodBody("m", MTD_void, ACC_NATIVE, CodeBuilder::return_)));
        load("constant of wrong type", type(c -> c.withField("f", CD_int, f -> f.withFlags(ACC_STATIC).with(ConstantValueAttribute.of("text")))));
        load("unknown opcode", patch(good, start + 3, 0xfd));
        load("max stack", patch(good, start - 7, 0));
        load("underflow", patch(good, start + 4, 0x57));
        load("falls off the end", patch(good, start + 4, 0));
        load("int as reference", code(m -> m.aload(0).pop().return_()));
        load("unset local", code(m -> m.iload(1).pop().return_()));
        load("half a long", code(m -> m.lconst_0().pop().pop().return_()));
        load("broken long local", code(m -> m.lconst_0().lstore(1).iconst_0().istore(2).lload(1).pop2().return_()));
        load("wrong return", code(m -> m.iload(0).ireturn()));
        load("throws a string", code(m -> m.ldc("text").athrow()));
        load("wrong array kind", code(m -> m.iconst_1().newarray(TypeKind.INT).iconst_0().baload().pop().return_()));
        load("wrong receiver", code(m -> m.ldc("text").invokevirtual(CD_Integer, "intValue", MethodTypeDesc.of(CD_int)).pop().return_()));
        load("unchecked interface receiver", code(m -> m.ldc("text").invokeinterface(CD_List, "clear", MTD_void).return_()));
        load("uninitialized receiver", code(m -> m.new_(CD_Object).invokevirtual(CD_Object, "notify", MTD_void).return_()));
        load("no super call", constructor(CodeBuilder::return_));
        load("foreign super call", constructor(m -> m.aload(0).invokespecial(CD_String, INIT_NAME, MTD_void).return_()));
        load("right frame", branch(true, StackMapFrameInfo.SimpleVerificationTypeInfo.INTEGER));
        load("wrong frame", branch(true, StackMapFrameInfo.SimpleVerificationTypeInfo.FLOAT));
        load("missing frame", branch(false, null));
        load("missing frame in version 49", patch(branch(false, null), 7, 49));
        load("ill-typed in version 49", patch(code(m -> m.aload(0).pop().return_()), 7, 49));
    }
}
