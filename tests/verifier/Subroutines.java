import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Map;
import java.util.function.Consumer;

/** Seeds with `jsr` and `ret`, which `javac` no longer writes. */
class Subroutines {
    static void addTo(Map<String, byte[]> seeds) {
        add(seeds, "Seeds$Finally", Subroutines::sharedByHandler);
        add(seeds, "Seeds$Nested", Subroutines::nested);
    }

    static void add(Map<String, byte[]> seeds, String name, Consumer<CodeBuilder> code) {
        seeds.put(name, ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of(name), builder -> builder
            .withVersion(49, 0)
            .withMethodBody("run", MethodTypeDesc.of(CD_long, CD_int), ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC, code)));
    }

    /** Local 1 holds an int for one caller, and an exception for the other. */
    static void sharedByHandler(CodeBuilder code) {
        Label start = code.newBoundLabel(), end = code.newLabel(), handler = code.newLabel(), cleanup = code.newLabel();
        code.bipush(12).iload(0).idiv().istore(1).labelBinding(end).with(JsrInstruction.of(cleanup)).iload(1).i2l().lreturn();
        code.labelBinding(handler).astore(1).with(JsrInstruction.of(cleanup)).aload(1).instanceOf(CD_String).iload(0).iadd().i2l().lreturn();
        code.labelBinding(cleanup).astore(2).new_(CD_Object).dup().invokespecial(CD_Object, INIT_NAME, MTD_void).astore(3);
        code.iinc(0, 7).with(RetInstruction.of(2)).exceptionCatchAll(start, end, handler);
    }

    /** The inner subroutine may return, or leave both by a jump. */
    static void nested(CodeBuilder code) {
        Label outer = code.newLabel(), inner = code.newLabel(), away = code.newLabel();
        code.lconst_1().lstore(3).with(JsrInstruction.of(outer)).ldc("text").astore(5).with(JsrInstruction.of(outer));
        code.aload(5).pop().lload(3).lreturn();
        code.labelBinding(outer).astore(1).with(JsrInstruction.of(inner)).iinc(0, 1).with(JsrInstruction.of(inner)).with(RetInstruction.of(1));
        code.labelBinding(inner).astore(2).lload(3).iload(0).i2l().ladd().lstore(3).iload(0).iconst_4().if_icmpeq(away).with(RetInstruction.of(2));
        code.labelBinding(away).lload(3).lneg().lreturn();
    }
}
