//! `--json`: one remark to a line.

use std::io::{self, Write};

use calix_tiers::listener::Location;
use serde_json::{Value, json};

use crate::finding::{Finding, events_of, remarks_of};
use crate::journal::Journal;
use crate::pattern::{Pattern, any_matches, any_names};
use crate::text::qualified_name;

pub fn write(out: &mut dyn Write, journal: &Journal, patterns: &[Pattern]) -> io::Result<()> {
    let is_wanted = |finding: &Finding| {
        let mut methods = finding.location.chain().map(|frame| frame.method).chain(finding.callee);
        patterns.is_empty()
            || finding.guest.is_some_and(|function| any_names(patterns, &function.name))
            || methods.any(|method| any_matches(patterns, method))
    };
    let remarks = journal.compilations.values().flat_map(|compilation| remarks_of(compilation));
    remarks.chain(events_of(journal)).filter(is_wanted).try_for_each(|finding| writeln!(out, "{}", record(&finding)))
}

fn record(finding: &Finding<'_>) -> Value {
    let cause = |(location, text): &(std::sync::Arc<Location>, String)| {
        let mut cause = frame(location);
        cause["message"] = text.as_str().into();
        cause
    };
    let mut record = frame(&finding.location);
    record["kind"] = finding.kind.name().into();
    record["message"] = finding.message(finding.location.method).into();
    record["inlining"] = finding.location.chain().skip(1).map(frame).collect();
    record["compilation"] = finding.compilation.0.into();
    if let Some(function) = finding.guest {
        let tier = if function.is_last_tier { "last" } else { "first" };
        let guest = json!({ "function": function.name, "target": function.target, "tier": tier });
        record["guest"] = with_source(guest, &function.source);
    }
    if let Some(node) = &finding.location.node {
        record["node"] = with_source(json!({ "class": node.class, "function": node.function }), &node.source);
    }
    if let Some(callee) = finding.callee {
        record["callee"] = qualified_name(callee).into();
    }
    if let Some(occurrences) = finding.occurrences {
        record["count"] = occurrences.count.into();
    }
    if !finding.causes.is_empty() {
        record["causes"] = finding.causes.iter().map(cause).collect();
    }
    record
}

fn with_source(mut record: Value, source: &Option<(String, u32)>) -> Value {
    (record["source"], record["line"]) =
        (json!(source.as_ref().map(|it| &it.0)), json!(source.as_ref().map(|it| it.1)));
    record
}

fn frame(location: &Location) -> Value {
    let file = location.method.holder.source_file().map(|file| file.to_string());
    json!({ "method": qualified_name(location.method), "file": file, "line": location.line(), "bci": location.bci })
}
