//! The phases between the graph builder and the scheduler, and the driver that runs them.

mod barriers;
mod boxes;
mod carry;
mod conditions;
mod copy;
mod dead_code;
mod duplicate;
mod escape;
mod facts;
mod fences;
mod guards;
mod hoist;
mod likelihood;
mod linear;
mod loads;
mod locks;
mod loops;
mod lower;
mod meet;
mod narrow;
mod peel;
mod polls;
mod predicate;
mod promote;
mod ranges;
mod recurrences;
mod repair;
mod retype;
mod selects;
mod simplify;
mod skip;
mod slots;
mod stores;
mod strengthen;
mod strips;
mod thread;
mod unroll;
mod unswitch;
mod vector_boxes;
mod vectorize;
mod wide_stores;

use std::fmt;
use std::time::Instant;

use calix_ir::{Editor, Settings, VectorUnit};

pub(crate) use self::likelihood::{HABIT, UNKNOWN};

/// A transformation of the graph.
pub struct Phase {
    pub name: &'static str,
    /// Says whether it left something for the simplifier.
    run: fn(&mut Editor) -> bool,
    needs: Needs,
    /// If there are any, the phase runs only after one of these has changed the graph.
    triggers: &'static [&'static str],
}

impl Phase {
    const fn only_after(self, triggers: &'static [&'static str]) -> Self {
        Self { triggers, ..self }
    }
}

/// What a phase wants of the graph. The driver runs the simplifier only for those that want it.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    /// No replaced node is in use, and no dead node stands in a block.
    Simplified,
    /// The same, unless the graph has no loop.
    SimplifiedLoops,
    /// The same, unless the graph has no box of the Vector API.
    SimplifiedBoxes,
    Nothing,
}

const fn phase(name: &'static str, run: fn(&mut Editor) -> bool, needs: Needs) -> Phase {
    Phase { name, run, needs, triggers: &[] }
}

const SIMPLIFY: Phase = phase("simplify", simplify::run, Needs::Nothing);
const UNROLL_FULLY: Phase = phase("unroll-fully", unroll::fully, Needs::SimplifiedLoops);
/// The back end depends on these, so they cannot be switched off.
const REQUIRED: [&str; 5] = ["simplify", "vector-boxes", "boxes", "unpack", "lower"];
const COPIES_LOOPS: &[&str] = &["peel", "unswitch"];

/// Every phase, in order.
pub const PIPELINE: &[Phase] = &[
    SIMPLIFY,
    phase("thread", thread::run, Needs::Simplified),
    // Constant indices let small arrays dissolve.
    UNROLL_FULLY,
    // The loops around those that went are now innermost.
    UNROLL_FULLY.only_after(&["unroll-fully"]),
    UNROLL_FULLY.only_after(&["unroll-fully"]),
    phase("peel-objects", peel::for_objects, Needs::SimplifiedLoops),
    phase("duplicate", duplicate::run, Needs::Simplified),
    phase("escape", escape::run, Needs::Simplified),
    phase("vector-boxes", vector_boxes::run, Needs::SimplifiedBoxes),
    phase("boxes", boxes::run, Needs::Nothing),
    // No load is known across the entry of a monitor, so these come before the loads.
    phase("elide-locks", locks::elide::run, Needs::Simplified),
    phase("nested-locks", locks::nested::run, Needs::Simplified),
    phase("coarsen-locks", locks::coarsen::run, Needs::Nothing),
    phase("loads", loads::run, Needs::Simplified),
    phase("conditions", conditions::run, Needs::Nothing),
    phase("ranges", ranges::run, Needs::Simplified),
    phase("selects", selects::run, Needs::Simplified),
    phase("hoist", hoist::run, Needs::Nothing),
    // These two take the invariant tests that are left.
    phase("peel", peel::run, Needs::Nothing),
    phase("unswitch", unswitch::run, Needs::Nothing),
    phase("loads", loads::run, Needs::Simplified).only_after(COPIES_LOOPS),
    phase("conditions", conditions::run, Needs::Nothing).only_after(COPIES_LOOPS),
    phase("hoist", hoist::run, Needs::Simplified).only_after(COPIES_LOOPS),
    phase("unpack", vector_boxes::unpack::run, Needs::SimplifiedBoxes),
    phase("promote", promote::run, Needs::Nothing),
    phase("narrow", narrow::run, Needs::Nothing),
    SIMPLIFY.only_after(&["narrow"]),
    phase("meet", meet::run, Needs::Nothing),
    phase("predicate", predicate::run, Needs::Nothing),
    phase("skip", skip::run, Needs::SimplifiedLoops),
    phase("carry", carry::run, Needs::Nothing),
    // The phases that move guards take their frame states from the polls.
    phase("polls", polls::run, Needs::Nothing),
    phase("strips", strips::run, Needs::SimplifiedLoops),
    phase("vectorize", vectorize::run, Needs::Simplified),
    phase("unroll", unroll::partly, Needs::Nothing),
    phase("coarsen-locks", locks::coarsen::run, Needs::Nothing).only_after(&["unswitch", "unroll"]),
    phase("loads", loads::run, Needs::Simplified).only_after(&["coarsen-locks"]),
    // A poll that went is one safepoint less, for both of these.
    phase("stores", stores::run, Needs::SimplifiedLoops),
    phase("wide-stores", wide_stores::run, Needs::Nothing),
    phase("barriers", barriers::run, Needs::Nothing),
    phase("recurrences", recurrences::run, Needs::SimplifiedLoops),
    phase("fences", fences::run, Needs::Nothing),
    phase("lower", lower::run, Needs::Nothing),
];

