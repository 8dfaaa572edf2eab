//! The source of one random program.

use std::fmt::Write;

use super::intrinsics::IMPORTS;

const METHOD_COUNT: usize = 2;
const PARAMETERS: &str = "int i0, int i1, long l0, double d0, Node n0, int[] a0, Op op, float f0";
const LOCALS: &str = "int i2 = i0 ^ 5, i3 = 3; long l1 = i1; double d1 = 0.5; Node n1 = new Node(i1, n0); \
                      int[] a1 = new int[16]; Object o = n1; Integer box = 7; Pair pair = new Pair(i0, 1);";
const RESULT: &str = "return i0 + i1 + i2 + i3 + Long.hashCode(l0 + l1) + Double.hashCode(d0 + d1 + f0) + n1.i + a1[3] \
                      + box + pair.x();";

/// The class `P{seed}`, which extends `tests/generated/Harness.java`.
pub(super) fn program(seed: u64) -> String {
    let mut generator = Generator { state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), ..Generator::default() };
    let references: Vec<_> = (0..METHOD_COUNT).map(|index| format!("P{seed}::m{index}")).collect();
    let mut source = format!(
        "{IMPORTS}import java.util.Arrays;\n\n\
         @SuppressWarnings({{\"cast\", \"divzero\", \"fallthrough\", \"finally\", \"lossy-conversions\"}})\n\
         class P{seed} extends Harness {{\n    Method[] methods() {{ return new Method[] {{{}}}; }}\n",
        references.join(", ")
    );
    for index in 0..METHOD_COUNT {
        generator.cost = 0;
        generator.statements_left = 3 + generator.below(8 * (index + 1));
        let body = generator.block(3 + 3 * index, 2);
        generator.method_costs.push(generator.cost);
        let header = format!("static int m{index}({PARAMETERS})");
        write!(source, "\n    {header} {{\n        {LOCALS}\n{body}        {RESULT}\n    }}\n")
            .expect("it is a string");
    }
    source + "}\n"
}

#[derive(Default)]
pub(super) struct Generator {
    pub(super) state: u64,
    /// About how many statements each finished method runs, and the current one so far.
    pub(super) method_costs: Vec<usize>,
    pub(super) cost: usize,
    pub(super) statements_left: usize,
    /// The number of loops around the current statement. Loop `n` has the label `L{n}` and the counter `k{n}`.
    pub(super) loops: usize,
    pub(super) names: usize,
}

impl Generator {
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (self.state >> 33) as usize % bound
    }

    /// One of the forms, which are separated by ` ¦ `.
    pub(super) fn pick<'a>(&mut self, forms: &'a str) -> &'a str {
        let index = self.below(forms.split(" ¦ ").count());
        forms.split(" ¦ ").nth(index).expect("it was counted")
    }

    /// How often the current statement may run in one call.
    pub(super) fn repetitions(&self) -> usize {
        12usize.pow(self.loops as u32)
    }
}
