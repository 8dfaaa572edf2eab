//! The frame of a native method: the method, the number of monitors that it holds, then the arguments.

use calix_heap::RootVisitor;
use calix_layout::method::{MAX_ARGUMENTS, REGISTER_ARGUMENTS};
use calix_runtime::{Handle, MethodRef, NativeFn, Outcome, Thread};

use crate::walker;

pub(crate) const METHOD: i32 = 0;
const LOCKS: i32 = 4;
pub(crate) const SLOTS: i32 = 8;

#[derive(Clone, Copy)]
pub struct NativeFrame {
    sp: usize,
}

impl NativeFrame {
    /// # Safety
    /// The native stub's frame is at `sp`, and stays there while this is used.
    pub(crate) unsafe fn at(sp: usize) -> Self {
        Self { sp }
    }

    /// There are two sizes: for arguments that all come in registers, and for any number.
    pub(crate) const fn size_for(argument_slots: usize) -> usize {
        SLOTS as usize + 8 * if argument_slots <= REGISTER_ARGUMENTS { REGISTER_ARGUMENTS } else { MAX_ARGUMENTS }
    }

    pub fn sp(self) -> usize {
        self.sp
    }

    pub fn size(self) -> usize {
        Self::size_for(self.method().argument_slots.into())
    }

    pub fn method(self) -> MethodRef {
        // SAFETY: the stub has stored the method.
        unsafe { self.field::<MethodRef>(METHOD).read() }
    }

    pub fn locks(self) -> u32 {
        // SAFETY: the stub has cleared the word.
        unsafe { self.field::<u32>(LOCKS).read() }
    }

    pub(crate) fn visit_references(self, visit: RootVisitor<'_>) {
        for slot in walker::reference_arguments(self.method()) {
            // SAFETY: the slot holds a reference or null, and its thread is stopped.
            visit(unsafe { &mut *self.field::<usize>(SLOTS).add(slot) });
        }
    }

    fn field<T>(self, offset: i32) -> *mut T {
        (self.sp + offset as usize) as *mut T
    }
}

/// What the native stub calls in place of the function of a synchronized method.
pub(crate) unsafe extern "C" fn call_synchronized(t: &mut Thread, slots: *mut u64, method: MethodRef) -> Outcome {
    let frame = NativeFrame { sp: t.last_java_sp() };
    t.scope(|t| {
        let object = if method.is_static() {
            t.handle(method.holder.mirror_object(t))
        } else {
            // SAFETY: the first slot is the receiver, and the frame keeps it.
            unsafe { Handle::from_root(slots.cast()) }.expect("a receiver is never null")
        };
        t.monitor_enter(object);
        let function = method.native_function.load(std::sync::atomic::Ordering::Acquire);
        // SAFETY: the stub's frame is the last one, and the word is the `NativeFn` for these slots.
        let outcome = unsafe {
            frame.field::<u32>(LOCKS).write(1);
            std::mem::transmute::<usize, NativeFn>(function)(t, slots, method)
        };
        // The outcome may be a raw reference, so this must not reach a safepoint.
        t.try_monitor_exit(object.obj(t));
        outcome
    })
}
