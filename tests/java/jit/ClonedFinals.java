// A clone's final field may be replaced by reflection: each clone of this list gets a lock of its own.
// vm: --add-opens java.base/java.util.concurrent=ALL-UNNAMED
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

public class ClonedFinals {
    static final VarHandle LOCK;

    static {
        try {
            Class<?> list = CopyOnWriteArrayList.class;
            LOCK = MethodHandles.privateLookupIn(list, MethodHandles.lookup()).findVarHandle(list, "lock", Object.class);
        } catch (ReflectiveOperationException exception) {
            throw new AssertionError(exception);
        }
    }

    static boolean sharesLock(CopyOnWriteArrayList<?> list) {
        return (Object) LOCK.get((CopyOnWriteArrayList<?>) list.clone()) == (Object) LOCK.get(list);
    }

    public static void main(String[] args) {
        var list = new CopyOnWriteArrayList<>(List.of(1, 2));
        int shared = 0;
        for (int round = 0; round < 50_000; round++) shared += sharesLock(list) ? 1 : 0;
        System.out.println(shared);
    }
}
