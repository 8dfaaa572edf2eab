//! The answers that a compilation rests on.
//!
//! A [`Witness`] stands between the compiler and its host, and notes each answer that the code may rely on. A
//! [`Check`] puts the same questions to the host of a later run. The code is right there if every answer is the same,
//! for some pairing of the two runs' ids that is one to one. So the facts both validate the code and name all that it
//! embeds: an object is whatever the same questions lead to.
//!
//! Three kinds of answers need no note. Hints only change how fast the code is. "Not known" makes the compiler leave
//! the matter to run time. And what a class file determines, such as bytecode, is covered by the class's fingerprint,
//! which is noted when the class is first mentioned.

mod check;
mod grounds;
mod terms;
mod witness;

use calix_code::{ClassId, MethodId};
use calix_compiler::Host;

pub use check::{Check, Obstacle, Pairs};
pub use terms::{Sort, Term};
pub use witness::{Question, Witness};

use crate::Twin;

/// A host that also knows its classes and methods as other runs do. The method being compiled has the first id.
pub trait World: Host {
    fn fingerprint(&self, class: ClassId) -> u64;
    /// The holder, and a number that tells the method from the holder's others.
    fn place_of(&self, method: MethodId) -> (ClassId, u64);
    fn twin_of(&self, class: ClassId) -> Option<Twin>;
    fn find_twin(&self, twin: Twin) -> Option<ClassId>;
}
