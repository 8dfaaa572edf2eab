//! The stack that a `Throwable` remembers.
//!
//! Most traces are never looked at, so `Throwable.backtrace` is only an `int[]` of method and bytecode index pairs.
//! If some of those methods could be unloaded, it is an `Object[]` of that array and their classes.

use std::fmt;
use std::ops::ControlFlow;

use crate::threads::JavaStack;
use crate::{
    BasicType, ClassRef, Handle, JavaFrame, KnownField, MethodRef, Obj, Reference, Thread, Throws, flags, well_known,
};

static BACKTRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "backtrace");
static DEPTH: KnownField<i32> = KnownField::new("java/lang/Throwable", "depth");

/// A line of a stack trace.
#[derive(Clone, Copy)]
pub struct TraceFrame {
    pub method: MethodRef,
    pub bci: u32,
}

impl From<JavaFrame> for TraceFrame {
    fn from(frame: JavaFrame) -> TraceFrame {
        TraceFrame { method: frame.method, bci: frame.bci }
    }
}

/// As a stack trace shows it, without the module.
impl fmt::Display for TraceFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.method.holder, self.method.name)?;
        let file = self.method.edition().source_file_text().map(calix_classfile::mutf8::to_str);
        match (file, self.method.line_number(self.bci)) {
            _ if self.method.is_native() => write!(f, "(Native Method)"),
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
            (Some(file), None) => write!(f, "({file})"),
            (None, _) => write!(f, "(Unknown Source)"),
        }
    }
}

/// The frames that a trace shows, newest first.
#[derive(Default)]
pub struct Backtrace {
    pub frames: Vec<TraceFrame>,
    /// The newest frame is hidden, so the first line is not where the exception arose.
    pub top_is_hidden: bool,
}

impl Backtrace {
    /// Its classes stay loaded until the current scope of `t` ends.
    pub fn of_stack(t: &Thread, stack: &JavaStack<'_>) -> Backtrace {
        let trace = Backtrace::capture(stack, None);
        trace.frames.iter().for_each(|frame| _ = t.pin(frame.method.holder));
        trace
    }

    /// The trace of a `Throwable`, which is empty if it has none.
    pub fn of_exception(exception: Obj<'_>) -> Backtrace {
        BACKTRACE.get(exception).map(Backtrace::decode).unwrap_or_default()
    }

    /// Reads what `Throwable.backtrace` holds.
    pub fn decode(array: Obj<'_>) -> Backtrace {
        let array =
            if array.class().is_object_array() { array.element(0).expect("the pairs come first") } else { array };
        let words = array.to_vec::<u32>();
        let (pairs, odd) = words.as_chunks();
        // SAFETY: `encode` wrote the addresses of methods.
        let frame = |&[method, bci]: &[u32; 2]| TraceFrame { method: unsafe { MethodRef::from_address(method) }, bci };
        Backtrace { frames: pairs.iter().map(frame).collect(), top_is_hidden: !odd.is_empty() }
    }

    /// An odd length says that the top is hidden.
    fn encode(&self) -> Vec<u32> {
        let pairs = self.frames.iter().flat_map(|frame| [frame.method.address(), frame.bci]);
        pairs.chain(self.top_is_hidden.then_some(0)).collect()
    }

    /// Leaves out the frames that are making an exception of class `being_made`.
    fn capture(stack: &JavaStack<'_>, mut being_made: Option<ClassRef>) -> Backtrace {
        let mut trace = Backtrace { frames: Vec::with_capacity(32), top_is_hidden: false };
        let mut maker = "fillInStackTrace";
        stack.find_frame(|frame| {
            let method = frame.method;
            if let Some(class) = being_made {
                if method.name != maker {
                    maker = "<init>";
                }
                if method.name == maker && class.is_subtype_of(method.holder) {
                    return ControlFlow::Continue(());
                }
                being_made = None;
            }
            if method.is_left_out_of_traces() {
                trace.top_is_hidden |= trace.frames.is_empty();
            } else {
                trace.frames.push(frame.into());
            }
            if trace.frames.len() == flags().max_stack_trace_depth {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        trace
    }
}

impl Thread {
    /// `Throwable.fillInStackTrace`.
    pub fn fill_in_stack_trace(&mut self, exception: Handle) -> Throws<()> {
        let stack =
            if flags().show_carrier_frames { JavaStack::Mounted(self, 0..usize::MAX) } else { self.java_stack() };
        let trace = Backtrace::capture(&stack, Some(exception.class(self)));
        let array = self.new_array_from(well_known().primitive_array(BasicType::Int), &trace.encode())?;
        let array = self.with_mortal_classes(array, &trace)?;
        BACKTRACE.set(exception.obj(self), Some(array.obj(self)));
        DEPTH.set(exception.obj(self), trace.frames.len() as i32);
        Ok(())
    }

    fn with_mortal_classes(&mut self, pairs: Handle, trace: &Backtrace) -> Throws<Handle> {
        let mortal = trace.frames.iter().filter(|frame| frame.method.is_mortal());
        let mut classes: Vec<_> = mortal.map(|frame| frame.method.holder).collect();
        if classes.is_empty() {
            return Ok(pairs);
        }
        // One class keeps all those of its arena, and most traces stay within a few.
        classes.dedup_by_key(|class| class.mortal_arena());
        let array = self.new_array(well_known().object_array, 1 + classes.len() as i32)?;
        let elements = [pairs.obj(self)].into_iter().chain(classes.iter().map(|class| class.mirror_object(self)));
        elements.enumerate().for_each(|(index, element)| array.obj(self).set_element(index, Some(element)));
        Ok(array)
    }
}
