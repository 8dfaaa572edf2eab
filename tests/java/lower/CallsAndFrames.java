import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.function.*;

/** The corners of calls and frames: the most arguments, the largest frames, calls made in line, and narrowed values. */
public class CallsAndFrames {
    static final int ROUNDS = 400;

    interface Shape { int sides(); }
    interface Named { default String name() { return "named"; } }
    interface Renamed extends Named { @Override default String name() { return "re" + Named.super.name(); } }

    static final class Box {
        byte small = -3;
        char letter = '\uffee';
        volatile double real = 2.5;
        Object content = "content";

        byte small() { return small; }
        char letter() { return letter; }
        double real() { return real; }
        static Object content(Box box) { return box.content; }
    }

    /** Its methods get hot while another thread must still wait for the initializer. */
    static class Slow {
        static int value;
        static final Thread OTHER = new Thread(CallsAndFrames::readSlow);
        static int read() { return value; }

        static {
            for (int round = 0; round < ROUNDS; round++) readSlow();
            OTHER.start();
            for (int round = 0; round < 100_000; round++) value += 1 + read() - value;
        }
    }

    static volatile int lastRead;

    static void readSlow() { lastRead = Slow.read(); }

    public static void main(String[] args) throws Throwable {
        Slow.OTHER.join();
        System.out.println("read " + lastRead);
        getters();
        receivers();
        mostArguments();
        largestFrame();
        narrowing();
    }

    static void getters() {
        Box box = new Box();
        Set<String> seen = new TreeSet<>();
        for (int round = 0; round < ROUNDS; round++) {
            try {
                seen.add(box.small() + " " + (int) box.letter() + " " + box.real() + " " + Box.content(round < 390 ? box : null));
            } catch (NullPointerException e) {
                seen.add(e.getStackTrace()[0].getMethodName() + ": " + e.getMessage());
            }
        }
        System.out.println(seen);
    }

    /** More classes than a profile has rows, of which a late one takes over. */
    static void receivers() throws Throwable {
        Shape[] shapes = {() -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> 6, null};
        MethodHandle sides = MethodHandles.lookup().findVirtual(Shape.class, "sides", MethodType.methodType(int.class));
        Named named = new Renamed() {};
        long sum = 0;
        for (int round = 0; round < 20 * ROUNDS; round++) {
            Shape shape = shapes[round < ROUNDS || round % 50 == 0 ? round % shapes.length : 5];
            try { sum = sum * 3 + shape.sides(); } catch (NullPointerException e) { sum++; }
            try { sum += (int) sides.invokeExact(shape); } catch (NullPointerException e) { sum--; }
            sum += named.name().length();
        }
        System.out.println("receivers " + sum);
    }

    static void mostArguments() throws Throwable {
        MethodTypeDesc type = MethodTypeDesc.of(CD_int, Collections.nCopies(255, CD_Object));
        IntUnaryOperator made = make(code -> {
            for (int slot = 0; slot < 255; slot++) code.iload(1).loadConstant(slot).iadd().newarray(TypeKind.BYTE);
            code.invokestatic(ClassDesc.of("Made"), "helper", type).ireturn();
        }, type, code -> {
            code.iconst_0();
            for (int slot = 0; slot < 255; slot++) code.iconst_3().imul().aload(slot).checkcast(CD_byte.arrayType()).arraylength().iadd();
            code.ireturn();
        });
        System.out.println("arguments " + repeat(made));
    }

    static void largestFrame() throws Throwable {
        MethodTypeDesc type = MethodTypeDesc.of(CD_int, CD_int);
        ClassDesc self = ClassDesc.of("Made");
        IntUnaryOperator made = make(code -> code.iload(1).invokestatic(self, "helper", type).ireturn(), type, code -> {
            code.iload(0).istore(30_000).iload(0).ifThen(Opcode.IFLT, then -> then.iload(0).invokestatic(self, "helper", type).pop());
            code.iinc(30_000, 1000).iload(30_000).ireturn();
        });
        System.out.println("frame " + repeat(made));
        try { made.applyAsInt(-1); } catch (StackOverflowError e) { System.out.println("overflow, then " + made.applyAsInt(1)); }
    }

    static void narrowing() throws Throwable {
        for (ClassDesc result : List.of(CD_boolean, CD_byte, CD_char, CD_short)) {
            MethodTypeDesc type = MethodTypeDesc.of(result, CD_int);
            TypeKind element = TypeKind.from(result);
            IntUnaryOperator made = make(code -> {
                code.iconst_1().newarray(element).dup().iconst_0().iload(1).sipush(1234).imul().arrayStore(element).iconst_0().arrayLoad(element);
                code.iload(1).invokestatic(ClassDesc.of("Made"), "helper", type).iadd().ireturn();
            }, type, code -> code.iload(0).sipush(-4321).imul().ireturn());
            System.out.println(result.displayName() + " " + repeat(made));
        }
    }

    static long repeat(IntUnaryOperator operator) {
        long hash = 0;
        for (int round = 0; round < ROUNDS; round++) hash = hash * 31 + operator.applyAsInt(round);
        return hash;
    }

    static IntUnaryOperator make(Consumer<CodeBuilder> body, MethodTypeDesc helperType, Consumer<CodeBuilder> helper) throws Throwable {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Made"), made -> made
            .withInterfaceSymbols(ClassDesc.of(IntUnaryOperator.class.getName()))
            .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
            .withMethodBody("applyAsInt", MethodTypeDesc.of(CD_int, CD_int), ClassFile.ACC_PUBLIC, body)
            .withMethodBody("helper", helperType, ClassFile.ACC_STATIC, helper));
        return (IntUnaryOperator) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
    }
}
