/** Its library is found on the build's library path, needs a neighbour, and calls back. */
public class Native {
    private static native int answer();

    /** Only C calls it. */
    static int half() {
        return 21;
    }

    @SuppressWarnings("restricted")
    public static void main(String[] arguments) {
        System.loadLibrary("answer");
        System.out.println(answer());
    }
}
