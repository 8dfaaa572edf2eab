//! Copies between the places that hold values.

use crate::lir::{Bank, Constant, Register};

/// A place that holds 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Register),
    /// A word of the frame.
    Slot(u32),
    Constant(Constant),
    /// Where a call takes the argument slot of this number.
    Outgoing(u32),
    /// A word that is free during a parallel move.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Copy {
        to: Place,
        from: Place,
    },
    /// Of two general registers.
    Swap(Register, Register),
}

/// Orders copies, given as `(to, from)`, that must seem to happen at once. It leaves the list empty.
pub fn sequence(pending: &mut Vec<(Place, Place)>, mut emit: impl FnMut(Move)) {
    loop {
        pending.retain(|(to, from)| to != from);
        let count = pending.len();
        let mut index = 0;
        while let Some(&(to, from)) = pending.get(index) {
            if pending.iter().any(|other| other.1 == to) {
                index += 1;
            } else {
                emit(Move::Copy { to, from });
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

/// Only cycles are left. The opened one unrolls completely before the scratch word is needed again.
fn break_cycle(pending: &mut [(Place, Place)], emit: &mut impl FnMut(Move)) {
    match pending[0] {
        (to @ Place::Register(a), from @ Place::Register(b)) if [a.bank(), b.bank()] == [Bank::General; 2] => {
            emit(Move::Swap(a, b));
            pending.iter_mut().filter(|other| other.1 == to).for_each(|other| other.1 = from);
            pending[0].1 = to;
        }
        (_, from) => {
            emit(Move::Copy { to: Place::Scratch, from });
            pending[0].1 = Place::Scratch;
        }
    }
}
