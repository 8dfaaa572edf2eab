//! The classes, constant objects and methods that every test graph may use.

use calix_code::{ClassId, Dependency, FieldId, MethodId, ObjectId, Reason, Speculation};
use calix_ir::{
    Callee, ClassFacts, Constant, Editor, Escape, Heap, Kind, Leak, Oracle, Outcome, Role, Species, Summaries, Summary,
    Type, Vector, VectorAccess, VectorUnit, evaluate,
};

const OBJECT: ClassId = ClassId(0);
const SHAPE: ClassId = ClassId(1);
/// A final subclass of `Shape` that implements `Round`.
const CIRCLE: ClassId = ClassId(2);
/// A subclass of `Shape`.
const SQUARE: ClassId = ClassId(3);
const ROUND: ClassId = ClassId(4);
const INTS: ClassId = ClassId(5);
const OBJECTS: ClassId = ClassId(6);
const SHAPES: ClassId = ClassId(7);
pub const CLASS_COUNT: u32 = 8;

/// `object0` is a circle in which this field is the constant 7.
const CONSTANT_FIELD: FieldId = FieldId(9);
/// The cache for boxes of `class8`, whose `field3` holds -1, 0 and 1.
const BOXES: ObjectId = ObjectId(1);
const BOX: ClassId = ClassId(8);
/// Fields from this one up to the constant one hold references.
const FIRST_REFERENCE_FIELD: FieldId = FieldId(4);

pub struct World {
    /// Whether every guess has failed before.
    pub is_wary: bool,
}

impl Oracle for World {
    fn class_facts(&self, class: ClassId) -> ClassFacts {
        let plain = ClassFacts { superclass: Some(OBJECT), ..ClassFacts::default() };
        match class {
            OBJECT => ClassFacts::default(),
            CIRCLE | SQUARE => ClassFacts { superclass: Some(SHAPE), is_final: class == CIRCLE, ..plain },
            ROUND => ClassFacts { is_interface: true, superclass: None, ..plain },
            INTS => ClassFacts { element: Some(Kind::Int), is_final: true, ..plain },
            OBJECTS => ClassFacts { element: Some(Kind::Ref), component: Some(OBJECT), ..plain },
            SHAPES => ClassFacts { element: Some(Kind::Ref), component: Some(SHAPE), ..plain },
            _ => plain,
        }
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        class == supertype
            || matches!(
                (class, supertype),
                (_, OBJECT) | (CIRCLE | SQUARE, SHAPE) | (CIRCLE, ROUND) | (SHAPES, OBJECTS)
            )
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        if object == BOXES { OBJECTS } else { CIRCLE }
    }

    fn array_length(&self, object: ObjectId) -> Option<i32> {
        (object == BOXES).then_some(3)
    }

    fn constant_field(&self, _: ObjectId, field: FieldId) -> Option<Constant> {
        (field == CONSTANT_FIELD).then_some(Constant::Int(7))
    }

    fn constant_element(&self, _: ObjectId, _: i32) -> Option<Constant> {
        None
    }

    fn constant_metadata(&self, class: ClassId, offset: i32, _: Kind) -> Option<Constant> {
        self.class_facts(class).component.filter(|_| offset == calix_layout::class::COMPONENT).map(Constant::Class)
    }

    fn has_failed(&self, _: Speculation, _: Reason) -> bool {
        self.is_wary
    }
}

/// `method1` only uses its argument, `method2` returns it, and `method3` uses it while `Square` is a leaf. Any other
/// keeps it.
impl Summaries for World {
    fn of(&self, callee: Callee, _: usize, _: Role) -> Summary {
        let Some(MethodId(method @ 1..=3)) = callee.method() else { return Summary::leaking(Leak::UnknownCallee) };
        let dependencies = Vec::from_iter((method == 3).then_some(Dependency::LeafClass(SQUARE)));
        Summary { escape: Escape::NoEscape, is_returned: method == 2, leak: None, dependencies }
    }

    fn collector_publishes(&self, _: ClassId) -> bool {
        false
    }
}

/// A machine that does everything with four ints.
#[derive(Debug, PartialEq)]
pub enum Unit {
    Plain,
    Masking,
}

impl VectorUnit for Unit {
    fn size(&self) -> u32 {
        16
    }

    fn computes(&self, _: Vector, _: Type, _: Type) -> bool {
        true
    }

