//! The phases between the graph builder and the scheduler, and the driver that runs them.

mod barriers;
mod conditions;
mod dead_code;
mod escape;
mod facts;
mod hoist;
mod loads;
mod loops;
mod lower;
mod polls;
mod predicate;
mod repair;
mod selects;
mod simplify;
mod thread;

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use calix_ir::Editor;

/// A transformation of the graph.
pub struct Phase {
    pub name: &'static str,
    /// Says whether it left something for the simplifier.
    run: fn(&mut Editor) -> bool,
    needs: Needs,
}

/// What a phase wants of the graph. The driver runs the simplifier only for those that want it.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    /// No replaced node is in use, and no dead node stands in a block.
    Simplified,
    Nothing,
}

const fn phase(name: &'static str, run: fn(&mut Editor) -> bool, needs: Needs) -> Phase {
    Phase { name, run, needs }
}

const SIMPLIFY: Phase = phase("simplify", simplify::run, Needs::Nothing);
/// The back end depends on it, so it cannot be switched off.
const LOWER: Phase = phase("lower", lower::run, Needs::Nothing);

/// Every phase, in order.
pub const PIPELINE: &[Phase] = &[
    SIMPLIFY,
    phase("thread", thread::run, Needs::Simplified),
    phase("escape", escape::run, Needs::Simplified),
    phase("loads", loads::run, Needs::Simplified),
    phase("conditions", conditions::run, Needs::Nothing),
    phase("selects", selects::run, Needs::Simplified),
    phase("hoist", hoist::run, Needs::Nothing),
    phase("predicate", predicate::run, Needs::Nothing),
    // The two before take their frame states from the polls.
    phase("polls", polls::run, Needs::Nothing),
    // A poll that went is one safepoint less.
    phase("barriers", barriers::run, Needs::Nothing),
    LOWER,
];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Check the graph at first and after each phase.
    pub verify: bool,
    /// The names of phases to leave out.
    pub disabled: Vec<String>,
    /// Print the graph at first, and after each phase with the time that it took.
    pub trace: bool,
}

/// A panic in a phase, or a broken graph after it.
#[derive(Debug)]
pub struct Failure {
    pub phase: &'static str,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.phase, self.message)
    }
}

/// Makes a graph that was just built ready for scheduling.
pub fn optimize(editor: &mut Editor, options: &Options) -> Result<(), Failure> {
    step(editor, &phase("build", |_| false, Needs::Nothing), options)?;
    let is_required = |phase: &Phase| phase.name == SIMPLIFY.name || phase.name == LOWER.name;
    let is_wanted = |phase: &&Phase| is_required(phase) || !options.disabled.iter().any(|name| name == phase.name);
    run_phases(editor, PIPELINE.iter().filter(is_wanted), options)
}

/// Runs phases on a graph that is simplified, unless the first does that, and leaves it simplified.
pub fn run_phases<'a>(
    editor: &mut Editor,
    phases: impl IntoIterator<Item = &'a Phase>,
    options: &Options,
) -> Result<(), Failure> {
    let mut is_untidy = false;
    for phase in phases {
        if is_untidy && phase.needs == Needs::Simplified {
            is_untidy = step(editor, &SIMPLIFY, options)?;
        }
        is_untidy |= step(editor, phase, options)?;
    }
    if is_untidy {
        step(editor, &SIMPLIFY, options)?;
    }
    Ok(())
}

fn step(editor: &mut Editor, phase: &Phase, options: &Options) -> Result<bool, Failure> {
    let fail = |message| Failure { phase: phase.name, message };
    let start = options.trace.then(Instant::now);
    editor.remarks.phase = phase.name;
    let changed = panic::catch_unwind(AssertUnwindSafe(|| (phase.run)(editor))).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        fail(text.unwrap_or("a panic").to_owned())
    })?;
    if let Some(start) = start {
        eprintln!("; after {} ({:?})\n{}", phase.name, start.elapsed(), editor.graph);
    }
    editor.remarks.end_phase(&editor.graph);
    if options.verify {
        editor.check().map_err(fail)?;
    }
    Ok(changed)
}
