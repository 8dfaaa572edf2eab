// A finalizer runs once, sees its object whole and may revive it. Weak references are cleared before that, phantom
// ones only after the object has died again. An object whose constructor was never reached is not finalized.
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

@SuppressWarnings("removal")
public class Finalization {
    static final AtomicInteger finalized = new AtomicInteger();
    static final ReferenceQueue<Object> queue = new ReferenceQueue<>();
    static volatile Phoenix revived;
    static WeakReference<Object> weak;
    static PhantomReference<Object> phantom;

    static class Phoenix implements Cloneable {
        final int[] payload;

        Phoenix(int value) {
            payload = new int[] {value};
        }

        @Override
        protected void finalize() {
            if (weak.refersTo(null) && payload[0] == 7) {
                revived = this;
            }
            finalized.incrementAndGet();
        }
    }

    static void abandon() {
        Phoenix phoenix = new Phoenix(7);
        weak = new WeakReference<>(phoenix);
        phantom = new PhantomReference<>(phoenix, queue);
        try {
            new Phoenix(Integer.parseInt("no number"));
        } catch (NumberFormatException expected) {
            System.out.println("never constructed");
        }
    }

    static void abandonClone() throws CloneNotSupportedException {
        new Phoenix(1) {
            Object copy() throws CloneNotSupportedException {
                return clone();
            }
        }.copy();
    }

    static void collectUntil(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; i < 500 && !condition.getAsBoolean(); i++) {
            System.gc();
            Thread.sleep(5);
        }
    }

    public static void main(String[] args) throws Exception {
        abandon();
        collectUntil(() -> finalized.get() == 1);
        System.out.println("revived " + revived.payload[0] + ", phantom cleared " + phantom.refersTo(null));
        revived = null;
        collectUntil(() -> queue.poll() == phantom);
        System.out.println("finalized " + finalized + ", phantom cleared " + phantom.refersTo(null));
        abandonClone();
        collectUntil(() -> finalized.get() == 3);
        System.out.println("finalized " + finalized);
    }
}
