//! The meaning of each step of a program in machine code, stated once for the interpreter and for baseline code.
//!
//! The interpreter runs the [`Generator`] once for each opcode, and the baseline compiler once for each site. What
//! differs is behind [`Tier`]: the compiler knows the site, so its fields have fixed addresses and what it is linked to
//! may be a constant, while the interpreter finds all that through a register.
//!
//! Operands go through a model of the operand stack, in [`stack`]. The interpreter writes the model to the frame after
//! each step; the compiler only where control flow joins or something is called.
//!
//! | Registers | Use |
//! |---|---|
//! | `rax`, `rbx`, `rcx`, `rdx` | Temporaries of a step, and of the stubs |
//! | `rdi`, `rsi`, `r8` to `r11`, `xmm0` to `xmm7` | Values of the model |
//! | `r12` | The model's own temporary |
//! | `r13` | The site: always in the interpreter, and in baseline code when it calls a stub |
//! | `r14`, `rbp` | In the interpreter, the bottom and the depth of the operand stack |

mod arithmetic;
mod calls;
mod control;
mod data;
mod monitors;
mod objects;
pub mod stack;

use calix_classfile::bytecode::{Condition, Instruction, InvokeKind};
use calix_codegen::x86::*;

pub use self::objects::{jump_if_finalizable, load_value};
use self::stack::{Stack, Value};
use super::lower_stubs::LowerStubs;
use crate::lower::program::{Link, Marker, Site, Step};

pub const SITE: Reg = R13;

/// What the interpreter and the baseline compiler do differently.
pub trait Tier: Sized {
    /// The site, if the code is for that one alone.
    fn site(&self) -> Option<&'static Site>;

    /// The place in the frame of an entry of the model.
    fn stack_slot(&self, position: usize) -> Mem;

    /// Goes to the site that an [`Edge`](crate::lower::program::Edge) of the current one leads to.
    fn jump(g: &mut Generator<Self>, edge: i32);

    /// Goes to where a switch's edge leads. `rax` is its number, with the default as zero, times 8.
    fn jump_to_case(g: &mut Generator<Self>);

    /// If the next step only branches on the sign of this one's result, moves on to that step and gives its condition.
    fn take_branch_on_sign(g: &mut Generator<Self>) -> Option<Condition>;

    /// Starts a landing, where the interpreter hands over to baseline code.
    fn land(g: &mut Generator<Self>);

    /// Pops the site's arguments and `extra` slots above them into their places for a call. The rest goes to the frame.
    fn pass_arguments(g: &mut Generator<Self>, extra: u16);

    /// Sets the tier's own registers again, which a call has lost.
    fn recover_registers(g: &mut Generator<Self>);

    /// Follows a call, or a slow path that stands for one: pushes the result in `rax`, if the site has one.
    fn take_result(g: &mut Generator<Self>);

    /// Drops the frame, and clears the carry flag.
    fn pop_frame(g: &mut Generator<Self>);
}

pub struct Generator<'s, T> {
    pub a: Assembler,
    pub tier: T,
    pub stack: Stack,
    pub stubs: &'s LowerStubs,
    /// Whether landings count down.
    pub counts: bool,
    /// Whether the code adds to the profile.
    pub profiles: bool,
}

