//! The whole pipeline against the evaluator, on random structured programs with loops, arrays, objects and locks.

use std::fmt::Write;

use calix_compiler::phases::{Options, optimize, optimize_guest};
use calix_ir::parse;
use libtest_mimic::Trial;
use proptest::collection::vec;
use proptest::prelude::any;

use crate::laws::Choices;
use crate::world::{Unit, World, observe};
use crate::{check_property, require};

const ARGUMENTS: [&str; 5] = [
    "0 3 [1,2,3,4,5,6] square square",
    "2 5 [5,0,2,1,1,3,9,2] circle same",
    "4 1 [3,1] square null",
    "-1 2147483647 [0,0,0,7] circle square",
    "2147483645 2147483647 [] square same",
];
/// The variables are three ints, then three shapes; a loop adds its counter.
const INTS: usize = 3;
const SHAPES: usize = 3;
const MAX_DEPTH: usize = 3;

pub fn trials() -> Vec<Trial> {
    let trial = |name, is_guest| {
        let programs = move || (vec(any::<u16>(), 0..300), any::<bool>());
        Trial::test(name, move || {
            check_property(600, programs(), |(choices, is_wary)| check(choices, is_wary, is_guest))
        })
    };
    vec![trial("programs::pipeline", false), trial("programs::guest pipeline", true)]
}

fn check(choices: Vec<u16>, is_wary: bool, is_guest: bool) -> Result<(), String> {
    let (world, text) = (World { is_wary }, Program::generate(Choices(choices.into_iter())));
    let (before, mut after) = (parse(&text, &world)?, parse(&text, &world)?);
    after.summaries = Some(&world);
    after.settings.vector_unit = Some(if is_wary { &Unit::Masking } else { &Unit::Plain });
    let options = Options { verify: true, ..Options::default() };
    let optimize = if is_guest { optimize_guest } else { optimize };
    optimize(&mut after, &options).map_err(|failure| format!("{failure}\n{text}\n{}", after.graph))?;
    for arguments in ARGUMENTS {
        let expected = observe(&before, arguments).map_err(|fault| format!("{fault} in the original\n{text}"))?;
        let seen =
            observe(&after, arguments).map_err(|fault| format!("{fault} for {arguments}\n{text}\n{}", after.graph))?;
        let is_early_exit =
            !is_wary && ["LoopPredicate", "SameMonitor"].iter().any(|guess| seen.summary.starts_with(guess));
        // A guest's guards resume further back, though not its last deoptimization.
        let [reason, expected_reason] = [&seen, &expected].map(|it| it.summary.split_once(" at ").map(|parts| parts.0));
        let is_early_exit =
            is_early_exit || is_guest && reason == expected_reason && reason.is_some_and(|it| it != "Unresolved");
        require!(seen == expected || is_early_exit, "{arguments}: {seen:?}, not {expected:?}\n{text}\n{}", after.graph);
    }
    Ok(())
}

struct Program {
    choices: Choices,
    text: String,
    variables: Vec<String>,
    locks: Vec<String>,
    names: usize,
    depth: usize,
}

impl Program {
    fn generate(choices: Choices) -> String {
        let text = "b0:\n%x = Parameter[0] : Int\n%y = Parameter[1] : Int\n%a = Parameter[2] : Ref class5 exact\n\
                    %p = Parameter[3] : Ref class1\n%q = Parameter[4] : Ref class1\n";
        let variables = ["%x", "%y", "1", "%p", "%q", "%p"].map(String::from).into();
        let mut program = Self { choices, text: text.into(), variables, locks: Vec::new(), names: 0, depth: 0 };
        while program.choices.0.len() > 0 {
            program.statement();
        }
        let (kept, result) = (program.choices.below(2), program.variables[..INTS].join(", "));
        program.line(format_args!("Deoptimize[Unresolved] @(State[0] {result}, {})", ["_", "%q"][kept]));
        program.text
    }

