//! Verification by type inference (JVMS 4.10.2): a dataflow that joins the frames where paths meet.
//!
//! A subroutine is analysed once for all its callers. Its frames track the locals that it uses, and at its `ret` each
//! caller gets those from the subroutine and the rest back from its own `jsr`.
//!
//! The code is swept from start to end until nothing changes. The order decides which classes joins load, and this is
//! the stock JVM's.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::frame::{Frame, Subroutine};
use super::structure::{Listing, Marks};
use super::types::Type;
use super::{Result, Verifier, invalid};
use crate::analysis::SlotSet;
use crate::bytecode::{Decoded, Instruction, InvokeKind};

/// What it costs to keep one slot, in the budget's steps. It bounds the memory of all frames.
const KEEPING_COST: usize = 32;

struct Flow<'l> {
    listing: &'l Listing<'l>,
    /// The frames at branch targets, and at and after each `jsr` and `ret`.
    frames: FxHashMap<u32, Frame>,
    changed: BTreeSet<u32>,
    /// By the entry of each subroutine.
    callers: FxHashMap<u16, Vec<Decoded<'l>>>,
    returns: FxHashMap<u16, u32>,
}

impl Verifier<'_, '_> {
    pub(super) fn infer(&mut self, listing: &Listing) -> Result {
        let (frames, changed, callers, returns) = Default::default();
        let mut flow = Flow { listing, frames, changed, callers, returns };
        for decoded in &listing.instructions {
            if let Instruction::Jsr(entry) = decoded.instruction {
                flow.callers.entry(entry as u16).or_default().push(*decoded);
            }
        }
        self.frame.check_room(listing.handlers.len().min(1))?;
        self.merge(&mut flow, 0, None)?;
        let mut cursor = 0;
        while let Some(&start) = flow.changed.range(cursor..).next().or(flow.changed.first()) {
            flow.changed.remove(&start);
            self.frame.clone_from(&flow.frames[&start]);
            self.budget.spend(self.frame.size())?;
            self.run(&mut flow, start)?;
            cursor = start + 1;
        }
        Ok(())
    }

    /// Runs from an instruction that has a frame up to the next such.
    fn run(&mut self, flow: &mut Flow, start: u32) -> Result {
        let listing = flow.listing;
        self.frame.is_changed = true;
        for decoded in &listing.instructions[listing.instructions.partition_point(|decoded| decoded.bci < start)..] {
            let &Decoded { bci, instruction, .. } = decoded;
            let is_transfer = matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
            if bci != start && (is_transfer || listing.has(bci, Marks::TARGET)) {
                return self.merge(flow, bci, None);
            }
            self.bci = Some(bci);
            self.budget.spend(8 + self.frame.subroutines.len())?;
            if is_transfer {
                // An object under construction cannot pass into or out of a subroutine.
                let slots = self.frame.locals.iter_mut().chain(&mut self.frame.stack);
                slots.filter(|slot| matches!(slot, Type::Uninitialized(_))).for_each(|slot| *slot = Type::Top);
            }
            if std::mem::take(&mut self.frame.is_changed) || listing.has(bci, Marks::TRY) {
                self.merge_handlers(flow, bci)?;
            }
            match instruction {
                Instruction::Jsr(entry) => return self.call_subroutine(flow, entry as u16),
                Instruction::Ret(local) => return self.return_from_subroutine(flow, bci, local),
                _ => self.step_and_throw(flow, decoded)?,
            }
            instruction.try_for_each_target(|target| self.merge(flow, target, None))?;
            if !instruction.falls_through() {
                return Ok(());
            }
        }
        Err(invalid("control falls off the end of the code"))
    }

    /// A constructor may throw at any stage, so its handlers see the frame after it too.
    fn step_and_throw(&mut self, flow: &mut Flow, decoded: &Decoded) -> Result {
        let was_this_uninitialized = self.frame.is_this_uninitialized;
        self.step(decoded, flow.listing)?;
        if self.frame.is_changed && matches!(decoded.instruction, Instruction::Invoke(InvokeKind::Special, _)) {
            let must_throw = self.frame.must_throw;
            self.frame.must_throw |= was_this_uninitialized && !self.frame.is_this_uninitialized;
            self.merge_handlers(flow, decoded.bci)?;
            self.frame.must_throw = must_throw;
        }
        Ok(())
    }

    fn call_subroutine(&mut self, flow: &mut Flow, entry: u16) -> Result {
        let is_active = self.frame.subroutines.iter().any(|subroutine| subroutine.entry == entry);
        ensure!(!is_active, "the subroutine at bci {entry} calls itself");
        self.frame.subroutines.push(Subroutine { entry, used: SlotSet::new(flow.listing.max_locals.into()) });
        self.frame.push(Type::ReturnAddress(entry))?;
        // Even if the subroutine learns nothing, its `ret` has news for this caller.
        flow.changed.extend(flow.returns.get(&entry));
        self.merge(flow, entry.into(), None)
    }

