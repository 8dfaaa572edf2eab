//! Replaces an optimized frame by the interpreter's frames for the methods in it.
//!
//! The new frames take the place of the old one, on top of which this code runs. So they are built in a buffer, and
//! the stub copies them to the stack after Rust has returned. Nothing collects once the first reference is in the
//! buffer.

use std::sync::Arc;

use calix_classfile::analysis::Descriptors;
use calix_classfile::bytecode::{self, Instruction};
use calix_code::{Action, Deoptimization, FrameValues, Holding, Resume, SiteKind, Value, VirtualField, VirtualObject};
use calix_runtime::{Counter, Handle, MethodRef, Obj, Thread, Throws};

use super::{Frame, SavedRegisters, elided_locks, history, inspect};
use crate::listener::{EventKind, Location};
use crate::lower::frame::{self as lower, LowerFrame};
use crate::lower::program::Program;
use crate::x86::optimized::RESULT_REGISTER;

/// What the stub does: it moves the stack pointer to `sp`, copies `words` there, and returns `result`.
#[repr(C)]
pub(crate) struct Replacement {
    pub sp: usize,
    pub words: *const u64,
    pub word_count: usize,
    pub result: u64,
    /// 1 if `result` is an exception.
    pub thrown: u64,
}

/// How control came back to the frame.
#[derive(Clone, Copy)]
enum Arrival {
    Primitive(u64),
    Reference(Option<Handle>),
    Exception(Handle),
}

/// One method's part of the frame.
struct Activation {
    program: &'static Program,
    bci: u32,
    resume: Resume,
    values: FrameValues,
}

/// Called by the `Deoptimize` stub, which reads the replacement from where it saved the registers.
pub(crate) unsafe extern "C" fn deoptimize(t: &mut Thread, registers: *mut SavedRegisters) {
    Counter::Deoptimizations.increment();
    let frame = Frame::caller(t);
    frame.code.entry.tell(frame.code.id, || describe(frame));
    if let SiteKind::Guard(failure) = frame.site.kind() {
        learn_from(t, frame, failure);
    }
    let replacement = t.scope(|t| {
        let activations = activations_of(frame);
        // SAFETY: the stub has filled them in.
        let arrival = arrival(t, frame, &activations[0], unsafe { &*registers });
        match allocate(t, frame) {
            Ok(objects) => Reader { t, frame, objects }.rebuild(&activations, arrival, &mut t.scratch.borrow_mut()),
            Err(thrown) => abandon(t, frame, &activations, t.catch(thrown)),
        }
    });
    inspect::forget(t, frame);
    elided_locks::hand_over(t, frame);
    // SAFETY: the registers are no longer needed, and take more room.
    unsafe { registers.cast::<Replacement>().write(replacement) };
}

fn describe(frame: Frame) -> EventKind {
    let guard = if let SiteKind::Guard(failure) = frame.site.kind() { Some(failure) } else { None };
    let mut places: Vec<_> = frame.site.frames().map(|frame| (frame.method, frame.bci)).collect();
    // A guard that has moved resumes in a method that its own was inlined into.
    if let Some(Deoptimization { speculation, .. }) = guard {
        let own = places.iter().position(|&(method, _)| method == speculation.method);
        places.splice(..own.map_or(0, |own| own + 1), [(speculation.method, speculation.bci)]);
    }
    let location = places.into_iter().rfold(None, |caller, (method, bci)| {
        Some(Arc::new(Location { method: frame.code.tables.methods[method.index()], bci, caller, node: None }))
    });
    let guest_offset = frame.code.entry.guest.map(|_| frame.site.offset - u32::from(!frame.site.is_fault));
    let location = location.expect("a site has a frame");
    EventKind::Deoptimized { reason: guard.map(|guard| guard.reason), location, guest_offset }
}

/// Sees to it that the next compilation does better.
fn learn_from(t: &Thread, frame: Frame, Deoptimization { reason, action, speculation }: Deoptimization) {
    let code = frame.code;
    let method = code.tables.methods[speculation.method.index()];
    if action == Action::Recompile || code.wear() {
        crate::cache::note_refuted(code.id, reason);
        history::note_failed_guess(code.entry, method, speculation.bci, reason);
        code.retire(t, format_args!("{reason} in {}::{} @ {}", method.holder, method.name, speculation.bci), || {
            EventKind::Retired
        });
    }
}