    fn line(&mut self, text: std::fmt::Arguments) {
        writeln!(self.text, "{text}").expect("a string takes any text");
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn define(&mut self, text: String) -> String {
        let name = self.fresh("%");
        self.line(format_args!("{name} = {text}"));
        name
    }

    /// Some variables are dead in it, so that objects die.
    fn state(&mut self) -> String {
        let live = INTS + self.choices.pick(&[0, 1, 1, SHAPES]);
        format!("@(State[{} {live}] {})", self.names, [&self.variables[..live], &self.locks].concat().join(", "))
    }

    fn guard(&mut self, kind: &str, condition: String) -> String {
        let state = self.state();
        self.define(format!("Guard[{kind}] {condition} {state}"))
    }

    fn non_null(&mut self, value: &str, class: &str) -> String {
        let guard = self.guard("false NullCheck", format!("(IsNull {value})"));
        self.define(format!("Cast {value}, {guard} : Ref {class} Never"))
    }

    fn shape(&mut self) -> String {
        self.choices.pick(&self.variables[INTS..INTS + SHAPES])
    }

    fn object(&mut self) -> String {
        let shape = self.shape();
        self.non_null(&shape, "class1")
    }

    fn element(&mut self) -> String {
        let (array, index) = (self.non_null("%a", "class5 exact"), self.int());
        let guard = self.guard("true BoundsCheck", format!("(Below {index}, (ArrayLength {array}))"));
        format!("{array}, {index}, {guard}")
    }

    fn int(&mut self) -> String {
        let text = match self.choices.below(12) {
            0..=2 if self.variables.len() > INTS + SHAPES => {
                return self.choices.pick(&self.variables[INTS + SHAPES..]);
            }
            0..=4 => return self.choices.pick(&self.variables[..INTS]),
            5 | 6 => return self.choices.pick(&["0", "1", "2", "3", "-1"]).into(),
            7 => format!(
                "{} {}, {}",
                self.choices.pick(&["Add", "Add", "Mul"]),
                self.int(),
                self.choices.pick(&[1, -1, 2, 7])
            ),
            8 => format!("{} {}, {}", self.choices.pick(&["Add", "Sub", "And", "Mul", "Min"]), self.int(), self.int()),
            9 => format!("Load[Int field{}] {}", self.choices.below(2), self.object()),
            10 => format!("ArrayLength {}", self.non_null("%a", "class5 exact")),
            _ => format!("Load[Int Element] {}", self.element()),
        };
        self.define(text)
    }

    fn condition(&mut self) -> String {
        match self.choices.below(6) {
            0 => format!("(IsNull {})", self.shape()),
            1 => format!("(Equal {}, {})", self.shape(), self.shape()),
            2 => format!("(InstanceOf[class2] {})", self.shape()),
            _ => format!("({} {}, {})", self.choices.pick(&["Less", "Less", "Equal", "Below"]), self.int(), self.int()),
        }
    }

    fn statements(&mut self) {
        self.depth += 1;
        (0..self.choices.below(5)).for_each(|_| self.statement());
        self.depth -= 1;
    }

    fn statement(&mut self) {
        let (int, shape) = (self.choices.below(INTS), INTS + self.choices.below(SHAPES));
        let effect = match self.choices.below(if self.depth < MAX_DEPTH { 23 } else { 14 }) {
            0..=2 => return self.variables[int] = self.int(),
            3 if self.choices.below(2) == 0 => {
                let text = format!("Box[class8 object1 -1 Int 32 field3] {} {}", self.int(), self.state());
                let boxed = self.define(text);
                self.branch("(Less %x, 1)".into(), |this, _| {
                    (0..this.choices.below(2)).for_each(|_| this.variables[int] = this.int())
                });
                let locks: String = self.locks.iter().map(|object| format!(", {object}")).collect();
                self.line(format_args!("Guard[false Unreached] (Equal %y, 1) @(State[0 1] {boxed}{locks})"));
                self.variables[int] = self.define(format!("Load[Int field3] {boxed}"));
                let state = self.state();
                format!("Checkpoint {state}")
            }
            3..=5 => {
                let text = format!("New[class{}] {}", self.choices.pick(&[2, 3, 3]), self.state());
                return self.variables[shape] = self.define(text);
            }
            6 => return self.variables[shape] = if self.choices.below(4) == 0 { "null".into() } else { self.shape() },
            7 if self.choices.below(2) == 0 => {
                let (condition, old) = (self.condition(), self.object());
                let kept = std::mem::replace(&mut self.variables[shape], old);
                self.branch(condition, |this, side| {
                    if side == 0 {
                        let text = format!("New[class3] {}", this.state());
                        this.variables[shape] = this.define(text);
                    }
                });
                let merged = std::mem::replace(&mut self.variables[shape], kept);
                let text = format!("Load[Int field0] {}", self.non_null(&merged, "class1"));
                return self.variables[int] = self.define(text);
            }
            7 => {
                let text = format!("Load[Ref field4] {} : Ref class1", self.object());
                let (loaded, fallback) = (self.define(text), self.variables[shape].clone());
                return self.branch(format!("(IsNull {loaded})"), |this, side| {
                    this.variables[shape] = [&fallback, &loaded][side].clone()
                });
            }
            8 | 9 => format!("Store[Int field{}] {}, {}", self.choices.below(2), self.object(), self.int()),
            10 | 11 => format!("Store[Ref field4 barrier] {}, {}", self.object(), self.shape()),
            12 => format!("Store[Int Element] {}, {}", self.element(), self.int()),
            13 => format!("Call[Unwind method1] {} {}", self.object(), self.state()),
            14..=16 => {
                let condition = self.condition();
                return self.branch(condition, |this, _| this.statements());
            }
            17 | 18 => return self.counted_loop(),
            _ => {
                let (object, state) = (self.object(), self.state());
                self.line(format_args!("MonitorEnter {object} {state}"));
                self.locks.push(object.clone());
                self.statements();
                self.locks.pop();
                format!("MonitorExit {object}")
            }
        };
        self.line(format_args!("{effect}"));
    }

    fn stamp(index: usize) -> &'static str {
        if (INTS..INTS + SHAPES).contains(&index) { "Ref class1" } else { "Int" }
    }

