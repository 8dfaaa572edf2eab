//! The lines of one method that are worth showing, each with what happened there.

use std::collections::BTreeMap;

use calix_ir::RemarkKind;
use calix_runtime::MethodRef;
use calix_tiers::listener::{Location, short_method_name};
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Kind};
use crate::hot::is_hidden;
use crate::text::sentence;

const INLINED: Kind = Kind::Remark(RemarkKind::Inlined);

pub struct Excerpt<'a> {
    method: MethodRef,
    /// `None` if the class file has no line numbers.
    lines: BTreeMap<Option<u16>, Vec<Entry<'a>>>,
}

/// Equal findings on one line.
struct Entry<'a> {
    finding: Finding<'a>,
    owner: Location,
    /// The compiled methods in which it was found.
    roots: Vec<MethodRef>,
}

pub struct Line {
    pub number: Option<u16>,
    pub samples: u32,
    pub notes: Vec<Note>,
}

pub struct Note {
    pub kind: Kind,
    pub message: String,
}

impl Note {
    /// Whether it is what most readers take for granted.
    fn is_routine(&self) -> bool {
        use RemarkKind::*;

        let Kind::Remark(kind) = self.kind else { return false };
        matches!(kind, Inlined | Intrinsic | LoadRemoved | StoreRemoved | ValueNumbered | CheckHoisted | EscapeSummary)
    }
}

impl<'a> Excerpt<'a> {
    pub fn new(method: MethodRef) -> Self {
        Self { method, lines: BTreeMap::new() }
    }

    /// `owner` is this method's frame in the finding's chain.
    pub fn add(&mut self, owner: &Location, finding: &Finding<'a>, root: Option<MethodRef>) {
        use RemarkKind::{AllocationDeferred, AllocationRemoved, LockCoarsened, LockElided};

        let matters_in_callee = finding.kind.is_cost()
            || matches!(
                finding.kind,
                Kind::Remark(AllocationDeferred | AllocationRemoved | LockCoarsened | LockElided)
            );
        if !matters_in_callee && (!std::ptr::eq(owner, &*finding.location) || finding.callee.is_some_and(is_hidden)) {
            return;
        }
        let entries = self.lines.entry(owner.line()).or_default();
        let is_same = |other: &Finding| match finding.kind {
            INLINED => (other.kind, other.callee) == (INLINED, finding.callee),
            _ => {
                (other.kind, &other.text, other.location.method)
                    == (finding.kind, &finding.text, finding.location.method)
            }
        };
        match entries.iter_mut().find(|entry| is_same(&entry.finding)) {
            Some(entry) => {
                entry.roots.extend(root);
                if let (Some(total), Some(more)) = (&mut entry.finding.occurrences, finding.occurrences) {
                    total.count += more.count;
                }
            }
            None => entries.push(Entry { finding: finding.clone(), owner: owner.clone(), roots: Vec::from_iter(root) }),
        }
    }

    /// Lines with at least a hundredth of the `total` samples are shown even if nothing happened there.
    pub fn finish(mut self, roots: &[MethodRef], samples: &FxHashMap<u16, u32>, total: u32) -> Vec<Line> {
        for (&number, _) in samples.iter().filter(|&(_, &count)| count * 100 >= total) {
            self.lines.entry(Some(number)).or_default();
        }
        let describe = |(number, mut entries): (Option<u16>, Vec<Entry>)| {
            let inlined: Vec<_> = entries.extract_if(.., |entry| entry.finding.kind == INLINED).collect();
            let mut notes: Vec<_> = entries.iter().map(|entry| entry.note(self.method, roots)).collect();
            let callees = inlined.iter().filter_map(|entry| entry.finding.callee);
            let is_empty_constructor = |it: &MethodRef| it.is_constructor() && it.holder.fields.is_empty();
            let names: Vec<_> = callees.filter(|it| !is_empty_constructor(it)).map(quoted).collect();
            if !names.is_empty() {
                notes.push(Note { kind: INLINED, message: sentence(&format!("inlined {}", names.join(", "))) });
            }
            notes.sort_by_key(|note| (!note.kind.is_cost(), note.kind));
            Line { number, samples: number.and_then(|number| samples.get(&number)).copied().unwrap_or(0), notes }
        };
        std::mem::take(&mut self.lines).into_iter().map(describe).collect()
    }
}

impl Entry<'_> {
    fn note(&self, method: MethodRef, all_roots: &[MethodRef]) -> Note {
        let mut message = message_at(&self.owner, &self.finding);
        if self.finding.occurrences.is_none() && all_roots.iter().any(|root| !self.roots.contains(root)) {
            let context = |&root: &MethodRef| match root == method {
                true => "when it is compiled by itself".to_owned(),
                false => format!("when it is inlined into {}", quoted(root)),
            };
            let contexts: Vec<_> = all_roots.iter().filter(|root| self.roots.contains(root)).map(context).collect();
            message += &format!(" Only {}.", contexts.join(", and "));
        }
        Note { kind: self.finding.kind, message }
    }
}

/// A finding's message as it reads under the line of `frame`, which is in its chain.
pub fn message_at(frame: &Location, finding: &Finding<'_>) -> String {
    let message = finding.message(frame.method);
    match finding.location.chain().take_while(|&inner| inner != frame).find(|inner| !is_hidden(inner.method)) {
        Some(inner) => format!("In {} ({inner}): {message}", quoted(inner.method)),
        None => message,
    }
}

/// Keeps the lines with the most time and the most costs, without the routine. Returns how many lines have
/// found no room.
pub fn keep_most_telling(lines: &mut Vec<Line>, limit: usize) -> usize {
    for line in lines.iter_mut() {
        line.notes.retain(|note| note.kind == INLINED || !note.is_routine());
        line.notes.dedup_by(|note, first| note.kind == first.kind && !note.kind.is_cost() && note.kind > INLINED);
    }
    lines.retain(|line| line.samples > 0 || !line.notes.is_empty());
    let omitted = lines.len().saturating_sub(limit);
    lines.sort_by_key(|line| {
        let (has_cost, has_news) =
            (line.notes.iter().any(|it| it.kind.is_cost()), !line.notes.iter().all(Note::is_routine));
        std::cmp::Reverse((line.samples, has_cost, has_news))
    });
    lines.truncate(limit);
    lines.sort_by_key(|line| line.number);
    omitted
}

fn quoted(method: MethodRef) -> String {
    format!("`{}`", short_method_name(method))
}
