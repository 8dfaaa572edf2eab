//! Describes the sites of an allocated function for the runtime.

use calix_code::{
    Deoptimization, FrameDescription, FrameId, Holding, Location, Lock, Reference, Resume, SiteKind, Sites,
    SitesBuilder, VirtualField, VirtualObject,
};
use cranelift_entity::SecondaryMap;

use crate::allocator::Allocation;
use crate::lir::{self, Bank, Constant, Content, Function, Register, SiteId, StateId, Value, ValueKind};
use crate::moves::Place;

/// One place in the code where a site of the function applies.
pub struct SiteUse {
    pub offset: u32,
    pub site: SiteId,
    pub occasion: Occasion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Return,
    Fault,
    /// The site's call has thrown the exception in this register, and the code deoptimizes to throw it again.
    Rethrow(Register, Deoptimization),
}

pub fn build(function: &Function, allocation: &Allocation, uses: impl Iterator<Item = SiteUse>) -> Sites {
    let mut table = Table {
        function,
        allocation,
        builder: SitesBuilder::default(),
        register_of: SecondaryMap::with_capacity(function.values.len()),
        stored: SecondaryMap::new(),
        references: Vec::new(),
        values: Vec::new(),
    };
    uses.for_each(|site| table.add(site));
    table.builder.finish()
}

struct Table<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    builder: SitesBuilder,
    /// At the current site.
    register_of: SecondaryMap<Value, Option<Register>>,
    /// Each state as it was stored last.
    stored: SecondaryMap<StateId, Option<StoredFrame>>,
    references: Vec<Reference>,
    values: Vec<calix_code::Value>,
}

#[derive(Clone)]
struct StoredFrame {
    frame: FrameId,
    /// Where the state's live values were.
    registers: Vec<Option<Register>>,
}

