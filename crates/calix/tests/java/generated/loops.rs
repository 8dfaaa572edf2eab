//! Random loops over arrays, buffers and segments, most of which run in vectors.
//!
//! In a form, `#` and a letter stand for an expression of that kind, and `@` for an index.

use std::fmt::Write;

use super::source::Generator;

const METHOD_COUNT: usize = 5;
const PARAMETERS: &str = "Data x, Data y, int from, int to, int near, int i0, long l0, float f0, double d0";
const LOCALS: &str = "int i1 = i0, i2 = 1, j = to, found = -1; long l1 = l0; float f1 = f0; double d1 = d0;";
const RESULT: &str = "return i1 * 31L + i2 + j * 7L + found + l1 + Float.hashCode(f1) + Double.hashCode(d1);";

/// Each declares `k`, and `j` runs against it.
const HEADERS: &str = "for (int k = from; k < to; k++, j--) { ¦ for (int k = from; k < to; k++) { ¦ \
    for (int k = from; k <= to; k++) { ¦ for (int k = to; k > from; k--) { ¦ for (int k = to - 1; k >= from; k--) { ¦ \
    for (int k = from; k != to; k++) { ¦ for (int k = 2; k < to - from; k++) { ¦ \
    for (long n = from; n < to; n++) { int k = (int) n; ¦ for (int k = from; k < to && k < y.i.length - 50; k++) {";
const INDICES: &str = "k ¦ k ¦ k ¦ k ¦ k ¦ k ¦ k ¦ k ¦ k + 1 ¦ k - 2 ¦ k + 17 ¦ k + near ¦ k + near ¦ j ¦ from";

const STATEMENTS: &str = "#S ¦ #S ¦ #S ¦ #S ¦ #R ¦ #R ¦ if (#B) #S ¦ if (#B) #R ¦ if (#B) #S else #S ¦ \
    if (#B) { #R } else if (#B) { #S }";
const EXITS: &str = "if (#B && #B && #B) { found = k; break; } ¦ if (#A.b[@] == i0) return k; ¦ \
    if (#A.i[@] == i0 + 200) throw new Failure(k); ¦ if (#B) continue;";
const STORES: &str = "#A.z[@] = #B; ¦ #A.b[@] = (byte) #I; ¦ #A.b[k] ^= #N; ¦ #A.c[@] = (char) #I; ¦ \
    #A.s[@] = (short) #I; ¦ #A.i[@] = #I; ¦ #A.i[k] += #I; ¦ #A.l[@] = #L; ¦ #A.f[@] = #F; ¦ #A.d[@] = #D; ¦ \
    #A.d[k] += #D; ¦ #A.buffer.putInt(4 * (@), #I); ¦ INT_VIEW.set(#A.wide, 4 * (@) + (near & 3), #I); ¦ \
    #A.segment.setAtIndex(INT, SLACK + @, #I);";
const REDUCTIONS: &str = "i1 += #I; ¦ i1 -= #I; ¦ i2 ^= #I; ¦ i2 *= #I | 1; ¦ i2 |= #I; ¦ i2 &= #I; ¦ i1++; ¦ \
    i1 = Math.max(i1, #I); ¦ i2 = Math.min(i2, #I); ¦ { int v = #I; if (v > i2) i2 = v; } ¦ l1 += #I; ¦ l1 += #L; ¦ \
    l1 = Math.min(l1, #L); ¦ f1 = Math.max(f1, #F); ¦ d1 = Math.min(d1, #D); ¦ d1 += #D; ¦ f1 -= #F / 3; ¦ \
    i1 = i1 * 31 + #I; ¦ l1 = #L + l1 * -7; ¦ x.total += #I; ¦ y.i[from] += #I;";

