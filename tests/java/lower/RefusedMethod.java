// The optimizer refuses a method whose monitors do not nest. Its loop moves from one baseline code to another.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

public class RefusedMethod {
    public static void main(String[] args) throws Exception {
        var type = MethodTypeDesc.of(CD_int, CD_Object, CD_Object, CD_int);
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Crossed"), builder -> builder.withMethodBody(
            "sum", type, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC, code -> {
                code.aload(0).monitorenter().iconst_0();
                Label loop = code.newBoundLabel();
                code.iload(2).iadd().iinc(2, -1).iload(2).ifgt(loop);
                code.aload(1).monitorenter().aload(0).monitorexit().aload(1).monitorexit().ireturn();
            }));
        Method sum = MethodHandles.lookup().defineClass(bytes).getMethod("sum", Object.class, Object.class, int.class);
        Object first = new Object(), second = new Object();
        for (int count : new int[] {5_000_000, 10, 5_000_000}) System.out.println(sum.invoke(null, first, second, count));
        System.out.println(Thread.holdsLock(first) + " " + Thread.holdsLock(second));
    }
}
