//! Keeps the program's data out of code that is stored.
//!
//! The compiler folds numbers that it reads from the heap, and any of them may be a secret or a seed. A number is
//! *public* only if class files determine it. References are no risk, since code holds just the way to them.

use std::cell::{Cell, RefCell};

use calix_classfile::AccessFlags;
use calix_code::ObjectId;
use calix_ir::Constant;
use calix_runtime::classes::well_known;
use calix_runtime::{ClassRef, FieldRef};
use rustc_hash::FxHashMap;

use super::literals::Literals;

/// The JDK's classes, by the starts of their names, whose fields describe classes, members or the VM.
const STRUCTURAL: [&str; 11] = [
    "java/lang/invoke/",
    "sun/invoke/",
    "jdk/internal/reflect/",
    "jdk/internal/misc/Unsafe",
    "sun/misc/Unsafe",
    "jdk/internal/util/ArraysSupport",
    "jdk/internal/vm/ContinuationSupport",
    "java/lang/Integer$IntegerCache",
    "java/lang/Long$LongCache",
    "java/util/stream/StreamOpFlag",
    VECTOR_API,
];
const VECTOR_API: &str = "jdk/incubator/vector/";
/// Those among them that hold values of the program's.
const BEARERS: [&str; 3] =
    ["java/lang/invoke/BoundMethodHandle$", "java/lang/invoke/SegmentVarHandle", "java/lang/invoke/SerializedLambda"];
/// More of the JDK's static finals that are the same in every run.
const FIXED: [(&str, &str); 1] = [("java/util/concurrent/ConcurrentHashMap", "ASHIFT")];

#[derive(Default)]
pub(super) struct Privacy {
    pub policy: Cell<Policy>,
    pub has_told_secret: Cell<bool>,
    pub has_withheld_secret: Cell<bool>,
    exposures: RefCell<FxHashMap<ObjectId, Exposure>>,
    literals: RefCell<FxHashMap<ClassRef, Literals>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Policy {
    /// The code will not be stored.
    #[default]
    Indifferent,
    /// Secrets are told, which bars the code from the cache.
    Tell,
    Withhold,
}

/// What is public about an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exposure {
    /// The length of an array, or the ordinal of an enum constant.
    Shape,
    /// All that can be reached from it.
    Contents,
}

impl Privacy {
    /// Whether the compiler may know that a field of `object` holds `value`.
    pub fn tells_field(
        &self,
        object: ObjectId,
        field: FieldRef,
        value: Constant,
        length: impl Fn() -> Option<i32>,
    ) -> bool {
        if self.policy.get() == Policy::Indifferent {
            return true;
        }
        let exposure = self.exposure(object);
        if let Constant::Object(held) = value {
            let is_shape_public = || {
                field.is_static() && field.access.intersects(AccessFlags::ENUM | AccessFlags::SYNTHETIC)
                    || is_structural(field.holder)
                    || field.is_static()
                        && length().is_some_and(|n| self.ask_literals(field, |it| it.has_length(field, n)))
            };
            if exposure == Some(Exposure::Contents)
                || is_jdks(field.holder, "java/lang/Boolean")
                || is_constant_vector(field)
            {
                self.expose(held, Exposure::Contents);
            } else if is_shape_public() {
                self.expose(held, Exposure::Shape);
            }
        }
        self.tells(value, || {
            exposure == Some(Exposure::Contents)
                || exposure.is_some() && field.name == "ordinal" && is_jdks(field.holder, "java/lang/Enum")
                || field.holder == well_known().class
                || is_structural(field.holder)
                || field.is_static() && self.is_public_static(field, value)
        })
    }

    pub fn tells_element(&self, array: ObjectId, value: Constant) -> bool {
        let is_public = self.exposure(array) == Some(Exposure::Contents);
        if let (Constant::Object(element), true) = (value, is_public) {
            self.expose(element, Exposure::Contents);
        }
        self.tells(value, || is_public)
    }

    pub fn tells_length(&self, array: ObjectId) -> bool {
        self.tells(Constant::Int(0), || self.exposure(array).is_some())
    }

    pub fn note_pool_constant(&self, entry: calix_classfile::Constant<'_>, value: Constant) {
        match (entry, value) {
            (calix_classfile::Constant::String { .. }, Constant::Object(text)) => self.expose(text, Exposure::Contents),
            // It cannot be withheld, since the code would have no way to load it.
            (calix_classfile::Constant::Dynamic { .. }, _) if is_number(value) => self.has_told_secret.set(true),
            _ => {}
        }
    }

    pub fn expose(&self, object: ObjectId, exposure: Exposure) {
        if self.policy.get() != Policy::Indifferent {
            let mut exposures = self.exposures.borrow_mut();
            let known = exposures.entry(object).or_insert(exposure);
            *known = exposure.max(*known);
        }
    }

    fn tells(&self, value: Constant, is_public: impl FnOnce() -> bool) -> bool {
        if self.policy.get() == Policy::Indifferent || !is_number(value) || is_public() {
            return true;
        }
        let tells = self.policy.get() == Policy::Tell;
        if tells { &self.has_told_secret } else { &self.has_withheld_secret }.set(true);
        tells
    }

    fn exposure(&self, object: ObjectId) -> Option<Exposure> {
        self.exposures.borrow().get(&object).copied()
    }

    fn is_public_static(&self, field: FieldRef, value: Constant) -> bool {
        field.name == "$assertionsDisabled"
            || FIXED.iter().any(|&(holder, name)| field.name == name && is_jdks(field.holder, holder))
            || self.ask_literals(field, |literals| literals.has_value(field, value))
    }

    fn ask_literals(&self, field: FieldRef, ask: impl FnOnce(&Literals) -> bool) -> bool {
        ask(self.literals.borrow_mut().entry(field.holder).or_insert_with(|| Literals::of(field.holder)))
    }
}

/// Whether the field holds one of the vectors, masks or shuffles that every species has.
fn is_constant_vector(field: FieldRef) -> bool {
    let is_of_the_api = field.holder.loader.is_boot() && field.holder.name.starts_with(VECTOR_API.as_bytes());
    is_of_the_api && ["ZERO", "IOTA", "TRUE_MASK", "FALSE_MASK"].iter().any(|&name| field.name == name)
}

fn is_number(value: Constant) -> bool {
    matches!(value, Constant::Int(_) | Constant::Long(_) | Constant::Float(_) | Constant::Double(_))
}

fn is_jdks(class: ClassRef, name: &str) -> bool {
    class.loader.is_boot() && class.name == name
}

/// A hidden class of those packages may be a lambda's, with what that has captured.
fn is_structural(class: ClassRef) -> bool {
    let is_among = |starts: &[&str]| starts.iter().any(|start| class.name.starts_with(start.as_bytes()));
    class.loader.is_boot() && !class.is_hidden() && is_among(&STRUCTURAL) && !is_among(&BEARERS)
}