/// For each kind: the forms without operands, and those with.
const EXPRESSIONS: [(char, &str, &str); 6] = [
    (
        'N',
        "#A.b[@] ¦ (#A.b[@] & 0xff) ¦ #A.c[@] ¦ #A.s[@] ¦ 3 ¦ 100 ¦ -128 ¦ 255",
        "(#N + #N) ¦ (#N - #N) ¦ (#N * #N) ¦ (#N & #N) ¦ (#N >> #C) ¦ (#N >>> #C) ¦ (#N << #C) ¦ Math.abs(#N) ¦ \
         Math.min(#N, #N) ¦ Math.max(#N, #N) ¦ (#B ? #N : #N) ¦ (byte) #I ¦ (char) #I ¦ (short) #I",
    ),
    (
        'I',
        "#A.i[@] ¦ #A.i[@] ¦ #A.i[@] ¦ #N ¦ i0 ¦ k ¦ 7 ¦ #A.buffer.getInt(4 * (@)) ¦ \
         #A.segment.getAtIndex(INT, SLACK + @)",
        "#N ¦ #N ¦ #N ¦ (#I + #I) ¦ (#I - #I) ¦ (#I * #I) ¦ (#I ^ #I) ¦ (#I | #I) ¦ ~#I ¦ -(#I) ¦ (#I << #C) ¦ \
         (#I >> #C) ¦ (#I >>> #C) ¦ (#I / 10) ¦ (#I % -7) ¦ (#I / 8) ¦ Math.abs(#I) ¦ Math.min(#I, #I) ¦ \
         (#B ? #I : #I) ¦ (int) #L ¦ (int) #F ¦ (int) #D ¦ Integer.bitCount(#I) ¦ Long.bitCount(#L) ¦ \
         Integer.numberOfLeadingZeros(#I) ¦ Long.numberOfTrailingZeros(#L) ¦ Integer.rotateLeft(#I, #C) ¦ \
         Integer.reverseBytes(#I) ¦ Float.floatToIntBits(#F)",
    ),
    (
        'L',
        "#A.l[@] ¦ #A.l[@] ¦ l0 ¦ (long) k ¦ (long) #A.i[@]",
        "(#L + #L) ¦ (#L * #L) ¦ (#L & #L) ¦ (#L >> #C) ¦ (#L >>> #C) ¦ (#L << #C) ¦ Math.abs(#L) ¦ Math.max(#L, #L) ¦ \
         (#B ? #L : #L) ¦ (long) #I ¦ (#I & 0xffffffffL) ¦ (long) #D ¦ (long) #F ¦ Long.rotateRight(#L, #C)",
    ),
    (
        'F',
        "#A.f[@] ¦ #A.f[@] ¦ f0 ¦ 0.5f",
        "(#F + #F) ¦ (#F * #F) ¦ (#F / #F) ¦ -(#F) ¦ Math.abs(#F) ¦ Math.min(#F, #F) ¦ Math.max(#F, #F) ¦ \
         (float) Math.sqrt(#F) ¦ Math.fma(#F, #F, #F) ¦ (#B ? #F : #F) ¦ (float) #I ¦ (float) #L ¦ (float) #D",
    ),
    (
        'D',
        "#A.d[@] ¦ #A.d[@] ¦ d0 ¦ -0.0",
        "(#D - #D) ¦ (#D * #D) ¦ (#D / #D) ¦ Math.min(#D, #D) ¦ Math.max(#D, #D) ¦ Math.floor(#D) ¦ Math.rint(#D) ¦ \
         Math.ceil(#D) ¦ (#B ? #D : #D) ¦ (double) #I ¦ (double) #L ¦ (double) #F",
    ),
    (
        'B',
        "#A.z[@] ¦ #A.i[@] > i0 ¦ #A.b[@] < 0 ¦ #A.c[@] >= 'z' ¦ (k & 3) == 1 ¦ near > 0",
        "#N < #N ¦ #N != #N ¦ #I <= #I ¦ #L > #L ¦ #F < #F ¦ !(#D >= #D) ¦ #D == #D ¦ \
         Integer.compareUnsigned(#I, #I) < 0 ¦ (#B && #B) ¦ (#B || #B)",
    ),
];

/// The class `L{seed}`, which extends `tests/generated/LoopHarness.java`.
pub(super) fn program(seed: u64) -> String {
    let mut generator = Generator { state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), ..Generator::default() };
    let references: Vec<_> = (0..METHOD_COUNT).map(|index| format!("L{seed}::m{index}")).collect();
    let mut source = format!(
        "@SuppressWarnings({{\"cast\", \"lossy-conversions\"}})\n\
         class L{seed} extends LoopHarness {{\n    Loop[] loops() {{ return new Loop[] {{{}}}; }}\n",
        references.join(", ")
    );
    for index in 0..METHOD_COUNT {
        let (header, mut body) = (generator.pick(HEADERS), String::new());
        let exits = (generator.below(4) == 0).then_some(EXITS);
        for forms in exits.into_iter().chain([STATEMENTS; 3].into_iter().take(1 + generator.below(5) / 2)) {
            let depth = generator.below(3);
            writeln!(body, "            {}", generator.expand_one(forms, depth)).expect("it is a string");
        }
        write!(
            source,
            "\n    static long m{index}({PARAMETERS}) {{\n        {LOCALS}\n        {header}\n\
             {body}        }}\n        {RESULT}\n    }}\n"
        )
        .expect("it is a string");
    }
    source + "}\n"
}

impl Generator {
    fn expand_one(&mut self, forms: &str, depth: usize) -> String {
        let (mut rest, mut text) = (self.pick(forms).chars(), String::new());
        while let Some(sign) = rest.next() {
            match (sign, if sign == '#' { rest.next() } else { None }) {
                ('@', _) => text += self.pick(INDICES),
                (_, Some('A')) => text += self.pick("x ¦ y"),
                (_, Some('C')) => text += self.pick("1 ¦ 4 ¦ 7 ¦ 8 ¦ 13 ¦ 31 ¦ 40 ¦ i0 ¦ near ¦ x.b[k]"),
                (_, Some('S')) => text += &self.expand_one(STORES, depth),
                (_, Some('R')) => text += &self.expand_one(REDUCTIONS, depth),
                (_, Some(kind)) => {
                    let &(_, leaves, operations) = EXPRESSIONS.iter().find(|it| it.0 == kind).expect("the kind exists");
                    let is_leaf = depth == 0 || self.below(5) == 0;
                    text += &self.expand_one(if is_leaf { leaves } else { operations }, depth.saturating_sub(1));
                }
                _ => text.push(sign),
            }
        }
        text
    }
}