    fn loads(&self, _: VectorAccess, _: Species) -> bool {
        true
    }

    fn stores(&self, _: VectorAccess, _: Species) -> bool {
        true
    }

    fn masks_cheaply(&self) -> bool {
        *self == Self::Masking
    }
}

/// What can be seen of a run, with objects numbered in the order in which they are met.
#[derive(Debug, PartialEq)]
pub struct Observation {
    /// `6`, `void`, `threw` or `Reason at bci`.
    pub summary: String,
    /// The calls, the values of the outcome, and the objects that these and the arguments reach.
    details: Vec<String>,
}

/// Runs a graph. An argument is a number, `null`, `circle`, `square`, `same` as the one before, or ints as in `[1,2]`.
///
/// A call throws `object0` if its first argument is negative. Otherwise `method1` adds one to `field0` of that argument,
/// and any method returns zero.
pub fn observe(e: &Editor, arguments: &str) -> Result<Observation, String> {
    let mut heap = Heap::default();
    let constant = heap.allocate(CIRCLE, Vec::new());
    heap.object(constant)?.fields.insert(CONSTANT_FIELD, 7);
    let boxes = heap.allocate(OBJECTS, Vec::new());
    for value in -1..=1 {
        let shared = heap.allocate(BOX, Vec::new());
        heap.object(shared)?.fields.insert(FieldId(3), value);
        heap.object(boxes)?.elements.push(shared);
    }
    let mut values = Vec::new();
    for word in arguments.split_whitespace() {
        let number = |text: &str| text.parse::<i64>().map_err(|error| format!("{text}: {error}"));
        values.push(match word {
            "null" => 0,
            "same" => values[values.len() - 1],
            "circle" | "square" => heap.allocate(if word == "circle" { CIRCLE } else { SQUARE }, Vec::new()),
            _ if word.starts_with('[') => heap.allocate(
                INTS,
                word.trim_matches(['[', ']']).split_terminator(',').map(number).collect::<Result<_, _>>()?,
            ),
            _ => number(word)?,
        });
    }
    let mut met: Vec<i64> = (1..=heap.objects.len() as i64).collect();
    let mut details = Vec::new();
    let mut callees = |heap: &mut Heap, callee, arguments: &[i64]| {
        let first = arguments.first().copied().unwrap_or(0);
        match (callee, heap.object(first)) {
            (Callee::Direct(method), Ok(object)) if method.0 == 1 => {
                let field = object.fields.entry(FieldId(0)).or_default();
                details.push(format!("{callee} sees {field}"));
                *field = (*field as i32).wrapping_add(1).into();
            }
            _ => details.push(format!("{callee} {arguments:?}")),
        }
        if first < 0 { Err(constant) } else { Ok(0) }
    };
    let (summary, roots) = match evaluate(e, e.oracle, &mut heap, &mut callees, &values)? {
        Outcome::Returned(None) => ("void".into(), Vec::new()),
        Outcome::Returned(Some((Type::Ref, value))) => {
            (if value == 0 { "null" } else { "object" }.into(), vec![(Type::Ref, value)])
        }
        Outcome::Returned(Some((_, value))) => (value.to_string(), Vec::new()),
        Outcome::Threw(exception) => ("threw".into(), vec![(Type::Ref, exception)]),
        Outcome::Deoptimized { reason, bci, values } => (format!("{reason} at {bci}"), values),
    };
    details.extend(roots.into_iter().map(|(ty, value)| spell(&mut met, ty == Type::Ref, value)));
    let mut next = 0;
    while let Some(&reference) = met.get(next) {
        let object = heap.object(reference)?.clone();
        details.push(object.class.to_string());
        for (field, value) in object.fields.into_iter().filter(|&(_, value)| value != 0) {
            details.push(format!(
                "{field} {}",
                spell(&mut met, (FIRST_REFERENCE_FIELD..CONSTANT_FIELD).contains(&field), value)
            ));
        }
        details.extend(object.elements.into_iter().map(|value| spell(&mut met, object.class != INTS, value)));
        next += 1;
    }
    Ok(Observation { summary, details })
}

fn spell(met: &mut Vec<i64>, is_reference: bool, value: i64) -> String {
    if !is_reference || value == 0 {
        return value.to_string();
    } else if !met.contains(&value) {
        met.push(value);
    }
    format!("#{}", met.iter().take_while(|&&other| other != value).count())
}
