//! `--html`: one page with all that it needs. Its code is in `page/` beside `src/`, where `data.js` describes the data.

mod bytecode;
mod graphs;
mod tables;

use std::io::{self, Write};

use calix_tiers::listener::{Activity, Compilation, CompilationId, short_method_name};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use self::tables::Tables;
use crate::finding::{Finding, Kind, events_of, remarks_of};
use crate::guest::HotFunction;
use crate::history::History;
use crate::hot::Ranking;
use crate::journal::Journal;
use crate::sources::Sources;
use crate::text::{percent, printable};

const TEMPLATE: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/page.css");
/// Each comes after those whose values it needs at once.
const MODULES: [&str; 9] = [
    include_str!("../../page/data.js"),
    include_str!("../../page/dom.js"),
    include_str!("../../page/selection.js"),
    include_str!("../../page/layout.js"),
    include_str!("../../page/graph.js"),
    include_str!("../../page/listings.js"),
    include_str!("../../page/drawer.js"),
    include_str!("../../page/search.js"),
    include_str!("../../page/main.js"),
];
const MAX_COMPILATIONS: usize = 16;
/// Their graphs are large.
const MAX_GUEST_COMPILATIONS: usize = 4;

pub fn write(out: &mut dyn Write, journal: &Journal, ranking: &Ranking<'_>, sources: &mut Sources) -> io::Result<()> {
    // With no `<`, nothing in the data can end its element.
    let data = data(journal, ranking, sources).to_string().replace('<', "\\u003c");
    for (index, piece) in TEMPLATE.split("@@").enumerate() {
        match piece {
            _ if index % 2 == 0 => out.write_all(piece.as_bytes())?,
            "style" => out.write_all(STYLE.as_bytes())?,
            "script" => write_script(out)?,
            "data" => out.write_all(data.as_bytes())?,
            other => unreachable!("the template asks for {other}"),
        }
    }
    Ok(())
}

/// A page in one file cannot import, so the modules become one.
fn write_script(out: &mut dyn Write) -> io::Result<()> {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).try_for_each(|line| writeln!(out, "{line}"))
}

fn data(journal: &Journal, ranking: &Ranking<'_>, sources: &mut Sources) -> Value {
    let mut featured: Vec<_> =
        ranking.functions.iter().filter_map(HotFunction::busiest).take(MAX_GUEST_COMPILATIONS).collect();
    for &compilation in ranking.methods.iter().flat_map(|hot| &hot.compilations) {
        if featured.len() < MAX_COMPILATIONS && featured.iter().all(|other| other.id != compilation.id) {
            featured.push(compilation);
        }
    }
    let mut samples = FxHashMap::<CompilationId, Vec<(u32, u32)>>::default();
    for &(activity, count) in &ranking.samples.java {
        if let Activity::Optimized { compilation, offset } = activity {
            samples.entry(compilation).or_default().push((offset, count));
        }
    }
    let (events, mut tables) = (events_of(journal), Tables::default());
    let describe = |&compilation: &&Compilation| {
        let samples = samples.get(&compilation.id).map_or(&[][..], Vec::as_slice);
        let own_events = events.iter().filter(|event| event.compilation == compilation.id).cloned();
        let remarks: Vec<_> = remarks_of(compilation).chain(own_events).map(|it| remark(&it, &mut tables)).collect();
        let snapshots = journal.graphs.get(&compilation.id).map(History::unpack).unwrap_or_default();
        let (nodes, phases) = graphs::describe(&snapshots, &compilation.names, &mut tables);
        json!({
            "id": compilation.id.0,
            "title": title(compilation),
            "share": percent(samples.iter().map(|sample| sample.1).sum(), ranking.total),
            "root": tables.method(compilation.method),
            "remarks": remarks,
            "nodes": nodes,
            "phases": phases,
            "code": code(compilation, samples, &mut tables),
        })
    };
    let compilations: Vec<_> = featured.iter().map(describe).collect();
    let (methods, places) = tables.finish(sources);
    json!({
        "samples": ranking.total,
        "milliseconds": journal.duration.as_millis() as u64,
        "methods": methods,
        "places": places,
        "compilations": compilations,
        "timeline": timeline(journal, &events, &featured),
    })
}

