// Random control flow that no Java source has: loops with many entries, values on the stack over back edges, and
// handlers that jump back in. Each method is entered in the middle of a long run, then called often.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Random;

public class TangledLoops {
    static final int FUEL = 0, STATE = 1, SUM = 2, SCALE = 4, ARRAY = 6;

    /** Every block starts with a long on the stack. */
    static void block(CodeBuilder code, Random random, Label[] blocks, Label exit) {
        Label a = blocks[random.nextInt(blocks.length)], b = blocks[random.nextInt(blocks.length)];
        code.iinc(FUEL, -1).iload(FUEL).iflt(exit);
        code.iload(STATE).loadConstant(1_103_515_245).imul().loadConstant(random.nextInt()).iadd().istore(STATE);
        switch (random.nextInt(4)) {
            case 0 -> code.iload(STATE).i2l().lxor();
            case 1 -> code.lload(SUM).dup2_x2().ladd().lstore(SUM);
            case 2 -> code.dload(SCALE).iload(STATE).i2d().dadd().dstore(SCALE);
            default -> {
                Label start = code.newBoundLabel(), handler = code.newLabel(), after = code.newLabel();
                code.aload(ARRAY).iload(STATE).loadConstant(23).iushr().dup2().laload().lconst_1().ladd().lastore();
                code.exceptionCatchAll(start, code.newBoundLabel(), handler).goto_(after);
                code.labelBinding(handler).pop().lload(SUM).goto_(b).labelBinding(after);
            }
        }
        code.iload(STATE).loadConstant(29).iushr();
        if (random.nextBoolean()) {
            code.loadConstant(random.nextInt(1, 8)).if_icmplt(a).goto_(b);
        } else {
            code.tableswitch(b, List.of(SwitchCase.of(1, a), SwitchCase.of(2, blocks[random.nextInt(blocks.length)])));
        }
    }

    static void method(CodeBuilder code, Random random) {
        Label[] blocks = new Label[random.nextInt(3, 10)];
        java.util.Arrays.setAll(blocks, i -> code.newLabel());
        Label exit = code.newLabel();
        code.lconst_0().lstore(SUM).dconst_1().dstore(SCALE);
        code.loadConstant(511).newarray(java.lang.classfile.TypeKind.LONG).astore(ARRAY);
        code.lconst_1().iload(STATE).iconst_1().iand().ifeq(blocks[blocks.length - 1]);
        for (Label label : blocks) {
            block(code.labelBinding(label), random, blocks, exit);
        }
        code.labelBinding(exit).lload(SUM).ladd().dload(SCALE).d2l().ladd().aload(ARRAY).iconst_3().laload().ladd().lreturn();
    }

    public static void main(String[] args) throws Throwable {
        for (int seed = 0; seed < 16; seed++) {
            Random random = new Random(seed);
            byte[] bytes = ClassFile.of().build(ClassDesc.of("Tangle" + seed), type -> type.withMethodBody(
                    "run", MethodTypeDesc.of(CD_long, CD_int, CD_int), ClassFile.ACC_STATIC, code -> method(code, random)));
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodHandle run = lookup.findStatic(lookup.defineClass(bytes), "run", MethodType.methodType(long.class, int.class, int.class));
            long hash = (long) run.invokeExact(300_000, seed);
            for (int call = 0; call < 6000; call++) {
                hash = hash * 31 + (long) run.invokeExact(call % 16, call);
            }
            System.out.println(hash);
        }
    }
}
