//! What the VM has found out about a class, and tests of access flags.

use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ClassTraits: u16 {
        const HIDDEN = 1 << 0;
        const RECORD = 1 << 1;
        const PRIMITIVE = 1 << 2;
        /// Instances must be registered for finalization.
        const FINALIZER = 1 << 3;
        const CLONEABLE = 1 << 4;
        /// An interface that declares an instance method with a body.
        const DECLARES_DEFAULTS = 1 << 5;
    }
}

/// Defines tests of single access flags on a record with an `access` field.
macro_rules! access_tests {
    ($($test:ident => $flag:ident),*) => {$(
        #[inline]
        pub fn $test(&self) -> bool {
            self.access.contains(calix_classfile::AccessFlags::$flag)
        }
    )*};
}
pub(super) use access_tests;
