//! Items by method, in a form that is searched where it is mapped.
//!
//! ```text
//! store = processor level, table of code, table of profiles
//! table = sorted slots, the position of each slot's item, items
//! ```

use calix_archive::{Decoder, Encoder};

use crate::keys::narrow;
use crate::{ClassKey, MethodKey};

/// All that one file holds.
#[derive(Clone, Copy, Default)]
pub struct Store<'a> {
    /// The level of processor that the code needs. A higher level includes the lower ones.
    pub processor: u8,
    /// A method may have several items, of which the most promising comes first.
    pub code: Table<'a>,
    pub profiles: Table<'a>,
}

#[derive(Clone, Copy, Default)]
pub struct Table<'a> {
    slots: &'a [[u8; 4]],
    positions: &'a [[u8; 4]],
    items: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item<'a> {
    pub method: MethodKey,
    /// How many writes have passed since a run last used it.
    pub age: u8,
    /// For code: a run has outgrown it, so it serves only until its successor can be used.
    pub is_outgrown: bool,
    pub bytes: &'a [u8],
}

impl<'a> Store<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let from = &mut Decoder::new(bytes);
        Some(Self { processor: narrow(from)?, code: Table::decode(from)?, profiles: Table::decode(from)? })
    }

    pub fn runs_on(&self, processor: u8) -> bool {
        self.processor <= processor
    }

    /// The items of one method keep their order.
    pub fn encode(processor: u8, code: Vec<Item<'_>>, profiles: Vec<Item<'_>>) -> Vec<u8> {
        let mut out = Encoder::default();
        out.number(processor.into());
        Table::encode(code, &mut out);
        Table::encode(profiles, &mut out);
        out.finish()
    }
}

impl<'a> Table<'a> {
    /// The items, each with its number, for the method at `index` in any class whose name has this hash.
    pub fn namesakes(self, name: u32, index: u16) -> impl Iterator<Item = (usize, Item<'a>)> {
        let wanted = slot(name, index);
        let first = self.slots.partition_point(|&slot| u32::from_le_bytes(slot) < wanted);
        let numbers = (first..self.slots.len()).take_while(move |&at| self.slots[at] == wanted.to_le_bytes());
        numbers.filter_map(move |number| Some((number, self.item(number).filter(|item| item.method.index == index)?)))
    }

    pub fn items(self) -> impl Iterator<Item = (usize, Item<'a>)> {
        (0..self.slots.len()).filter_map(move |number| Some((number, self.item(number)?)))
    }

    fn item(self, number: usize) -> Option<Item<'a>> {
        let position = u32::from_le_bytes(*self.positions.get(number)?);
        let from = &mut Decoder::new(self.items.get(position as usize..)?);
        let method = MethodKey { holder: ClassKey::decode(from)?, index: narrow(from)? };
        Some(Item { method, age: narrow(from)?, is_outgrown: from.number()? != 0, bytes: from.bytes()? })
    }

    fn decode(from: &mut Decoder<'a>) -> Option<Self> {
        Some(Self { slots: from.bytes()?.as_chunks().0, positions: from.bytes()?.as_chunks().0, items: from.bytes()? })
    }

    /// The items lie in the given order, so those that a run needs together can share pages.
    fn encode(items: Vec<Item<'_>>, out: &mut Encoder) {
        let (mut index, mut bytes) = (Vec::new(), Vec::new());
        for item in items {
            index.push((slot(item.method.holder.name, item.method.index), bytes.len() as u32));
            let mut one = Encoder::default();
            item.method.holder.encode(&mut one);
            [item.method.index, item.age.into(), item.is_outgrown.into()]
                .into_iter()
                .for_each(|n| one.number(n.into()));
            one.bytes(item.bytes);
            bytes.extend(one.finish());
        }
        index.sort_unstable();
        out.bytes(&index.iter().flat_map(|(slot, _)| slot.to_le_bytes()).collect::<Vec<_>>());
        out.bytes(&index.iter().flat_map(|(_, position)| position.to_le_bytes()).collect::<Vec<_>>());
        out.bytes(&bytes);
    }
}

fn slot(name: u32, index: u16) -> u32 {
    name.wrapping_add(index.into())
}
