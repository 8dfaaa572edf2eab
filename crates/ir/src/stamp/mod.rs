//! What is known of a value without running the code.

mod integer;

use std::fmt;

use calix_code::ClassId;

pub use integer::IntStamp;

use crate::{Kind, Oracle, Species, named_enum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int,
    Long,
    Float,
    Double,
    Ref,
    /// A pointer to a class or a method.
    Meta,
    Condition,
    /// No value: effects, checks and frame states.
    Void,
    Vector(Species),
    /// Its species is one of integers.
    Mask(Species),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(species) => species.fmt(f),
            Self::Mask(species) => write!(f, "Mask_{species}"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Type {
    pub fn from_name(name: &str) -> Option<Self> {
        use Type::*;
        ([Int, Long, Float, Double, Ref, Meta, Condition, Void].into_iter().find(|ty| ty.to_string() == name))
            .or_else(|| Species::from_name(name).map(Species::vector))
            .or_else(|| Species::from_name(name.strip_prefix("Mask_")?).map(Species::mask))
    }

    /// That of a vector or a mask.
    #[inline]
    pub fn species(self) -> Option<Species> {
        if let Self::Vector(species) | Self::Mask(species) = self { Some(species) } else { None }
    }

    #[inline]
    pub fn is_mask(self) -> bool {
        matches!(self, Self::Mask(_))
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    #[inline]
    pub fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// The width of a number.
    #[inline]
    pub fn bits(self) -> u32 {
        if matches!(self, Self::Long | Self::Double) { 64 } else { 32 }
    }

    /// The number of JVM slots that a value takes.
    #[inline]
    pub fn slots(self) -> usize {
        self.bits() as usize / 32
    }

    /// Sign-extends the bits that an integer of this type has.
    #[inline]
    pub fn wrap(self, value: i64) -> i64 {
        if self == Self::Long { value } else { i64::from(value as i32) }
    }

    /// Zero-extends the bits that an integer of this type has.
    #[inline]
    pub fn unsigned(self, value: i64) -> u64 {
        if self == Self::Long { value as u64 } else { u64::from(value as u32) }
    }
}

/// A set of values of one type. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stamp {
    Integer(IntStamp),
    Ref(RefStamp),
    /// Every value of any other type.
    Other(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RefStamp {
    /// Unless it is null, the value is an instance of this. The verifier does not check interfaces, so a declared
    /// interface type, or array of such, must not be put here.
    pub class: Option<ClassId>,
    /// And of no subclass.
    pub exact: bool,
    pub nullness: Nullness,
}

named_enum! {
    pub enum Nullness {
        Maybe,
        Never,
        Always,
    }
}

impl Stamp {
    pub const VOID: Self = Self::Other(Type::Void);
    pub const CONDITION: Self = Self::Other(Type::Condition);
    pub const NULL: Self = Self::Ref(RefStamp { class: None, exact: false, nullness: Nullness::Always });
    pub const NON_NULL: Self = Self::Ref(RefStamp { class: None, exact: false, nullness: Nullness::Never });

    /// Every value of a type.
    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Int | Type::Long => Self::Integer(IntStamp::full(ty)),
            Type::Ref => Self::Ref(RefStamp { class: None, exact: false, nullness: Nullness::Maybe }),
            _ => Self::Other(ty),
        }
    }

    /// Every value that a load of this kind can give. `Unsafe` can put any byte in a boolean.
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Boolean => Self::int_range(0, 255),
            Kind::Byte => Self::int_range(i8::MIN.into(), i8::MAX.into()),
            Kind::Char => Self::int_range(0, u16::MAX.into()),
            Kind::Short => Self::int_range(i16::MIN.into(), i16::MAX.into()),
            _ => Self::of(kind.ty()),
        }
    }

    pub fn int_range(min: i32, max: i32) -> Self {
        Self::Integer(IntStamp::range(Type::Int, min.into(), max.into()))
    }

    /// Null, or an instance of the class or of a subclass.
    pub fn instance(class: ClassId, oracle: &dyn Oracle) -> Self {
        let facts = oracle.class_facts(class);
        let class = (!facts.is_root()).then_some(class);
        Self::Ref(RefStamp { class, exact: facts.is_final, nullness: Nullness::Maybe })
    }

    /// An object of exactly this class.
    pub fn exactly(class: ClassId) -> Self {
        Self::Ref(RefStamp { class: Some(class), exact: true, nullness: Nullness::Never })
    }

    /// The same references, less null.
    pub fn non_null(self) -> Self {
        Self::Ref(RefStamp { nullness: Nullness::Never, ..self.reference() })
    }

    #[inline]
    pub fn ty(&self) -> Type {
        match self {
            Self::Integer(stamp) => stamp.ty,
            Self::Ref(_) => Type::Ref,
            Self::Other(ty) => *ty,
        }
    }

    /// The stamp of an int or a long.
    #[inline]
    pub fn integer(self) -> IntStamp {
        let Self::Integer(stamp) = self else { panic!("{self:?} is no integer") };
        stamp
    }

    /// The stamp of a reference.
    #[inline]
    pub fn reference(self) -> RefStamp {
        let Self::Ref(stamp) = self else { panic!("{self:?} is no reference") };
        stamp
    }

    #[inline]
    pub fn is_non_null(self) -> bool {
        matches!(self, Self::Ref(RefStamp { nullness: Nullness::Never, .. }))
    }

    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self, Self::Ref(RefStamp { nullness: Nullness::Always, .. }))
    }

    /// The class of the value, unless it is null.
    pub fn exact_class(self) -> Option<ClassId> {
        match self {
            Self::Ref(RefStamp { class, exact: true, .. }) => class,
            _ => None,
        }
    }

    /// A stamp that holds the values of both.
    pub fn union(self, other: Self, oracle: &dyn Oracle) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a.union(b)),
            (Self::Ref(a), Self::Ref(b)) => Self::Ref(a.union(b, oracle)),
            _ => self,
        }
    }

    /// A stamp that holds the values which are in both, or `None` if there is sure to be none.
    pub fn intersect(self, other: Self, oracle: &dyn Oracle) -> Option<Self> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.intersect(b).map(Self::Integer),
            (Self::Ref(a), Self::Ref(b)) => a.intersect(b, oracle).map(Self::Ref),
            _ => Some(self),
        }
    }

    /// Whether every value of this stamp is sure to be in `other`.
    pub fn implies(self, other: Self, oracle: &dyn Oracle) -> bool {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.union(b) == b,
            (Self::Ref(a), Self::Ref(b)) => a.implies(b, oracle),
            _ => true,
        }
    }
}

