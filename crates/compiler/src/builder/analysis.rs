//! What is known of a method's code before any of it is built.

use std::rc::Rc;

use calix_classfile::VmAnnotations;
use calix_classfile::analysis::{BlockId, Blocks, Body, Liveness, Loops, Monitors};
use calix_classfile::bytecode::{Instruction, Shuffle};
use calix_code::MethodId;

use super::Builder;
use crate::{Bailout, Host, Implementation, MethodInfo};

pub(super) struct Analysis<'a> {
    pub id: MethodId,
    pub info: MethodInfo<'a>,
    pub body: Body<'a>,
    pub blocks: Blocks,
    pub loops: Loops,
    pub liveness: Liveness,
    /// `None` unless the method has a profile that describes its use here.
    pub invocations: Option<u64>,
}

impl<'a> Analysis<'a> {
    pub fn of(host: &'a dyn Host, id: MethodId) -> Result<Self, Bailout> {
        let info = host.method(id);
        let Implementation::Bytecode(body) = info.implementation else {
            return Err(Bailout::Malformed("the method has no bytecode".into()));
        };
        let blocks = Blocks::compute(body).map_err(|error| Bailout::Malformed(error.to_string()))?;
        Monitors::compute(body, &blocks, host.descriptors(id)).ok_or(Bailout::UnbalancedMonitors)?;
        let loops = Loops::compute(&blocks, BlockId::ENTRY);
        let liveness = Liveness::compute(body, &blocks);
        // Unrelated method handles share such a method, and each keeps counts of its own.
        let is_shared = info.annotations.contains(VmAnnotations::INJECTED_PROFILE);
        let invocations = host.invocations(id).filter(|&count| count > 0 && !is_shared);
        Ok(Self { id, info, body, blocks, loops, liveness, invocations })
    }

    pub fn is_profiled(&self) -> bool {
        self.invocations.is_some()
    }

    /// Whether a handler starts by throwing its exception away.
    pub fn drops_exception(&self, handler: BlockId) -> bool {
        let Some(first) = self.blocks[handler].instructions(self.body.code).next() else { return false };
        match first.instruction {
            Instruction::Shuffle(Shuffle::Pop) => true,
            Instruction::Store(_, local) => !self.liveness.before(&self.blocks, first.next).contains(local.into()),
            _ => false,
        }
    }

    /// The headers of the loops around a block, the innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.loops.innermost(block), |&header| self.loops.parent(header))
    }
}

impl<'a> Builder<'a> {
    pub(super) fn analysis(&mut self, method: MethodId) -> Result<Rc<Analysis<'a>>, Bailout> {
        self.analyses.entry(method).or_insert_with(|| Analysis::of(self.host, method).map(Rc::new)).clone()
    }
}
