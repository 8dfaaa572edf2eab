//! Addresses, accesses, and the null checks that accesses make.

use calix_ir::{Access, Atomic, Binary, Kind, Node, Op, Place};
use calix_layout::{object, space};

use super::Selector;
use crate::lir::{SiteId, Value, ValueKind};
use crate::x86::operation::{Address, Arithmetic, Base, Operation, Question, Source, Test};
use crate::x86::packed::Packed;
use crate::x86::{Cond, S32, S64, Size};

const COMPRESSED_SCALE: u8 = 1 << space::REFERENCE_SHIFT;
/// How far back a search of the block goes.
const RECENT: usize = 32;

impl Selector<'_> {
    pub(super) fn array_length(&mut self, node: Node) {
        let address = self.field(self.graph.input(node, 0), object::ARRAY_LENGTH);
        let to = self.value(node);
        self.emit(Operation::Load { kind: Kind::Int, to, address });
    }

    pub(super) fn class_of(&mut self, node: Node) {
        let address = self.field(self.graph.input(node, 0), object::CLASS_WORD);
        let to = self.value(node);
        self.emit(Operation::LoadClass { to, address });
    }

    pub(super) fn address_bits(&mut self, node: Node) {
        let [base, offset] = self.graph.args(node);
        let (address, to) = (self.raw_address(base, offset), self.value(node));
        self.emit(Operation::Lea { size: S32, to, address });
    }

    pub(super) fn metadata(&mut self, node: Node, offset: i32, kind: Kind) {
        let (address, to) = (self.field(self.graph.input(node, 0), offset), self.value(node));
        if kind != Kind::Ref {
            return self.emit(Operation::Load { kind, to, address });
        }
        let cell = self.temporary(ValueKind::Plain);
        self.emit(Operation::Load { kind: Kind::Meta, to: cell, address });
        self.emit(Operation::Load { kind: Kind::Long, to, address: self.offset_from(cell, 0) });
    }

    pub(super) fn load(&mut self, node: Node, access: Access) {
        let (address, kind) = (self.address(node, access), storage(access));
        let to = self.raw_result(node, kind);
        self.emit(Operation::Load { kind, to, address });
        self.finish_result(node, to);
    }

    pub(super) fn store(&mut self, node: Node, access: Access, barrier: bool) {
        let (input, kind) = (self.graph.input(node, access.place.arity()), storage(access));
        let value = self.immediate(input).map_or_else(|| Source::Value(self.stored_value(input, kind)), Source::Imm);
        let (address, size) = (self.address(node, access), Size::from_log2(kind.size_log2()));
        if !self.modify_in_place(input, address, kind) {
            self.emit(Operation::Store { size, address, value });
        }
        if barrier && !matches!(value, Source::Imm(_)) {
            self.emit(Operation::MarkCard(address));
        }
        if access.order.rules().store_load {
            self.emit(Operation::Fence);
        }
    }

    /// Turns a load, an operation with a constant and a store to the same address into one instruction.
    fn modify_in_place(&mut self, stored: Node, address: Address, kind: Kind) -> bool {
        let stored = self.graph.uncast(stored);
        let [
            ..,
            Operation::Load { kind: loaded_kind, to: loaded, address: loaded_from },
            Operation::Integer { operation: Arithmetic::Alu(operation), size, to, left, right: value @ Source::Imm(_) },
        ] = self.operations[self.block_start..]
        else {
            return false;
        };
        let fits = (loaded_kind, loaded_from, left) == (kind, address, loaded)
            && matches!(kind, Kind::Int | Kind::Long)
            && self.null_check.is_none()
            && self.values[stored].expand() == Some(to)
            && matches!(self.private(stored), Some((Op::Binary(_), &[x, _])) if self.is_private_load(x));
        if fits {
            let last = self.operations.len() - 1;
            self.operations[last] = Operation::Nothing;
            self.operations[last - 1] = Operation::Modify { operation, size, address, value };
        }
        fits
    }

    pub(super) fn atomic(&mut self, node: Node, operation: Atomic, access: Access) {
        let kind = storage(access);
        let inputs = &self.graph.inputs(node)[access.place.arity()..];
        let mut values = inputs.iter().map(|&input| self.stored_value(input, kind));
        let (value, expected) = (values.next_back().expect("there is a new value"), values.next());
        let (address, size) = (self.address(node, access), Size::from_log2(kind.size_log2()));
        let gives_subword = size < S32 && operation != Atomic::CompareAndSet;
        let to = if gives_subword { self.temporary(ValueKind::Plain) } else { self.raw_result(node, kind) };
        self.emit(Operation::Atomic { operation, size, to, address, expected, value });
        if kind == Kind::Ref {
            self.emit(Operation::MarkCard(address));
        }
        if gives_subword {
            let (signed, result) = (matches!(kind, Kind::Byte | Kind::Short), self.value(node));
            self.emit(Operation::Extend { signed, from_size: size, size: S32, to: result, from: to });
        } else {
            self.finish_result(node, to);
        }
    }

    fn stored_value(&mut self, node: Node, kind: Kind) -> Value {
        if kind == Kind::Ref { self.value_as(node, ValueKind::Compressed) } else { self.whole(node) }
    }

    /// The value that takes what is read for a node, in the form that memory has.
    fn raw_result(&mut self, node: Node, kind: Kind) -> Value {
        let value = self.value(node);
        let is_decompressed = kind == Kind::Ref && self.function.kind(value) == ValueKind::Reference;
        if is_decompressed { self.temporary(ValueKind::Compressed) } else { value }
    }

    fn finish_result(&mut self, node: Node, from: Value) {
        let to = self.value(node);
        if to != from {
            self.emit(Operation::Decompress { to, from });
        }
    }

    fn address(&mut self, node: Node, access: Access) -> Address {
        let inputs = self.graph.inputs(node);
        match access.place {
            Place::Thread(offset) => Address { base: Base::Thread, index: None, displacement: offset.into() },
            Place::Field { offset, .. } => self.field(inputs[0], offset),
            Place::Element => {
                self.valid_indices.push(self.graph.uncast(inputs[1]));
                self.element(inputs[0], inputs[1], access.kind)
            }
            Place::InArray(_) | Place::Raw => self.raw_address(inputs[0], inputs[1]),
        }
    }

    /// A constant offset from an object or from metadata.
    pub(super) fn field(&mut self, base: Node, offset: i32) -> Address {
        match self.immediate(base).and_then(|address| address.plus(offset)) {
            Some(displacement) => Address { base: Base::None, index: None, displacement },
            None => {
                let base = self.value(base);
                self.offset_from(base, offset)
            }
        }
    }

    fn offset_from(&self, base: Value, offset: i32) -> Address {
        if self.function.kind(base) == ValueKind::Compressed {
            Address { base: Base::None, index: Some((base, COMPRESSED_SCALE)), displacement: offset.into() }
        } else {
            Address { base: Base::Value(base), index: None, displacement: offset.into() }
        }
    }

    pub(super) fn element(&mut self, array: Node, index: Node, kind: Kind) -> Address {
        let scale = 1 << kind.size_log2();
        let offset_of = |index: i32| index.checked_mul(scale.into())?.checked_add(kind.array_base());
        if let Some(offset) = self.small_integer(index).and_then(offset_of) {
            return self.field(array, offset);
        }
        // The sum is a valid index, so it did not wrap if its variable part is not negative.
        if let Some((part, constant)) = self.sum_with_constant(index)
            && (self.is_natural_int(part) || self.has_been_an_index(part))
            && !self.usage.is_left_unextended(self.graph, self.graph.uncast(part))
            && let Some(offset) = offset_of(constant)
        {
            return self.indexed(array, part, scale, offset);
        }
        self.indexed(array, index, scale, kind.array_base())
    }

    fn has_been_an_index(&self, int: Node) -> bool {
        self.valid_indices.iter().rev().take(RECENT).any(|&index| index == self.graph.uncast(int))
    }

    pub(super) fn raw_address(&mut self, base: Node, offset: Node) -> Address {
        if let Some(offset) = self.small_integer(offset) {
            return self.field(base, offset);
        }
        let (variable, displacement) = self.sum_with_constant(offset).unwrap_or((offset, 0));
        let (index, scale) = self.scaled(variable).unwrap_or((variable, 1));
        self.indexed(base, index, scale, displacement)
    }

    fn sum_with_constant(&self, node: Node) -> Option<(Node, i32)> {
        let (Op::Binary(Binary::Add), &[variable, constant]) = self.private(node)? else { return None };
        Some((variable, self.small_integer(constant)?))
    }

    pub(super) fn indexed(&mut self, base: Node, index: Node, scale: u8, offset: i32) -> Address {
        let index = self.value(index);
        let mut address = self.field(base, offset);
        if address.index.is_some() && scale == 1 {
            address.base = Base::Value(index);
            return address;
        } else if address.index.is_some() {
            address.base = Base::Value(self.whole(base));
        }
        Address { index: Some((index, scale)), ..address }
    }

    /// If the last instruction is a load that only gives this node to its one user: its kind, its address and its
    /// null check. [`Self::absorb_load`] then takes it back.
    pub(super) fn last_load(&self, node: Node) -> Option<(Kind, Address, Option<SiteId>)> {
        let Some(&Operation::Load { kind, to, address }) = self.operations[self.block_start..].last() else {
            return None;
        };
        let is_it = self.values[self.graph.uncast(node)].expand() == Some(to) && self.is_private_load(node);
        let fault = self.function.instructions.last()?.fault;
        (is_it && self.null_check.is_none()).then_some((kind, address, fault))
    }

    /// Makes a recent load of a `byte` or `short` of this size, whose one user drops the sign, give `unsigned` instead.
    pub(super) fn load_unsigned(&mut self, node: Node, size: Size, unsigned: Value) -> bool {
        let signed = self.values[self.graph.uncast(node)].expand().filter(|_| self.is_private_load(node));
        for operation in self.operations[self.block_start..].iter_mut().rev().take(RECENT) {
            if let Operation::Load { kind: kind @ (Kind::Byte | Kind::Short), to, .. } = operation
                && Some(*to) == signed
                && kind.size_log2() == size as u8
            {
                self.absorbed.insert(std::mem::replace(to, unsigned));
                *kind = if *kind == Kind::Byte { Kind::Boolean } else { Kind::Char };
                return true;
            }
        }
        false
    }

    fn is_private_load(&self, node: Node) -> bool {
        matches!(self.private(node), Some((Op::Load(_) | Op::ArrayLength | Op::Metadata { .. }, _)))
    }

    pub(super) fn absorb_load(&mut self) {
        let Some(Operation::Load { to, .. } | Operation::Packed(Packed { to, .. })) = self.operations.pop() else {
            unreachable!("a load is last")
        };
        self.function.instructions.pop();
        self.absorbed.insert(to);
    }

    /// A guard against null waits while only registers change. Then the next instruction either faults on that null,
    /// or is preceded by a test. Returns the null check that `operation` makes.
    pub(super) fn settle_null_check(&mut self, operation: &Operation, own: Option<SiteId>) -> Option<SiteId> {
        if operation.is_computation() {
            return own;
        }
        let Some((object, site)) = self.null_check.take() else { return own };
        let faults = |address: &Address| {
            let offset =
                address.displacement.as_number().filter(|offset| (0..space::NULL_GUARD as i32).contains(offset));
            offset.is_some_and(|offset| *address == self.offset_from(object, offset))
        };
        if own.is_none() && operation.first_access().is_some_and(faults) {
            return Some(site);
        }
        let size = if self.function.kind(object) == ValueKind::Compressed { S32 } else { S64 };
        let (left, right) = (Source::Value(object), Source::Imm(0.into()));
        let question = Question::Compare { condition: Cond::NotEqual, size, left, right };
        self.emit_with(Operation::Guard(Test { question, expects: true }), Some(site), None);
        own
    }
}

/// How the value lies in memory: a reference in the thread is a whole word.
fn storage(access: Access) -> Kind {
    if matches!((access.place, access.kind), (Place::Thread(_), Kind::Ref)) { Kind::Long } else { access.kind }
}
