// Stresses switches on enums, on strings and on patterns, each with a few cases that come in no order.
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;

public class Switches implements LongSupplier {
    private enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES, STARS, MOONS }

    private sealed interface Token {}

    private record Word(String text) implements Token {}

    private record Card(Suit suit, int rank) implements Token {}

    private record Gap() implements Token {}

    private static final List<String> WORDS = List.of("draw", "pass", "raise", "fold", "call", "cheat");

    private final Token[] tokens;

    public Switches() {
        Random random = new Random(3);
        tokens = random.ints(4000, 0, 8).mapToObj(kind -> switch (kind) {
            case 0 -> new Gap();
            case 1, 2, 3 -> new Word(new String(WORDS.get(random.nextInt(WORDS.size()))));
            default -> new Card(Suit.values()[random.nextInt(6)], random.nextInt(13));
        }).toArray(Token[]::new);
    }

    @Override
    public long getAsLong() {
        long score = 0;
        for (int round = 0; round < 200; round++) {
            for (Token token : tokens) {
                score = switch (token) {
                    case Word(String text) -> score + worth(text);
                    case Card(Suit _, int rank) when rank == 0 -> -score;
                    case Card(Suit suit, int rank) -> play(suit, rank, score);
                    case Gap _ -> score >> 1;
                };
            }
        }
        return score;
    }

    private static int worth(String word) {
        return switch (word) {
            case "draw" -> 1;
            case "pass", "fold" -> -2;
            case "raise" -> 10;
            case "call" -> 5;
            default -> 0;
        };
    }

    private static long play(Suit suit, int rank, long score) {
        return switch (suit) {
            case CLUBS -> score + rank;
            case DIAMONDS -> score * 3;
            case HEARTS -> score ^ rank;
            case SPADES -> score - 7;
            case STARS, MOONS -> score + suit.ordinal();
        };
    }
}
