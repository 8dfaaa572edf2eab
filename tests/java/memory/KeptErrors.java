// vm: -Xmx16m
// modes: default interpreter baseline
// A program that keeps the heap full, and keeps the errors too, goes on getting them, and recovers when it lets go.
public class KeptErrors {
    static Object[] held;

    public static void main(String[] args) {
        Throwable[] errors = new Throwable[20];
        for (int i = 0; i < errors.length; i++) {
            try {
                while (true) {
                    held = new Object[] {held, new long[1000]};
                }
            } catch (OutOfMemoryError e) {
                errors[i] = e;
            }
        }
        held = null;
        System.out.println(errors[0] + " at " + errors[0].getStackTrace()[0].getMethodName());
        System.out.println(errors[errors.length - 1]);
        Runtime runtime = Runtime.getRuntime();
        System.gc();
        System.out.println(runtime.freeMemory() <= runtime.totalMemory() && runtime.totalMemory() <= runtime.maxMemory());
        System.out.println(runtime.totalMemory() - runtime.freeMemory() < runtime.maxMemory() / 2);
    }
}
