//! Questions and answers as rows of ids and numbers.

use calix_archive::{Decoder, Encoder};
use calix_classfile::BasicType;
use calix_classfile::bytecode::InvokeKind;
use calix_code::{BoxCache, ClassId, FieldId, MethodId, ObjectId, Reason, named_enum};
use calix_compiler::{Call, FieldAccess, KnownClass, KnownField};
use calix_ir::{ClassFacts, Constant, Kind};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub sort: Sort,
    pub value: u64,
}

named_enum! {
    /// The sorts of ids come first.
    pub enum Sort {
        Class,
        Method,
        Field,
        Object,
        Number,
    }
}

pub(super) type Terms = SmallVec<[Term; 4]>;

/// Keeps a `T` for each id.
#[derive(Default)]
pub(super) struct ById<T>([Vec<T>; Sort::Number as usize]);

impl<T: Copy + Default> ById<T> {
    pub fn get(&self, id: Term) -> T {
        self.of(id.sort).get(id.value as usize).copied().unwrap_or_default()
    }

    /// Gives the previous value.
    pub fn replace(&mut self, id: Term, value: T) -> T {
        let (values, index) = (&mut self.0[id.sort as usize], id.value as usize);
        values.resize(values.len().max(index + 1), T::default());
        std::mem::replace(&mut values[index], value)
    }

    pub fn of(&self, sort: Sort) -> &[T] {
        &self.0[sort as usize]
    }
}

impl Term {
    const SORT_BITS: u32 = 3;
    /// Stands for the sort of a number that is too large to share a word with it.
    const WIDE: u64 = 7;
    /// No compilation has that many ids, so a larger one is damage.
    const MAX_ID: u64 = 1 << 24;

    pub(super) fn number(value: u64) -> Self {
        Self { sort: Sort::Number, value }
    }

    pub(super) fn is_id(&self) -> bool {
        self.sort != Sort::Number
    }

    pub(super) fn encode_all(terms: &[Term], out: &mut Encoder) {
        out.size(terms.len());
        for term in terms {
            if term.value.leading_zeros() >= Self::SORT_BITS {
                out.number(term.value << Self::SORT_BITS | term.sort as u64);
            } else {
                out.number(Self::WIDE);
                out.number(term.value);
            }
        }
    }

    pub(super) fn decode_all(from: &mut Decoder, terms: &mut Terms) -> Option<()> {
        terms.clear();
        for _ in 0..from.size()? {
            let term = match from.number()? {
                Self::WIDE => Self::number(from.number()?),
                word => Self { sort: *Sort::ALL.get((word & Self::WIDE) as usize)?, value: word >> Self::SORT_BITS },
            };
            (!term.is_id() || term.value < Self::MAX_ID).then(|| terms.push(term))?;
        }
        Some(())
    }
}

/// What a question is about.
pub(super) trait Argument: Sized {
    fn term(self) -> Term;
    fn from_term(term: Term) -> Option<Self>;
}

pub(super) trait Answer {
    /// Appends the terms. `None` means "not known".
    fn spell(&self, out: &mut Terms) -> Option<()>;

    fn terms(&self) -> Option<Terms> {
        let mut terms = Terms::new();
        self.spell(&mut terms).map(|()| terms)
    }
}

/// Each type is one term of a sort, whose value is an expression of `it`, and from whose `value` it is made again.
macro_rules! single_terms {
    (|$it:ident, $value:ident| $($($type:ty),+ => $sort:ident, $spell:expr, $read:expr;)*) => {$($(
        impl Argument for $type {
            fn term(self) -> Term {
                let $it = self;
                Term { sort: Sort::$sort, value: $spell }
            }

            fn from_term(Term { sort, value: $value }: Term) -> Option<Self> {
                if sort == Sort::$sort { $read } else { None }
            }
        }

        impl Answer for $type {
            fn spell(&self, out: &mut Terms) -> Option<()> {
                out.push(self.term());
                Some(())
            }
        }
    )+)*};
}

single_terms! { |it, value|
    ClassId => Class, it.0.into(), Some(Self(value as u32));
    MethodId => Method, it.0.into(), Some(Self(value as u32));
    FieldId => Field, it.0.into(), Some(Self(value as u32));
    ObjectId => Object, it.0.into(), Some(Self(value as u32));
    u16, u32 => Number, it.into(), value.try_into().ok();
    u64 => Number, it, Some(value);
    i32 => Number, (it as u32).into(), Some(value as i32);
    i64 => Number, it as u64, Some(value as i64);
    bool => Number, it.into(), Some(value != 0);
    Reason, Kind => Number, it as u64, Self::ALL.get(value as usize).copied();
    FieldAccess => Number, u64::from(it.is_static) << 1 | u64::from(it.writes),
        Some(Self { is_static: value & 2 != 0, writes: value & 1 != 0 });
    InvokeKind => Number, it as u64,
        [Self::Virtual, Self::Special, Self::Static, Self::Interface].into_iter().find(|&kind| kind as u64 == value);
    KnownField => Number, it as u64, {
        use KnownField::*;
        let all = [MirroredClass, Referent, CallSiteTarget, HandleForm, FormEntry, MemberTarget];
        all.into_iter().find(|&field| field as u64 == value)
    };
    KnownClass => Number, match it {
        Self::Class => 0,
        Self::Thread => 1,
        Self::Throwable => 2,
        Self::Array(element) => element.tag().into(),
    }, {
        let plain = [Self::Class, Self::Thread, Self::Throwable].get(value as usize).copied();
        plain.or_else(|| BasicType::from_tag(value as u8).map(Self::Array))
    };
}

impl<A: Answer> Answer for Option<A> {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        self.as_ref()?.spell(out)
    }
}

impl<A: Answer, B: Answer> Answer for (A, B) {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        self.0.spell(out).and_then(|()| self.1.spell(out))
    }
}

impl<A: Answer> Answer for Vec<A> {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        self.iter().try_for_each(|item| item.spell(out))
    }
}

impl Answer for BoxCache {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        (self.array, self.low).spell(out)
    }
}

impl Answer for Call {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        let &Call { method, dispatch, receiver_check, appendix } = self;
        out.extend([method.term(), Term::number(dispatch as u64)]);
        out.extend(receiver_check.map(Argument::term).into_iter().chain(appendix.map(Argument::term)));
        Some(())
    }
}

/// Only the ids: the fingerprint covers the rest.
impl Answer for ClassFacts {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        out.extend(self.superclass.into_iter().chain(self.component).map(Argument::term));
        Some(())
    }
}

/// The question tells the type of a number.
impl Answer for Constant {
    fn spell(&self, out: &mut Terms) -> Option<()> {
        match *self {
            Constant::Int(value) => value.spell(out),
            Constant::Long(value) => value.spell(out),
            Constant::Float(value) => value.to_bits().spell(out),
            Constant::Double(value) => value.to_bits().spell(out),
            Constant::Null | Constant::NoMetadata => Some(()),
            Constant::Object(id) => id.spell(out),
            Constant::Class(id) => id.spell(out),
            Constant::Method(id) => id.spell(out),
        }
    }
}
