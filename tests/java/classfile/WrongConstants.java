import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ConstantPoolBuilder;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.constant.ClassDesc;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.function.Function;

/** An instruction that names a constant of the wrong kind is a VerifyError. */
public class WrongConstants extends ClassLoader {
    static final short PLACEHOLDER = 0x7abc;

    /** A method that pushes two nulls, runs the instruction, and returns. */
    static void check(Opcode opcode, String kind, Function<ConstantPoolBuilder, PoolEntry> entry, int... rest) throws Exception {
        int[] index = new int[1];
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Bad"), builder -> {
            index[0] = entry.apply(builder.constantPool()).index();
            builder.withMethodBody("run", MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                code -> code.aconst_null().aconst_null().sipush(PLACEHOLDER).nop().nop().return_());
        });
        ByteBuffer file = ByteBuffer.wrap(bytes);
        int at = bytes.length - 2;
        while (file.getShort(at) != PLACEHOLDER) at--;
        file.position(at - 1).put((byte) opcode.bytecode()).putShort((short) index[0]);
        for (int operand : rest) file.put((byte) operand);
        Throwable thrown = null;
        try {
            new WrongConstants().defineClass("Bad", bytes, 0, bytes.length).getMethod("run").invoke(null);
        } catch (InvocationTargetException exception) {
            thrown = exception.getCause();
        } catch (LinkageError error) {
            thrown = error;
        }
        System.out.println(opcode + " of " + kind + ": " + (thrown == null ? "ran" : thrown.getClass().getName()));
    }

    public static void main(String[] args) throws Exception {
        Function<ConstantPoolBuilder, PoolEntry> field = pool -> pool.fieldRefEntry(CD_Integer, "MAX_VALUE", CD_int);
        Function<ConstantPoolBuilder, PoolEntry> method = pool -> pool.methodRefEntry(CD_Object, "notify", MTD_void);
        Function<ConstantPoolBuilder, PoolEntry> array = pool -> pool.classEntry(CD_int.arrayType());
        for (Opcode opcode : new Opcode[] {Opcode.NEW, Opcode.ANEWARRAY, Opcode.CHECKCAST, Opcode.INSTANCEOF, Opcode.GETSTATIC,
                Opcode.PUTFIELD, Opcode.INVOKESTATIC}) {
            check(opcode, "a string", pool -> pool.stringEntry("text"));
            check(opcode, "an int", pool -> pool.intEntry(7));
            check(opcode, "a name", pool -> pool.utf8Entry("text"));
        }
        check(Opcode.LDC_W, "a field", field);
        check(Opcode.LDC_W, "a class", array);
        check(Opcode.GETSTATIC, "a method", method);
        check(Opcode.INVOKEVIRTUAL, "a field", field);
        check(Opcode.INVOKEVIRTUAL, "an interface's method", pool -> pool.interfaceMethodRefEntry(CD_List, "clear", MTD_void));
        check(Opcode.INVOKEVIRTUAL, "a constructor", pool -> pool.methodRefEntry(CD_Object, INIT_NAME, MTD_void));
        check(Opcode.INVOKEINTERFACE, "a class's method", method, 1, 0);
        check(Opcode.INVOKEDYNAMIC, "a method", method, 0, 0);
        check(Opcode.NEW, "an array", array);
        check(Opcode.MULTIANEWARRAY, "too few dimensions", array, 2);
    }
}
