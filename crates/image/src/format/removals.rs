//! What `--closed-world` has removed: a sorted table of hashes, so that the names themselves are gone.

use std::hash::{DefaultHasher, Hash, Hasher};

use calix_classfile::mutf8;

/// With 100,000 entries, one absent name in three billion is taken for a removed one.
pub type Digest = [u8; 6];

/// A member's name and descriptor.
type Member<'a> = (&'a [u8], &'a [u8]);

#[derive(Clone, Copy)]
pub struct Removals<'a>(&'a [Digest]);

impl<'a> Removals<'a> {
    pub fn new(table: &'a [u8]) -> Removals<'a> {
        Removals(table.as_chunks().0)
    }

    /// A class, or one of its members. The types of fields and of results do not count, as in reflection.
    pub fn digest(class: &[u8], member: Option<Member>) -> Digest {
        let parameters = |descriptor: &[u8]| descriptor.iter().position(|&byte| byte == b')').map_or(0, |end| end + 1);
        let mut hasher = DefaultHasher::new();
        (class, member.map(|(name, descriptor)| (name, &descriptor[..parameters(descriptor)]))).hash(&mut hasher);
        *hasher.finish().to_le_bytes().first_chunk().expect("a digest is shorter than a hash")
    }

    pub fn table(mut digests: Vec<Digest>) -> Vec<u8> {
        digests.sort_unstable();
        digests.dedup();
        digests.into_flattened()
    }

    pub fn contains(&self, class: &[u8], member: Option<Member>) -> bool {
        !self.0.is_empty() && self.0.binary_search(&Self::digest(class, member)).is_ok()
    }
}

/// The argument of `--keep` that saves a class or member. It has nothing that a shell would change.
pub fn keep_pattern(class: &[u8], member: Option<&[u8]>) -> String {
    let class = mutf8::to_str(class).replace(['/', '$'], ".");
    match member {
        None | Some(b"<clinit>") => class,
        Some(b"<init>") => format!("{class}::new"),
        Some(name) => format!("{class}::{}", mutf8::to_str(name).replace('$', ".")),
    }
}
