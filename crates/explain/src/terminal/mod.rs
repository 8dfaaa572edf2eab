//! The report on standard error.

mod excerpt;
mod guest;

use std::io::IsTerminal;

use calix_ir::RemarkKind;
use calix_runtime::{MethodRef, flags};
use calix_tiers::listener::{Activity, CacheVerdict, Counts, EventKind, short_method_name};
use rustc_hash::FxHashSet;

use self::excerpt::Excerpt;
use crate::expect::{Outcome, Verdict};
use crate::finding::{Finding, Kind, events_of, remarks_of};
use crate::hot::{HotMethod, Ranking, is_application};
use crate::journal::Journal;
use crate::pattern::Pattern;
use crate::sources::Sources;
use crate::text::{counted, percent, printable, qualified_name};

/// Of a method that the user has not asked for by name.
const MAX_LINES: usize = 10;
const MAX_NOTES_OF_LINE: usize = 5;
const FEW_SAMPLES: u32 = 100;
/// Of the reasons why an expectation fails.
const MAX_REASONS: usize = 5;

#[derive(Clone, Copy)]
enum Style {
    Plain = 0,
    Strong = 1,
    Faint = 2,
    Error = 31,
    Gain = 32,
    Cost = 33,
}

pub struct Terminal<'a> {
    sources: &'a mut Sources,
    text: String,
    has_colors: bool,
}

