/** A few stores into an old array of 64 MB, between collections that must not scan all of it. */
public class OldArray {
    private record Box(long value) {}

    private static final Box[] RECENT = new Box[256];

    public static void main(String[] args) {
        Box[] array = new Box[16 << 20];
        System.gc();
        System.out.println("start");
        for (int i = 0; i < 300_000_000; i++) {
            Box box = RECENT[i % RECENT.length] = new Box(i);
            if (i % (1 << 14) == 0) {
                array[(i >> 14) * 7919 % array.length] = box;
            }
        }
        System.out.println("result " + array[7919].value());
    }
}
