//! Follows one object through the slots of one method.

use std::collections::BTreeSet;

use calix_classfile::Kind;
use calix_classfile::analysis::{BlockId, Blocks, Body, StackEffect};
use calix_classfile::bytecode::Instruction;
use calix_ir::{Leak, Role};
use smallvec::SmallVec;

use super::{Question, Search};
use crate::Dispatch;

/// For each local, then each slot of the stack: whether it may have the question's role.
type Slots = Vec<bool>;

/// Says whether the method may return the object.
pub(super) fn scan(search: &mut Search, question: Question, body: Body, blocks: &Blocks) -> Result<bool, Leak> {
    let local_count = usize::from(body.max_locals);
    let mut flow = Flow { at_entry: vec![None; blocks.all().len()], changed: BTreeSet::new() };
    flow.merge(BlockId::ENTRY, &(0..body.max_locals).map(|slot| slot == question.slot).collect::<Slots>());
    let mut is_returned = false;
    while let Some(id) = flow.changed.pop_first() {
        let (block, mut slots) = (&blocks[id], flow.at_entry[id.index()].clone().unwrap_or_default());
        for decoded in block.instructions(body.code) {
            // No exception has the role, since throwing the object or storing it is a leak.
            for catch in &block.catches {
                flow.merge(catch.block, &[&slots[..local_count], &[false]].concat());
            }
            is_returned |=
                decoded.instruction == Instruction::Return(Some(Kind::Reference)) && slots.ends_with(&[true]);
            step(search, question, decoded.instruction, &mut slots)?;
        }
        block.successors.iter().for_each(|&successor| flow.merge(successor, &slots));
    }
    Ok(is_returned)
}

fn step(search: &mut Search, question: Question, instruction: Instruction, slots: &mut Slots) -> Result<(), Leak> {
    use Instruction as I;
    let (Question { method, role, .. }, host) = (question, search.summaries.host);
    let effect = StackEffect::of(&instruction, host.descriptors(method)).ok_or(Leak::UnknownCallee)?;
    let operands: SmallVec<[bool; 8]> = slots.drain(slots.len() - usize::from(effect.pops)..).collect();
    let result_has_role = match instruction {
        I::Shuffle(shuffle) => {
            slots.extend(shuffle.pattern().1.iter().map(|&index| operands[index]));
            return Ok(());
        }
        I::Store(_, local) => {
            slots[local.into()..][..operands.len()].copy_from_slice(&operands);
            false
        }
        I::Load(Kind::Reference, local) => slots[usize::from(local)],
        _ if !operands.contains(&true) => false,
        I::CheckCast(_) => true,
        I::GetField(_) | I::ArrayLoad(_) => role == Role::Holder,
        I::PutField(_) | I::PutStatic(_) | I::ArrayStore(_) if operands.ends_with(&[true]) => {
            return Err(Leak::StoredIn(method));
        }
        I::Throw => return Err(Leak::ThrownIn(method)),
        I::InvokeDynamic { .. } => return Err(Leak::CapturedIn(method)),
        I::Invoke(kind, index) => {
            let call = host.resolved_call(method, index, kind).ok_or(Leak::UnlinkedIn(method))?;
            let mut comes_back = false;
            for slot in (0..effect.pops).filter(|&slot| operands[usize::from(slot)]) {
                let passed = Question { method: call.method, slot, role };
                comes_back |= search.pass(passed, call.dispatch != Dispatch::Direct)?;
            }
            comes_back
        }
        _ => false,
    };
    let result = result_has_role && effect.result == Some(Kind::Reference);
    slots.extend(std::iter::repeat_n(result, effect.pushes.into()));
    Ok(())
}

struct Flow {
    at_entry: Vec<Option<Slots>>,
    changed: BTreeSet<BlockId>,
}

impl Flow {
    fn merge(&mut self, block: BlockId, slots: &[bool]) {
        let mut changed = self.at_entry[block.index()].is_none();
        let known = self.at_entry[block.index()].get_or_insert_with(|| slots.to_vec());
        for (known, &slot) in known.iter_mut().zip(slots) {
            changed |= slot && !*known;
            *known |= slot;
        }
        if changed {
            self.changed.insert(block);
        }
    }
}
