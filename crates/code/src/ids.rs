//! Indices into tables that the compiler's host keeps for one compilation. Equal ids mean the same thing, and
//! different ids different things.

use std::fmt;

macro_rules! id {
    ($(#[$meta:meta])* $name:ident, $prefix:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

id!(
    /// A loaded class, interface, array class or primitive class.
    ClassId,
    "class"
);
id!(
    /// A method.
    MethodId,
    "method"
);
id!(
    /// An instance field or a static field.
    FieldId,
    "field"
);
id!(
    /// An object of the heap; never null.
    ObjectId,
    "object"
);
