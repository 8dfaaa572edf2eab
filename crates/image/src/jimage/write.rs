//! Writes a selection of a JDK's resources as a new `lib/modules`.

use std::borrow::Cow;
use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;
use crate::zlib::Compressor;

/// What a resource will hold.
pub struct Content<'a> {
    stored: Cow<'a, [u8]>,
    expanded_size: Option<usize>,
}

impl<'a> Content<'a> {
    pub fn plain(bytes: Cow<'a, [u8]>) -> Content<'a> {
        Content { stored: bytes, expanded_size: None }
    }

    pub fn compressed(bytes: Cow<'a, [u8]>, compressor: &mut Compressor) -> Content<'a> {
        match compressor.compress(&bytes, COMPRESSED_HEADER_SIZE) {
            Some(packed) => Content { stored: packed.into(), expanded_size: Some(bytes.len()) },
            None => Content::plain(bytes),
        }
    }

    fn length(&self) -> usize {
        self.stored.len() + self.expanded_size.map_or(0, |_| COMPRESSED_HEADER_SIZE)
    }
}

/// The resources are those of `source`. The content of a folder must be plain, and as it was there.
pub fn write<'a>(source: &Jimage<'a>, mut resources: Vec<(Resource<'a>, Content<'a>)>) -> Vec<u8> {
    let present: FxHashSet<u32> = resources.iter().map(|(resource, _)| resource.location).collect();
    for (_, content) in resources.iter_mut().filter(|(resource, _)| lists_locations(resource)) {
        let children = words(&content.stored).filter(|child| present.contains(child));
        content.stored = children.flat_map(u32::to_le_bytes).collect();
    }

    // Offset zero stands for "none" in both tables.
    let (mut strings, mut locations) = (Strings::default(), vec![0]);
    let [_, method] = [b"", METHOD].map(|text| strings.add(text));
    let (mut moved, mut length) = (FxHashMap::default(), 0);
    for (resource, content) in &resources {
        moved.insert(resource.location, locations.len() as u32);
        let names = [resource.module, resource.folder, resource.base, resource.extension];
        let sizes = content.expanded_size.map_or([0, content.length()], |size| [content.length(), size]);
        let attributes = names.map(|name| strings.add(name) as usize).into_iter().chain([length]).chain(sizes);
        write_location(&mut locations, attributes);
        length += content.length();
    }
    for (folder, content) in resources.iter_mut().filter(|(resource, _)| resource.is_folder()) {
        let translate = |(index, word): (usize, u32)| match lists_locations(folder) {
            true => moved[&word],
            // A package lists pairs of a flag and the name of a module.
            false if index % 2 == 0 => word,
            false => strings.add(source.string(word as usize).unwrap_or_default()),
        };
        content.stored = words(&content.stored).enumerate().map(translate).flat_map(u32::to_le_bytes).collect();
    }

    let names: Vec<_> = resources.iter().map(|(resource, _)| resource.full_name()).collect();
    let (redirections, slots) = perfect_hash(&names);
    let offsets = slots.iter().map(|slot| slot.map_or(0, |index| moved[&resources[index].0.location]));
    let sizes = [resources.len(), slots.len(), locations.len(), strings.bytes.len()].map(|size| size as u32);
    let index = [MAGIC, VERSION, 0].into_iter().chain(sizes).chain(redirections).chain(offsets);
    let mut file: Vec<u8> = index.flat_map(u32::to_le_bytes).collect();
    file.extend(locations);
    file.extend(strings.bytes);
    file.reserve_exact(length);
    resources.into_iter().for_each(|(_, content)| write_content(&mut file, &content, method));
    file
}

fn lists_locations(resource: &Resource) -> bool {
    resource.is_folder() && resource.module != b"packages"
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

fn write_location(out: &mut Vec<u8>, attributes: impl Iterator<Item = usize>) {
    for (kind, value) in (1..).zip(attributes).filter(|&(_, value)| value != 0) {
        let digits = &value.to_be_bytes()[value.leading_zeros() as usize / 8..];
        out.push(kind << 3 | (digits.len() as u8 - 1));
        out.extend(digits);
    }
    out.push(0);
}

fn write_content(out: &mut Vec<u8>, content: &Content, method: u32) {
    const NO_CONFIGURATION: u32 = u32::MAX;
    const IS_LAST_LAYER: u8 = 1;

    if let Some(size) = content.expanded_size {
        out.extend(COMPRESSED_MAGIC.to_le_bytes());
        out.extend([content.stored.len() as u64, size as u64].map(u64::to_le_bytes).as_flattened());
        out.extend([method, NO_CONFIGURATION].map(u32::to_le_bytes).as_flattened());
        out.push(IS_LAST_LAYER);
    }
    out.extend_from_slice(&content.stored);
}

#[derive(Default)]
struct Strings<'a> {
    bytes: Vec<u8>,
    offsets: FxHashMap<&'a [u8], u32>,
}

impl<'a> Strings<'a> {
    fn add(&mut self, text: &'a [u8]) -> u32 {
        *self.offsets.entry(text).or_insert_with(|| {
            let offset = self.bytes.len() as u32;
            self.bytes.extend(text.iter().chain(&[0]));
            offset
        })
    }
}

/// Returns the redirections, and the index of the name in each slot.
///
/// Names whose first hashes collide get a seed that sends them all to free slots, the largest groups first. A name
/// that is alone takes any slot that is left.
fn perfect_hash(names: &[Vec<u8>]) -> (Vec<u32>, Vec<Option<usize>>) {
    // The low bits of this hash depend on the low bits of the name alone, so the length must be odd.
    let length = names.len() | 1;
    let mut groups = vec![Vec::new(); length];
    names.iter().enumerate().for_each(|(index, name)| groups[hash(name, FIRST_SEED) % length].push(index));
    let mut groups: Vec<_> = groups.into_iter().enumerate().filter(|(_, group)| !group.is_empty()).collect();
    groups.sort_by_key(|(_, group)| Reverse(group.len()));

    let (mut redirections, mut slots, mut free) = (vec![0; length], vec![None; length], 0);
    for (first, group) in groups {
        if let [alone] = group[..] {
            free += slots[free..].iter().take_while(|slot| slot.is_some()).count();
            (slots[free], redirections[first]) = (Some(alone), !(free as u32));
            continue;
        }
        let slot = |index: usize, seed| hash(&names[index], seed) % length;
        let fits = |&seed: &u32| {
            let mut taken = Vec::new();
            group.iter().map(|&index| slot(index, seed)).all(|slot| {
                let is_free = slots[slot].is_none() && !taken.contains(&slot);
                taken.push(slot);
                is_free
            })
        };
        let seed = (1..=i32::MAX as u32).find(fits).expect("the names differ");
        group.iter().for_each(|&index| slots[slot(index, seed)] = Some(index));
        redirections[first] = seed;
    }
    (redirections, slots)
}
