import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Prints the milliseconds that it takes to define, link and use so many classes, in {@code one} or {@code many} loaders. */
public final class Loading {
    private static final ClassDesc BASE = ClassDesc.of(Base.class.getName());

    public abstract static class Base implements IntSupplier {}

    private static final class Loader extends ClassLoader {
        IntSupplier instantiate(byte[] file) throws ReflectiveOperationException {
            return (IntSupplier) defineClass(null, file, 0, file.length).getConstructor().newInstance();
        }
    }

    private Loading() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        List<byte[]> files = IntStream.range(0, Integer.parseInt(arguments[1])).mapToObj(Loading::subclass).toList();
        List<IntSupplier> kept = new ArrayList<>();
        Loader shared = arguments[0].equals("one") ? new Loader() : null;
        long start = System.nanoTime();
        for (byte[] file : files) {
            kept.add((shared == null ? new Loader() : shared).instantiate(file));
            if (kept.getLast().getAsInt() != kept.size() - 1) {
                throw new AssertionError("Class " + (kept.size() - 1) + " gives another number");
            }
        }
        System.out.println((System.nanoTime() - start) / 1e6);
    }

    private static byte[] subclass(int number) {
        return ClassFile.of().build(ClassDesc.of("Number" + number), type -> type.withSuperclass(BASE)
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(BASE, INIT_NAME, MTD_void).return_())
                .withMethodBody("getAsInt", MethodTypeDesc.of(CD_int), ClassFile.ACC_PUBLIC,
                        code -> code.loadConstant(number).ireturn()));
    }
}
