// A weak reference that never leaves its method is still cleared by a collection.
import java.lang.ref.WeakReference;

public class WeakLocals {
    static boolean collects;
    static int sink;

    static boolean isCleared(Runnable between) {
        WeakReference<Object> reference = new WeakReference<>(new Object());
        between.run();
        return reference.get() == null;
    }

    public static void main(String[] args) {
        Runnable collect = () -> { if (collects) System.gc(); };
        // So many classes keep the call from being inlined.
        Runnable[] all = {() -> {}, () -> sink++, () -> sink--, () -> sink += 2, () -> sink -= 2, collect};
        for (int round = 0; round < 200_000; round++) isCleared(all[round % all.length]);
        collects = true;
        System.out.println(isCleared(collect));
    }
}
