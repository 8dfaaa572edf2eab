//! Laws of stamps, and the simplifier against the evaluator on random expressions.

use calix_code::ClassId;
use calix_ir::{Binary, Comparison, Division, IntStamp, Nullness, RefStamp, Stamp, Type, Unary, parse};
use libtest_mimic::Trial;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::files::apply;
use crate::world::{CLASS_COUNT, World, observe};
use crate::{check_property, require};

const WORLD: World = World { is_wary: false };

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("laws::integer stamps", || {
            check_property(2000, (vec(number(), 2), vec(number(), 2), number()), integer_stamps)
        }),
        Trial::test("laws::reference stamps", || {
            check_property(2000, [reference_stamp(), reference_stamp()], reference_stamps)
        }),
        Trial::test("laws::expressions", || {
            check_property(3000, (vec(any::<u16>(), 0..60), vec(number(), 8)), expression)
        }),
    ]
}

/// Mostly small, or near a power of two.
fn number() -> impl Strategy<Value = i64> {
    let near_power = (select(vec![0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 30, 31, 32, 62, 63]), -2..3i64, any::<bool>());
    let near_power = near_power.prop_map(|(bit, offset, negated)| {
        (1i64 << bit).wrapping_mul(if negated { -1 } else { 1 }).wrapping_add(offset)
    });
    prop_oneof![3 => -4..9i64, 4 => near_power, 1 => any::<i64>()]
}

fn integer_stamps((left, right, probe): (Vec<i64>, Vec<i64>, i64)) -> Result<(), String> {
    for ty in [Type::Int, Type::Long] {
        let of = |values: &[i64]| {
            IntStamp::constant(ty, ty.wrap(values[0])).union(IntStamp::constant(ty, ty.wrap(values[1])))
        };
        let (a, b) = (of(&left), of(&right));
        for value in left.iter().chain(&right).chain([&probe]).map(|&value| ty.wrap(value)) {
            require!(a.union(b).contains(value) || !(a.contains(value) || b.contains(value)), "a union loses {value}");
            let is_in_both = a.intersect(b).is_some_and(|both| both.contains(value));
            require!(is_in_both == (a.contains(value) && b.contains(value)), "an intersection errs on {value}");
        }
    }
    Ok(())
}

fn reference_stamp() -> impl Strategy<Value = Stamp> {
    (0..CLASS_COUNT, any::<bool>(), select(Nullness::ALL)).prop_map(|(class, exact, nullness)| match nullness {
        Nullness::Always => Stamp::NULL,
        _ if exact => Stamp::Ref(RefStamp { nullness, ..Stamp::exactly(ClassId(class)).reference() }),
        _ => Stamp::Ref(RefStamp { nullness, ..Stamp::instance(ClassId(class), &WORLD).reference() }),
    })
}

fn reference_stamps([a, b]: [Stamp; 2]) -> Result<(), String> {
    for value in (0..CLASS_COUNT).map(|class| Stamp::exactly(ClassId(class))).chain([Stamp::NULL]) {
        let is_in = |stamp| value.implies(stamp, &WORLD);
        require!(is_in(a.union(b, &WORLD)) || !(is_in(a) || is_in(b)), "a union loses {value}");
        require!(a.intersect(b, &WORLD).is_some_and(is_in) || !(is_in(a) && is_in(b)), "an intersection loses {value}");
        require!(!a.implies(b, &WORLD) || !is_in(a) || is_in(b), "an implication loses {value}");
    }
    Ok(())
}

/// Turns a list of numbers into decisions. When it runs out each is the first choice, so shrinking ends the output.
pub struct Choices(pub std::vec::IntoIter<u16>);

