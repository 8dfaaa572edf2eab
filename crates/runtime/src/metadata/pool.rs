//! The run-time constant pool.

use std::sync::atomic::{AtomicU32, Ordering};

use calix_classfile::analysis::Descriptors;
use calix_classfile::{Constant, ConstantPool, ReferenceKind};

use super::{Arena, Ptr, Slice, Symbol};

/// The offset in a class file of the first constant.
const FIRST_ENTRY: u32 = 10;

/// A class's constants, which stay in its class file, and what they have been resolved to.
///
/// The accessors panic on an entry of the wrong kind, which neither the parser nor a method's translation lets through.
#[derive(Clone, Copy, Default)]
pub struct Pool {
    pub(crate) bytes: Slice<u8>,
    entries: Slice<Entry>,
}

struct Entry {
    /// Of the tag in the class file; zero for an unusable entry.
    offset: u32,
    /// Zero until the entry is resolved. What it then points to depends on the tag.
    resolved: AtomicU32,
}

impl Pool {
    pub(crate) fn new(arena: &Arena, bytes: &'static [u8], parsed: &ConstantPool) -> Pool {
        let mut next = FIRST_ENTRY;
        let entries = arena.allocate_with(parsed.entries().len(), |index| {
            let size = match parsed.entries()[index] {
                Constant::Unusable => 0,
                Constant::Utf8(text) => 3 + text.len() as u32,
                Constant::Class { .. } | Constant::String { .. } | Constant::MethodType { .. } => 3,
                Constant::MethodHandle { .. } => 4,
                Constant::Long(_) | Constant::Double(_) => 9,
                _ => 5,
            };
            next += size;
            Entry { offset: if size == 0 { 0 } else { next - size }, resolved: AtomicU32::new(0) }
        });
        Pool { bytes: Slice::of(bytes), entries }
    }

    /// One more than the highest index.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The entry, which is [`Constant::Unusable`] past the end.
    // Most callers want one kind of entry, and inlining leaves only its arm.
    #[inline(always)]
    pub fn get(&self, index: u16) -> Constant<'static> {
        let offset = self.entries.get(usize::from(index)).map_or(0, |entry| entry.offset as usize);
        // At least a class's flags and names follow the last entry, so the longest one fits.
        let Some(&[tag, ref operands @ ..]) =
            self.bytes.as_slice()[offset..].first_chunk::<9>().filter(|_| offset != 0)
        else {
            return Constant::Unusable;
        };
        let wide = u64::from_be_bytes(*operands);
        let (word, first, second) = ((wide >> 32) as u32, (wide >> 48) as u16, (wide >> 32) as u16);
        match tag {
            1 => Constant::Utf8(&self.bytes.as_slice()[offset + 3..][..usize::from(first)]),
            3 => Constant::Integer(word as i32),
            4 => Constant::Float(word),
            5 => Constant::Long(wide as i64),
            6 => Constant::Double(wide),
            7 => Constant::Class { name: first },
            8 => Constant::String { utf8: first },
            9 => Constant::Field { class: first, name_and_type: second },
            10 => Constant::Method { class: first, name_and_type: second },
            11 => Constant::InterfaceMethod { class: first, name_and_type: second },
            12 => Constant::NameAndType { name: first, descriptor: second },
            15 => ReferenceKind::from_byte(operands[0])
                .map_or(Constant::Unusable, |kind| Constant::MethodHandle { kind, member: (word >> 8) as u16 }),
            16 => Constant::MethodType { descriptor: first },
            17 => Constant::Dynamic { bootstrap: first, name_and_type: second },
            18 => Constant::InvokeDynamic { bootstrap: first, name_and_type: second },
            _ => Constant::Unusable,
        }
    }

    pub fn utf8(&self, index: u16) -> &'static [u8] {
        let Constant::Utf8(text) = self.get(index) else { self.wrong_kind(index) };
        text
    }

    /// The `Utf8` entry at `index`, interned.
    pub fn symbol(&self, index: u16) -> Symbol {
        let (text, cache) = (self.utf8(index), self.resolution(index));
        match cache.load(Ordering::Acquire) {
            0 => {
                let symbol = Ptr::to(cache).keep_symbol(text);
                cache.store(symbol.address(), Ordering::Release);
                symbol
            }
            // SAFETY: only the arm above writes the word of a `Utf8` entry.
            address => unsafe { Symbol::from_address(address) },
        }
    }

    /// The name in the `Class` entry at `index`.
    pub fn class_name(&self, index: u16) -> Symbol {
        let Constant::Class { name } = self.get(index) else { self.wrong_kind(index) };
        self.symbol(name)
    }

    /// The name and descriptor in a `NameAndType`, field, method, call-site or dynamic-constant entry.
    pub fn name_and_descriptor(&self, index: u16) -> (Symbol, Symbol) {
        let (name, descriptor) = self.name_and_type(index).unwrap_or_else(|| self.wrong_kind(index));
        (self.symbol(name), self.symbol(descriptor))
    }

    /// The index of the `Class` entry that a field or method entry names.
    pub fn member_class_index(&self, index: u16) -> u16 {
        match self.get(index) {
            Constant::Field { class, .. }
            | Constant::Method { class, .. }
            | Constant::InterfaceMethod { class, .. } => class,
            _ => self.wrong_kind(index),
        }
    }

    /// The texts of the `String` entries that have been loaded.
    pub fn loaded_strings(&self) -> impl Iterator<Item = &'static [u8]> {
        (1..self.count() as u16).filter_map(|index| match self.get(index) {
            Constant::String { utf8 } if self.resolution(index).load(Ordering::Acquire) != 0 => Some(self.utf8(utf8)),
            _ => None,
        })
    }

    /// The word that remembers an entry's resolution.
    pub(crate) fn resolution(&self, index: u16) -> &'static AtomicU32 {
        &self.entries.as_slice()[usize::from(index)].resolved
    }

    fn name_and_type(&self, index: u16) -> Option<(u16, u16)> {
        match self.get(index) {
            Constant::NameAndType { name, descriptor } => Some((name, descriptor)),
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => self.name_and_type(name_and_type),
            _ => None,
        }
    }

    #[cold]
    fn wrong_kind(&self, index: u16) -> ! {
        panic!("unexpected constant {index}: {:?}", self.get(index))
    }
}

impl Descriptors for Pool {
    fn descriptor(&self, index: u16) -> Option<&[u8]> {
        self.get(index).descriptor(|index| Some(self.utf8(self.name_and_type(index)?.1)))
    }
}
