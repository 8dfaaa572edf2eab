package shop;

/** Final, so that only retransformation can mock it. */
public final class Prices {
    public int of(String item) {
        return item.length();
    }

    public static int discount() {
        return 0;
    }
}
