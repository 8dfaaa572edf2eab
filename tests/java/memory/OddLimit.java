// vm: -Xmx33554437 -Xshare:off
// stock: -XX:+UseSerialGC -Xmn1m
// modes: default
/** Objects stay aligned at the end of a heap whose limit is no multiple of their alignment. */
public class OddLimit {
    static byte[] ballast;
    static Object kept;
    static int tooLong = Integer.MAX_VALUE;

    public static void main(String[] args) {
        int refusals = 0;
        for (int round = 0; round < 10; round++) {
            ballast = null;
            ballast = new byte[(int) Runtime.getRuntime().maxMemory() - (3 << 20)];
            for (int i = 0; i < 60 * 1300; i++) {
                try {
                    kept = i % 1300 < 1000 ? new long[6] : new int[tooLong];
                } catch (OutOfMemoryError error) {
                    kept = error;
                    refusals += error.getMessage().startsWith("Requested") ? 1 : 0;
                }
            }
        }
        System.out.println(refusals + " refusals");
    }
}
