//! Machine code, and the places in it that wait for an address.

use crate::{ClassId, Dependency, MethodId, ObjectId, Sites, Stub};

/// Code must be installed on this boundary, which its loops and constants rely on.
pub const CODE_ALIGNMENT: usize = 64;

/// The result of one compilation. It is entered at its first byte, like any Java method.
#[derive(Clone, Debug, Default)]
pub struct CompiledMethod {
    /// Instructions, then constants and jump tables.
    pub bytes: Vec<u8>,
    /// Where the instructions end.
    pub instructions_size: u32,
    pub relocations: Vec<Relocation>,
    /// The distance in bytes from the stack pointer to the return address, at every site.
    pub frame_size: u32,
    pub sites: Sites,
    pub dependencies: Vec<Dependency>,
    /// If they were asked for: ascending offsets, each with the number of the node whose instructions start there.
    pub origins: Vec<(u32, u32)>,
}

impl CompiledMethod {
    /// Fills in every relocation of [`Self::bytes`] for code that will run at `base`. Do it once.
    pub fn relocate(&mut self, base: u32, mut address_of: impl FnMut(Target) -> u32) {
        for relocation in &self.relocations {
            let address = match relocation.target {
                Target::Code => base,
                target => address_of(target),
            };
            relocation.apply(&mut self.bytes, base, address);
        }
    }
}

/// A 32-bit field that holds an offset, to which the address of the target must be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the field starts.
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Target,
}

impl Relocation {
    /// Fills in the field in `code`, which will run at `base`.
    pub fn apply(&self, code: &mut [u8], base: u32, address: u32) {
        let field: &mut [u8; 4] = code[self.offset as usize..].first_chunk_mut().expect("the field is in the code");
        let origin = match self.kind {
            RelocationKind::Absolute => 0,
            RelocationKind::Relative => base + self.offset + 4,
        };
        *field = u32::from_le_bytes(*field).wrapping_add(address).wrapping_sub(origin).to_le_bytes();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Absolute,
    /// Counted from the end of the field.
    Relative,
}

/// Something below 2 GB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Class(ClassId),
    Method(MethodId),
    /// A root cell that holds the object.
    Root(ObjectId),
    Stub(Stub),
    /// The first byte of this code.
    Code,
    /// An address that is known already. Only code that is never saved, such as the lower tiers', may use it.
    Address(u32),
}
