package till;

public final class Cash {
    private Cash() {}

    public static Till provider() {
        return () -> 12;
    }
}