impl<'a> Terminal<'a> {
    pub fn new(sources: &'a mut Sources) -> Self {
        let has_colors = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        Self { sources, text: String::new(), has_colors }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn report(&mut self, journal: &Journal, ranking: &Ranking<'_>) {
        self.endless_waits(journal);
        self.summary(journal, ranking);
        self.refusals();
        self.stored_code(journal);
        self.guest_functions(ranking);
        let mut events = events_of(journal);
        events.retain(|event| event.guest.is_none());
        for (index, hot) in ranking.methods.iter().enumerate() {
            let is_first_of_jdk = index == 0 || is_application(ranking.methods[index - 1].method);
            if ranking.patterns.is_empty() && !is_application(hot.method) && is_first_of_jdk {
                self.paragraph(&[(Style::Strong, "In the JDK:")]);
            }
            self.method(journal, ranking, hot, &events);
        }
        if ranking.omitted > 0 {
            self.paragraph(&[(Style::Plain, &format!("And {}.", counted(ranking.omitted as u64, "more method")))]);
        }
        let is_guests = |pattern: &Pattern| ranking.functions.iter().any(|hot| pattern.names(&hot.function.name));
        for pattern in ranking.patterns.iter().filter(|it| it.loaded_methods().next().is_none() && !is_guests(it)) {
            self.paragraph(&[
                (Style::Cost, "warning: "),
                (Style::Strong, &format!("no loaded method matches `{pattern}`")),
            ]);
            self.suggest(pattern);
        }
    }

    pub fn verdict(&mut self, Verdict { expectation, outcome }: &Verdict<'_>) {
        let fails = |why: &str| format!("`{expectation}` does not hold{why}");
        let (label, title) = match outcome {
            Outcome::Holds(_) => ((Style::Gain, "ok: "), format!("`{expectation}` holds")),
            Outcome::NoSuchMethod => ((Style::Error, "error: "), fails(": no loaded method matches")),
            Outcome::NeverOptimized(_) => ((Style::Error, "error: "), fails(": the method was never optimized")),
            Outcome::NeverInlined => ((Style::Error, "error: "), fails(": no optimized code calls the method")),
            Outcome::Contradicted(_) => ((Style::Error, "error: "), fails("")),
        };
        self.paragraph(&[label, (Style::Strong, &title)]);
        match outcome {
            Outcome::Holds(unchecked) if !unchecked.is_empty() => {
                let names: Vec<_> =
                    unchecked.iter().map(|&method| format!("`{}`", short_method_name(method))).collect();
                self.remark("note", &format!("these callees have no optimized code to check: {}", names.join(", ")));
            }
            Outcome::Holds(_) | Outcome::NeverInlined => {}
            Outcome::NoSuchMethod => self.suggest(&expectation.pattern),
            Outcome::NeverOptimized(methods) => methods.iter().take(MAX_REASONS).for_each(|&method| {
                self.remark("note", &format!("{}: {}", qualified_name(method), never_optimized(method)));
            }),
            Outcome::Contradicted(findings) => {
                let findings = distinct(findings.iter().cloned());
                findings.iter().take(MAX_REASONS).for_each(|finding| self.single(finding));
                if let Some(rest @ 1..) = findings.len().checked_sub(MAX_REASONS) {
                    self.remark("note", &format!("and {}", counted(rest as u64, "more place")));
                }
            }
        }
    }

    fn endless_waits(&mut self, journal: &Journal) {
        // Code that a thread has left by a failed guard has not held it forever.
        let left =
            journal.events.keys().filter(|event| matches!(event.kind, EventKind::Deoptimized { reason: Some(_), .. }));
        let left: FxHashSet<_> = left.map(|event| event.compilation).collect();
        let latest = journal.latest();
        let remarks = latest.iter().filter(|it| !left.contains(&it.id)).flat_map(|compilation| remarks_of(compilation));
        for wait in distinct(remarks.filter(|finding| finding.kind == Kind::Remark(RemarkKind::EndlessWait))) {
            self.paragraph(&[(Style::Cost, "warning: "), (Style::Strong, "a thread may wait here forever")]);
            self.single(&wait);
            self.remark("help", "declare the field `volatile`, or read and write it under a lock");
        }
    }

    fn summary(&mut self, journal: &Journal, ranking: &Ranking<'_>) {
        let share = |is_counted: fn(&Activity) -> bool| {
            percent(ranking.samples.java.iter().filter(|it| is_counted(&it.0)).map(|it| it.1).sum(), ranking.total)
        };
        let compilations = counted(journal.compilations.len() as u64, "optimizing compilation");
        let (seconds, elsewhere) = (journal.duration.as_secs_f64(), ranking.samples.elsewhere);
        let own = percent(elsewhere, ranking.total + elsewhere);
        let text = format!("{seconds:.2} s, {compilations}, {own} of the processor time in the VM's own threads.");
        self.paragraph(&[(Style::Strong, "calix explain: "), (Style::Plain, &text)]);
        let text = format!(
            "{} of Java threads: {} in optimized code, {} in lower tiers, {} in native methods.",
            counted(ranking.total.into(), "sample"),
            share(|activity| matches!(activity, Activity::Optimized { .. })),
            share(|activity| matches!(activity, Activity::Lower(_))),
            share(|activity| matches!(activity, Activity::Native(_))),
        );
        self.line(&[(Style::Plain, &text)]);
        if ranking.total < FEW_SAMPLES {
            self.line(&[(Style::Faint, "The run was short, so the shares are rough.")]);
        }
    }

    fn method(&mut self, journal: &Journal, ranking: &Ranking<'_>, hot: &HotMethod<'_>, events: &[Finding<'_>]) {
        let is_own = |finding: &Finding| ranking.owner(&finding.location).method == hot.method;
        let remarks = hot.compilations.iter().flat_map(|compilation| remarks_of(compilation));
        let mut excerpt = Excerpt::new(hot.method);
        for finding in remarks.filter(is_own).chain(events.iter().filter(|event| is_own(event)).cloned()) {
            let root = journal.compilations.get(&finding.compilation).map(|compilation| compilation.method);
            excerpt.add(ranking.owner(&finding.location), &finding, root);
        }
        let roots: Vec<_> = hot.compilations.iter().map(|compilation| compilation.method).collect();
        let is_requested = !ranking.patterns.is_empty();
        let mut lines = excerpt.finish(&roots, &hot.time.by_line, ranking.total);
        let omitted = if is_requested { 0 } else { excerpt::keep_most_telling(&mut lines, MAX_LINES) };
        if !is_requested && hot.time.samples == 0 && lines.is_empty() {
            return;
        }

        let share = format!("{:>4} ", percent(hot.time.samples, ranking.total));
        self.paragraph(&[(Style::Strong, &share), (Style::Strong, &qualified_name(hot.method))]);
        let file = hot.method.holder.source_file().map_or(String::new(), |file| format!("{file}: "));
        self.line(&[(Style::Faint, &format!("     {file}{}", describe_tier(hot)))]);
        for line in &lines {
            let share = if line.samples > 0 { percent(line.samples, ranking.total) } else { String::new() };
            self.source_line(&share, hot.method, line.number);
            let shown = if is_requested { usize::MAX } else { MAX_NOTES_OF_LINE };
            line.notes.iter().take(shown).for_each(|note| self.note(note.kind, &note.message));
            if let Some(rest @ 1..) = line.notes.len().checked_sub(shown) {
                self.line(&[(Style::Faint, &format!("{:11} |   and {rest} more", ""))]);
            }
        }
        if omitted > 0 {
            let (lines, name) = (counted(omitted as u64, "more line"), short_method_name(hot.method));
            self.line(&[(Style::Faint, &format!("{:11} = {lines}: see --method '{name}'", ""))]);
        }
    }

    /// A finding by itself, at its innermost line of the application.
    fn single(&mut self, finding: &Finding<'_>) {
        let at = finding.location.chain().find(|frame| is_application(frame.method)).unwrap_or(&finding.location);
        let mut text = format!("{:10}--> {at}, in {}", "", qualified_name(at.method));
        text.extend(at.chain().skip(1).last().map(|root| format!(", inlined into {}", qualified_name(root.method))));
        self.line(&[(Style::Faint, &text)]);
        self.source_line("", at.method, at.line());
        self.note(finding.kind, &excerpt::message_at(at, finding));
    }

    fn source_line(&mut self, share: &str, method: MethodRef, number: Option<u16>) {
        const MAX_WIDTH: usize = 140;

        let Some(number) = number else { return };
        let mut parts = [
            (Style::Plain, format!("{share:>4} ")),
            (Style::Faint, format!("{number:>6} | ")),
            (Style::Plain, String::new()),
        ];
        parts[2] = match self.sources.line(method.holder, number) {
            Some(text) => {
                let mut shown: String = text.trim_start().chars().take(MAX_WIDTH).collect();
                shown.extend((shown.len() < text.trim_start().len()).then_some('…'));
                (Style::Plain, shown)
            }
            None => {
                (Style::Faint, method.holder.source_file().map_or(String::new(), |file| format!("{file}:{number}")))
            }
        };
        self.line(&parts.each_ref().map(|(style, text)| (*style, text.as_str())));
    }

    fn note(&mut self, kind: Kind, message: &str) {
        let (style, sign) = match kind {
            _ if kind.is_cost() => (Style::Cost, '!'),
            Kind::Osr | Kind::Cache => (Style::Plain, '-'),
            _ => (Style::Gain, '+'),
        };
        self.line(&[(Style::Faint, &format!("{:11} | ", "")), (style, &format!("{sign} {message}"))]);
    }

    /// What the run could not take from the cache.
    fn refusals(&mut self) {
        let refusals = calix_archive::refusals();
        for (what, why) in refusals.iter().take(MAX_REASONS) {
            self.line(&[(Style::Strong, "cache: "), (Style::Plain, &format!("{what} was not used: {why}."))]);
        }
        if let Some(rest @ 1..) = refusals.len().checked_sub(MAX_REASONS) {
            self.line(&[
                (Style::Strong, "cache: "),
                (Style::Plain, &format!("and {}.", counted(rest as u64, "more refusal"))),
            ]);
        }
    }

    fn stored_code(&mut self, journal: &Journal) {
        let count = |is_counted: fn(&CacheVerdict) -> bool| {
            journal.events.keys().filter(|event| matches!(&event.kind, EventKind::Cache(it) if is_counted(it))).count()
        };
        let valid = count(|verdict| *verdict == CacheVerdict::Valid);
        let refused = count(|verdict| matches!(verdict, CacheVerdict::Refused(_)));
        if valid + refused > 0 {
            let text =
                format!("{} came from it, and {refused} more did not fit.", counted(valid as u64, "compilation"));
            self.line(&[(Style::Strong, "cache: "), (Style::Plain, &text)]);
        }
    }

    fn suggest(&mut self, pattern: &Pattern) {
        self.remark("help", "the nearest names are");
        pattern.nearest_names().iter().for_each(|name| self.line(&[(Style::Plain, &format!("{:16}{name}", ""))]));
    }

    fn remark(&mut self, label: &str, text: &str) {
        self.line(&[
            (Style::Faint, &format!("{:11} = ", "")),
            (Style::Strong, label),
            (Style::Plain, ": "),
            (Style::Plain, text),
        ]);
    }

    fn paragraph(&mut self, parts: &[(Style, &str)]) {
        self.text.push('\n');
        self.line(parts);
    }

    /// All text passes here, so none of it can steer the terminal.
    fn line(&mut self, parts: &[(Style, &str)]) {
        for &(style, text) in parts {
            match self.has_colors {
                true => self.text += &format!("\x1b[{}m{}\x1b[0m", style as u8, printable(text)),
                false => self.text += &printable(text),
            }
        }
        self.text.push('\n');
    }
}

/// The same remark comes from every compilation that has inlined its method.
fn distinct<'a>(findings: impl Iterator<Item = Finding<'a>>) -> Vec<Finding<'a>> {
    let mut seen = FxHashSet::default();
    findings.filter(|it| seen.insert((it.location.method, it.location.bci, it.message(it.location.method)))).collect()
}

