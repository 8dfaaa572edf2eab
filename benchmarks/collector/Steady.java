import java.util.SplittableRandom;

/** A table of 1 GB, whose entries are replaced at random twice over. Four in five new entries die at once. */
public class Steady {
    private static final int ENTRIES = 5_500_000;

    private record Item(long price, int count) {}

    /** With its parts and its place in the table, it takes 196 bytes. */
    private record Order(long id, byte[] customer, Item[] items) {
        static Order make(long id) {
            Item[] items = new Item[4];
            for (int i = 0; i < items.length; i++) {
                items[i] = new Item(id + i, i);
            }
            return new Order(id, new byte[24], items);
        }
    }

    public static void main(String[] args) {
        Order[] table = new Order[ENTRIES];
        Order[] recent = new Order[1024];
        for (int i = 0; i < ENTRIES; i++) {
            table[i] = Order.make(i);
        }
        System.gc();
        System.out.println("start");
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 10 * ENTRIES; i++) {
            Order order = recent[i % recent.length] = Order.make(i);
            if (i % 5 == 0) {
                table[random.nextInt(ENTRIES)] = order;
            }
        }
        long sum = 0;
        for (Order order : table) {
            sum += order.items()[3].price();
        }
        System.out.println("result " + sum);
    }
}
