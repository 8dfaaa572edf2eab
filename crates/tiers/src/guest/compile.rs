//! One compilation of a call target, on a thread of Truffle's.

use std::sync::Arc;
use std::time::Duration;

use calix_runtime::{FieldRef, Handle, MethodRef, Thread, Throws};

use super::CodeId;
use crate::host::{self, Bailout};
use crate::listener::{self, Detail, GuestFunction, GuestNode};
use crate::optimized::guest::Attempt;

pub struct Task {
    pub target: Handle,
    /// Failed guesses are remembered for each target apart.
    pub target_id: u64,
    /// The method that is evaluated, with the target for its receiver.
    pub root: MethodRef,
    /// The method that stands for a guest call which is inlined.
    pub inlined_call: MethodRef,
    /// The target's field for the address of its code.
    pub entry: FieldRef,
    pub has_next_tier: bool,
    /// The processor time that evaluating may take.
    pub time_limit: Option<Duration>,
}

/// Truffle's side of a compilation.
pub trait Supervisor {
    /// If the call is to be inlined: the number that the callee goes by in its own calls. The root's is zero.
    fn admit(&self, t: &mut Thread, site: CallSite) -> Throws<Option<u32>>;

    /// A remark on the call that was last admitted or refused.
    fn last_verdict(&self, t: &mut Thread) -> Throws<String>;

    /// `None` unless the object is a node in the tree of a guest function.
    fn describe_node(&self, t: &mut Thread, object: Handle) -> Throws<Option<GuestNode>>;

    /// The name of the function that is being compiled, and its place in its source.
    fn describe_function(&self, t: &mut Thread) -> Throws<(String, Option<(String, u32)>)>;

    /// Ties the coming code to the assumptions, and tells whether all of them still hold.
    fn register(&self, t: &mut Thread, assumptions: &[Handle]) -> Throws<bool>;
}

/// A direct call of one guest function by another.
pub struct CallSite {
    pub callee: Handle,
    pub node: Option<Handle>,
    pub caller: u32,
    /// The size of the graph so far.
    pub nodes: usize,
}

pub enum Conclusion {
    Installed {
        id: CodeId,
        /// An array of the code's constants. The target must keep it until its elements are null, for nothing else does.
        constants: Handle,
        nodes: u32,
        code_size: u32,
        frame_size: u32,
    },
    /// Something changed meanwhile, so another try may succeed.
    Outdated,
    Failed {
        reason: String,
        is_too_large: bool,
    },
}

pub fn compile(t: &mut Thread, task: &Task, supervisor: &dyn Supervisor) -> Throws<Conclusion> {
    let detail = listener::detail(task.root);
    let function =
        (detail > Detail::Nothing).then(|| supervisor.describe_function(t)).transpose()?.map(|(name, source)| {
            Arc::new(GuestFunction { target: task.target_id, name, source, is_last_tier: !task.has_next_tier })
        });
    let attempt = Attempt::new(task);
    let evaluate =
        |t: &mut Thread, request: &host::Request<'_>| host::evaluate(t, request, task, supervisor, function.clone());
    let evaluation = match attempt.run(t, detail, evaluate) {
        Ok(evaluation) => evaluation,
        Err(bailout) => {
            t.check_pending_exception()?;
            function.into_iter().for_each(|function| attempt.tell_failure(function, &bailout));
            return Ok(Conclusion::Failed {
                is_too_large: matches!(bailout, Bailout::Overgrown(_)),
                reason: bailout.to_string(),
            });
        }
    };
    let host::Evaluation { product, assumptions, nodes } = evaluation;
    let assumptions: Vec<_> =
        assumptions.iter().filter_map(|id| product.tables.objects[id.index()].handle(t)).collect();
    let is_current = t.check_pending_exception().and_then(|()| supervisor.register(t, &assumptions));
    if !matches!(is_current, Ok(true)) {
        product.tables.free(t);
        return is_current.map(|_| Conclusion::Outdated);
    }
    let (nodes, code_size, frame_size) = (nodes as u32, product.code.bytes.len() as u32, product.code.frame_size);
    attempt.install(t, product, |id, constants| Conclusion::Installed { id, constants, nodes, code_size, frame_size })
}
