//! From bytecode to a [`Program`].

use std::sync::atomic::{AtomicU8, AtomicU32};

use calix_classfile::analysis::{Body, Descriptors, StackDepths, StackEffect};
use calix_classfile::bytecode::{Decoded, Instruction, InvokeKind, decode, opcode};
use calix_classfile::{BasicType, Constant, Error};
use calix_runtime::metadata::{AtomicRef, Ptr};
use calix_runtime::{MethodRef, linking, well_known};

use super::*;
use crate::lower::frame::{self, LowerFrame};
use crate::lower::policy;

pub(super) fn translate(method: MethodRef) -> Result<Ptr<Program>, Error> {
    let body = method.bytecode().expect("only a method with bytecode is translated");
    let places = vec![Place::default(); body.code.len()];
    let mut plan = Plan { method, body, uses_monitors: locks_itself(method), places, sites: Vec::new(), size: 0 };
    let (pool, mut outcome) = (&method.edition().get().pool, Ok(()));
    StackDepths::compute_and_visit(body, pool, |decoded, depth, effect| {
        match constants::objection(pool, decoded.instruction) {
            Some(problem) => outcome = Err(Error::bad_code(problem, decoded.bci)),
            None => plan.survey(decoded, depth, effect),
        }
    })?;
    outcome?;
    plan.lay_out();
    Ok(plan.write())
}

/// The flags of a class initializer mean nothing.
pub(super) fn locks_itself(method: MethodRef) -> bool {
    method.is_synchronized() && !method.is_class_initializer()
}

/// What is known of one bci.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The reachable instruction that starts here.
    site: Option<Site>,
    /// The size of its record.
    size: u32,
    /// The offset among the sites where a jump to this bci goes.
    offset: u32,
    starts_loop: bool,
    catches: bool,
    returns: bool,
}

/// A program whose size is not yet known.
struct Plan {
    method: MethodRef,
    body: Body<'static>,
    uses_monitors: bool,
    places: Vec<Place>,
    /// Each site with its offset, in order.
    sites: Vec<(u32, Site)>,
    size: u32,
}

impl Plan {
    fn survey(&mut self, &Decoded { bci, instruction, .. }: &Decoded, depth: u16, effect: StackEffect) {
        instruction.for_each_target(|target| {
            if target <= bci {
                self.places[target as usize].starts_loop = true;
            }
        });
        self.uses_monitors |= matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
        let (opcode, operand) = self.opcode_and_operand(bci as u16, instruction, effect);
        let place = &mut self.places[bci as usize];
        place.site = Some(Site { opcode, bci: bci as u16, depth, operand });
        place.returns = matches!(instruction, Instruction::Return(_));
        place.size = match instruction {
            Instruction::Switch(switch) => Switch::size(switch.cases().len()),
            _ => opcode.format().size(),
        } as u32;
    }

    /// Puts the instructions in order, with the markers among them.
    fn lay_out(&mut self) {
        for handler in self.body.handlers {
            if let Some(place) = self.places.get_mut(usize::from(handler.target)) {
                place.catches = true;
            }
        }
        self.sites.reserve(self.places.len() / 2 + 4);
        self.add_prologue();
        (0..self.places.len()).for_each(|bci| self.add_instruction(self.places[bci]));
    }

    fn add_prologue(&mut self) {
        let method = self.method;
        self.add_marker(Marker::Enter, 0, 0);
        if self.uses_monitors {
            self.add_marker(Marker::NoteLocks, 0, 0);
        }
        if locks_itself(method) {
            self.add_marker(if method.is_static() { Marker::LockClass } else { Marker::LockReceiver }, 0, 0);
        }
        if method.holder.superclass.is_none() && method.is_constructor() {
            self.add_marker(Marker::RegisterFinalizer, 0, 0);
        }
    }

    fn add_instruction(&mut self, place: Place) {
        let Some(site @ Site { bci, depth, .. }) = place.site else { return };
        if place.catches {
            self.add_marker(Marker::Catch, bci, depth);
        }
        self.places[usize::from(bci)].offset = self.size;
        if place.starts_loop {
            self.add_marker(Marker::LoopHeader, bci, depth);
        }
        if place.returns && self.uses_monitors {
            self.add_marker(if locks_itself(self.method) { Marker::Unlock } else { Marker::CheckLocks }, bci, depth);
        }
        self.add(site, place.size);
    }

    fn add_marker(&mut self, marker: Marker, bci: u16, depth: u16) {
        let opcode = Opcode::marker(marker);
        self.add(Site { opcode, bci, depth, operand: 0 }, opcode.format().size() as u32);
    }

    fn add(&mut self, site: Site, size: u32) {
        self.sites.push((self.size, site));
        self.size += size;
    }

