// modes: default
// vm: -XX:-RestrictContended --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
// javac: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED --add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;

public class ContendedFields {
    @Contended int first;
    @Contended int second;

    public static void main(String[] args) {
        Unsafe unsafe = Unsafe.getUnsafe();
        long distance = unsafe.objectFieldOffset(ContendedFields.class, "second") - unsafe.objectFieldOffset(ContendedFields.class, "first");
        System.out.println(Math.abs(distance) >= 128);
    }
}
