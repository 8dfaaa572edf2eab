//! What is known of a method's code before any of it is built.

use std::rc::Rc;

use calix_classfile::VmAnnotations;
use calix_classfile::analysis::{BlockId, Blocks, Body, Liveness, Loops, Monitors};
use calix_classfile::bytecode::{Instruction, InvokeKind, Shuffle};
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

    /// The blocks in which a handler throws its exception again, as that of a `finally` does, if it has no other use
    /// for it than to ask for its class. There are none if it drops the exception.
    pub fn rethrows_of(&self, host: &dyn Host, handler: BlockId) -> Option<Vec<BlockId>> {
        let local = match self.blocks[handler].instructions(self.body.code).next()?.instruction {
            Instruction::Shuffle(Shuffle::Pop) => return Some(Vec::new()),
            Instruction::Store(_, local) => local,
            _ => return None,
        };
        let (mut reached, mut rethrows, mut done) = (vec![handler], Vec::new(), 0);
        while let Some(&id) = reached.get(done) {
            let mut instructions = self.blocks[id].instructions(self.body.code).enumerate();
            let mut is_overwritten = false;
            while let Some((index, decoded)) = instructions.next().filter(|_| !is_overwritten) {
                match decoded.instruction {
                    Instruction::Store(_, slot) => is_overwritten = slot == local && (id, index) != (handler, 0),
                    Instruction::Load(_, slot) if slot == local => match instructions.next()?.1.instruction {
                        Instruction::Throw => rethrows.push(id),
                        user => self.asks_for_class(host, user).then_some(())?,
                    },
                    _ => {}
                }
            }
            let block = &self.blocks[id];
            let successors = block.successors.iter().copied().filter(|_| !is_overwritten);
            for next in successors.chain(block.catches.iter().map(|catch| catch.block)) {
                if self.liveness.at_entry(next).contains(local.into()) && !reached.contains(&next) {
                    reached.push(next);
                }
            }
            done += 1;
        }
        Some(rethrows)
    }

    fn asks_for_class(&self, host: &dyn Host, instruction: Instruction<'_>) -> bool {
        match instruction {
            Instruction::InstanceOf(_) => true,
            Instruction::Invoke(kind @ InvokeKind::Virtual, index) => {
                host.resolved_call(self.id, index, kind).is_some_and(|call| {
                    let callee = host.method(call.method);
                    callee.name == b"getClass" && host.class(callee.holder).name == b"java/lang/Object"
                })
            }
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
