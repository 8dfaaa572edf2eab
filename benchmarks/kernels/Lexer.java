// Stresses tests of characters, whose outcomes the processor cannot learn.
import java.util.Random;
import java.util.function.LongSupplier;

public class Lexer implements LongSupplier {
    private static final String ALPHABET = "etaoinshrETAO0123456789    +-*(),;";

    private final String source;

    public Lexer() {
        StringBuilder text = new StringBuilder();
        new Random(4).ints(200_000, 0, ALPHABET.length()).forEach(index -> text.append(ALPHABET.charAt(index)));
        source = text.toString();
    }

    @Override
    public long getAsLong() {
        return census() * 31 + tokens();
    }

    private long census() {
        long counts = 0;
        for (int i = 0; i < source.length(); i++) {
            char c = source.charAt(i);
            counts += (Character.isDigit(c) ? 1 : 0) + (c >= 'a' && c <= 'z' ? 1L << 20 : 0)
                    + (Character.isWhitespace(c) ? 1L << 40 : 0);
        }
        return counts;
    }

    private long tokens() {
        long checksum = 0;
        for (int start = 0, end; start < source.length(); start = end) {
            end = start + 1;
            if (Character.isLetter(source.charAt(start))) {
                while (end < source.length() && Character.isLetterOrDigit(source.charAt(end))) {
                    end++;
                }
            }
            checksum = checksum * 31 + end - start;
        }
        return checksum;
    }
}
