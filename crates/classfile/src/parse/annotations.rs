//! Finds the annotations that mean something to the VM, and reads others on request.

use super::{Reader, Result};
use crate::{Annotations, Constant, ConstantPool, VmAnnotations};

/// Values that are nested deeper end the scan, so that they cannot exhaust the stack.
const MAX_NESTING: usize = 64;

/// Scans the body of a `RuntimeVisibleAnnotations` as far as it is well formed: errors are for reflection to report.
pub(super) fn scan(body: &[u8], pool: &ConstantPool, found: &mut Annotations) {
    let mut reader = Reader::new(body);
    for _ in 0..reader.u16().unwrap_or(0) {
        let mut elements = reader.clone();
        let Ok(Some(type_index)) = skip_annotation(&mut reader, 0) else { return };
        let flags = VmAnnotations::of_type(pool.utf8(type_index).unwrap_or_default());
        found.vm |= flags;
        if flags == VmAnnotations::CONTENDED
            && let Ok([_, _, 0, 1, _, _, b's', high, low]) = elements.array()
            && let group = u16::from_be_bytes([high, low])
            && pool.utf8(group).is_some_and(|name| !name.is_empty())
        {
            found.contention_group = group;
        }
    }
}

/// Gives the annotation's type, or nothing if its end cannot be found.
fn skip_annotation(reader: &mut Reader, depth: usize) -> Result<Option<u16>> {
    let [type_index, count] = reader.words()?;
    for _ in 0..count {
        reader.u16()?;
        if !skip_value(reader, depth)? {
            return Ok(None);
        }
    }
    Ok(Some(type_index))
}

fn skip_value(reader: &mut Reader, depth: usize) -> Result<bool> {
    match reader.u8()? {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => reader.bytes(2).map(|_| true),
        b'e' => reader.bytes(4).map(|_| true),
        b'@' if depth < MAX_NESTING => Ok(skip_annotation(reader, depth + 1)?.is_some()),
        b'[' if depth < MAX_NESTING => {
            (0..reader.u16()?).try_fold(true, |ok, _| Ok(ok && skip_value(reader, depth + 1)?))
        }
        _ => Ok(false),
    }
}

/// One annotation of a class or a member.
pub struct Annotation<'a, 'p> {
    /// The descriptor of its type.
    pub descriptor: &'a [u8],
    elements: Reader<'a>,
    pool: &'p ConstantPool<'a>,
}

/// The value of an annotation's element, unless it is an array or another annotation.
pub enum ElementValue<'a> {
    Constant(Constant<'a>),
    /// The name of the constant.
    Enum(&'a [u8]),
}

impl<'a> Annotations<'a> {
    /// The visible annotations, as far as they are well formed.
    pub fn iter<'p>(&self, pool: &'p ConstantPool<'a>) -> impl Iterator<Item = Annotation<'a, 'p>> + use<'a, 'p> {
        let mut reader = Reader::new(self.visible.unwrap_or_default());
        (0..reader.u16().unwrap_or(0)).map_while(move |_| {
            let mut elements = reader.clone();
            skip_annotation(&mut reader, 0).ok()??;
            Some(Annotation { descriptor: pool.utf8(elements.u16().ok()?)?, elements, pool })
        })
    }
}

impl<'a> Annotation<'a, '_> {
    /// The value that the annotation gives an element. Defaults are in the annotation's own class.
    pub fn element(&self, name: &[u8]) -> Option<ElementValue<'a>> {
        let mut reader = self.elements.clone();
        for _ in 0..reader.u16().ok()? {
            if self.pool.utf8(reader.u16().ok()?)? == name {
                return match (reader.u8().ok()?, reader.u16().ok()?) {
                    (b'@' | b'[', _) => None,
                    (b'e', _) => self.pool.utf8(reader.u16().ok()?).map(ElementValue::Enum),
                    (_, index) => Some(ElementValue::Constant(self.pool.get(index))),
                };
            }
            skip_value(&mut reader, 0).ok()?;
        }
        None
    }
}
