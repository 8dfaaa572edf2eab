/** Nearly everything dies young, so a pause is the fixed cost of a collection. */
public class FewSurvivors {
    private record Link(Link next, int value) {}

    private static final Link[] RECENT = new Link[256];

    public static void main(String[] args) {
        System.out.println("start");
        for (int i = 0; i < 400_000_000; i++) {
            RECENT[i % RECENT.length] = new Link(null, i);
        }
        System.out.println("result " + RECENT[0].value());
    }
}
