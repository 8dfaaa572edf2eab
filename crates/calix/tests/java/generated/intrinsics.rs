//! The forms that call intrinsics, with the arguments of `tests/generated/Edges.java`.
//!
//! Those are ordinary in the first phases, so that each intrinsic is compiled for its common case, and odd later on.

/// More kinds of expression, as in `expressions.rs`.
pub(super) const KINDS: &[(char, &str, &str)] = &[
    // Calls that give an int, a long, a double and a float.
    (
        'i',
        "#S.hashCode() ¦ Integer.reverse(#e) ¦ Integer.compress(#e, i0) ¦ Integer.expand(i1, #e)",
        "Integer.compress(#I, #e) ¦ Integer.expand(#e, #I) ¦ Integer.compress(#e, #c) ¦ Integer.reverse(#I) ¦ \
         Integer.lowestOneBit(#e) ¦ (i0 & i0 - 1) ¦ \
         Integer.remainderUnsigned(#e, #e) ¦ Integer.rotateRight(#e, #e) ¦ Integer.numberOfTrailingZeros(#e) ¦ \
         Long.numberOfLeadingZeros(#g) ¦ Long.bitCount(#g) ¦ Long.compareUnsigned(#g, #g) ¦ Short.reverseBytes((short) #e) ¦ \
         Character.reverseBytes((char) #e) ¦ Math.subtractExact(#e, #e) ¦ Math.multiplyExact(#e, #e) ¦ \
         Math.negateExact(#e) ¦ Math.floorDiv(#e, #e) ¦ Math.round((float) #h) ¦ Objects.checkIndex(#p, #p + 40) ¦ \
         (Character.isDigit(#I & 63) ? 1 : 0) ¦ (i0 >= #c && i0 < #I ? 1 : 0) ¦ (i1 > 2 && i1 <= 9 ? i2 : i3) ¦ \
         #S.compareTo(#S) ¦ #S.compareTo(#S) ¦ (#S.equals(#S) ? 1 : 0) ¦ #S.indexOf(#S) ¦ #S.indexOf(#S, #p) ¦ \
         #S.indexOf(Edges.letter(#I), #p) ¦ #S.hashCode() ¦ Arrays.hashCode(#S.toCharArray()) ¦ Arrays.hashCode(#Y) ¦ \
         Arrays.mismatch(#Y, #Y) ¦ Arrays.compare(#A, #A) ¦ Arrays.mismatch(#Y, #p, #p + 9, #Y, 1, #p + 1) ¦ \
         ByteBuffer.wrap(#Y).getInt(#p) ¦ Edges.big(#I).multiply(Edges.big(#I)).hashCode() ¦ \
         Edges.big(#I).pow(2).shiftRight(#p % 999).hashCode() ¦ Array.getLength(Array.newInstance(Edges.type(#I), #p)) ¦ \
         (Edges.type(#I).isInstance(o) ? 1 : 0) ¦ (Edges.type(#I).isAssignableFrom(Edges.type(#I)) ? 1 : 0) ¦ \
         (Edges.type(#I).cast(o) == n1 ? 1 : 0) ¦ (new int[2][#p])[#I & 1].length ¦ (new long[1][3][#p])[0][2].length",
    ),
    (
        'l',
        "#g ¦ Long.reverse(#g)",
        "Long.compress(#g, #L) ¦ Long.expand(#L, #g) ¦ Long.expand(#g, #w) ¦ Long.reverseBytes(#g) ¦ (l0 & -l0) ¦ \
         Long.divideUnsigned(#g, #g) ¦ Long.remainderUnsigned(#L, #w) ¦ Math.unsignedMultiplyHigh(#g, #g) ¦ \
         Math.addExact(#g, #g) ¦ Math.multiplyExact(#g, #g) ¦ Math.round(#h) ¦ ByteBuffer.wrap(#Y).getLong(#p)",
    ),
    (
        'u',
        "#h ¦ Math.ceil(#h)",
        "(#h % #h) ¦ (#D % #h) ¦ Math.min(#h, #h) ¦ Math.max(#h, #D) ¦ Math.fma(#h, #h, #D) ¦ Math.copySign(#h, #e) ¦ \
         Math.signum(#h) ¦ Math.floor(#h) ¦ Math.rint(#h) ¦ Math.pow(#h, 2)",
    ),
    (
        'f',
        "Float.float16ToFloat((short) #e) ¦ ((float) #h)",
        "Float.float16ToFloat((short) #I) ¦ Float.float16ToFloat(Float.floatToFloat16(#F)) ¦ \
         Float.float16ToFloat(Float.floatToFloat16((float) #h)) ¦ (#F % (float) #h) ¦ Math.min(#F, (float) #h)",
    ),
    // An int, a long and a double that may be extreme, and a position that may be out of bounds.
    ('e', "Edges.anInt(i0) ¦ Edges.anInt(i1) ¦ Edges.anInt(#k)", "Edges.anInt(#I)"),
    ('g', "Edges.aLong(i0) ¦ Edges.aLong(i1) ¦ Edges.aLong(#k)", "Edges.aLong(#I)"),
    ('h', "Edges.aDouble(i0) ¦ Edges.aDouble(i1) ¦ Edges.aDouble(#k)", "Edges.aDouble(#I)"),
    ('p', "Edges.position(i0) ¦ Edges.position(i1) ¦ Edges.position(#k)", "Edges.position(#I)"),
    (
        'S',
        "Edges.text(i0) ¦ Edges.text(i1) ¦ Edges.text(#k)",
        "Edges.text(#I) ¦ Edges.text(#I) ¦ Edges.text(#I) ¦ #S.substring(#p) ¦ (#S + #S) ¦ \
         new String(#S.toCharArray(), #p, #p) ¦ new String(#Y, #C)",
    ),
    ('Y', "BYTES ¦ Edges.text(i0).getBytes(#C)", "BYTES ¦ #S.getBytes(#C) ¦ Arrays.copyOfRange(#Y, #p, #p + 20)"),
    ('C', "UTF_8 ¦ ISO_8859_1 ¦ US_ASCII", "#C"),
];

