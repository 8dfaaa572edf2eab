//! Verification by type checking (JVMS 4.10.1): one pass, in which each way into a declared frame must fit it.

use super::stack_map::{DeclaredFrame, StackMap};
use super::structure::{Listing, Marks};
use super::types::Type;
use super::{Result, Verifier, malformed};
use crate::Code;
use crate::bytecode::{Instruction, InvokeKind};

impl Verifier<'_, '_> {
    pub(super) fn check(&mut self, code: &Code, listing: &Listing) -> Result {
        for variable in code.local_variables() {
            let (start, end) = (u32::from(variable.start), u32::from(variable.start) + u32::from(variable.length));
            if !listing.is_range(start, end) {
                return Err(malformed(format_args!("a local variable's range {start}..{end} splits an instruction")));
            }
        }
        let map = self.read_stack_map(code).inspect_err(|_| self.may_fail_over = false)?;
        map.check_offsets(listing)?;
        let mut frames = map.frames.iter().peekable();
        let mut is_reached = true;
        for decoded in &listing.instructions {
            let bci = decoded.bci;
            self.bci = Some(bci);
            match frames.next_if(|frame| frame.bci == bci) {
                Some(frame) if is_reached => self.arrive(&map, frame, None).and_then(|()| self.adopt(&map, frame))?,
                Some(frame) => self.adopt(&map, frame)?,
                None => ensure!(is_reached, "it follows a jump, and so needs a stack map frame"),
            }
            if std::mem::take(&mut self.frame.is_changed) || listing.has(bci, Marks::TRY) {
                self.check_handlers(&map, bci, listing)?;
            }

            let was_this_uninitialized = self.frame.is_this_uninitialized;
            self.step(decoded, listing)?;
            if self.frame.is_changed && matches!(decoded.instruction, Instruction::Invoke(InvokeKind::Special, _)) {
                // A constructor may throw at any stage, so its handlers must be fit for both.
                let now = std::mem::replace(&mut self.frame.is_this_uninitialized, was_this_uninitialized);
                self.check_handlers(&map, bci, listing)?;
                self.frame.is_this_uninitialized = now;
            }
            decoded.instruction.try_for_each_target(|target| self.arrive(&map, map.at(target)?, None))?;
            is_reached = decoded.instruction.falls_through();
        }
        ensure!(!is_reached, "control falls off the end of the code");
        Ok(())
    }

    fn check_handlers(&mut self, map: &StackMap, bci: u32, listing: &Listing) -> Result {
        self.budget.spend(listing.handlers.len())?;
        for &handler in listing.handlers.iter().filter(|handler| handler.covers(bci)) {
            let caught = self.caught_by(handler)?;
            self.arrive(map, map.at(handler.target.into())?, Some(caught))?;
        }
        Ok(())
    }

    /// Checks that the current frame fits a declared one. An exception that is `caught` replaces the stack.
    fn arrive(&mut self, map: &StackMap, target: &DeclaredFrame, caught: Option<Type>) -> Result {
        let (classes, bci) = (&mut self.classes, target.bci);
        let (stack, declared_stack) =
            (caught.as_ref().map_or(&*self.frame.stack, std::slice::from_ref), map.stack(target));
        self.budget.spend(2 * map.local_count(target) + stack.len() + 8)?;
        ensure!(
            stack.len() == declared_stack.len(),
            "the stack map frame at bci {bci} has {} slots on the operand stack, but {} arrive",
            declared_stack.len(),
            stack.len()
        );
        let mut check_slot = |what: &str, index: usize, found: Type, declared: Type| {
            ensure!(
                classes.is_assignable(found, declared)?,
                "the stack map frame at bci {bci} has {} in {what} {index}, but {} arrives",
                classes.describe(declared),
                classes.describe(found)
            );
            Ok(())
        };
        for (index, declared) in map.locals(target) {
            check_slot("local", index, self.frame.local(index), declared)?;
        }
        for (index, (&found, &declared)) in stack.iter().zip(declared_stack).enumerate() {
            check_slot("stack slot", index, found, declared)?;
        }
        ensure!(
            target.is_this_uninitialized || !self.frame.is_this_uninitialized,
            "the stack map frame at bci {bci} takes this for initialized, but it may not be"
        );
        Ok(())
    }

    fn adopt(&mut self, map: &StackMap, declared: &DeclaredFrame) -> Result {
        let frame = &mut self.frame;
        frame.locals.resize(map.local_count(declared), Type::Top);
        map.locals(declared).for_each(|(index, local)| frame.locals[index] = local);
        frame.stack.clear();
        frame.stack.extend_from_slice(map.stack(declared));
        (frame.is_this_uninitialized, frame.is_changed) = (declared.is_this_uninitialized, true);
        self.budget.spend(2 * frame.size())
    }
}
