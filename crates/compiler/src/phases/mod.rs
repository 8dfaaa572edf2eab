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
    /// Says whether it left something for the simplifier, which the driver then runs.
    run: fn(&mut Editor) -> bool,
    /// The back end depends on it, so it cannot be switched off.
    required: bool,
}

const SIMPLIFY: Phase = Phase { name: "simplify", run: simplify::run, required: true };
const LOADS: Phase = Phase { name: "loads", run: loads::run, required: false };
const CONDITIONS: Phase = Phase { name: "conditions", run: conditions::run, required: false };

/// Every phase, in order.
pub const PIPELINE: &[Phase] = &[
    SIMPLIFY,
    Phase { name: "thread", run: thread::run, required: false },
    Phase { name: "escape", run: escape::run, required: false },
    LOADS,
    CONDITIONS,
    Phase { name: "selects", run: selects::run, required: false },
    Phase { name: "hoist", run: hoist::run, required: false },
    Phase { name: "predicate", run: predicate::run, required: false },
    // The two before take their frame states from the polls.
    Phase { name: "polls", run: polls::run, required: false },
    // A poll that went is one safepoint less.
    Phase { name: "barriers", run: barriers::run, required: false },
    Phase { name: "lower", run: lower::run, required: true },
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
    step(editor, &Phase { name: "build", run: |_| false, required: true }, options)?;
    let is_wanted = |phase: &&Phase| phase.required || !options.disabled.iter().any(|name| name == phase.name);
    PIPELINE.iter().filter(is_wanted).try_for_each(|phase| run_phase(editor, phase, options))
}

/// Runs one phase, and the simplifier after it if need be.
pub fn run_phase(editor: &mut Editor, phase: &Phase, options: &Options) -> Result<(), Failure> {
    if step(editor, phase, options)? {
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
    if options.verify {
        editor.check().map_err(fail)?;
    }
    Ok(changed)
}
