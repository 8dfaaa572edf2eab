//! Fields.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use calix_classfile::{AccessFlags, BasicType, VmAnnotations};

use super::flags::access_tests;
use super::{ClassRef, ClassTraits, Ptr, Symbol};
use crate::{Thread, engine};

pub type FieldRef = Ptr<Field>;

/// A field that a class file declares. Injected fields have no record.
pub struct Field {
    pub holder: ClassRef,
    pub name: Symbol,
    pub descriptor: Symbol,
    /// In the instance or, for a static field, in the holder's mirror.
    pub offset: u32,
    pub access: AccessFlags,
    /// The position among the holder's fields, and in its class file.
    pub index: u16,
    /// The constant-pool index of a static field's initial value, or zero.
    pub constant_value: u16,
    pub basic_type: BasicType,
    pub annotations: VmAnnotations,
    pub(crate) is_exposed: AtomicBool,
    pub(crate) is_unfolded: AtomicBool,
}

impl Field {
    access_tests!(is_static => STATIC, is_final => FINAL, is_volatile => VOLATILE, is_public => PUBLIC);

    /// Whether it is final, and the program may write it all the same.
    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(SeqCst)
    }

    /// Whether it is exposed, and the code that took it for a constant is gone.
    pub(crate) fn is_unfolded(&self) -> bool {
        self.is_unfolded.load(SeqCst)
    }

    /// Whether the JDK must refuse to change the field by reflection.
    pub fn is_trusted_final(&self) -> bool {
        self.is_final()
            && (self.is_static() || self.holder.traits.intersects(ClassTraits::HIDDEN | ClassTraits::RECORD))
    }
}

impl FieldRef {
    /// The program is about to write the field by a way that ignores `final`. If it is final, it is no constant now.
    pub fn expose(self, t: &mut Thread) {
        if self.is_final() && !self.is_unfolded() {
            self.is_exposed.store(true, SeqCst);
            engine().final_exposed(t, self);
            self.is_unfolded.store(true, SeqCst);
        }
    }
}

impl fmt::Debug for FieldRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.holder, self.name)
    }
}
