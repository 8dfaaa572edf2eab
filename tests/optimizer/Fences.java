// Makes methods hot whose names end in the number of fences that x86 needs for them.
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

public class Fences {
    record Frozen(int value) {}

    static class Link {
        volatile int value;
        volatile Link next;

        Link(int value, Link next) {
            this.value = value;
            this.next = next;
        }
    }

    static final AtomicInteger CELL = new AtomicInteger();
    static volatile int first, second;
    static int plain;
    static Object published;

    static void volatileLoads_0() {
        plain = first + second;
    }

    static void acquireAndRelease_0() {
        CELL.setRelease(CELL.getAcquire() + 1);
        CELL.setOpaque(CELL.getOpaque() + 1);
    }

    static void weakFences_0() {
        VarHandle.acquireFence();
        VarHandle.releaseFence();
        VarHandle.loadLoadFence();
        VarHandle.storeStoreFence();
    }

    static void finalField_0() {
        published = new Frozen(plain);
    }

    static void unpublishedObject_0() {
        published = new Link(plain, null);
    }

    static void storeThenAtomic_0() {
        first = 1;
        CELL.getAndIncrement();
    }

    static void volatileStore_1() {
        first = plain;
    }

    static void twoStores_1() {
        first = 1;
        second = 2;
    }

    static void fullFence_1() {
        VarHandle.fullFence();
    }

    static void storeLoadStore_2() {
        first = 1;
        second = second + 1;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            volatileLoads_0();
            acquireAndRelease_0();
            weakFences_0();
            finalField_0();
            unpublishedObject_0();
            storeThenAtomic_0();
            volatileStore_1();
            twoStores_1();
            fullFence_1();
            storeLoadStore_2();
        }
    }
}
