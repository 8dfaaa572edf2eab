//! The archive file, and the cache folder that keeps archives between runs. Neither knows what a section means.

mod build_id;
mod cache;
mod file;
mod key;
mod refusal;
#[cfg(test)]
mod tests;
mod wire;
mod writer;
mod x86;

pub use self::cache::{Cache, Entry};
pub use self::file::{Archive, Builder};
pub use self::key::Key;
pub use self::refusal::{Refusal, note_refusal, refusals};
pub use self::wire::{Decoder, Encoder};
pub use self::writer::{Claim, Parent, Writer};
