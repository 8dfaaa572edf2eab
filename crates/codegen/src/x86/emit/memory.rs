//! Loads, stores and atomic updates.

use calix_ir::{Atomic, Kind};
use calix_layout::object;

use super::Emitter;
use crate::lir::{Value, ValueKind};
use crate::x86::operation::{Address, Source};
use crate::x86::*;

impl Emitter<'_> {
    pub(super) fn load(&mut self, kind: Kind, to: Value, address: Address) {
        let (size, from) = (Size::from_log2(kind.size_log2()), self.memory(address));
        match kind {
            Kind::Float | Kind::Double => self.a.load_float(precision(size), self.xmm(to), from),
            Kind::Byte | Kind::Short => self.a.movsx(S32, size, self.reg(to), from),
            _ => self.a.movzx(size, self.reg(to), from),
        }
    }

    pub(super) fn load_class(&mut self, to: Reg, class_word: Mem) {
        self.a.mov(S32, to, class_word);
        self.a.and(S32, to, object::CLASS_MASK);
    }

    pub(super) fn store(&mut self, size: Size, address: Address, value: Source) {
        let to = self.memory(address);
        match value {
            Source::Value(value) if self.function.kind(value) == ValueKind::Float => {
                self.a.store_float(precision(size), to, self.xmm(value));
            }
            _ => {
                let value = self.source(value);
                self.a.mov(size, to, value);
            }
        }
    }

    pub(super) fn atomic(
        &mut self,
        operation: Atomic,
        size: Size,
        to: Reg,
        place: Mem,
        expected: Option<Value>,
        value: Reg,
    ) {
        let first = expected.map_or(value.into(), |expected| self.operand(expected));
        self.copy(size.max(S32), to, first);
        match operation {
            Atomic::Add => self.a.lock_xadd(size, place, to),
            Atomic::Exchange => self.a.xchg(size, place, to),
            Atomic::CompareAndExchange => self.a.lock_cmpxchg(size, place, value),
            Atomic::CompareAndSet => {
                self.a.lock_cmpxchg(size, place, value);
                self.a.set(Cond::Equal, to);
                self.a.movzx(S8, to, to);
            }
        }
    }
}

fn precision(size: Size) -> Precision {
    if size == S64 { Precision::Double } else { Precision::Single }
}
