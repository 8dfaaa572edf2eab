//! The constants through which the JDK reads the annotations of a redefined class.
//!
//! A `Method` keeps the bytes of its annotations, and parses them at any later time with whatever pool its class has
//! then. So each class has one numbering for good: its first pool, followed by the constants that only the annotations
//! of its editions name. Reflection hands out an edition's annotations in that numbering.

use calix_classfile::{AnnotationBytes, Constant};

use crate::ClassRef;

impl ClassRef {
    /// One more than the highest index of the numbering.
    pub fn reflected_constant_count(self) -> usize {
        self.pool.count() + self.later_constants().len()
    }

    pub fn reflected_constant(self, index: u16) -> Constant<'static> {
        match usize::from(index).checked_sub(self.pool.count()) {
            Some(later) => self.later_constants().get(later).copied().unwrap_or(Constant::Unusable),
            None => self.pool.get(index),
        }
    }

    /// Annotations of this class or edition, in the numbering. A constant that is not in it gets the illegal index zero.
    pub fn reflected_annotations(self, annotations: AnnotationBytes<'_>) -> Vec<u8> {
        let (class, mut bytes) = (self.original(), annotations.body().to_vec());
        if class != self {
            for (offset, index) in annotations.constants() {
                let index = class.reflected_index(self.pool.get(index), index).unwrap_or(0);
                bytes[offset..offset + 2].copy_from_slice(&index.to_be_bytes());
            }
        }
        bytes
    }

    /// Makes room in the numbering for an edition. The caller holds the hierarchy lock.
    pub(super) fn number_constants_of(self, edition: ClassRef) {
        let mut later = self.later_constants().to_vec();
        for (_, index) in AnnotationBytes::all_of(&edition.file()).flat_map(AnnotationBytes::constants) {
            let constant = edition.pool.get(index);
            if is_value(constant) && !later.contains(&constant) && self.reflected_index(constant, index).is_none() {
                later.push(constant);
            }
        }
        if later.len() > self.later_constants().len() {
            self.attributes.later_constants.set(self.arena().allocate(self.arena().copy(&later)));
        }
    }

    /// Most transformers keep the constants in place, so `hint` is tried first.
    fn reflected_index(self, constant: Constant<'_>, hint: u16) -> Option<u16> {
        let all = (1..=u16::MAX).take(self.reflected_constant_count() - 1);
        std::iter::once(hint).chain(all).find(|&index| is_value(constant) && self.reflected_constant(index) == constant)
    }

    fn later_constants(self) -> &'static [Constant<'static>] {
        self.attributes.later_constants.get().map_or(&[], |constants| constants.as_slice())
    }
}

/// Whether an annotation may name it. These name no other constant, so they mean the same in any pool.
fn is_value(constant: Constant<'_>) -> bool {
    use Constant::*;
    matches!(constant, Utf8(_) | Integer(_) | Long(_) | Float(_) | Double(_))
}
