import static java.lang.constant.ConstantDescs.CD_int;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Consumer;

/** Old class files whose jsr subroutines nest, throw, and are left in every way. Local 0 is the argument. */
public class Subroutines {
    static void nested(CodeBuilder code) {
        Label outer = code.newLabel(), inner = code.newLabel();
        code.with(JsrInstruction.of(outer)).iinc(0, 1).with(JsrInstruction.of(outer)).iload(0).ireturn();
        code.labelBinding(outer).astore(1).with(JsrInstruction.of(inner)).iinc(0, 10).with(RetInstruction.of(1));
        code.labelBinding(inner).astore(2).iinc(0, 1000).with(RetInstruction.of(2));
    }

    static void returningTwoLevels(CodeBuilder code) {
        Label outer = code.newLabel(), inner = code.newLabel();
        code.with(JsrInstruction.of(outer)).iinc(0, 1).iload(0).ireturn();
        code.labelBinding(outer).astore(1).with(JsrInstruction.of(inner)).iconst_m1().ireturn();
        code.labelBinding(inner).astore(2).iinc(0, 100).with(RetInstruction.of(1));
    }

    static void leftByBranch(CodeBuilder code) {
        Label loop = code.newLabel(), sub = code.newLabel(), returns = code.newLabel(), skips = code.newLabel();
        code.labelBinding(loop).iinc(0, 1).with(JsrInstruction.of(sub)).iload(0).ireturn();
        code.labelBinding(sub).astore(1).iload(0).iconst_5().irem();
        code.tableswitch(0, 1, loop, List.of(SwitchCase.of(0, returns), SwitchCase.of(1, skips)));
        code.labelBinding(skips).iinc(0, 7).iload(0).lookupswitch(loop, List.of(SwitchCase.of(8, returns)));
        code.labelBinding(returns).with(RetInstruction.of(1));
    }

    static void throwing(CodeBuilder code) {
        Label start = code.newLabel(), handler = code.newLabel(), sub = code.newLabel();
        code.labelBinding(start).lineNumber(10).bipush(60).iload(0).iconst_3().irem().idiv().istore(2);
        code.with(JsrInstruction.of(sub)).iload(2).ireturn();
        code.labelBinding(handler).lineNumber(20).astore(2).with(JsrInstruction.of(sub)).aload(2).athrow();
        code.labelBinding(sub).lineNumber(30).astore(1).iconst_1().iload(0).iconst_1().iand().idiv().pop();
        code.with(RetInstruction.of(1)).exceptionCatchAll(start, handler, handler);
    }

    public static void main(String[] args) throws Exception {
        List<Consumer<CodeBuilder>> bodies = List.of(
            Subroutines::nested, Subroutines::returningTwoLevels, Subroutines::leftByBranch, Subroutines::throwing);
        for (Consumer<CodeBuilder> body : bodies) {
            int flags = ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC;
            byte[] bytes = ClassFile.of().build(ClassDesc.of("Old"), type -> type
                .withVersion(ClassFile.JAVA_5_VERSION, 0)
                .withMethodBody("run", MethodTypeDesc.of(CD_int, CD_int), flags, body));
            var loader = new ClassLoader() {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            };
            Method run = loader.define().getMethod("run", int.class);
            long hash = 0;
            for (int argument = 0; argument < 12_000; argument++) {
                String result = outcome(run, argument < 600 ? argument : 6 * argument + 1);
                if (argument < 8) System.out.println(result);
                hash = 31 * hash + result.hashCode();
            }
            System.out.println(hash);
        }
    }

    static String outcome(Method run, int argument) throws IllegalAccessException {
        try {
            return run.invoke(null, argument).toString();
        } catch (InvocationTargetException e) {
            return argument < 8 ? "thrown at line " + e.getCause().getStackTrace()[0].getLineNumber() : "thrown";
        }
    }
}
