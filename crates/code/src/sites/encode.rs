//! Writes the records.

use rustc_hash::FxHashMap;

use super::{FrameDescription, FrameId, Reference, SiteKind, Sites, Value, VirtualObject, tag};

/// Collects the sites of a method, in any order.
#[derive(Default)]
pub struct SitesBuilder {
    sites: Vec<(u32, u32)>,
    records: Vec<u8>,
    /// The position of a record with each hash.
    known: FxHashMap<u64, u32>,
}

impl SitesBuilder {
    /// Stores a frame. Its caller must have been stored before.
    pub fn frame(&mut self, frame: FrameDescription<'_>) -> FrameId {
        FrameId(self.record(|out| {
            out.optional(frame.caller.map(|caller| caller.0));
            out.integer(frame.method.0.into());
            out.integer(u64::from(frame.bci) << 2 | frame.resume as u64);
            for values in [frame.locals, frame.stack] {
                out.integer(values.len() as u64);
                values.iter().for_each(|&value| out.value(value));
            }
            out.integer(frame.locks.len() as u64);
            for lock in frame.locks {
                out.value(lock.object);
                out.integer(lock.holding as u64);
            }
        }))
    }

    /// Adds the site whose return address is at `offset`, or, for a `fault`, whose instruction starts there.
    pub fn site(
        &mut self,
        offset: u32,
        fault: bool,
        kind: SiteKind,
        references: &[Reference],
        innermost: Option<FrameId>,
        virtual_objects: &[VirtualObject],
    ) {
        let references = self.record(|out| {
            out.integer(references.len() as u64);
            for reference in references {
                out.integer(reference.location.code() << 1 | u64::from(reference.compressed));
            }
        });
        let objects = (!virtual_objects.is_empty()).then(|| self.virtual_objects(virtual_objects));
        let position = self.record(|out| {
            out.integer(references.into());
            out.optional(innermost.map(|frame| frame.0));
            out.optional(objects);
            match kind {
                SiteKind::Call => out.integer(0),
                SiteKind::Preserving => out.integer(1),
                SiteKind::Guard(why) => {
                    out.integer(2 + why.reason as u64);
                    out.integer(why.action as u64);
                    out.integer(why.speculation.method.0.into());
                    out.integer(why.speculation.bci.into());
                }
            }
        });
        self.sites.push((offset << 1 | u32::from(fault), position));
    }

    pub fn finish(mut self) -> Sites {
        self.sites.sort_unstable();
        assert!(self.sites.is_sorted_by(|a, b| a.0 < b.0), "two sites share an offset");
        Sites {
            keys: self.sites.iter().map(|site| site.0).collect(),
            positions: self.sites.iter().map(|site| site.1).collect(),
            records: self.records.into(),
        }
    }

    fn virtual_objects(&mut self, objects: &[VirtualObject]) -> u32 {
        self.record(|out| {
            out.integer(objects.len() as u64);
            for object in objects {
                out.integer(object.class.0.into());
                out.optional(object.length);
                out.optional(object.cache.map(|cache| cache.array.0));
                object.cache.iter().for_each(|cache| out.integer((cache.low as u32).into()));
                out.integer(object.fields.len() as u64);
                for field in &object.fields {
                    out.integer(field.offset.into());
                    out.integer(field.size.into());
                    out.value(field.value);
                }
            }
        })
    }

    /// Returns the position of the bytes that `write` makes, which are kept only if they are new.
    fn record(&mut self, write: impl FnOnce(&mut Writer<'_>)) -> u32 {
        let start = self.records.len();
        write(&mut Writer(&mut self.records));
        let (older, record) = self.records.split_at(start);
        let hash = std::hash::BuildHasher::hash_one(self.known.hasher(), record);
        let position = *self.known.entry(hash).or_insert(start as u32);
        if older[position as usize..].starts_with(record) {
            self.records.truncate(start);
            return position;
        }
        start as u32
    }
}

struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    fn integer(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    fn optional(&mut self, value: Option<u32>) {
        self.integer(value.map_or(0, |value| u64::from(value) + 1));
    }

    fn value(&mut self, value: Value) {
        let (tag, payload) = match value {
            Value::Dead => (tag::DEAD, 0),
            Value::Lanes { slot, first, count } => {
                (tag::DEAD, u64::from(slot) << 16 | u64::from(u16::from_le_bytes([first, count])))
            }
            Value::Primitive(location) => (tag::PRIMITIVE, location.code()),
            Value::Reference(location) => (tag::REFERENCE, location.code()),
            Value::Compressed(location) => (tag::COMPRESSED, location.code()),
            Value::Constant(_) => (tag::CONSTANT, 0),
            Value::Null => (tag::NULL, 0),
            Value::Object(object) => (tag::OBJECT, object.0.into()),
            Value::Virtual(index) => (tag::VIRTUAL, index.into()),
        };
        self.integer(payload << tag::BITS | tag);
        if let Value::Constant(bits) = value {
            self.integer((bits << 1 ^ bits >> 63) as u64);
        }
    }
}