fn describe_tier(hot: &HotMethod<'_>) -> String {
    let (own, hosts): (Vec<_>, Vec<_>) =
        hot.compilations.iter().map(|it| it.method).partition(|&root| root == hot.method);
    let hosts: Vec<_> = hosts.into_iter().map(|host| format!("`{}`", short_method_name(host))).collect();
    let tier = match (own.is_empty(), hosts.join(", ")) {
        (true, hosts) if hosts.is_empty() => return never_optimized(hot.method),
        (true, hosts) => format!("inlined into {hosts}"),
        (false, hosts) if hosts.is_empty() => "optimized".to_owned(),
        (false, hosts) => format!("optimized, and inlined into {hosts}"),
    };
    match hot.time.in_lower_tiers {
        lower if lower * 5 > hot.time.samples => {
            format!("{tier}; {} of its time was in lower tiers", percent(lower, hot.time.samples))
        }
        _ => tier,
    }
}

fn never_optimized(method: MethodRef) -> String {
    let Counts { calls, iterations, has_baseline_code } = Counts::of(method);
    let tier = if has_baseline_code { "never optimized, only compiled by the baseline tier" } else { "never compiled" };
    if method.body().is_none() {
        if method.is_native() { "a native method" } else { "an abstract method" }.to_owned()
    } else if !flags().may_compile(method) {
        "never compiled: the options forbid it".to_owned()
    } else {
        format!("{tier}: {} and {}", counted(calls, "call"), counted(iterations, "loop iteration"))
    }
}
