//! Runs the files in `cases`. A file is named after its phase, and holds graphs that each start with `== name`.
//!
//! | Comment in a graph | Meaning |
//! |---|---|
//! | `; 2 Load` | After the phase, this many lines contain the text |
//! | `; 0 Load in loops` | The same, of the fixed nodes in loops |
//! | `; unchanged` | The phase leaves the graph as the simplifier does |
//! | `; run [1,2] 0 => 1` | The outcome for these arguments, both before and after |
//! | `; after null => LoopPredicate at 0` | The outcome after the phase only |
//! | `; first loads` | This phase runs before the one under test |
//! | `; depends LeafClass` | The phase has come to rely on such a fact |
//! | `; guest` | The graph is that of a guest function |
//! | `; masks` | The machine masks accesses to vectors cheaply |
//! | `; wary` | Every speculation has failed before |

use std::fs;
use std::path::Path;

use calix_compiler::phases::{GUEST_POSTLUDE, GUEST_PRELUDE, Options, PIPELINE, run_phases};
use calix_ir::{Control, Editor, parse};
use libtest_mimic::{Failed, Trial};

use crate::require;
use crate::world::{Unit, World, observe};

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir/cases")).expect("the cases exist") {
        let path = entry.expect("the cases can be listed").path();
        let phase = path.file_stem().expect("a file has a name").to_string_lossy().into_owned();
        for case in fs::read_to_string(&path).expect("a case is text").split("== ").skip(1) {
            let (name, text) = case.split_once('\n').expect("a graph follows its name");
            let (phase, text) = (phase.clone(), text.to_owned());
            trials.push(Trial::test(format!("{phase}::{name}"), move || check(&phase, &text)));
        }
    }
    trials
}

fn check(phase: &str, text: &str) -> Result<(), Failed> {
    let world = World { is_wary: text.contains("; wary") };
    let before = parse(text, &world)?;
    before.check()?;
    let mut after = parse(text, &world)?;
    after.summaries = Some(&world);
    after.settings.has_guest_frames = text.contains("; guest");
    after.settings.vector_unit = Some(if text.contains("; masks") { &Unit::Masking } else { &Unit::Plain });
    apply(&mut after, "simplify")?;
    text.lines().filter_map(|line| line.strip_prefix("; first ")).try_for_each(|name| apply(&mut after, name))?;
    let simplified = if phase == "simplify" { &before } else { &after }.to_string();
    apply(&mut after, phase)?;
    let printed = after.to_string();
    let reread = parse(&printed, &world)?;

    for comment in text.lines().filter_map(|line| line.trim().strip_prefix("; ")) {
        let (word, rest) = comment.split_once(' ').unwrap_or((comment, ""));
        match (word, word.parse::<usize>(), rest.split_once("=> ")) {
            ("unchanged", ..) => {
                require!(without_anchors(&printed) == without_anchors(&simplified), "it changed to\n{printed}")
            }
            ("depends", ..) => require!(format!("{:?}", after.dependencies).contains(rest), "there is no {rest}"),
            ("run" | "after", _, Some((arguments, expected))) => {
                let seen = observe(&after, arguments)?;
                require!(seen.summary == expected, "`{comment}` gave {seen:?} in\n{printed}");
                for other in [&before, &reread].into_iter().filter(|_| word == "run") {
                    require!(observe(other, arguments)? == seen, "`{comment}` differs in\n{printed}");
                }
            }
            (_, Ok(expected), _) => {
                require!(count(&after, &printed, rest) == expected, "expected `{comment}` in\n{printed}")
            }
            _ => require!(matches!(word, "wary" | "first" | "guest" | "masks"), "`{comment}` means nothing"),
        }
    }
    Ok(())
}

pub fn apply(e: &mut Editor, name: &str) -> Result<(), String> {
    let mut phases = PIPELINE.iter().chain(GUEST_PRELUDE).chain(GUEST_POSTLUDE);
    let phase = phases.find(|phase| phase.name == name).ok_or("no such phase")?;
    run_phases(e, [phase], &Options { verify: true, ..Options::default() })
        .map_err(|failure| format!("{failure}\n{}", e.graph))
}

fn without_anchors(printed: &str) -> Vec<&str> {
    printed.lines().filter(|line| !line.ends_with("Anchor")).collect()
}

fn count(e: &Editor, printed: &str, pattern: &str) -> usize {
    let Some(pattern) = pattern.strip_suffix(" in loops") else {
        return printed.lines().filter(|line| line.contains(pattern)).count();
    };
    let control = Control::compute(e);
    let in_loops =
        control.order.iter().filter(|&&block| control.loop_depth(block) > 0).flat_map(|&block| &e.block(block).nodes);
    in_loops
        .filter(|node| printed.lines().any(|line| line.starts_with(&format!("  {node} = ")) && line.contains(pattern)))
        .count()
}
