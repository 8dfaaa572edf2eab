//! Chooses what the image's VM loads and compiles before it is saved.

use super::Options;
use crate::analysis::{Analysis, Pattern};
use crate::format::Plan;

pub fn plan(analysis: &Analysis, options: &Options) -> Plan<'static> {
    let program = analysis.program;
    let initialized = options.initialize.iter().flat_map(|text| Pattern::new(text).classes(program));
    Plan { initialized: initialized.map(|id| program.name(id)).collect() }
}
