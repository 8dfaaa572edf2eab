//! Linking classes, and resolving their symbolic references (JVMS 5.4).
//!
//! A `resolve_…` function may load classes and throw, but does not initialize the class that it finds. Its `resolved_…`
//! twin answers only if that takes no loading, no Java code and no waiting, so compiler threads may ask.

mod access;
mod calls;
mod constants;
mod constraints;
mod dynamic;
mod error;
mod failing;
mod fields;
mod link;
mod lookup;
mod memo;
mod polymorphic;
pub mod verdicts;
pub mod verification;
mod vtable;

pub use access::are_nestmates;
pub(crate) use access::class_access;
pub use calls::{Call, Dispatch, Invoke, fail_receiver_check, link_call, resolve_call, resolved_call, select};
pub(crate) use constants::preset_class;
pub use constants::{
    Loaded, method_type, resolve_catch_type, resolve_class, resolve_constant, resolved_class, resolved_constant,
};
pub use constraints::Constraints;
pub use dynamic::{resolve_call_site, resolved_call_site};
pub(crate) use error::LinkError;
pub use failing::make_callable;
pub(crate) use failing::synthesize;
pub use fields::{FieldAccess, link_field, resolve_field, resolved_field};
pub use polymorphic::{downcall_method, polymorphic_declaration};
pub(crate) use polymorphic::{primitive_methods, restore_primitive_methods, stash_primitive_methods};
pub(crate) use vtable::VtablePlan;
