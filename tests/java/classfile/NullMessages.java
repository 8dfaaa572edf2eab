import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/** The messages of NullPointerException, with the names of locals and without. */
// javac: -g
public class NullMessages {
    public static class Cases implements Runnable {
        static Cases absent;
        static int[] numbers = new int[300];
        static Object[][][][][][][] deep = new Object[1][1][1][1][1][1][];
        Cases next;
        long wide;
        int index;
        Cases[] all = new Cases[300];

        static Cases none(StringBuilder a, String[] b, Object c, List<?> d, long e) { return null; }
        int zero() { return 0; }

        void fail(int which, long pad, Cases given, Cases changed, Object lock) {
            Cases local = null;
            changed = which < 0 ? this : null;
            switch (which) {
                case 0 -> given.wide = 1;
                case 1 -> changed.index++;
                case 2 -> local.fail(0, 0, null, null, null);
                case 3 -> absent.next = null;
                case 4 -> next.next.zero();
                case 5 -> none(null, null, null, null, 0).zero();
                case 6 -> all[which].zero();
                case 7 -> all[200].zero();
                case 8 -> all[zero()].zero();
                case 9 -> all[which + 1].zero();
                case 10 -> all[numbers[numbers[index]]].zero();
                case 11 -> deep[0][0][0][0][0][0][0] = null;
                case 12 -> (which > 0 ? given : local).zero();
                case 13 -> ((String) lock).length();
                case 14 -> { synchronized (lock) { zero(); } }
                case 15 -> throw (RuntimeException) lock;
                case 16 -> ((double[]) lock)[0] = 1;
                case 17 -> ((boolean[]) lock)[0] ^= true;
                case 18 -> index = ((char[]) lock).length;
                case 19 -> index = (Integer) lock;
                case 20 -> ((Cases) null).zero();
                case 21 -> (new Cases[1])[0].zero();
                case 22 -> new Cases().next.zero();
                case 23 -> throw new NullPointerException();
                case 24 -> ((int[]) lock).clone();
                case 25 -> ((Supplier<?>) lock::toString).get();
                case 26 -> chain(6).next.next.next.next.next.next.next.zero();
                case 27 -> chain(0).next.zero();
                case 28 -> (which > 0 ? all : null)[1].zero();
                case 29 -> ((Runnable) lock).run();
                case 30 -> { for (; ; given = given.next) given.zero(); }
                case 31 -> {
                    try {
                        numbers[-1]++;
                    } catch (RuntimeException e) {
                        changed.zero();
                    }
                }
                case 32 -> System.arraycopy(lock, 0, lock, 0, 0);
                case 33 -> List.of(1).forEach(((Function<Cases, Cases>) c -> c.next).apply(null)::equals);
                case 34 -> ((ToIntFunction<String>) String::length).applyAsInt(null);
                default -> all[(byte) numbers[0]].zero();
            }
        }

        static Cases chain(int links) {
            Cases first = new Cases();
            first.next = links == 0 ? null : chain(links - 1);
            return first;
        }

        @Override
        public void run() {
            for (int which = 0; which <= 35; which++) {
                try {
                    fail(which, 0, null, null, null);
                } catch (NullPointerException e) {
                    System.out.println(which + ": " + e.getMessage());
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new Cases().run();
        ClassFile stripping = ClassFile.of(ClassFile.DebugElementsOption.DROP_DEBUG);
        byte[] original = NullMessages.class.getResourceAsStream("NullMessages$Cases.class").readAllBytes();
        byte[] bytes = stripping.transformClass(
            stripping.parse(original), ClassTransform.transformingMethodBodies((code, element) -> code.with(element)));
        var loader = new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        };
        ((Runnable) loader.define().getConstructor().newInstance()).run();
        try {
            MethodHandles.lookup().findGetter(Cases.class, "index", int.class).invoke(null);
        } catch (Throwable e) {
            System.out.println(e);
        }
    }
}