/// Innermost first.
fn activations_of(frame: Frame) -> Vec<Activation> {
    let describe = |inlined: calix_code::Frame<'_>| Activation {
        program: Program::of(frame.code.tables.methods[inlined.method.index()]).expect("the method was compiled"),
        bci: inlined.bci,
        resume: inlined.resume,
        values: inlined.values(),
    };
    frame.site.frames().map(describe).collect()
}

fn arrival(t: &Thread, frame: Frame, innermost: &Activation, registers: &SavedRegisters) -> Arrival {
    let bits = registers.general[RESULT_REGISTER as usize];
    // SAFETY: only called where a call has just left a reference in the register.
    let reference = || t.nullable(unsafe { Obj::from_address(t, bits as usize) });
    if frame.site.kind() != SiteKind::Call {
        Arrival::Primitive(0)
    } else if registers.carry != 0 {
        Arrival::Exception(reference().expect("null is never thrown"))
    } else if innermost.resume == Resume::DuringCall && returns_reference(innermost.program.method, innermost.bci) {
        Arrival::Reference(reference())
    } else {
        Arrival::Primitive(bits)
    }
}

fn returns_reference(method: MethodRef, bci: u32) -> bool {
    let code = &method.body().expect("the method was compiled").code;
    match bytecode::decode(code, bci).expect("the method was compiled").instruction {
        Instruction::Invoke(_, index) | Instruction::InvokeDynamic { index, .. } => {
            let descriptor = method.edition().get().pool.descriptor(index).expect("the call was resolved");
            matches!(descriptor, [.., b';'] | [.., b'[', _])
        }
        other => unreachable!("{other:?} is no call"),
    }
}

/// Allocates the objects that the code did without. Their fields are filled in later.
pub(super) fn allocate(t: &mut Thread, frame: Frame) -> Throws<Vec<(Handle, VirtualObject)>> {
    if let Some(objects) = inspect::materialized(t, frame) {
        return Ok(objects);
    }
    let allocate_one = |object: VirtualObject| {
        let class = frame.code.tables.classes[object.class.index()];
        let handle = match object.length {
            Some(length) => t.new_array(class, length as i32),
            None => t.new_instance(class),
        };
        Ok((handle?, object))
    };
    frame.site.virtual_objects().into_iter().map(allocate_one).collect()
}

/// There is no memory for the frames' objects, so they end with the error, and none of their handlers runs.
fn abandon(t: &Thread, frame: Frame, activations: &[Activation], error: Handle) -> Replacement {
    t.exit_monitors_above(callers_lock_depth(t, activations));
    let result = error.obj(t).address() as u64;
    Replacement { sp: frame.end(), words: std::ptr::dangling(), word_count: 0, result, thrown: 1 }
}

/// The number of entries on the lock stack that are not these activations'.
fn callers_lock_depth(t: &Thread, activations: &[Activation]) -> usize {
    let locks = activations.iter().flat_map(|activation| &activation.values.locks);
    t.lock_depth() - locks.filter(|lock| lock.holding != Holding::Elided).count()
}

/// Reads the values of a frame. While it exists, nothing collects.
pub(super) struct Reader<'t> {
    pub t: &'t Thread,
    pub frame: Frame,
    pub objects: Vec<(Handle, VirtualObject)>,
}