pub(super) const STATEMENTS: &str = "i2 += #i; ¦ i3 ^= #i; ¦ i2 += #i; ¦ i3 ^= #i; ¦ l1 += #l; ¦ DOUBLES[#x] = #u; ¦ #N.f = #f; ¦ \
    System.arraycopy(#A, #p, #A, #p, #p); ¦ System.arraycopy(#Y, #p, BYTES, #p, #p); ¦ Arrays.fill(CHARS, #p, #p + 8, (char) #e); ¦ \
    #S.getChars(#p, #p + 5, CHARS, #p); ¦ Arrays.sort(#A, #p, #p + 8); ¦ ByteBuffer.wrap(BYTES).putLong(#p, #g); ¦ \
    Edges.putBigEndian(BYTES, #p, #I); ¦ Edges.putLittleEndian(BYTES, #p, #L); ¦ \
    { int t = #p; BYTES[t + 1] = 7; BYTES[t] = -2; } ¦ \
    try { try { i2 += #i; } finally { i3++; } } catch (RuntimeException e$) { i3 += e$.getClass().getName().length(); } ¦ \
    for (int j$ = #p, t$ = a0.length - #p - 1; j$ < t$; j$++, t$--) a0[j$] ^= a0[t$] += 3; ¦ \
    for (int j$ = 0; j$ < 9; j$++) pair = new Pair(pair.x() * 3 + a0[j$], l0);";

pub(super) const IMPORTS: &str = "import static java.nio.charset.StandardCharsets.*;\n\n\
    import java.lang.reflect.Array;\nimport java.nio.ByteBuffer;\nimport java.util.Objects;\n";
