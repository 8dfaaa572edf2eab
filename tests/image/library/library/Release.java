package library;

public class Release {
    public static int number() {
        return 8;
    }
}
