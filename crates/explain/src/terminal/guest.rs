//! The part of the report that is about the functions of Truffle languages.

use std::collections::BTreeMap;

use calix_ir::RemarkKind;
use calix_tiers::listener::GuestNode;

use super::{MAX_LINES, MAX_NOTES_OF_LINE, Style, Terminal};
use crate::finding::{Finding, Kind, interpreter_frame, remarks_of};
use crate::guest::HotFunction;
use crate::hot::Ranking;
use crate::text::{counted, percent, sentence, times};

const MAX_FUNCTIONS: usize = 10;

/// A line of a guest's source. Without a place, it is all the nodes of a function that have none.
#[derive(Default)]
struct Line<'a> {
    text: &'a str,
    samples: u32,
    notes: Vec<(Kind, String)>,
}

/// The name of a source or else of a function, and a line number.
type Place<'a> = Option<(&'a str, Option<u32>)>;

impl Terminal<'_> {
    pub(super) fn guest_functions(&mut self, ranking: &Ranking<'_>) {
        let is_requested = !ranking.patterns.is_empty();
        let shown = if is_requested { usize::MAX } else { MAX_FUNCTIONS };
        if !ranking.functions.is_empty() {
            self.paragraph(&[(Style::Strong, "In guest code:")]);
        }
        ranking.functions.iter().take(shown).for_each(|hot| self.guest_function(hot, ranking.total, is_requested));
        if let Some(rest @ 1..) = ranking.functions.len().checked_sub(shown) {
            let functions = counted(rest as u64, "more guest function");
            self.paragraph(&[(Style::Plain, &format!("And {functions}: see --method NAME."))]);
        }
        if !is_requested && !ranking.functions.is_empty() && ranking.methods.iter().any(|hot| hot.time.samples > 0) {
            self.paragraph(&[(Style::Strong, "In Java code:")]);
        }
    }

    fn guest_function(&mut self, hot: &HotFunction<'_>, total: u32, is_requested: bool) {
        let share = format!("{:>4} ", percent(hot.samples, total));
        self.paragraph(&[(Style::Strong, &share), (Style::Strong, &hot.function.name)]);
        let source = hot.function.source.as_ref().map_or(String::new(), |(name, line)| format!("{name}:{line}: "));
        self.line(&[(Style::Faint, &format!("     {source}{}", describe_tier(hot)))]);

        let findings: Vec<_> =
            hot.events.iter().cloned().chain(hot.busiest().into_iter().flat_map(remarks_of)).collect();
        let mut lines: Vec<_> = lines_of(hot, &findings).into_iter().collect();
        lines.retain(|(_, line)| !line.notes.is_empty() || line.samples * 100 >= total);
        let omitted = if is_requested { 0 } else { keep_most_telling(&mut lines) };
        for (place, line) in &lines {
            self.guest_line(*place, line, total);
            let shown = if is_requested { usize::MAX } else { MAX_NOTES_OF_LINE };
            for (kind, message) in line.notes.iter().take(shown) {
                let mut parts = message.lines();
                self.note(*kind, parts.next().unwrap_or_default());
                parts.for_each(|frame| self.line(&[(Style::Faint, &format!("{:11} | ", "")), (Style::Plain, frame)]));
            }
            if let Some(rest @ 1..) = line.notes.len().checked_sub(shown) {
                self.line(&[(Style::Faint, &format!("{:11} |   and {rest} more", ""))]);
            }
        }
        if omitted > 0 {
            let (lines, name) = (counted(omitted as u64, "more line"), &hot.function.name);
            self.line(&[(Style::Faint, &format!("{:11} = {lines}: see --method '{name}'", ""))]);
        }
    }

    fn guest_line(&mut self, place: Place<'_>, line: &Line<'_>, total: u32) {
        let Some((name, number)) = place else { return };
        let share = if line.samples > 0 { percent(line.samples, total) } else { String::new() };
        let (number, name) = match number {
            Some(number) => (number.to_string(), format!("  ({name})")),
            None => (String::new(), format!("in {name}")),
        };
        self.line(&[
            (Style::Plain, &format!("{share:>4} ")),
            (Style::Faint, &format!("{number:>6} | ")),
            (Style::Plain, line.text.trim()),
            (Style::Faint, &name),
        ]);
    }
}

fn lines_of<'a>(hot: &HotFunction<'a>, findings: &'a [Finding<'_>]) -> BTreeMap<Place<'a>, Line<'a>> {
    fn line_of<'l, 'a>(lines: &'l mut BTreeMap<Place<'a>, Line<'a>>, node: Option<&'a GuestNode>) -> &'l mut Line<'a> {
        let place = node.map(|node| match &node.source {
            Some((name, number)) => (name.as_str(), Some(*number)),
            None => (node.function.as_str(), None),
        });
        lines.entry(place).or_insert_with(|| Line { text: node.map_or("", |node| &node.text), ..Line::default() })
    }

    let mut lines = BTreeMap::new();
    for &(node, count) in &hot.by_node {
        line_of(&mut lines, Some(node)).samples += count;
    }
    for finding in findings {
        let (note, notes) =
            ((finding.kind, message(finding)), &mut line_of(&mut lines, finding.location.node.as_deref()).notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    for line in lines.values_mut() {
        line.notes.sort_by_key(|&(kind, _)| (matches!(kind, Kind::Remark(_)), is_about_objects(kind), kind));
    }
    lines
}

fn is_about_objects(kind: Kind) -> bool {
    matches!(kind, Kind::Remark(RemarkKind::AllocationEscapes | RemarkKind::AllocationDeferred))
}

/// The steps by which an object escapes lead through the interpreter, and are left to the page and to JSON.
fn message(finding: &Finding<'_>) -> String {
    match finding.kind {
        Kind::Remark(RemarkKind::GuestInlined | RemarkKind::GuestNotInlined) => sentence(&finding.text),
        Kind::Remark(_) => sentence(&format!("{} ({})", finding.text, interpreter_frame(&finding.location))),
        _ if let Some((why, stack)) = finding.text.split_once('\n') => format!("{}\n{stack}", sentence(why)),
        _ => finding.message(finding.location.method),
    }
}

/// Returns how many lines have found no room.
fn keep_most_telling(lines: &mut Vec<(Place<'_>, Line<'_>)>) -> usize {
    let omitted = lines.len().saturating_sub(MAX_LINES);
    lines.sort_by_key(|(_, line)| {
        let has_event = line.notes.iter().any(|(kind, _)| !matches!(kind, Kind::Remark(_)));
        std::cmp::Reverse((has_event, line.samples, line.notes.iter().any(|(kind, _)| kind.is_cost())))
    });
    lines.truncate(MAX_LINES);
    lines.sort_by_key(|&(place, _)| place);
    omitted
}

fn describe_tier(hot: &HotFunction<'_>) -> String {
    let Some(code) = hot.busiest() else { return "never compiled".to_owned() };
    let tier = if code.guest.as_ref().is_some_and(|function| function.is_last_tier) { "last" } else { "first" };
    let inlined = code.remarks.iter().filter(|remark| remark.kind == RemarkKind::GuestInlined).count();
    let (compiled, inlined) = (times(hot.compilations.len() as u64), counted(inlined as u64, "call"));
    format!("compiled {compiled}; shown in the {tier} tier, with {inlined} inlined")
}
