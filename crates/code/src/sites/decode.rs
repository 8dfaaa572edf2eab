//! Reads the records. Finding a site, its references and its frames allocates nothing.

use std::iter;

use super::{
    FrameValues, Holding, Location, Lock, Reference, Resume, SiteKind, Sites, Value, VirtualField, VirtualObject, tag,
};
use crate::{Action, ClassId, Deoptimization, MethodId, ObjectId, Reason, Speculation};

impl Sites {
    /// The site of the call that returns to this offset.
    pub fn at_return(&self, offset: u32) -> Option<Site<'_>> {
        self.find(offset << 1)
    }

    /// The implicit null check whose instruction starts at this offset. A signal handler may call this.
    pub fn at_fault(&self, offset: u32) -> Option<Site<'_>> {
        self.find(offset << 1 | 1)
    }

    /// All sites, by offset.
    pub fn iter(&self) -> impl Iterator<Item = Site<'_>> {
        (0..self.keys.len()).map(|index| self.site(index))
    }

    /// The memory that the tables take, in bytes.
    pub fn size(&self) -> usize {
        size_of_val(&*self.keys) + size_of_val(&*self.positions) + self.records.len()
    }

    /// The keys, the positions and the records, for whoever stores the tables.
    pub fn parts(&self) -> (&[u32], &[u32], &[u8]) {
        (&self.keys, &self.positions, &self.records)
    }

    pub fn from_parts(keys: Vec<u32>, positions: Vec<u32>, records: &[u8]) -> Self {
        Self { keys: keys.into(), positions: positions.into(), records: records.into() }
    }

    fn find(&self, key: u32) -> Option<Site<'_>> {
        self.keys.binary_search(&key).ok().map(|index| self.site(index))
    }

    fn site(&self, index: usize) -> Site<'_> {
        let mut rest = Reader { records: &self.records, position: self.positions[index] as usize };
        let (references, innermost, objects) = (rest.word(), rest.optional(), rest.optional());
        let key = self.keys[index];
        Site { offset: key >> 1, is_fault: key & 1 == 1, references, innermost, objects, rest }
    }
}

/// A place where an activation can be found.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub offset: u32,
    /// The offset is that of a faulting instruction, not a return address.
    pub is_fault: bool,
    references: u32,
    innermost: Option<u32>,
    objects: Option<u32>,
    rest: Reader<'a>,
}

impl<'a> Site<'a> {
    pub fn kind(&self) -> SiteKind {
        let mut reader = self.rest;
        match reader.word() {
            0 => SiteKind::Call,
            1 => SiteKind::Preserving,
            reason => SiteKind::Guard(Deoptimization {
                reason: Reason::ALL[reason as usize - 2],
                action: Action::ALL[reader.word() as usize],
                speculation: Speculation { method: MethodId(reader.word()), bci: reader.word() },
            }),
        }
    }

    /// Every place that holds a live reference, once each.
    pub fn references(&self) -> impl Iterator<Item = Reference> + use<'a> {
        let mut reader = self.rest.at(self.references);
        (0..reader.word()).map(move |_| {
            let code = reader.integer();
            Reference { location: Location::from_code(code >> 1), compressed: code & 1 == 1 }
        })
    }

    /// The Java frames, from the innermost to that of the compiled method.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'a>> + use<'a> {
        let (records, mut next) = (self.rest, self.innermost);
        iter::from_fn(move || {
            let mut rest = records.at(next?);
            next = rest.optional();
            let (method, place) = (MethodId(rest.word()), rest.integer());
            let resume = [Resume::Reexecute, Resume::DuringCall, Resume::Entry, Resume::Rethrow][place as usize & 3];
            Some(Frame { method, bci: (place >> 2) as u32, resume, rest })
        })
    }

    /// The objects that [`Value::Virtual`] refers to.
    pub fn virtual_objects(&self) -> Vec<VirtualObject> {
        let Some(position) = self.objects else { return Vec::new() };
        self.rest.at(position).list(|reader| VirtualObject {
            class: ClassId(reader.word()),
            length: reader.optional(),
            cache: reader.optional().map(|array| super::BoxCache { array: ObjectId(array), low: reader.word() as i32 }),
            fields: reader.list(|reader| VirtualField {
                offset: reader.word(),
                size: reader.word() as u8,
                value: reader.value(),
            }),
        })
    }
}

/// One Java frame of a site.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub method: MethodId,
    pub bci: u32,
    pub resume: Resume,
    rest: Reader<'a>,
}

impl Frame<'_> {
    pub fn values(&self) -> FrameValues {
        let mut reader = self.rest;
        FrameValues {
            locals: reader.list(Reader::value),
            stack: reader.list(Reader::value),
            locks: reader.list(|reader| Lock { object: reader.value(), holding: Holding::ALL[reader.word() as usize] }),
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    records: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn at(self, position: u32) -> Self {
        Self { position: position as usize, ..self }
    }

    #[inline]
    fn integer(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = self.records[self.position];
            self.position += 1;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    #[inline]
    fn word(&mut self) -> u32 {
        self.integer() as u32
    }

    #[inline]
    fn optional(&mut self) -> Option<u32> {
        self.word().checked_sub(1)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.word()).map(|_| item(self)).collect()
    }

    fn value(&mut self) -> Value {
        let code = self.integer();
        let payload = code >> tag::BITS;
        match code & ((1 << tag::BITS) - 1) {
            tag::DEAD if payload == 0 => Value::Dead,
            tag::DEAD => {
                Value::Lanes { slot: (payload >> 16) as u32, first: payload as u8, count: (payload >> 8) as u8 }
            }
            tag::PRIMITIVE => Value::Primitive(Location::from_code(payload)),
            tag::REFERENCE => Value::Reference(Location::from_code(payload)),
            tag::COMPRESSED => Value::Compressed(Location::from_code(payload)),
            tag::CONSTANT => {
                let folded = self.integer();
                Value::Constant((folded >> 1) as i64 ^ -((folded & 1) as i64))
            }
            tag::NULL => Value::Null,
            tag::OBJECT => Value::Object(ObjectId(payload as u32)),
            _ => Value::Virtual(payload as u32),
        }
    }
}
