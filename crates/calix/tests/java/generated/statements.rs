//! The grammar of statements. In a form, `@` stands for a block, `$` for a fresh number and `§` for the loop's number.

use super::intrinsics;
use super::source::Generator;

const SIMPLE: &str = "i0 = #I; ¦ i1 = #I; ¦ i2 += #I; ¦ i3 ^= #I; ¦ i2 = #I; ¦ i3++; ¦ l0 = #L; ¦ l1 += #L; ¦ d0 = #D; ¦ \
    d1 += #D; ¦ f0 = #F; ¦ si += #I; ¦ sl ^= #L; ¦ sd = #D; ¦ #N.i = #I; ¦ #N.i += #I; ¦ #N.l = #L; ¦ #N.d = #D; ¦ \
    #N.f = #F; ¦ #N.b += #I; ¦ #N.c = (char) #I; ¦ #N.v = #I; ¦ #A[#x] = #I; ¦ #A[#x] += #I; ¦ BYTES[#x] = (byte) #I; ¦ \
    CHARS[#x] += #I; ¦ LONGS[#x] = #L; ¦ DOUBLES[#x] = #D; ¦ OBJECTS[#x] = #B ? op : #N; ¦ n0 = #N; ¦ \
    box += #I; ¦ pair = new Pair(pair.x() + #I, #L); ¦ n1.bump(#I); n1.bump(1); ¦ n1.next = n1; ¦ n1 = #N; ¦ \
    n1 = new Node(#I, n1); ¦ n1.next = #N; ¦ if (#B) sn = #N; ¦ o = #B ? n0 : op; ¦ if (phase > 1) i2 += ((Node) o).i; ¦ \
    { int t = i0; i0 = i1; i1 = i2; i2 = t; } ¦ a1 = #A.clone(); ¦ a1 = Arrays.copyOf(#A, 16); ¦ \
    a1 = new int[16 + (#I & 3)]; ¦ System.arraycopy(#A, #I & 7, #A, #I & 7, #I & 7); ¦ \
    Arrays.fill(#A, #I & 3, 12, #I); ¦ if (#B && #B && i2 % 3 == 0) return #I; ¦ if (#B && #B && i3 % 3 == 1) throw new Failure(#I);";

/// Loops that are simple enough to lose their checks, and to be unrolled or vectorized. `J` stands for the counter.
const TIGHT_HEADERS: &str = "int J = 0; J < a0.length; J++ ¦ int J = i0 & 3; J < a1.length - 1; J++ ¦ \
    int J = a0.length - 1; J > 0; J-- ¦ int J = 1; J <= Math.min(i1, 44); J++ ¦ int J = 0; J < 15; J += 2";
const TIGHT_BODIES: &str = "a0[J] = a1[J] + i0; ¦ a0[J] += a0[J - 1]; ¦ a1[J + 1] = a1[J] * 3 ^ J; ¦ i2 += a0[J]; ¦ \
    i3 = Math.max(i3, a0[J] - a1[J]); ¦ l1 += a0[J]; ¦ a0[J] = a0[J] > i1 ? i0 : a0[J] >> 1; ¦ d1 += DOUBLES[J] * d0; ¦ \
    BYTES[J] = (byte) (BYTES[J] + CHARS[J]); ¦ LONGS[J] ^= l0 << J; ¦ n1.i += a1[J]; ¦ si += J * i0; ¦ \
    a0[J] = a0[J + (i1 & 1)] & #c; ¦ box += J; ¦ a0[J] = a1[J] = a0[J - 1] + a1[J - 1]; ¦ \
    if (a1[J] > i1) a0[J] = a0[J - 1] + 1; else a0[J] = i0; ¦ BYTES[J] += BYTES[J + 1]; ¦ DOUBLES[J] = DOUBLES[J] * 0.5 + d0;";

const JUMPS: &str = "if (#B) break L§; ¦ if (#B) continue L§;";

