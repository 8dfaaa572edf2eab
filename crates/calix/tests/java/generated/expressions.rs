//! The grammar of expressions. In a form, `#` and a letter stand for an expression of one kind.

use super::intrinsics;
use super::source::Generator;

/// No method runs many more statements than this.
const CALL_BUDGET: usize = 600;

/// For each kind: its letter, the forms that end the recursion, and the others.
const KINDS: &[(char, &str, &str)] = &[
    (
        'I',
        "i0 ¦ i1 ¦ i2 ¦ i3 ¦ #k ¦ #k ¦ #c ¦ #c ¦ si ¦ n1.i ¦ n0.i ¦ a0.length",
        "(#I + #I) ¦ (#I + #c) ¦ (#I - #I) ¦ (#I * #I) ¦ (#I * #c) ¦ (#I & #I) ¦ (#I | #I) ¦ (#I ^ #I) ¦ (#I << #I) ¦ \
         (#I >> #I) ¦ (#I >>> #I) ¦ (#I >>> #c) ¦ (#I / (#I | 1)) ¦ (#I / #d) ¦ (#I % #d) ¦ (#I % (i1 + phase - 3)) ¦ (-#I) ¦ (~#I) ¦ \
         ((byte) #I) ¦ ((char) #I) ¦ ((short) #I) ¦ ((int) #L) ¦ ((int) #D) ¦ ((int) #F) ¦ (#B ? #I : #I) ¦ \
         (#B ? 1 : 0) ¦ #A[#x] ¦ #A[#x] ¦ BYTES[#x] ¦ CHARS[#x] ¦ #N.i ¦ #N.b ¦ #N.c ¦ #N.v ¦ #N.weight() ¦ \
         #N.bump(#I) ¦ op.apply(#I) ¦ #m ¦ #m ¦ #m ¦ #m ¦ opaqueRead(#N) ¦ opaqueStore(#N) ¦ opaqueHolds(#N) ¦ \
         #i ¦ #i ¦ pair.x() ¦ (box + 1) ¦ new int[] {#I, #I, 3}[#I & 1] ¦ Math.min(#I, #I) ¦ Math.max(#I, #I) ¦ Math.abs(#I) ¦ \
         Math.addExact(i0, #k) ¦ Math.floorMod(#I, #d) ¦ Integer.bitCount(#I) ¦ Integer.numberOfLeadingZeros(#I) ¦ \
         Long.numberOfTrailingZeros(#L) ¦ Integer.rotateLeft(#I, #I) ¦ Integer.reverseBytes(#I) ¦ \
         Integer.compareUnsigned(#I, #I) ¦ Integer.divideUnsigned(#I, #d) ¦ Long.compare(#L, #L) ¦ \
         Double.compare(#D, #D) ¦ Float.floatToIntBits(#F) ¦ Integer.valueOf(#I).intValue() ¦ new Pair(#I, #L).x() ¦ \
         new Pair(#I, #L).hashCode() ¦ apply((x, y) -> x * 3 - y, #I, #I) ¦ (i2++) ¦ (i3 += #I) ¦ \
         \"0123456789abcdéĀ\".charAt(#x) ¦ (\"\" + #I).length()",
    ),
    (
        'L',
        "l0 ¦ l1 ¦ sl ¦ n1.l ¦ #w ¦ ((long) #k)",
        "(#L + #L) ¦ (#L - #L) ¦ (#L * #L) ¦ (#L & #L) ¦ (#L | #L) ¦ (#L ^ #L) ¦ (#L << #I) ¦ (#L >> #I) ¦ \
         (#L >>> #I) ¦ (#L / (#L | 1)) ¦ (#L / #d) ¦ (#L % #w) ¦ (-#L) ¦ ((long) #I) ¦ (#I & 0xffffffffL) ¦ \
         ((long) #D) ¦ ((long) #F) ¦ (#B ? #L : #L) ¦ LONGS[#x] ¦ #N.l ¦ Math.max(#L, #L) ¦ Math.abs(#L) ¦ \
         Math.multiplyHigh(#L, #L) ¦ Math.multiplyExact(l0, #k) ¦ Math.round(#D) ¦ Double.doubleToLongBits(#D) ¦ \
         Long.valueOf(#L).longValue() ¦ Long.rotateRight(#L, #I) ¦ #l",
    ),
    (
        'D',
        "d0 ¦ d1 ¦ sd ¦ n1.d ¦ 0.0 ¦ (-0.0) ¦ 1.0 ¦ 2.0 ¦ 0.1 ¦ 1e18",
        "(#D + #D) ¦ (#D - #D) ¦ (#D * #D) ¦ (#D / #D) ¦ (#I % 2.5) ¦ (-#D) ¦ ((double) #I) ¦ ((double) #L) ¦ \
         ((double) #F) ¦ (#B ? #D : #D) ¦ DOUBLES[#x] ¦ #N.d ¦ Math.sqrt(#D) ¦ Math.abs(#D) ¦ Math.min(#D, #D) ¦ \
         Math.max(#D, #D) ¦ Math.floor(#D) ¦ Math.rint(#D) ¦ Math.signum(#D) ¦ #u",
    ),
    (
        'F',
        "f0 ¦ n1.f ¦ 1.5f ¦ 0f",
        "(#F + #F) ¦ (#F * #F) ¦ (#F / #F) ¦ (-#F) ¦ ((float) #I) ¦ ((float) #L) ¦ ((float) #D) ¦ Math.max(#F, #F) ¦ #f",
    ),
    (
        'B',
        "(phase > 0) ¦ (phase == 2) ¦ (i0 < i1) ¦ (#k < i2) ¦ (n0 == null) ¦ (o instanceof Node) ¦ ((i0 & 1) == 0)",
        "(#I #r #I) ¦ (#I #r #I) ¦ (#I #r #c) ¦ (#I #r #c) ¦ (#L #r #L) ¦ (#D #r #D) ¦ (#F #r #F) ¦ (!#B) ¦ \
         (#B && #B) ¦ (#B || #B) ¦ (#B ^ #B) ¦ (#N == #N) ¦ (#N != null) ¦ (#N instanceof Heavy) ¦ \
         (op instanceof Add) ¦ (#A == a1) ¦ (OBJECTS[#x] instanceof Op)",
    ),
    (
        'N',
        "n0 ¦ n1 ¦ n1 ¦ sn",
        "n0 ¦ n1 ¦ new Node(#I, #N) ¦ new Heavy(#I, n1) ¦ (#B ? #N : #N) ¦ opaqueReturn(#N, #N) ¦ n1.next ¦ \
         (o instanceof Node ? (Node) o : n1)",
    ),
    ('A', "a0 ¦ a0 ¦ a1", "a0 ¦ a0 ¦ a1 ¦ a1 ¦ (#B ? a0 : a1)"),
    // An index, which is nearly always in bounds.
    (
        'x',
        "(#k & 15) ¦ (i2 & 15) ¦ 0 ¦ 3 ¦ 15",
        "(#I & 15) ¦ (#I & 7) ¦ (#I >>> 28) ¦ (#I & 15) ¦ #k ¦ #k ¦ #k ¦ (#k + 1) ¦ (15 - #k)",
    ),
    ('c', "0 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ 8 ¦ 31 ¦ 32 ¦ 255 ¦ 1000 ¦ (-1) ¦ (-7) ¦ 0x7fffffff ¦ 0x80000000", "#c"),
    ('d', "1 ¦ 2 ¦ 3 ¦ 7 ¦ 8 ¦ 10 ¦ 641 ¦ (-1) ¦ (-4) ¦ (-5) ¦ 0x7fffffff ¦ 0x80000000", "#d"),
    ('w', "1L ¦ (-1L) ¦ 10L ¦ 0x100000000L ¦ 0xffffffffL ¦ 1000000007L ¦ Long.MAX_VALUE ¦ Long.MIN_VALUE", "#w"),
    ('r', "< ¦ <= ¦ > ¦ >= ¦ == ¦ !=", "#r"),
];

