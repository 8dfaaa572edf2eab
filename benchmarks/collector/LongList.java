/** Lists of eight million nodes, which no two workers can share. */
public class LongList {
    private record Link(Link next, int value) {}

    public static void main(String[] args) {
        System.out.println("start");
        long sum = 0;
        for (int round = 0; round < 3; round++) {
            Link list = null;
            for (int i = 0; i < 8_000_000; i++) {
                list = new Link(list, i);
            }
            for (; list != null; list = list.next()) {
                sum += list.value();
            }
        }
        System.out.println("result " + sum);
    }
}
