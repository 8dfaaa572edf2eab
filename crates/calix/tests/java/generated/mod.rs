//! Random Java programs, held against the stock JVM like the written ones.
//!
//! `CALIX_SEEDS=100..200 cargo test -p calix generated` tries other seeds.

mod expressions;
mod statements;

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::{SCRATCH, repository};

const METHOD_COUNT: usize = 10;
const PARAMETERS: &str = "int i0, int i1, long l0, double d0, Node n0, int[] a0, Op op, float f0";
const LOCALS: &str = "int i2 = i0 ^ 5, i3 = 3; long l1 = i1; double d1 = 0.5; Node n1 = new Node(i1, n0); \
                      int[] a1 = new int[16]; Object o = n1;";
const RESULT: &str =
    "return i0 + i1 + i2 + i3 + Long.hashCode(l0 + l1) + Double.hashCode(d0 + d1 + f0) + n1.i + a1[3];";

/// Writes the programs, and returns their files.
pub fn sources() -> Vec<PathBuf> {
    let folder = Path::new(SCRATCH).join("generated");
    fs::create_dir_all(&folder).expect("the scratch folder is writable");
    let template = fs::read_to_string(repository().join("tests/generated/Template.java")).expect("it is there");
    let write = |seed| {
        let file = folder.join(format!("Seed{seed}.java"));
        fs::write(&file, program(&template, seed)).expect("the scratch folder is writable");
        file
    };
    seeds().map(write).collect()
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("CALIX_SEEDS") else { return 0..4 };
    let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("CALIX_SEEDS is a range such as 100..200")
}

fn program(template: &str, seed: u64) -> String {
    let mut generator = Generator { state: seed, ..Generator::default() };
    let references: Vec<_> = (0..METHOD_COUNT).map(|index| format!("Template::m{index}")).collect();
    let mut methods = format!("METHODS = {{{}}};\n", references.join(", "));
    for index in 0..METHOD_COUNT {
        generator.cost = 0;
        generator.statements_left = 6 + generator.below(24);
        let body = generator.block(8, 2);
        generator.method_costs.push(generator.cost);
        let header = format!("static int m{index}({PARAMETERS})");
        write!(methods, "\n    {header} {{\n        {LOCALS}\n{body}        {RESULT}\n    }}\n")
            .expect("it is a string");
    }
    template.replace("METHODS = {};\n", &methods).replace("Template", &format!("Seed{seed}"))
}

#[derive(Default)]
struct Generator {
    state: u64,
    /// About how many statements each finished method runs, and the current one so far.
    method_costs: Vec<usize>,
    cost: usize,
    statements_left: usize,
    /// The number of loops around the current statement. Loop `n` has the label `L{n}` and the counter `k{n}`.
    loops: usize,
    names: usize,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (self.state >> 33) as usize % bound
    }

    /// One of the forms, which are separated by ` ¦ `.
    fn pick<'a>(&mut self, forms: &'a str) -> &'a str {
        let index = self.below(forms.split(" ¦ ").count());
        forms.split(" ¦ ").nth(index).expect("it was counted")
    }

    /// How often the current statement may run in one call.
    fn repetitions(&self) -> usize {
        12usize.pow(self.loops as u32)
    }
}