    fn return_from_subroutine(&mut self, flow: &mut Flow, bci: u32, local: u16) -> Result {
        let found = self.frame.load(local);
        let Type::ReturnAddress(entry) = found else {
            let found = self.classes.describe(found);
            return Err(invalid(format_args!("it needs a return address in local {local}, but finds {found}")));
        };
        ensure!(*flow.returns.entry(entry).or_insert(bci) == bci, "the subroutine at bci {entry} has a second ret");
        let depth = self.frame.subroutines.iter().rposition(|subroutine| subroutine.entry == entry);
        let left = depth.and_then(|depth| self.frame.subroutines.drain(depth..).next());
        let used =
            left.ok_or_else(|| invalid(format_args!("not every path is in the subroutine at bci {entry}")))?.used;

        let own_locals = std::mem::take(&mut self.frame.locals);
        for Decoded { bci, next, .. } in flow.callers.get(&entry).cloned().unwrap_or_default() {
            ensure!((next as usize) < flow.listing.code.len(), "it returns to the end of the code");
            self.budget.spend(8)?;
            let Some(caller) = flow.frames.get(&bci) else { continue };
            let local = |index| match used.contains(index) {
                true => own_locals.get(index).copied().unwrap_or(Type::Top),
                false => caller.local(index),
            };
            self.frame.locals = (0..own_locals.len().max(caller.locals.len())).map(local).collect();
            self.merge(flow, next, None)?;
        }
        Ok(())
    }

    fn merge_handlers(&mut self, flow: &mut Flow, bci: u32) -> Result {
        let handlers = &flow.listing.handlers;
        self.budget.spend(handlers.len())?;
        for &handler in handlers.iter().filter(|handler| handler.covers(bci)) {
            let caught = self.caught_by(handler)?;
            self.merge(flow, handler.target.into(), Some(caught))?;
        }
        Ok(())
    }

    /// Joins the current frame into the one at `bci`. An exception that is `caught` replaces the stack.
    fn merge(&mut self, flow: &mut Flow, bci: u32, caught: Option<Type>) -> Result {
        let (frame, classes) = (&self.frame, &mut self.classes);
        let stack = caught.as_ref().map_or(&*frame.stack, std::slice::from_ref);
        let Some(known) = flow.frames.get_mut(&bci) else {
            self.budget.spend(KEEPING_COST * frame.size())?;
            let mut first = frame.clone();
            stack.clone_into(&mut first.stack);
            flow.frames.insert(bci, first);
            flow.changed.insert(bci);
            return Ok(());
        };
        self.budget.spend(2 * (frame.size() + known.size()) + 8)?;
        let (depth, new_depth) = (known.stack.len(), stack.len());
        ensure!(depth == new_depth, "paths meet at bci {bci} with {depth} and {new_depth} slots on the operand stack");

        let mut is_changed = false;
        for (old, &new) in known.stack.iter_mut().zip(stack).filter(|(old, new)| **old != **new) {
            let joined = classes.join(*old, new)?;
            let describe = |slot| classes.describe(slot);
            ensure!(
                joined != Type::Top,
                "paths meet at bci {bci} with {} and {} in one stack slot",
                describe(*old),
                describe(new)
            );
            is_changed |= std::mem::replace(old, joined) != joined;
        }
        for (index, old) in known.locals.iter_mut().enumerate().filter(|(index, old)| **old != frame.local(*index)) {
            let joined = classes.join(*old, frame.local(index))?;
            is_changed |= std::mem::replace(old, joined) != joined;
        }
        let flags = (known.is_this_uninitialized, known.must_throw);
        known.is_this_uninitialized |= frame.is_this_uninitialized;
        known.must_throw |= frame.must_throw;
        is_changed |= flags != (known.is_this_uninitialized, known.must_throw);
        self.budget.spend(known.subroutines.len() * frame.subroutines.len())?;
        if merge_subroutines(&mut known.subroutines, &frame.subroutines) || is_changed {
            flow.changed.insert(bci);
        }
        Ok(())
    }
}

/// Keeps the subroutines that both paths are in, with the locals that either has used. Returns whether that is news.
fn merge_subroutines(known: &mut Vec<Subroutine>, mut arriving: &[Subroutine]) -> bool {
    let (count, mut is_changed) = (known.len(), false);
    known.retain_mut(|subroutine| {
        let Some(position) = arriving.iter().position(|other| other.entry == subroutine.entry) else { return false };
        let before = subroutine.used.clone();
        subroutine.used.add_all(&arriving[position].used);
        is_changed |= subroutine.used != before;
        arriving = &arriving[position + 1..];
        true
    });
    is_changed || known.len() != count
}
