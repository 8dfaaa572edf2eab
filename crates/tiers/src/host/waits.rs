//! The loops that wait for a field which they no longer read.

use calix_code::MethodId;
use calix_compiler::Compilation;
use calix_ir::Schedule;

use super::vm::VmHost;
use crate::listener::Location;

pub struct EndlessWait {
    /// The method and the bci at which a thread that is in the loop stops.
    pub poll: (MethodId, u32),
    /// What a thread dump says of that thread.
    pub description: String,
}

/// Also leaves a remark for each.
pub(super) fn find(host: &VmHost<'_>, compilation: &mut Compilation, schedule: &Schedule) -> Box<[EndlessWait]> {
    let graph = &compilation.graph;
    let describe = |wait: calix_compiler::EndlessWait| {
        let (remark, poll) = (wait.remark(host), graph.position_data(wait.poll));
        let read = Location::of(graph, wait.read, &host.ids().names());
        let description = format!("{} ({read}); make it volatile, or read it under a lock", remark.text);
        compilation.remarks.push(remark);
        EndlessWait { poll: (poll.method, poll.bci), description }
    };
    calix_compiler::endless_waits(host, graph, schedule).into_iter().map(describe).collect()
}
