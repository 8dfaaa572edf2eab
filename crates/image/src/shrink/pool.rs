//! The constant pool of a class that is being shrunk.

use calix_classfile::{BootstrapMethod, ClassFile, Constant};
use rustc_hash::FxHashMap;

use crate::analysis::{OBJECT_IN_FRAME, possible_indices};

pub struct Pool<'a> {
    file: &'a ClassFile<'static>,
    entries: Vec<Constant<'static>>,
    is_kept: Vec<bool>,
    /// The strings that have been asked for by their text.
    texts: FxHashMap<&'static [u8], u16>,
    /// The old indices of the bootstrap methods that are used, in their new order.
    bootstraps: Vec<u16>,
}

impl<'a> Pool<'a> {
    pub fn new(file: &'a ClassFile<'static>) -> Pool<'a> {
        let entries = file.pool.entries().to_vec();
        Pool { file, is_kept: vec![false; entries.len()], entries, texts: FxHashMap::default(), bootstraps: Vec::new() }
    }

    /// Keeps a constant and all that it refers to. Zero stands for none.
    pub fn keep(&mut self, index: u16) {
        use Constant::*;
        let at = usize::from(index);
        if index == 0 || self.is_kept.get_mut(at).is_none_or(|is_kept| std::mem::replace(is_kept, true)) {
            return;
        }
        let parts = match self.entries[at] {
            Class { name: part } | String { utf8: part } | MethodType { descriptor: part } => [part, 0],
            MethodHandle { member, .. } => [member, 0],
            Field { class, name_and_type } | Method { class, name_and_type } => [class, name_and_type],
            InterfaceMethod { class, name_and_type } => [class, name_and_type],
            NameAndType { name, descriptor } => [name, descriptor],
            Dynamic { bootstrap, name_and_type } | InvokeDynamic { bootstrap, name_and_type } => {
                self.keep_bootstrap(bootstrap);
                [name_and_type, 0]
            }
            Long(_) | Double(_) => [index + 1, 0],
            Unusable | Utf8(_) | Integer(_) | Float(_) => [0, 0],
        };
        parts.into_iter().for_each(|part| self.keep(part));
    }

    fn keep_bootstrap(&mut self, index: u16) {
        if let Some(bootstrap) = self.file.bootstrap_methods.get(usize::from(index))
            && !self.bootstraps.contains(&index)
        {
            self.bootstraps.push(index);
            bootstrap.arguments.iter().chain([bootstrap.method_handle]).for_each(|index| self.keep(index));
        }
    }

    pub fn keep_for_frames(&mut self, body: &[u8]) {
        let classes = possible_indices(body, Some(OBJECT_IN_FRAME));
        classes.filter(|&index| self.file.pool.class_name(index).is_some()).for_each(|index| self.keep(index));
    }

    pub fn keep_for_annotations(&mut self, body: &[u8]) {
        use Constant::*;
        let is_value =
            |&index: &u16| matches!(self.file.pool.get(index), Utf8(_) | Integer(_) | Float(_) | Long(_) | Double(_));
        let values: Vec<_> = possible_indices(body, None).filter(is_value).collect();
        values.into_iter().for_each(|index| self.keep(index));
    }

    /// The index of a string, which is added if the class has none such.
    pub fn utf8(&mut self, text: &'static [u8]) -> u16 {
        let index = self.texts.get(text).copied().unwrap_or_else(|| self.add(Constant::Utf8(text)));
        self.texts.insert(text, index);
        index
    }

    pub fn add(&mut self, constant: Constant<'static>) -> u16 {
        let index = self.entries.iter().position(|&entry| entry == constant).unwrap_or_else(|| {
            self.entries.push(constant);
            self.is_kept.push(false);
            self.entries.len() - 1
        });
        self.keep(index as u16);
        index as u16
    }

    pub fn bootstrap_methods(&self) -> Vec<BootstrapMethod<'static>> {
        self.bootstraps.iter().map(|&index| self.file.bootstrap_methods[usize::from(index)]).collect()
    }

    /// The count and the entries.
    pub fn finish(self) -> Vec<u8> {
        use Constant::*;
        let count = self.is_kept.iter().rposition(|&is_kept| is_kept).map_or(1, |last| last + 1);
        let mut out = (count as u16).to_be_bytes().to_vec();
        let renumbered = |old| self.bootstraps.iter().position(|&it| it == old).unwrap_or(0) as u16;
        for (&entry, &is_kept) in self.entries.iter().zip(&self.is_kept).take(count).skip(1) {
            let mut put = |tag: u8, words: &[u16], bytes: &[u8]| {
                out.push(tag);
                out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
                out.extend(bytes);
            };
            // The tags are those of JVMS 4.4.
            match if is_kept { entry } else { Utf8(b"") } {
                Unusable => {}
                Utf8(text) => put(1, &[text.len() as u16], text),
                Integer(value) => put(3, &[], &value.to_be_bytes()),
                Float(bits) => put(4, &[], &bits.to_be_bytes()),
                Long(value) => put(5, &[], &value.to_be_bytes()),
                Double(bits) => put(6, &[], &bits.to_be_bytes()),
                Class { name } => put(7, &[name], &[]),
                String { utf8 } => put(8, &[utf8], &[]),
                Field { class, name_and_type } => put(9, &[class, name_and_type], &[]),
                Method { class, name_and_type } => put(10, &[class, name_and_type], &[]),
                InterfaceMethod { class, name_and_type } => put(11, &[class, name_and_type], &[]),
                NameAndType { name, descriptor } => put(12, &[name, descriptor], &[]),
                MethodHandle { kind, member } => put(15, &[], &[&[kind as u8][..], &member.to_be_bytes()].concat()),
                MethodType { descriptor } => put(16, &[descriptor], &[]),
                Dynamic { bootstrap, name_and_type } => put(17, &[renumbered(bootstrap), name_and_type], &[]),
                InvokeDynamic { bootstrap, name_and_type } => put(18, &[renumbered(bootstrap), name_and_type], &[]),
            }
        }
        out
    }
}
