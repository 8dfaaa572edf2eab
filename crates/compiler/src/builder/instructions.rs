//! The loop over a block's instructions.

use calix_classfile::Kind;
use calix_classfile::bytecode::{Instruction, decode};
use calix_ir::{Binary, Constant, Op, Stamp};

use super::Builder;
use crate::FieldAccess;

impl Builder<'_> {
    /// Builds from `bci` on, which is in the current block or at its end, until the path ends or comes to a call.
    pub(super) fn build_instructions(&mut self, mut bci: u32) {
        let code = self.at.method.body.code;
        loop {
            if bci == self.at.method.blocks[self.at.block].end {
                self.proceed_to(bci);
                if self.e.current().is_none() {
                    return;
                }
            }
            let decoded = decode(code, bci).expect("the blocks were found by decoding it");
            self.move_to(bci, decoded.next);
            if self.evaluation.is_some() {
                self.checkpoint_after_effect();
            }
            if self.build_instruction(decoded.instruction).is_none() || self.e.current().is_none() {
                return debug_assert!(self.e.current().is_none(), "{decoded:?} has left its path unfinished");
            }
            bci = self.at.next_bci;
        }
    }

    fn build_instruction(&mut self, instruction: Instruction<'_>) -> Option<()> {
        use Instruction as I;
        let value = match instruction {
            I::Null => self.e.null(),
            I::Int(value) => self.e.int(value),
            I::Long(value) => self.e.long(value),
            I::Float(value) => self.e.constant(Constant::Float(value)),
            I::Double(value) => self.e.constant(Constant::Double(value)),
            I::LoadConstant { index, .. } => {
                let constant = self.resolved(self.host.resolved_constant(self.at.method.id, index))?;
                self.e.constant(constant)
            }
            I::Load(_, local) => self.at.frame.locals[usize::from(local)],
            I::Binary(op, kind) => self.binary(op, kind)?,
            I::Negate(kind) => self.negate(kind),
            I::Convert { from, to } => self.convert(from, to),
            I::Narrow(to) => {
                let value = self.pop(Kind::Int);
                self.narrow_to(to, value)
            }
            I::Compare { kind, unordered } => self.compare(kind, unordered),
            I::ArrayLength => self.array_length()?,
            I::ArrayLoad(element) => self.load_element(element)?,
            I::GetField(index) => self.get_field(index, FieldAccess { is_static: false, writes: false })?,
            I::GetStatic(index) => self.get_field(index, FieldAccess { is_static: true, writes: false })?,
            I::New(index) => self.new_instance(index)?,
            I::NewPrimitiveArray(element) => self.new_primitive_array(element)?,
            I::NewObjectArray(index) => self.new_object_array(index)?,
            I::NewMultiArray { index, dimensions } => self.new_multi_array(index, dimensions)?,
            I::CheckCast(index) => self.check_cast(index)?,
            I::InstanceOf(index) => self.instance_of(index)?,
            _ => return self.build_statement(instruction),
        };
        self.push(value);
        Some(())
    }

    /// The instructions that leave no value of their own making on the stack.
    fn build_statement(&mut self, instruction: Instruction<'_>) -> Option<()> {
        use Instruction as I;
        match instruction {
            I::Nop => {}
            I::Store(kind, local) => {
                let value = self.pop(kind);
                self.set_local(local, value);
            }
            I::Increment { local, by } => {
                let sum = self.e.binary_with(Binary::Add, self.at.frame.locals[usize::from(local)], by.into());
                self.set_local(local, sum);
            }
            I::Shuffle(shuffle) => self.shuffle(shuffle),
            I::ArrayStore(element) => self.store_element(element)?,
            I::PutField(index) => self.put_field(index, FieldAccess { is_static: false, writes: true })?,
            I::PutStatic(index) => self.put_field(index, FieldAccess { is_static: true, writes: true })?,
            I::IfZero { kind, condition, target } => self.if_zero(kind, condition, target),
            I::If { kind, condition, target } => self.if_compare(kind, condition, target),
            I::Goto(target) => self.proceed_to(target),
            I::Switch(switch) => self.switch(switch),
            I::Invoke(kind, index) => self.invoke(kind, index)?,
            I::InvokeDynamic { index, .. } => self.invoke_dynamic(index)?,
            I::Return(kind) => {
                let value = kind.map(|kind| self.pop(kind));
                self.return_from_method(value)?;
            }
            I::Throw => {
                let exception = self.pop_non_null()?;
                self.throw(exception);
            }
            I::MonitorEnter => {
                let object = self.pop_non_null()?;
                let state = self.state_before();
                self.lock(object, state);
            }
            I::MonitorExit => {
                self.pop(Kind::Reference);
                let object = self.at.frame.locks.pop().expect("the monitors are balanced");
                self.e.append(Op::MonitorExit, &[object], None, Stamp::VOID);
            }
            _ => unreachable!("{instruction:?} is no statement of linked code"),
        }
        Some(())
    }
}
