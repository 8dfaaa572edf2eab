// vm: -Xmx64m
// modes: default
// Defines three times as many bytes of classes as the space for metadata holds, and never asks for a collection.
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.nio.ByteBuffer;

public class EndlessClasses {
    static final int PADDING = 1 << 20;

    static class Loader extends ClassLoader {
        Class<?> define(ByteBuffer file) {
            return defineClass("Padded", file.duplicate(), null);
        }
    }

    /** A class whose one attribute is unknown, and is named like the class. */
    static ByteBuffer paddedClass() {
        var builder = java.lang.classfile.constantpool.ConstantPoolBuilder.of();
        var self = builder.classEntry(ClassDesc.of("Padded"));
        byte[] plain = ClassFile.of().build(self, builder, type -> {});
        ByteBuffer file = ByteBuffer.allocateDirect(plain.length + 6 + PADDING).put(plain, 0, plain.length - 2);
        return file.putShort((short) 1).putShort((short) self.name().index()).putInt(PADDING).clear();
    }

    public static void main(String[] args) {
        ByteBuffer file = paddedClass();
        Class<?>[] survivors = new Class<?>[16];
        for (int i = 0; i < 4000; i++) survivors[i * i % 16] = new Loader().define(file);
        System.out.println(survivors[0].getName() + " " + (survivors[0] != survivors[1]));
    }
}
