/** A load sees the store before it, and a store that nobody can see is gone. Try -XX:-EliminateLoads. */
public class LoadsAndStores {
    int level;
    int peak;

    int work(int amount) {
        level = -1; // remark: store-removed
        if (amount > 500) {
            peak = amount;
        }
        level = amount;
        return level * 3; // remark: load-removed
    }

    public static void main(String[] args) {
        var gauge = new LoadsAndStores();
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += gauge.work(i % 1000);
        }
        System.out.println(sum + " " + gauge.peak);
    }
}