impl Table<'_> {
    fn add(&mut self, SiteUse { offset, site, occasion }: SiteUse) {
        let (function, allocation) = (self.function, self.allocation);
        let registers = &allocation.sites[site].registers;
        registers.iter().for_each(|(register, value)| self.register_of[value] = Some(register));
        self.references.clear();
        self.references.extend(allocation.references(function, site).map(|(place, value)| Reference {
            location: location(place),
            compressed: function.kind(value) == ValueKind::Compressed,
        }));

        let state = function.sites[site].state;
        let (kind, frame) = match occasion {
            Occasion::Return | Occasion::Fault => (function.sites[site].kind, self.frame(state)),
            Occasion::Rethrow(exception, why) => {
                let location = location(Place::Register(exception));
                self.references.push(Reference { location, compressed: false });
                (SiteKind::Guard(why), self.store(state, Some(calix_code::Value::Reference(location))))
            }
        };
        let objects: Vec<_> =
            function.states[state].objects.iter().map(|object| self.virtual_object(site, object)).collect();
        self.builder.site(offset, occasion == Occasion::Fault, kind, &self.references, Some(frame), &objects);
        registers.iter().for_each(|(_, value)| self.register_of[value] = None);
    }

    /// The sites in one inlined method mostly find their callers' values where the last one did.
    fn frame(&mut self, state: StateId) -> FrameId {
        let live = &self.function.states[state].live;
        if let Some(StoredFrame { frame, registers }) = &self.stored[state]
            && live.iter().zip(registers).all(|(&value, &register)| self.register_of[value] == register)
        {
            return *frame;
        }
        let frame = self.store(state, None);
        let registers = live.iter().map(|&value| self.register_of[value]).collect();
        self.stored[state] = Some(StoredFrame { frame, registers });
        frame
    }

    fn store(&mut self, state: StateId, exception: Option<calix_code::Value>) -> FrameId {
        let state = &self.function.states[state];
        let caller = state.caller.map(|caller| self.frame(caller));
        let mut values = std::mem::take(&mut self.values);
        values.clear();
        values.extend(state.slots.iter().map(|&content| self.describe(content)));
        let calix_ir::Frame { method, bci, locals, stack, resume, .. } = state.frame;
        let (locals, rest) = values.split_at(locals.into());
        let (stack, locks) = rest.split_at(stack.into());
        let lock = |(index, &object)| match (object, state.frame.holding(index, locks.len())) {
            (calix_code::Value::Virtual(_), Holding::Surplus) => None,
            (calix_code::Value::Virtual(_), _) => Some(Lock { object, holding: Holding::Elided }),
            (_, holding) => Some(Lock { object, holding }),
        };
        let locks: Vec<_> = locks.iter().enumerate().filter_map(lock).collect();
        let (resume, stack) =
            if exception.is_some() { (Resume::Rethrow, exception.as_slice()) } else { (resume, stack) };
        let frame = self.builder.frame(FrameDescription { caller, method, bci, resume, locals, stack, locks: &locks });
        self.values = values;
        frame
    }

    fn virtual_object(&self, site: SiteId, object: &lir::VirtualObject) -> VirtualObject {
        let (shape, contents) = &**object.description.as_ref().expect("a state describes each of its objects");
        let mut fields = Vec::with_capacity(contents.len());
        for (slot, &content) in shape.slots.iter().zip(contents) {
            let (offset, size) = (slot.offset as u32, 1 << slot.kind.size_log2());
            match content {
                Content::Vector(value, species) => {
                    // Whole words where the elements are aligned for them.
                    let size = size.max(species.size().min(4) as u8);
                    let part = |index| self.lanes(site, value, 8 * u32::from(size) * index, 8 * size);
                    fields.extend(elements(offset, size, species.size() / u32::from(size), part));
                }
                Content::Mask(value, species) => {
                    let stride = if self.function.kind(value) == ValueKind::Mask { 1 } else { species.lane.bits() };
                    fields.extend(elements(offset, size, species.count(), |index| {
                        self.lanes(site, value, stride * index, 1)
                    }));
                }
                _ => fields.push(VirtualField { offset, size, value: self.describe(content) }),
            }
        }
        let is_set =
            |field: &VirtualField| !matches!(field.value, calix_code::Value::Null | calix_code::Value::Constant(0));
        VirtualObject {
            class: shape.class,
            length: shape.length,
            cache: shape.cache,
            fields: fields.into_iter().filter(is_set).collect(),
        }
    }

    /// `count` bits of a vector or mask, from bit `first` up.
    fn lanes(&self, site: SiteId, value: Value, first: u32, count: u8) -> calix_code::Value {
        let (word, first) = (first / 64, (first % 64) as u8);
        let bits = match self.function.values[value].constant {
            Some(Constant::Bits(bits)) => bits,
            Some(Constant::Vector(id)) => i64::from_le_bytes(self.function.vectors[id].as_chunks().0[word as usize]),
            _ => {
                let saved = self.allocation.saved_vectors(self.function, site).find(|saved| saved.1 == value);
                let place =
                    saved.map_or_else(|| self.allocation.home(self.function, value), |saved| Place::Slot(saved.2));
                let Place::Slot(slot) = place else { unreachable!("{value} is no constant") };
                return calix_code::Value::Lanes { slot: slot + word, first, count };
            }
        };
        calix_code::Value::Constant(bits >> first & (u64::MAX >> (64 - count)) as i64)
    }

    fn describe(&self, content: Content) -> calix_code::Value {
        use calix_code::Value::{Compressed, Dead, Null, Object, Primitive, Reference, Virtual};
        let value = match content {
            Content::Dead => return Dead,
            Content::Virtual(index) => return Virtual(index),
            Content::Value(value) => value,
            Content::Vector(..) | Content::Mask(..) => unreachable!("only a virtual array holds lanes"),
        };
        let in_register = self.register_of[value].filter(|_| !self.function.is_constant(value));
        let place = in_register.map_or_else(|| self.allocation.home(self.function, value), Place::Register);
        match (place, self.function.kind(value)) {
            (Place::Constant(Constant::Object(object)), _) => Object(object),
            (Place::Constant(_), ValueKind::Reference | ValueKind::Compressed) => Null,
            (Place::Constant(Constant::Bits(bits)), _) => calix_code::Value::Constant(bits),
            (_, ValueKind::Reference) => Reference(location(place)),
            (_, ValueKind::Compressed) => Compressed(location(place)),
            _ => Primitive(location(place)),
        }
    }
}

fn elements(
    start: u32,
    size: u8,
    count: u32,
    value: impl Fn(u32) -> calix_code::Value,
) -> impl Iterator<Item = VirtualField> {
    (0..count).map(move |index| VirtualField { offset: start + index * u32::from(size), size, value: value(index) })
}

fn location(place: Place) -> Location {
    match place {
        Place::Register(register) if register.bank() == Bank::General => Location::Register(register.number()),
        Place::Register(register) => Location::FloatRegister(register.number()),
        Place::Slot(slot) => Location::Slot(slot),
        _ => panic!("the runtime cannot find a value in {place:?}"),
    }
}
