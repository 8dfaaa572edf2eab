// vm: -Xmx16m
// modes: default interpreter baseline
/** A handler that has never been searched is found with a full heap, and a failed initializer stays the cause. */
public class HandlerWithoutRoom {
    static Object[] held;

    static class Greedy {
        static {
            while (held != null) {
                held = new Object[] {held};
            }
        }

        static void touch() {}
    }

    public static void main(String[] arguments) {
        held = new Object[0];
        try {
            Greedy.touch();
        } catch (IllegalStateException | ArithmeticException other) {
            System.out.println("another handler");
        } catch (OutOfMemoryError expected) {
            held = null;
        }
        try {
            Greedy.touch();
        } catch (NoClassDefFoundError error) {
            System.out.println(error.getCause().toString().contains("OutOfMemoryError"));
        }
    }
}
