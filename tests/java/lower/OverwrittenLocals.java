// vm: -Xmx16m
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.util.function.UnaryOperator;

/** A reference on the operand stack outlives a collection after a long has taken the local that it came from. */
public class OverwrittenLocals {
    public static void main(String[] args) throws ReflectiveOperationException {
        byte[] file = ClassFile.of().build(ClassDesc.of("Identity"), type -> type
                .withInterfaceSymbols(ClassDesc.of("java.util.function.UnaryOperator"))
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("apply", MethodTypeDesc.of(CD_Object, CD_Object), ClassFile.ACC_PUBLIC,
                        code -> code.aload(1).lconst_0().lstore(0).sipush(4000).newarray(TypeKind.INT).pop().areturn()));
        @SuppressWarnings("unchecked")
        var identity = (UnaryOperator<Object>) MethodHandles.lookup().defineClass(file).getConstructor().newInstance();
        int wrong = 0;
        for (int call = 0; call < 4000; call++) {
            Object object = new Object();
            wrong += identity.apply(object) == object ? 0 : 1;
        }
        System.out.println("wrong " + wrong);
    }
}
