//! The methods and the places that the rest of the page's data refers to by number.

use std::collections::BTreeSet;

use calix_runtime::MethodRef;
use calix_tiers::listener::{Location, short_method_name};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::bytecode;
use crate::sources::Sources;
use crate::text::printable;

/// More lines than this without code are left out.
const MAX_GAP: u16 = 8;

#[derive(Default)]
pub struct Tables {
    methods: Vec<MethodRef>,
    method_numbers: FxHashMap<MethodRef, usize>,
    places: Vec<Value>,
    place_numbers: FxHashMap<(MethodRef, u32, Option<usize>), usize>,
}

impl Tables {
    pub fn method(&mut self, method: MethodRef) -> usize {
        *self.method_numbers.entry(method).or_insert_with(|| {
            self.methods.push(method);
            self.methods.len() - 1
        })
    }

    pub fn place(&mut self, location: &Location) -> usize {
        let caller = location.caller.as_ref().map(|caller| self.place(caller));
        let method = self.method(location.method);
        *self.place_numbers.entry((location.method, location.bci, caller)).or_insert_with(|| {
            self.places
                .push(json!({ "method": method, "bci": location.bci, "line": location.line(), "caller": caller }));
            self.places.len() - 1
        })
    }

    pub fn finish(self, sources: &mut Sources) -> (Vec<Value>, Vec<Value>) {
        (self.methods.into_iter().map(|method| describe(method, sources)).collect(), self.places)
    }
}

fn describe(method: MethodRef, sources: &mut Sources) -> Value {
    let instructions = bytecode::list(method);
    let with_code: BTreeSet<u16> = instructions.iter().filter_map(|&(bci, _)| method.line_number(bci)).collect();
    let around = with_code.iter().flat_map(|&line| {
        let next = with_code.range(line..).nth(1).filter(|&next| next - line <= MAX_GAP);
        line.saturating_sub(1)..=next.copied().unwrap_or(line.saturating_add(1))
    });
    let source: Vec<_> = (around.collect::<BTreeSet<_>>().into_iter())
        .map(|line| (line, sources.line(method.holder, line)))
        .filter(|(line, text)| text.is_some() || with_code.contains(line))
        .map(|(line, text)| json!({ "line": line, "text": text }))
        .collect();
    let bytecode: Vec<_> = (instructions.iter())
        .map(|(bci, text)| json!({ "bci": bci, "line": method.line_number(*bci), "text": printable(text) }))
        .collect();
    let file = method.holder.source_file().map(|file| printable(&file.to_string()));
    json!({ "name": printable(&short_method_name(method)), "file": file, "source": source, "bytecode": bytecode })
}
