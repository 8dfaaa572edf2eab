//! The types in the locals and on the operand stack.

use super::types::Type;
use super::{Result, invalid};
use crate::analysis::SlotSet;

/// A wide value may be loaded only while both of its slots are intact, so a store need not look at its neighbours.
#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Those past the end are [`Type::Top`].
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// On some path, no constructor has been called for `this`.
    pub is_this_uninitialized: bool,
    /// On some path, an exception from that constructor has been caught.
    pub must_throw: bool,
    /// The subroutines that every path is in, the outermost first.
    pub subroutines: Vec<Subroutine>,
    /// Something that an exception handler sees has changed.
    pub is_changed: bool,
    max_stack: usize,
}

#[derive(Clone)]
pub(super) struct Subroutine {
    pub entry: u16,
    /// The locals that it has read or written. The others keep their types from each caller.
    pub used: SlotSet,
}

impl Frame {
    pub fn reset(&mut self, max_stack: u16) {
        self.locals.clear();
        self.stack.clear();
        self.subroutines.clear();
        (self.is_this_uninitialized, self.must_throw, self.is_changed) = (false, false, true);
        self.max_stack = max_stack.into();
    }

    /// What it costs to copy or compare this frame.
    pub fn size(&self) -> usize {
        let masks = self.subroutines.iter().map(|subroutine| 4 + subroutine.used.words().len());
        1 + self.locals.len() + self.stack.len() + masks.sum::<usize>()
    }

    #[inline]
    pub fn push(&mut self, value: Type) -> Result {
        self.stack.push(value);
        if value.is_wide() {
            self.stack.push(Type::SecondHalf);
        }
        self.check_room(self.stack.len())
    }

    #[inline]
    pub fn check_room(&self, depth: usize) -> Result {
        ensure!(depth <= self.max_stack, "the operand stack grows past its limit of {}", self.max_stack);
        Ok(())
    }

    /// Pops one value, of one slot or two.
    #[inline]
    pub fn pop(&mut self) -> Result<Type> {
        let top = self.stack.pop().ok_or_else(|| invalid("the operand stack is empty"))?;
        Ok(if top == Type::SecondHalf { self.stack.pop().unwrap_or(Type::Top) } else { top })
    }

    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    #[inline]
    pub fn load(&mut self, local: u16) -> Type {
        let (index, value) = (usize::from(local), self.local(local.into()));
        self.note_use(index);
        if value.is_wide() {
            self.note_use(index + 1);
            if self.local(index + 1) != Type::SecondHalf {
                return Type::Top;
            }
        }
        value
    }

    pub fn store(&mut self, local: u16, value: Type) {
        for (index, slot) in (usize::from(local)..).zip(value.slots()) {
            if self.locals.len() <= index {
                self.locals.resize(index + 1, Type::Top);
            }
            self.is_changed |= std::mem::replace(&mut self.locals[index], slot) != slot;
            self.note_use(index);
        }
    }

    /// A constructor has run on `object`, which is a `class` in each of its copies from now on.
    pub fn initialize(&mut self, object: Type, class: Type) {
        self.stack.iter_mut().filter(|slot| **slot == object).for_each(|slot| *slot = class);
        for local in 0..self.locals.len() {
            if self.locals[local] == object {
                self.store(local as u16, class);
            }
        }
        if object == Type::UninitializedThis {
            (self.is_this_uninitialized, self.is_changed) = (false, true);
        }
    }

    #[inline]
    fn note_use(&mut self, local: usize) {
        for subroutine in &mut self.subroutines {
            self.is_changed |= !subroutine.used.contains(local);
            subroutine.used.set(local, true);
        }
    }
}
