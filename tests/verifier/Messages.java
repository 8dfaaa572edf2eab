import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.function.Consumer;

/** Prints the errors for classes that Calix refuses in its own words, or for reasons of its own. */
public class Messages extends ClassLoader {
    Class<?> define(byte[] bytes) {
        return defineClass(null, bytes, 0, bytes.length);
    }

    static void show(int version, Consumer<CodeBuilder> body) {
        byte[] bytes = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of("a.Bad"), builder -> builder
            .withVersion(version, 0).withMethodBody("run", MethodTypeDesc.of(CD_void, CD_int), ClassFile.ACC_STATIC, body));
        show(() -> new Messages().define(bytes).getFields());
    }

    static void show(Runnable attempt) {
        try {
            attempt.run();
            System.out.println("passes");
        } catch (LinkageError | StackOverflowError error) {
            System.out.println(error);
        }
    }

    public static void main(String[] args) {
        show(69, code -> code.lineNumber(7).ldc("text").athrow());
        show(69, code -> code.aload(0).return_());
        show(69, code -> code.iload(0).ifThen(CodeBuilder::nop).return_());
        show(49, code -> code.iload(0).ifThenElse(CodeBuilder::iconst_0, CodeBuilder::aconst_null).return_());
        // Each of 20,000 branch targets would keep 65,535 locals.
        show(49, code -> {
            code.iconst_0().istore(65534);
            for (int i = 0; i < 20_000; i++) {
                Label next = code.newLabel();
                code.goto_(next).labelBinding(next);
            }
            code.return_();
        });
        show(() -> {
            Messages loader = new Messages();
            for (int n = 0; ; n++) {
                ClassDesc parent = n == 0 ? CD_Object : ClassDesc.of("C" + (n - 1));
                loader.define(ClassFile.of().build(ClassDesc.of("C" + n), builder -> builder.withSuperclass(parent)));
            }
        });
    }
}