impl Generator {
    /// Replaces each placeholder of `form` by an expression that is nested at most `depth` deep.
    pub(super) fn expand(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('#');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (kind, rest) = part.split_at(1);
            text += &self.expression(kind.parse().expect("it is one letter"), depth);
            text += rest;
        }
        text
    }

    fn expression(&mut self, kind: char, depth: usize) -> String {
        match kind {
            'k' if self.loops > 0 => format!("k{}", self.below(self.loops)),
            'k' => "(i1 & 7)".into(),
            'm' => self.call(),
            _ => {
                let &(_, leaves, others) =
                    KINDS.iter().chain(intrinsics::KINDS).find(|entry| entry.0 == kind).expect("the kind is known");
                let forms = if depth == 0 || self.below(4) == 0 { leaves } else { others };
                let form = self.pick(forms);
                self.expand(form, depth.saturating_sub(1))
            }
        }
    }

    fn call(&mut self) -> String {
        let callee = self.below(self.method_costs.len() + 1);
        match self.method_costs.get(callee).map(|cost| self.cost + (cost + 10) * self.repetitions()) {
            Some(total) if total <= CALL_BUDGET => {
                self.cost = total;
                self.expand(&format!("m{callee}(#I, #I, #L, #D, #N, #A, op, #F)"), 0)
            }
            _ => "i2".into(),
        }
    }
}