const COMPOUND: &str = "if (#B) @ ¦ if (#B) @ ¦ if (#B) @ else @ ¦ if (#B) @ else @ ¦ if (phase > 1) @ ¦ \
    switch (#I & 7) { case 0: @ case 1: @ break; case 2: case 5: @ break; default: @ } ¦ \
    switch ((int) #I) { case -1: @ break; case 3: @ break; case 1000: i2++; case 0x80000000: i3--; } ¦ \
    try @ catch (Failure e$) { i2 += e$.code; } ¦ try @ catch (RuntimeException e$) @ ¦ \
    try @ catch (ArithmeticException | IndexOutOfBoundsException e$) { i3 += 17; } ¦ try @ finally @ ¦ \
    synchronized (#N) @ ¦ synchronized (n1) @ ¦ synchronized (n0) @ i3++; synchronized (n0) @ ¦ \
    synchronized (sn) { synchronized (n1) @ synchronized (sn) @ } ¦ \
    { Node t$ = new Node(#I, n1); synchronized (t$) { i2 += opaqueRead(t$); @ } i3 += t$.i; } ¦ \
    { Node t$ = new Node(#I, null); synchronized (t$) @ i2 += t$.bump(i3); if (#B && #B) sn = t$; }";

/// The loops' headers. Some bounds are near the end of the range of `int`, and some change in the loop.
const LOOPS: &str = "for (int k§ = 0; k§ < a0.length && k§ < 40; k§++) ¦ for (int k§ = 0; k§ < a1.length; k§++) ¦ \
    for (int k§ = 0, e$ = #I & 15; k§ < e$; k§++) ¦ for (int k§ = 0, e$ = Math.min(i0, 20); k§ <= e$; k§++) ¦ \
    for (int k§ = a1.length - 1; k§ >= 0; k§--) ¦ for (int k§ = #I & 3; k§ < 14; k§ += 3) ¦ \
    for (int k§ = Math.min(i1, 30); k§ > 0; k§ -= 2) ¦ for (int k§ = 0; k§ < 4; k§++) ¦ \
    for (int k§ = 0; k§ < (i2 & 15); k§++) ¦ for (int k§ = i0, e$ = i0 + 9; k§ < e$; k§++) ¦ \
    for (int k§ = i1, e$ = i1 + 6; k§ != e$; k§++) ¦ for (int k§ = 1; k§ < 14; k§ <<= 1)";

const MAX_LOOP_DEPTH: usize = 2;

impl Generator {
    /// Up to `length` statements, each on lines of its own.
    pub(super) fn block(&mut self, length: usize, indent: usize) -> String {
        let count = length - self.below(length / 2 + 1);
        (0..count).map(|_| format!("{}{}\n", "    ".repeat(indent), self.statement(indent))).collect()
    }

    fn statement(&mut self, indent: usize) -> String {
        self.cost += self.repetitions();
        self.statements_left = self.statements_left.saturating_sub(1);
        match self.below(10) {
            0 | 1 if self.statements_left > 0 && self.loops < MAX_LOOP_DEPTH => {
                let header = self.pick(LOOPS);
                let header = self.instantiate(&format!("L§: {header} "), self.loops, indent);
                self.loops += 1;
                let body = self.instantiate("@", 0, indent);
                self.loops -= 1;
                header + &body
            }
            2..=4 if self.statements_left > 0 => {
                let form = self.pick(COMPOUND);
                self.instantiate(form, 0, indent)
            }
            5 if self.loops > 0 => {
                let (form, target) = (self.pick(JUMPS), self.below(self.loops));
                self.instantiate(form, target, indent)
            }
            6 if self.loops < MAX_LOOP_DEPTH => {
                self.cost += 16 * self.repetitions();
                let (header, body) = (self.pick(TIGHT_HEADERS), self.pick(TIGHT_BODIES));
                self.instantiate(&format!("for ({header}) {body}").replace('J', "j$"), 0, indent)
            }
            7 => {
                self.cost += 4 * self.repetitions();
                let form = self.pick(intrinsics::STATEMENTS);
                self.instantiate(form, 0, indent)
            }
            _ => {
                let form = self.pick(SIMPLE);
                self.instantiate(form, 0, indent)
            }
        }
    }

    fn instantiate(&mut self, form: &str, loop_number: usize, indent: usize) -> String {
        self.names += 1;
        let form = form.replace('$', &self.names.to_string()).replace('§', &loop_number.to_string());
        let depth = 1 + self.below(3);
        let form = self.expand(&form, depth);
        let mut parts = form.split('@');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            text += &format!("{{\n{}{}}}{part}", self.block(2, indent + 1), "    ".repeat(indent));
        }
        text
    }
}
