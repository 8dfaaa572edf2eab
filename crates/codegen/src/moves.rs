//! Copies between the places that hold values.

use crate::lir::{Bank, Constant, Register, ValueKind};

/// A place that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Register),
    /// A word of the frame, and for a vector those after it. No two slots overlap in part.
    Slot(u32),
    Constant(Constant),
    /// Where a call takes the argument slot of this number.
    Outgoing(u32),
    /// Memory that is free during a parallel move.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Copy {
        to: Place,
        from: Place,
        kind: ValueKind,
    },
    /// Of two general registers.
    Swap(Register, Register),
}

/// Orders copies, given as `(to, from, kind)`, that must seem to happen at once. It leaves the list empty.
pub fn sequence(pending: &mut Vec<(Place, Place, ValueKind)>, mut emit: impl FnMut(Move)) {
    loop {
        pending.retain(|(to, from, _)| to != from);
        let count = pending.len();
        let mut index = 0;
        while let Some(&(to, from, kind)) = pending.get(index) {
            if pending.iter().any(|other| other.1 == to) {
                index += 1;
            } else {
                emit(Move::Copy { to, from, kind });
                pending.remove(index);
            }
        }
        match pending.len() {
            0 => return,
            left if left == count => break_cycle(pending, &mut emit),
            _ => {}
        }
    }
}

/// Only cycles are left. The opened one unrolls completely before the scratch memory is needed again.
fn break_cycle(pending: &mut [(Place, Place, ValueKind)], emit: &mut impl FnMut(Move)) {
    match pending[0] {
        (to @ Place::Register(a), from @ Place::Register(b), _) if [a.bank(), b.bank()] == [Bank::General; 2] => {
            emit(Move::Swap(a, b));
            pending.iter_mut().filter(|other| other.1 == to).for_each(|other| other.1 = from);
            pending[0].1 = to;
        }
        (_, from, kind) => {
            emit(Move::Copy { to: Place::Scratch, from, kind });
            pending[0].1 = Place::Scratch;
        }
    }
}
