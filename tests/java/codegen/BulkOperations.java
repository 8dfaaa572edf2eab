import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

/** The JDK's loops over strings, arrays and magnitudes, at the sizes where vector code changes its way. */
public class BulkOperations {
    private static final Random RANDOM = new Random(7);
    private static final String[] ALPHABETS = {"ab", "ab\u00e9", "a\u0161\u6100"};

    public static void main(String[] args) {
        long strings = 0, arrays = 0, numbers = 0;
        for (int round = 0; round < 12000; round++) {
            int length = round % 70;
            strings = strings * 31 + strings(text(length), text(round % 5), length);
            arrays = arrays * 31 + arrays(length, round);
            numbers = numbers * 31 + numbers(1 + round % 700, round % 200 == 0);
        }
        System.out.println(strings + " " + arrays + " " + numbers + " " + powers());
    }

    /** Moduli of each number of limbs: random ones, and those that make the most carries. */
    private static long powers() {
        long hash = 0;
        for (int bits = 64; bits <= 4352; bits += 64) {
            BigInteger ones = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
            for (BigInteger modulus : new BigInteger[] {ones, new BigInteger(bits - bits % 61, RANDOM).setBit(0)}) {
                BigInteger exponent = new BigInteger(24, RANDOM);
                hash = hash * 31 + new BigInteger(bits, RANDOM).modPow(exponent, modulus).hashCode();
                hash = hash * 31 + modulus.subtract(BigInteger.TWO).abs().modPow(exponent, modulus).hashCode();
            }
        }
        return hash;
    }

    private static String text(int length) {
        String alphabet = ALPHABETS[RANDOM.nextInt(ALPHABETS.length)];
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) {
            chars[i] = alphabet.charAt(RANDOM.nextInt(20) == 0 ? alphabet.length() - 1 : RANDOM.nextInt(2));
        }
        return new String(chars);
    }

    private static int strings(String text, String part, int length) {
        int place = RANDOM.nextInt(length + 1);
        String similar = text.substring(0, place) + part + text.substring(Math.min(length, place + part.length()));
        ByteBuffer ascii = ByteBuffer.allocate(length), latin = ByteBuffer.allocate(length);
        StandardCharsets.US_ASCII.newEncoder().encode(CharBuffer.wrap(text.toCharArray()), ascii, true);
        StandardCharsets.ISO_8859_1.newEncoder().encode(CharBuffer.wrap(text.toCharArray()), latin, true);
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        return Arrays.hashCode(new int[] {
            text.equals(similar) ? 1 : 0, text.compareTo(similar), text.hashCode(), text.indexOf(part, place),
            text.indexOf(part), text.indexOf('\u00e9', place), text.indexOf('\u6100', place - 2), text.indexOf(0x161),
            ascii.flip().hashCode(), latin.flip().hashCode(), Arrays.hashCode(encoded),
            Arrays.hashCode(text.getBytes(StandardCharsets.ISO_8859_1)), Arrays.hashCode(text.toCharArray()),
            new String(encoded, StandardCharsets.UTF_8).length(), (text + '\u6100').hashCode(),
        });
    }

    private static int arrays(int length, int value) {
        int from = RANDOM.nextInt(length + 2), to = RANDOM.nextInt(length + 1);
        byte[] bytes = new byte[length];
        short[] shorts = new short[length];
        float[] floats = new float[length];
        long[] longs = new long[length];
        String[] names = new String[length];
        Arrays.fill(names, "name");
        Arrays.fill(shorts, (short) -value);
        try {
            Arrays.fill(bytes, from, to, (byte) value);
            Arrays.fill(floats, from, to, -value);
            Arrays.fill(longs, from, to, (long) value << 31);
            Arrays.fill(names, from, to, null);
        } catch (IllegalArgumentException e) {
            return e.getMessage().length();
        }
        System.arraycopy(longs, from, longs, length - to, to - from);
        return Arrays.hashCode(new int[] {
            Arrays.hashCode(bytes), Arrays.hashCode(shorts), Arrays.hashCode(longs), Arrays.hashCode(names),
            Arrays.mismatch(bytes, new byte[length]), Arrays.mismatch(floats, new float[length]),
            Arrays.compare(longs, new long[to]), ByteBuffer.wrap(bytes).mismatch(ByteBuffer.allocate(to)),
        });
    }

    private static int numbers(int bits, boolean raise) {
        BigInteger x = new BigInteger(bits, RANDOM), y = new BigInteger(1 + RANDOM.nextInt(900), RANDOM);
        BigInteger power = raise ? x.modPow(y, x.xor(y).setBit(0).setBit(bits)) : y;
        return x.multiply(y).add(x.pow(2)).add(power).hashCode();
    }
}