impl RefStamp {
    /// Whether the value, unless it is null, is an instance of `class`; `None` if that is not known.
    pub fn is_instance(self, class: ClassId, oracle: &dyn Oracle) -> Option<bool> {
        let Some(own) = self.class else { return oracle.class_facts(class).is_root().then_some(true) };
        if own == class || oracle.is_subtype(own, class) {
            Some(true)
        } else if self.exact || are_disjoint(own, class, oracle) {
            Some(false)
        } else {
            None
        }
    }

    fn implies(self, other: Self, oracle: &dyn Oracle) -> bool {
        let class_fits = || match other.class {
            None => true,
            Some(_) if other.exact => self.exact && self.class == other.class,
            Some(class) => self.is_instance(class, oracle) == Some(true),
        };
        (other.nullness == Nullness::Maybe || other.nullness == self.nullness)
            && (self.nullness == Nullness::Always || class_fits())
    }

    fn union(self, other: Self, oracle: &dyn Oracle) -> Self {
        let nullness = if self.nullness == other.nullness { self.nullness } else { Nullness::Maybe };
        if self.nullness == Nullness::Always {
            return Self { nullness, ..other };
        } else if other.nullness == Nullness::Always {
            return Self { nullness, ..self };
        } else if self.class == other.class {
            return Self { class: self.class, exact: self.exact && other.exact, nullness };
        }
        let class = self.class.zip(other.class).and_then(|(a, b)| common_supertype(a, b, oracle));
        Self { class, exact: false, nullness }
    }

    /// Of two types that no one class expresses, that of `other` stays: it is the newer knowledge.
    fn intersect(self, other: Self, oracle: &dyn Oracle) -> Option<Self> {
        let nullness = match (self.nullness, other.nullness) {
            (Nullness::Maybe, known) | (known, Nullness::Maybe) => known,
            (a, b) if a == b => a,
            _ => return None,
        };
        let narrower = match (self.class, other.class) {
            _ if nullness == Nullness::Always => None,
            (None, _) => Some(other),
            (_, None) => Some(self),
            (Some(a), Some(b)) if a == b => Some(if self.exact { self } else { other }),
            (Some(a), Some(b)) => match (self.is_instance(b, oracle), other.is_instance(a, oracle)) {
                (Some(false), _) | (_, Some(false)) => None,
                (Some(true), _) => Some(self),
                _ => Some(other),
            },
        };
        match narrower {
            Some(narrower) => Some(Self { nullness, ..narrower }),
            None => (nullness != Nullness::Never).then_some(Stamp::NULL.reference()),
        }
    }
}

/// Whether no object is an instance of both, given that `a` is no subtype of `b`.
fn are_disjoint(a: ClassId, b: ClassId, oracle: &dyn Oracle) -> bool {
    if oracle.is_subtype(b, a) {
        return false;
    }
    let (a, b) = (oracle.class_facts(a), oracle.class_facts(b));
    match (a.component, b.component) {
        (Some(a), Some(b)) => are_disjoint(a, b, oracle),
        _ if a.is_final || b.is_final || a.element.is_some() || b.element.is_some() => true,
        _ => !a.is_interface && !b.is_interface,
    }
}

/// A supertype of both other than `Object`, if one is easy to find.
fn common_supertype(a: ClassId, b: ClassId, oracle: &dyn Oracle) -> Option<ClassId> {
    let candidates = std::iter::successors(Some(a), |&class| oracle.class_facts(class).superclass);
    let found =
        if oracle.is_subtype(a, b) { b } else { candidates.into_iter().find(|&up| oracle.is_subtype(b, up))? };
    (!oracle.class_facts(found).is_root()).then_some(found)
}
