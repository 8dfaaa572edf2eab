import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.util.function.IntSupplier;

/** Before class version 53, any method may write a final field of its class. */
public class ReassignedFinals {
    public static void main(String[] args) throws ReflectiveOperationException {
        ClassDesc old = ClassDesc.of("Old");
        byte[] file = ClassFile.of().build(old, type -> type.withVersion(52, 0)
                .withInterfaceSymbols(ClassDesc.of("java.util.function.IntSupplier"), ClassDesc.of("java.lang.Runnable"))
                .withField("COUNT", CD_int, ClassFile.ACC_STATIC | ClassFile.ACC_FINAL)
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("run", MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.getstatic(old, "COUNT", CD_int).iconst_1().iadd().putstatic(old, "COUNT", CD_int).return_())
                .withMethodBody("getAsInt", MethodTypeDesc.of(CD_int), ClassFile.ACC_PUBLIC,
                        code -> code.getstatic(old, "COUNT", CD_int).ireturn()));
        Object counter = MethodHandles.lookup().defineClass(file).getConstructor().newInstance();
        int wrong = 0;
        for (int count = 1; count <= 50_000; count++) {
            ((Runnable) counter).run();
            wrong += ((IntSupplier) counter).getAsInt() == count ? 0 : 1;
        }
        System.out.println("wrong " + wrong);
    }
}
