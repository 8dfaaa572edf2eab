import static java.lang.constant.ConstantDescs.CD_int;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** A method near the class file's limit of size gets hot, and then takes branches that it never took. */
// modes: default optimized deoptimize
public class LongMethod {
    static final int STEPS = 2500;

    static void steps(CodeBuilder code) {
        for (int step = 0; step < STEPS; step++) {
            int number = step;
            code.iload(0).bipush(31).imul().loadConstant(number).ixor().istore(0);
            code.iload(1).loadConstant(number).isub().ifThen(Opcode.IFEQ, rare -> rare.iinc(0, number));
        }
        code.iload(0).ireturn();
    }

    public static void main(String[] arguments) throws Throwable {
        byte[] file = ClassFile.of().build(ClassDesc.of("Steps"), type -> type.withMethodBody(
                "run", MethodTypeDesc.of(CD_int, CD_int, CD_int), ClassFile.ACC_STATIC, LongMethod::steps));
        var lookup = MethodHandles.lookup();
        MethodHandle run =
                lookup.findStatic(lookup.defineClass(file), "run", MethodType.methodType(int.class, int.class, int.class));
        int value = 1;
        for (int call = 0; call < 7000; call++) {
            value = (int) run.invokeExact(value, -1);
        }
        for (int step = 0; step < STEPS; step += 499) {
            value = (int) run.invokeExact(value, step);
            System.out.println(value);
        }
    }
}