    fn branch(&mut self, condition: String, arm: impl Fn(&mut Self, usize)) {
        let ([first, second, merge], before) = (["b"; 3].map(|prefix| self.fresh(prefix)), self.variables.clone());
        self.line(format_args!("Branch {condition} -> {first}, {second}"));
        let [left, right] = [(0, first), (1, second)].map(|(side, block)| {
            self.line(format_args!("{block}:"));
            arm(self, side);
            self.line(format_args!("Jump -> {merge}"));
            std::mem::replace(&mut self.variables, before.clone())
        });
        self.line(format_args!("{merge}:"));
        for index in 0..INTS + SHAPES {
            self.variables[index] =
                self.define(format!("Phi {}, {} : {}", left[index], right[index], Self::stamp(index)));
        }
    }

    /// A second counter ends the loop after a few iterations, whatever the first does.
    fn counted_loop(&mut self) {
        let (start, limit, stride) = (self.int(), self.int(), self.choices.pick(&[1, 1, 1, -1, 2, -3]));
        let [header, body, rest, exit, stuck] = ["b"; 5].map(|prefix| self.fresh(prefix));
        self.line(format_args!("Jump -> {header}\n{header}:"));
        self.variables.push(start);
        let phis: Vec<_> = (0..self.variables.len()).map(|_| self.fresh("%")).collect();
        let (firsts, fuel) = (std::mem::replace(&mut self.variables, phis.clone()), self.fresh("%"));
        let (state, counter, header_end) = (self.state(), &phis[phis.len() - 1], self.text.len());
        self.line(format_args!("Poll {state}"));
        if self.choices.below(4) == 0 {
            self.variables[0] = self.int();
        }
        let (at_exit, tested) =
            (self.variables.clone(), format!("(Add {counter}, {})", self.choices.pick(&[0, 0, 0, 1, -2])));
        let (low, high) = if stride > 0 { (&tested, &limit) } else { (&limit, &tested) };
        let comparison = self.choices.pick(&["Less", "Less", "LessOrEqual"]);
        self.line(format_args!("Branch ({comparison} {low}, {high}) -> {body} 0.95, {exit} 0.05\n{body}:"));
        let exits: String = self.locks.iter().rev().map(|object| format!("MonitorExit {object}\n")).collect();
        self.line(format_args!(
            "Branch (Equal {fuel}, 1L) -> {stuck} 0, {rest} 1\n{stuck}:\n{exits}Return {counter}\n{rest}:"
        ));
        self.statements();
        self.line(format_args!("Jump -> {header}\n{exit}:"));
        self.variables[phis.len() - 1] = format!("(Add {counter}, {stride})");
        let mut definitions = format!("{fuel} = Phi 4096L, (Shr {fuel}, 1) : Long\n");
        for (index, phi) in phis.iter().enumerate() {
            definitions +=
                &format!("{phi} = Phi {}, {} : {}\n", firsts[index], self.variables[index], Self::stamp(index));
        }
        self.text.insert_str(header_end, &definitions);
        self.variables = at_exit;
        self.variables.pop();
    }
}
