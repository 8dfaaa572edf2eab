// Stresses searches and comparisons where Latin-1 and UTF-16 strings meet, and the coding of UTF-8.
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.function.LongSupplier;

public class MixedText implements LongSupplier {
    private final String latin = text("abcdefgh ");
    private final String greek = text("\u03b1\u03b2\u03b3\u03b4\u03b5\u03b6\u03b7\u03b8 ");
    private final String mixed = latin + greek;

    private static String text(String alphabet) {
        StringBuilder text = new StringBuilder();
        new Random(11).ints(2000, 0, alphabet.length()).forEach(index -> text.append(alphabet.charAt(index)));
        return text.toString();
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int start = 0; start < 1990; start++) {
            checksum = checksum * 31 + mixed.indexOf(latin.substring(start, start + 6))
                    + mixed.indexOf(greek.substring(start, start + 6)) + latin.substring(0, start).compareTo(mixed);
            if (start % 20 == 0) {
                checksum += new String(mixed.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).hashCode();
            }
        }
        return checksum;
    }
}
