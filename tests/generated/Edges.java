import java.math.BigInteger;

/** The arguments of intrinsics in generated programs. The first few of each kind are the ordinary ones. */
final class Edges {
    private static final int ORDINARY = 3;

    private static final int[] INTS = {
        1, 5, 0x3c00, 0, -1, 31, 32, 0x3ff, 0x7c00, 0x8000, 0xfc01, 0x5555_aaaa, Integer.MAX_VALUE, Integer.MIN_VALUE
    };
    private static final long[] LONGS = {
        1, 7, 1000, 0, -1, 1L << 31, 0xffff_ffffL, 0x0123_4567_89ab_cdefL, 3_037_000_500L, Long.MAX_VALUE, Long.MIN_VALUE
    };
    private static final double[] DOUBLES = {
        1, 2.5, 700.3, 0, -0.0, -0.5, 0.49999999999999994, 0x1p-25, 0x1.8p-24, 65519.99, 65520, 0x1p52 + 1, -1e300,
        Double.MIN_VALUE, Double.MIN_NORMAL, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };
    private static final int[] POSITIONS = {0, 1, 4, 0, 2, 3, 7, 8, 9, 12, 13, 15, 16, 17, 33, -1, 1 - (1 << 30)};
    private static final int[] LETTERS = {'a', 'b', 'z', 0, 0xe9, 0x161, 0x6100, 0x1f600, -1};
    private static final Class<?>[] TYPES = {
        Object.class, Harness.Node.class, Object.class, Harness.Heavy.class, Harness.Op.class, int.class, void.class,
        Object[].class, null
    };

    /** Of both coders, around the sizes of vectors, and alike but for their ends. */
    private static final String[] TEXTS = {
        "ab".repeat(8), "ab".repeat(8) + "a", "ab".repeat(24), "", "a", "b\u00e9", "\u0161", "a\u6100", "\u6162\u6261",
        "ab".repeat(7) + "\u00e9", "ab".repeat(4) + "\u0161", "ab".repeat(8) + "\u0161", "ab".repeat(16) + "\u00e9",
        "ab".repeat(16) + "\u0161a\u6100", "\u0161" + "ab".repeat(24) + "\u00e9", "ab\ud83d\ude00\ud83d"
    };

    private Edges() {}

    private static int pick(int choice, int count) {
        return Harness.phase < 2 ? Math.floorMod(choice, ORDINARY) : Math.floorMod(choice + (int) (Harness.seed >>> 40), count);
    }

    static int anInt(int choice) {
        return INTS[pick(choice, INTS.length)];
    }

    static long aLong(int choice) {
        return LONGS[pick(choice, LONGS.length)];
    }

    static double aDouble(int choice) {
        return DOUBLES[pick(choice, DOUBLES.length)];
    }

    static int position(int choice) {
        return POSITIONS[pick(choice, POSITIONS.length)];
    }

    static int letter(int choice) {
        return LETTERS[pick(choice, LETTERS.length)];
    }

    static Class<?> type(int choice) {
        return TYPES[pick(choice, TYPES.length)];
    }

    static String text(int choice) {
        return TEXTS[pick(choice, TEXTS.length)];
    }

    static BigInteger big(int choice) {
        return BigInteger.valueOf(aLong(choice)).shiftLeft(32 * (position(choice) & 31)).subtract(BigInteger.ONE);
    }

    static void putBigEndian(byte[] bytes, int index, int value) {
        bytes[index] = (byte) (value >>> 24);
        bytes[index + 1] = (byte) (value >>> 16);
        bytes[index + 2] = (byte) (value >>> 8);
        bytes[index + 3] = (byte) value;
    }

    static void putLittleEndian(byte[] bytes, int index, long value) {
        for (int i = 0; i < Long.BYTES; i++) {
            bytes[index + i] = (byte) (value >> 8 * i);
        }
    }
}