/// What a partial evaluation needs first. Its frames hide the types of their slots until they are dissolved.
pub const GUEST_PRELUDE: &[Phase] = &[
    SIMPLIFY,
    // A branch on a select keeps the probability that the language has injected.
    phase("selects", selects::run, Needs::Simplified),
    phase("thread", thread::run, Needs::Simplified),
    phase("guards", guards::run, Needs::Simplified),
    phase("escape", escape::run, Needs::Simplified),
    phase("retype", retype::run, Needs::Simplified),
    phase("guards", guards::run, Needs::Simplified),
    phase("thread", thread::run, Needs::Simplified),
    // Calls that shape tests rule out would keep objects from dissolving.
    phase("loads", loads::run, Needs::Simplified),
    phase("conditions", conditions::run, Needs::Nothing),
    phase("guards", guards::run, Needs::Simplified),
    phase("strengthen", strengthen::run, Needs::Simplified),
    phase("likelihood", likelihood::run, Needs::Simplified),
];

/// What a partial evaluation needs last.
pub const GUEST_POSTLUDE: &[Phase] = &[phase("slots", slots::run, Needs::Simplified)];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Check the graph at first and after each phase.
    pub verify: bool,
    /// The names of phases to leave out. `numbering` and `pointer-comparison` name [`Settings`].
    pub disabled: Vec<String>,
    /// Overrides [`Settings::unroll_limit`]. Zero leaves every loop in its shape.
    pub unroll_limit: Option<usize>,
    /// What the machine can do with vectors. Without one, the graph has none.
    pub vector_unit: Option<&'static dyn VectorUnit>,
    /// Overrides [`Settings::max_vector_size`].
    pub max_vector_size: Option<u32>,
    /// Print the graph at first, and after each phase with the time that it took.
    pub trace: bool,
}

impl Options {
    /// What the graph must be given before it is built.
    pub fn settings(&self) -> Settings {
        Settings {
            numbers_values: self.allows("numbering"),
            hoists_values: self.allows("hoist"),
            forwards_loads: self.allows("loads"),
            compares_pointers: self.allows("pointer-comparison"),
            elides_locks: self.allows("elide-locks"),
            unroll_limit: self.unroll_limit.unwrap_or(Settings::default().unroll_limit),
            has_guest_frames: false,
            vector_unit: self.vector_unit,
            max_vector_size: self.max_vector_size.unwrap_or(Settings::default().max_vector_size),
        }
    }

    fn allows(&self, name: &str) -> bool {
        let shapes_loops = || {
            matches!(
                name,
                "unroll" | "unroll-fully" | "peel" | "peel-objects" | "unswitch" | "predicate" | "skip" | "vectorize"
            )
        };
        let is_off =
            self.disabled.iter().any(|disabled| disabled == name) || self.unroll_limit == Some(0) && shapes_loops();
        !is_off || REQUIRED.contains(&name)
    }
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
    run_phases(editor, PIPELINE.iter().filter(|phase| options.allows(phase.name)), options)
}

/// The same for the graph of a guest function.
pub fn optimize_guest(editor: &mut Editor, options: &Options) -> Result<(), Failure> {
    editor.settings.has_guest_frames = true;
    step(editor, &phase("build", |_| false, Needs::Nothing), options)?;
    let phases = GUEST_PRELUDE.iter().chain(&PIPELINE[1..]).chain(GUEST_POSTLUDE);
    run_phases(editor, phases.filter(|phase| options.allows(phase.name)), options)
}

/// Runs phases on a graph that is simplified, unless the first does that, and leaves it simplified.
pub fn run_phases<'a>(
    editor: &mut Editor,
    phases: impl IntoIterator<Item = &'a Phase>,
    options: &Options,
) -> Result<(), Failure> {
    let (mut is_untidy, mut have_changed) = (false, Vec::new());
    for phase in phases {
        if !phase.triggers.is_empty() && !phase.triggers.iter().any(|name| have_changed.contains(name)) {
            continue;
        }
        let wants_tidiness = match phase.needs {
            Needs::Simplified => true,
            Needs::SimplifiedLoops => editor.may_loop,
            Needs::SimplifiedBoxes => vector_boxes::has_any(editor),
            Needs::Nothing => false,
        };
        if is_untidy && wants_tidiness {
            is_untidy = step(editor, &SIMPLIFY, options)?;
        }
        if step(editor, phase, options)? {
            is_untidy = true;
            have_changed.push(phase.name);
        }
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
    let changed = crate::catch_panic(|| (phase.run)(editor)).map_err(fail)?;
    if let Some(start) = start {
        eprintln!("; after {} ({:?})\n{}", phase.name, start.elapsed(), editor.graph);
    }
    editor.remarks.end_phase(&editor.graph);
    if options.verify {
        editor.check().map_err(fail)?;
    }
    Ok(changed)
}