    fn opcode_and_operand(&self, bci: u16, instruction: Instruction, effect: StackEffect) -> (Opcode, u16) {
        use Instruction::*;
        let code = &self.body.code[usize::from(bci)..];
        let byte = if code[0] == opcode::WIDE { code[1] } else { code[0] };
        let (plain, typed) = (Opcode::plain(byte), |basic_type| (Opcode::typed(byte, basic_type), 0));
        match instruction {
            Int(value) => (plain, value as u16),
            Load(_, local) | Store(_, local) | Increment { local, .. } => (plain, local),
            GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) | LoadConstant { index, .. } => {
                typed(BasicType::from_tag(self.descriptor(index)[0]).expect("the parser has checked the descriptor"))
            }
            NewPrimitiveArray(element) => typed(element),
            Return(Some(_)) if self.method.result != BasicType::Void => typed(self.method.result),
            Return(_) => (Opcode::plain(opcode::RETURN), 0),
            NewMultiArray { .. } | InvokeDynamic { .. } => (plain, effect.pops),
            Invoke(kind, index) => {
                let opcode = match kind {
                    InvokeKind::Virtual if self.is_signature_polymorphic(index) => Opcode::marker(Marker::InvokeHandle),
                    // Its receiver must be checked against the interface, which dispatched calls know how to do.
                    InvokeKind::Special if self.method.holder.is_interface() => Opcode::plain(opcode::INVOKEINTERFACE),
                    _ => plain,
                };
                (opcode, effect.pops)
            }
            _ => (plain, 0),
        }
    }

    fn descriptor(&self, index: u16) -> &'static [u8] {
        self.method.edition().get().pool.descriptor(index).expect("the stack's depths depend on it")
    }

    fn is_signature_polymorphic(&self, index: u16) -> bool {
        let (pool, known) = (&self.method.edition().get().pool, well_known());
        let Constant::Class { name } = pool.get(pool.member_class_index(index)) else { return false };
        let class = [known.method_handle, known.var_handle].into_iter().find(|class| *class.name == *pool.utf8(name));
        class.is_some_and(|class| linking::polymorphic_declaration(class, pool.name_and_descriptor(index).0).is_some())
    }

    fn write(self) -> Ptr<Program> {
        let (method, body, arena) = (self.method, self.body, crate::snapshot::arena_for(self.method));
        let address = arena.allocate_zeroed(size_of::<Program>() + self.size as usize, align_of::<Program>());
        let first = address + size_of::<Program>() as u32;
        let mut landings = Vec::new();
        for &(offset, site) in &self.sites {
            // SAFETY: the plan has left room there for this site's record.
            unsafe { self.write_record(first + offset, site, first) };
            if site.is(Marker::LoopHeader) || site.is(Marker::Catch) {
                // SAFETY: it has just been written.
                landings.push(unsafe { Ptr::from_address(first + offset) });
            }
        }
        let max_locals = body.max_locals.max(method.argument_slots);
        let program = Program {
            method,
            frame_size: LowerFrame::size_for(usize::from(max_locals) + usize::from(body.max_stack)) as u32,
            stack_offset: (frame::LOCALS + frame::SLOT_SIZE * i32::from(max_locals)) as u32,
            size: self.size,
            landings: arena.copy(&landings),
            thrown: arena.allocate_with(body.code.len().div_ceil(8), |_| AtomicU8::new(0)),
            reference_maps: AtomicRef::empty(),
            max_locals,
            argument_slots: method.argument_slots,
            progress: Progress::default(),
            uses_monitors: self.uses_monitors,
        };
        // SAFETY: the allocation starts with room for the record.
        unsafe {
            put(address, program);
            Ptr::from_address(address)
        }
    }

    /// # Safety
    /// There are enough zero bytes at `address` for the site's record.
    unsafe fn write_record(&self, address: u32, site: Site, first: u32) {
        let edge = |bci: u32| Edge { target: first + self.places[bci as usize].offset, count: AtomicU32::new(0) };
        let instruction = || decode(self.body.code, site.bci.into()).expect("it has been surveyed").instruction;
        // SAFETY: each arm writes the record that the format calls for, or the start of one that is zero otherwise.
        unsafe {
            match site.opcode.format() {
                Format::Landing => put(address, Landing::new(site, policy::opening_grant(self.method, &site))),
                Format::Increment | Format::Goto | Format::Branch | Format::Switch => match instruction() {
                    Instruction::Increment { by, .. } => put(address, Increment { site, by: by.into() }),
                    Instruction::Goto(target) => put(address, Goto { site, edge: edge(target) }),
                    Instruction::If { target, .. } | Instruction::IfZero { target, .. } => {
                        put(address, Branch { site, taken: edge(target), not_taken: AtomicU32::new(0) });
                    }
                    Instruction::Switch(switch) => {
                        let case_count = switch.cases().len() as u32;
                        put(address, Switch { site, default: edge(switch.default), case_count });
                        for (index, (key, target)) in switch.cases().enumerate() {
                            put(address + Switch::size(index) as u32, Case { edge: edge(target), key });
                        }
                    }
                    other => unreachable!("{other:?} has another format"),
                },
                _ => put(address, site),
            }
        }
    }
}

/// # Safety
/// `address` is aligned for a `T`, and the memory there is the caller's.
unsafe fn put<T>(address: u32, record: T) {
    // SAFETY: the caller's promise.
    unsafe { (address as usize as *mut T).write(record) }
}