impl<T: Tier> Generator<'_, T> {
    pub fn emit(&mut self, step: Step) {
        use Instruction::*;
        self.stack.start_step();
        match step {
            Step::Instruction(instruction) => self.emit_instruction(instruction),
            Step::Typed(LoadConstant { .. }, basic_type) => self.load_constant(basic_type),
            Step::Typed(GetField(_), basic_type) => self.get_field(basic_type),
            Step::Typed(PutField(_), basic_type) => self.put_field(basic_type),
            Step::Typed(GetStatic(_), basic_type) => self.get_static(basic_type),
            Step::Typed(PutStatic(_), basic_type) => self.put_static(basic_type),
            Step::Typed(NewPrimitiveArray(_), element) => self.new_array(element),
            Step::Typed(Return(_), basic_type) => self.return_value(basic_type),
            Step::Typed(other, _) => unreachable!("{other:?} has no type"),
            Step::Marker(Marker::Enter | Marker::LoopHeader | Marker::Catch) => self.landing(),
            Step::Marker(Marker::NoteLocks) => self.note_locks(),
            Step::Marker(Marker::LockReceiver) => self.lock_receiver(),
            Step::Marker(Marker::LockClass) => self.lock_class(),
            Step::Marker(Marker::Unlock) => self.unlock(),
            Step::Marker(Marker::CheckLocks) => self.check_locks(0),
            Step::Marker(Marker::RegisterFinalizer) => self.register_finalizer(),
            Step::Marker(Marker::InvokeHandle) => self.invoke_with_appendix(true),
        }
    }

    fn emit_instruction(&mut self, instruction: Instruction) {
        use Instruction::*;
        match instruction {
            Nop => {}
            Null => self.push(Value::Constant(0)),
            Int(_) => self.small_int(),
            Long(value) => self.push_wide(Value::Constant(value)),
            Float(value) => self.push(Value::Constant(value.to_bits().into())),
            Double(value) => self.push_wide(Value::Constant(value.to_bits() as i64)),
            Load(kind, _) => self.load(kind),
            Store(kind, _) => self.store(kind),
            Increment { .. } => self.increment(),
            ArrayLoad(element) => self.array_load(element),
            ArrayStore(element) => self.array_store(element),
            ArrayLength => self.array_length(),
            Shuffle(shuffle) => self.shuffle(shuffle),
            Binary(operation, kind) => self.binary(operation, kind),
            Negate(kind) => self.negate(kind),
            Convert { from, to } => self.convert(from, to),
            Narrow(basic_type) => self.narrow(basic_type),
            Compare { kind, unordered } => self.compare(kind, unordered > 0),
            IfZero { kind, condition, .. } => self.if_zero(kind, condition),
            If { kind, condition, .. } => self.if_compare(kind, condition),
            Goto(_) => self.goto(),
            Switch(switch) => self.switch(switch.low.is_some()),
            Return(_) => self.return_void(),
            Throw => self.throw(),
            Invoke(InvokeKind::Static, _) => self.invoke_direct(false),
            Invoke(InvokeKind::Special, _) => self.invoke_direct(true),
            Invoke(InvokeKind::Virtual | InvokeKind::Interface, _) => self.invoke_dispatched(),
            InvokeDynamic { .. } => self.invoke_with_appendix(false),
            New(_) => self.new_instance(),
            NewObjectArray(_) => self.new_array(calix_classfile::BasicType::Reference),
            NewMultiArray { .. } => self.new_multi_array(),
            CheckCast(_) => self.check_cast(),
            InstanceOf(_) => self.instance_of(),
            MonitorEnter => self.monitor_enter(),
            MonitorExit => self.monitor_exit(),
            other => unreachable!("{other:?} is typed, or never translated"),
        }
    }

    /// A field of the current site's record.
    pub fn field(&self, offset: i32) -> Mem {
        self.tier.site().map_or(SITE.at(0), |site| Mem::absolute(site.address())).plus(offset)
    }

    /// Adds one to a count of the profile.
    fn count(&mut self, offset: i32) {
        if self.profiles {
            self.a.inc(S32, self.field(offset));
        }
    }

    /// The link, if this code is for one site that is linked already.
    fn known_link(&self) -> Option<Link> {
        self.tier.site()?.link()
    }

    /// Gives the known link, or else leaves it in `rax`. The step's operands must still be on the stack.
    fn link(&mut self) -> Option<Link> {
        self.known_link().or_else(|| {
            let linked = self.a.label();
            let unlinked = self.slow_path(self.stubs.link, linked);
            self.a.mov(S64, Rax, self.field(Link::OFFSET as i32));
            self.a.test(S64, Rax, Rax);
            self.a.jump_if(Cond::ZERO, unlinked);
            self.a.bind(linked);
            None
        })
    }

    /// Makes cold code that calls a stub which may collect, with the stack as it is now, and goes on at `resume`.
    fn slow_path(&mut self, stub: u32, resume: Label) -> Label {
        let (stack, tier) = (&self.stack, &self.tier);
        self.a.cold(|a| {
            stack.save(a, tier);
            call_stub(a, tier, stub);
            stack.restore(a, tier);
            a.jump(resume);
        })
    }

    /// Makes cold code that calls a stub which needs nothing of the stack, and goes on at `resume`.
    fn miss(&mut self, stub: u32, resume: Label) -> Label {
        let tier = &self.tier;
        self.a.cold(|a| {
            call_stub(a, tier, stub);
            a.jump(resume);
        })
    }

    /// If the condition holds, loads the arguments of a stub that throws, and calls it.
    fn throw_if(&mut self, condition: Cond, stub: u32, load_arguments: impl FnOnce(&mut Assembler)) {
        let tier = &self.tier;
        let throw = self.a.cold(|a| {
            load_arguments(a);
            call_stub(a, tier, stub);
        });
        self.a.jump_if(condition, throw);
    }

    fn check_not_null(&mut self, reference: Reg) {
        self.a.test(S64, reference, reference);
        self.throw_if(Cond::ZERO, self.stubs.null_pointer, |_| {});
    }
}

fn call_stub(a: &mut Assembler, tier: &impl Tier, stub: u32) {
    if let Some(site) = tier.site() {
        a.mov(S32, SITE, site.address());
    }
    a.call(stub);
}