fn title(compilation: &Compilation) -> String {
    if let Some(function) = &compilation.guest {
        let source = function.source.as_ref().map(|(name, line)| format!(", {name}:{line}"));
        return printable(&format!("{}{}", function.name, source.unwrap_or_default()));
    }
    let method = compilation.method;
    let entry = compilation.osr_bci.map(|bci| match method.line_number(bci) {
        Some(line) => format!(", from the loop at line {line}"),
        None => format!(", from the loop at bci {bci}"),
    });
    printable(&short_method_name(method)) + &entry.unwrap_or_default()
}

fn remark(finding: &Finding<'_>, tables: &mut Tables) -> Value {
    let causes = finding.causes.iter().map(|(at, text)| json!({ "place": tables.place(at), "text": printable(text) }));
    let causes: Vec<_> = causes.collect();
    let callers = finding.location.chain().skip(1);
    let is_inlined = finding.kind == Kind::Remark(calix_ir::RemarkKind::Inlined);
    json!({
        "kind": finding.kind.name(),
        "isCost": finding.kind.is_cost(),
        "place": tables.place(&finding.location),
        "depth": callers.filter(|frame| finding.guest.is_none() || frame.method.name == "callInlined").count(),
        "message": printable(&finding.message(finding.location.method)),
        "headline": printable(&finding.text),
        "phase": finding.phase,
        "inlined": finding.callee.filter(|_| is_inlined).map(|callee| tables.method(callee)),
        "causes": causes,
    })
}

fn code(compilation: &Compilation, samples: &[(u32, u32)], tables: &mut Tables) -> Vec<Value> {
    let lines = &compilation.code.lines;
    let mut counts = vec![0; lines.len()];
    for &(offset, count) in samples {
        counts[..lines.partition_point(|line| line.offset <= offset)]
            .last_mut()
            .into_iter()
            .for_each(|sum| *sum += count);
    }
    let describe = |(index, samples): (usize, u32)| {
        let (line, origin) = (&lines[index], compilation.code.origin_at(lines[index].offset));
        json!({
            "offset": line.offset,
            "label": line.label,
            "text": printable(&line.text),
            "note": printable(&line.note),
            "node": line.node.map(|node| node.as_u32()),
            "place": origin.map(|origin| tables.place(&origin.location)),
            "samples": samples,
        })
    };
    counts.into_iter().enumerate().map(describe).collect()
}

/// Only what concerns the featured methods has a text.
fn timeline(journal: &Journal, events: &[Finding<'_>], featured: &[&Compilation]) -> Vec<Value> {
    let subject = |code: &Compilation| (code.method, code.guest.as_ref().map(|function| function.target));
    let moment = |kind: &str, time: std::time::Duration, id: CompilationId, text: &dyn Fn(&Compilation) -> String| {
        let compilation =
            journal.compilations.get(&id).filter(|it| featured.iter().any(|other| subject(other) == subject(it)));
        let (title, text) = compilation.map(|it| (title(it), printable(&text(it)))).unzip();
        let milliseconds = time.as_micros() as f64 / 1000.0;
        json!({ "kind": kind, "milliseconds": milliseconds, "compilation": id.0, "title": title, "text": text })
    };
    let compiled = journal.compilations.values().map(|compilation| {
        moment("compiled", compilation.time.end - journal.start, compilation.id, &|it| {
            format!("Compiled to {} bytes in {:.1?}.", it.code.instructions_size, it.time.end - it.time.start)
        })
    });
    let happened = events.iter().map(|event| {
        moment(event.kind.name(), event.time(), event.compilation, &|it| {
            format!("{}: {}", event.location, event.message(it.method))
        })
    });
    compiled.chain(happened).collect()
}