impl<'t> Reader<'t> {
    fn rebuild(&self, activations: &[Activation], mut arrival: Arrival, buffer: &mut Vec<u64>) -> Replacement {
        self.fill_objects();
        if activations[0].resume == Resume::Rethrow {
            let exception = activations[0].values.stack.last().and_then(|&value| self.object(value));
            arrival = Arrival::Exception(self.t.handle(exception.expect("an exception is on the stack")));
        }

        // Each frame lies above the address at which it goes on.
        let words_of = |activation: &Activation| 1 + activation.program.frame_size as usize / size_of::<u64>();
        buffer.clear();
        buffer.resize(activations.iter().map(words_of).sum(), 0);
        let mut unwritten = &mut buffer[..];
        let mut lock_depth = callers_lock_depth(self.t, activations);
        for (index, activation) in activations.iter().enumerate().rev() {
            let words = unwritten.split_off_mut(unwritten.len() - words_of(activation)..).expect("it was sized so");
            let how = match activation.resume {
                Resume::Entry => lower::Resume::Start,
                _ if index == 0 && matches!(arrival, Arrival::Exception(_)) => lower::Resume::Throw,
                Resume::DuringCall => lower::Resume::AfterCall,
                Resume::Reexecute | Resume::Rethrow => lower::Resume::Execute,
            };
            self.write_frame(activation, how, lock_depth, words);
            for lock in activation.values.locks.iter().filter(|lock| lock.holding != Holding::Surplus) {
                if lock.holding == Holding::Elided {
                    self.t.restore_monitor(lock_depth, self.object(lock.object).expect("null has no monitor"));
                }
                lock_depth += 1;
            }
        }

        // What is left above the frames' own locks is surplus.
        self.t.exit_monitors_above(lock_depth);

        let (result, thrown) = match arrival {
            Arrival::Primitive(bits) => (bits, 0),
            Arrival::Reference(object) => (calix_runtime::Value::Ref(object).to_bits(self.t), 0),
            Arrival::Exception(exception) => (exception.obj(self.t).address() as u64, 1),
        };
        let sp = self.frame.end() - size_of_val(&buffer[..]);
        Replacement { sp, words: buffer.as_ptr(), word_count: buffer.len(), result, thrown }
    }

    /// Dead slots stay zero, because the lower tiers' maps may take them for references.
    fn write_frame(&self, activation: &Activation, how: lower::Resume, lock_depth: usize, words: &mut [u64]) {
        let Activation { program, bci, ref values, .. } = *activation;
        // SAFETY: the words after the first are as many as the program's frame takes, and a state fits its frame.
        unsafe {
            let (frame, address) = LowerFrame::build(words[1..].as_mut_ptr() as usize, program, bci, how, lock_depth);
            values.locals.iter().enumerate().for_each(|(index, &value)| frame.slot(index).write(self.bits(value)));
            values.stack.iter().enumerate().for_each(|(index, &value)| frame.stack_slot(index).write(self.bits(value)));
            words[0] = address as u64;
        }
    }

    pub fn fill_objects(&self) {
        for (handle, object) in &self.objects {
            object.fields.iter().for_each(|field| self.fill(handle.obj(self.t), field));
        }
    }

    fn fill(&self, object: Obj<'_>, &VirtualField { offset, size, value }: &VirtualField) {
        let is_primitive =
            matches!(value, Value::Dead | Value::Primitive(_) | Value::Constant(_) | Value::Lanes { .. });
        match size {
            _ if !is_primitive => object.set_ref(offset, self.object(value)),
            1 => object.set(offset, self.bits(value) as u8),
            2 => object.set(offset, self.bits(value) as u16),
            4 => object.set(offset, self.bits(value) as u32),
            _ => object.set(offset, self.bits(value)),
        }
    }

    pub fn object(&self, value: Value) -> Option<Obj<'t>> {
        // SAFETY: only called for references, which the site's map has kept current.
        unsafe { Obj::from_address(self.t, self.bits(value) as usize) }
    }

    fn bits(&self, value: Value) -> u64 {
        let Value::Virtual(index) = value else { return self.frame.bits(self.t, value) };
        let (made, description) = &self.objects[index as usize];
        self.cached_box(description).unwrap_or_else(|| made.obj(self.t)).address() as u64
    }

    /// The shared object that `valueOf` would have given.
    fn cached_box(&self, object: &VirtualObject) -> Option<Obj<'t>> {
        let cache = object.cache?;
        let value = object.fields.first().map_or(0, |field| {
            let bits = self.bits(field.value);
            if field.size == 8 { bits as i64 } else { (bits as i32).into() }
        });
        let array = self.object(Value::Object(cache.array))?;
        let index = usize::try_from(value.checked_sub(cache.low.into())?).ok()?;
        (index < array.length()).then(|| array.element(index))?
    }
}
