//! What a compiled method is, free of any address of this process.
//!
//! Code names classes, methods and objects by [ids](ClassId) that only its own compilation understands. Whoever
//! installs it turns the ids into addresses, and keeps the tables for as long as the [`Sites`] are read.

#![forbid(unsafe_code)]

mod deoptimization;
mod dependency;
mod ids;
mod method;
mod sites;
mod stub;

pub use deoptimization::{Action, Deoptimization, Reason, Speculation};
pub use dependency::Dependency;
pub use ids::{ClassId, FieldId, MethodId, ObjectId};
pub use method::{CODE_ALIGNMENT, CompiledMethod, Relocation, RelocationKind, Target};
pub use sites::{
    BoxCache, Frame, FrameDescription, FrameId, FrameValues, Holding, Location, Lock, Reference, Resume, Site,
    SiteKind, Sites, SitesBuilder, Value, VirtualField, VirtualObject,
};
pub use stub::{Convention, Stub};

/// Declares a field-less enum whose variants can be listed, and are spelled in text as they are in Rust.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $name {
            /// Every variant, at the index that `as usize` gives it.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($variant),)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