impl Choices {
    pub fn below(&mut self, count: usize) -> usize {
        usize::from(self.0.next().unwrap_or(0)) % count
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

struct Expressions {
    choices: Choices,
    numbers: Vec<i64>,
    /// Expressions made so far, which are used again so that rules with a repeated operand fire.
    made: Vec<(Type, String)>,
}

impl Expressions {
    fn constant(&mut self, ty: Type) -> String {
        let number = self.choices.pick(&self.numbers);
        match ty {
            Type::Int => ty.wrap(number).to_string(),
            Type::Long => format!("{number}L"),
            _ => format!("{}D", self.choices.pick(&["0.0", "-0.0", "1.0", "2.0", "0.5", "3.0", "NaN", "inf", "1e300"])),
        }
    }

    fn value(&mut self, ty: Type) -> String {
        let earlier: Vec<_> = self.made.iter().filter(|made| made.0 == ty).map(|made| made.1.clone()).collect();
        let other = self.choices.pick(&[Type::Int, Type::Long, Type::Double]);
        let text = match self.choices.below(16) {
            0..=2 => return self.choices.pick(&earlier),
            3..=5 => return self.constant(ty),
            6 => format!("Select {}, {}, {}", self.condition(), self.value(ty), self.value(ty)),
            7 if other != ty => format!("Convert[Numeric] {}", self.value(other)),
            _ if ty == Type::Double => {
                let op = self.choices.pick(&Binary::ALL[..=Binary::Max as usize]);
                format!("{op} {}, {}", self.value(ty), self.value(ty))
            }
            8 if ty == Type::Int => {
                format!("ThreeWay[{}] {}, {}", self.choices.pick(&[-1, 1]), self.value(other), self.value(other))
            }
            8 => format!("Convert[ZeroExtend] {}", self.value(Type::Int)),
            9 if ty == Type::Int => {
                format!("{} {}", self.choices.pick(&Unary::ALL[..=Unary::ToChar as usize]), self.value(ty))
            }
            9 => format!("{} {}", self.choices.pick(&Unary::ALL[..=Unary::Abs as usize]), self.value(ty)),
            10 => {
                let (one, divisor) = (if ty == Type::Int { "1" } else { "1L" }, self.value(ty));
                let divisor =
                    if divisor.starts_with(['%', '(', '0']) { format!("(Or {divisor}, {one})") } else { divisor };
                format!("{} {}, {divisor}, %check", self.choices.pick(Division::ALL), self.value(ty))
            }
            11 | 12 => {
                let op = self.choices.pick(&[Binary::Shl, Binary::Shr, Binary::UShr, Binary::RotateLeft]);
                format!("{op} {}, {}", self.value(ty), self.value(Type::Int))
            }
            _ => {
                use Binary::*;
                format!(
                    "{} {}, {}",
                    self.choices.pick(&[Add, Add, Sub, Sub, Mul, Min, Max, And, And, Or, Xor]),
                    self.value(ty),
                    self.value(ty)
                )
            }
        };
        self.made.push((ty, format!("({text} : {ty})")));
        format!("({text} : {ty})")
    }

    fn condition(&mut self) -> String {
        let ty = self.choices.pick(&[Type::Int, Type::Int, Type::Long, Type::Double]);
        let comparison = self.choices.pick(&Comparison::ALL[..if ty.is_integer() { 4 } else { 3 }]);
        format!("({comparison} {}, {})", self.value(ty), self.value(ty))
    }
}

fn expression((choices, numbers): (Vec<u16>, Vec<i64>)) -> Result<(), String> {
    let ints = [numbers[0], numbers[1], numbers[2]].map(|number| Type::Int.wrap(number));
    let arguments = format!("{} {} {} {}", ints[0], ints[1], numbers[3], (numbers[4] as f64).to_bits() as i64);
    let made = [(Type::Int, "%a"), (Type::Int, "%b"), (Type::Long, "%c"), (Type::Double, "%d")]
        .map(|(ty, name)| (ty, name.into()));
    let mut expressions = Expressions { choices: Choices(choices.into_iter()), numbers, made: made.into() };
    let results = [
        expressions.value(Type::Int),
        expressions.value(Type::Long),
        format!("(Select {}, 1, 0)", expressions.condition()),
    ];
    let text = format!(
        "b0:\n%a = Parameter[0] : Int\n%b = Parameter[1] : Int from {} to {}\n%c = Parameter[2] : Long\n\
         %d = Parameter[3] : Double\n%check = Anchor\nDeoptimize[Unreached] @(State[0] {})",
        ints[1].min(ints[2]),
        ints[1].max(ints[2]),
        results.join(", ")
    );
    let mut e = parse(&text, &WORLD)?;
    let expected = observe(&e, &arguments)?;
    for phase in ["simplify", "lower"] {
        apply(&mut e, phase)?;
        require!(
            observe(&e, &arguments)? == expected,
            "{phase} changes the result for {arguments} of\n{text}\n{}",
            e.graph
        );
    }
    Ok(())
}
