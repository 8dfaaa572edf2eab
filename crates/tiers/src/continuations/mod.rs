//! The frames of continuations: freezing them into the heap, and thawing them onto a stack.
//!
//! A continuation runs on its carrier's stack, below a *mount frame*. Its oldest frame there returns into that frame's
//! stub, which thaws the next chunk of callers or, if none is left, ends the continuation. Since an exception is a
//! kind of return, nothing more is needed to thaw lazily.
//!
//! Rust frames are never frozen. A function that may unmount gives a [`Progress`], and is called through a thunk that
//! drops the frozen frames when it says so. The newest chunk starts with the address that the thunk would have
//! returned to, so the stub that made the call does not notice that it goes on in another thread.

mod freeze;
mod thaw;

use std::sync::LazyLock;

use calix_runtime::threads::Progress;
use calix_runtime::{Handle, MethodRef, NativeFn, Outcome, Thread, Throws, native};

pub(crate) use self::freeze::{freeze, has_native_frames};
pub(crate) use self::thaw::proceed;
use crate::optimized;
use crate::x86::continuations as x86;

/// The function of a native method that switches stacks. No Rust frame may lie between it and the native stub.
pub(crate) fn native_function(method: MethodRef) -> Option<usize> {
    static ENTER: LazyLock<usize> = LazyLock::new(|| x86::enter(mount));
    static YIELD: LazyLock<usize> = LazyLock::new(|| unmounting(native!(Thread::yield_continuation)));
    static WAIT: LazyLock<usize> = LazyLock::new(|| unmounting(native!(Thread::wait_or_unmount)));

    let function = match (method.holder.name.as_bytes(), method.name.as_bytes()) {
        (b"jdk/internal/vm/Continuation", b"enterSpecial") => &ENTER,
        (b"jdk/internal/vm/Continuation", b"doYield") => &YIELD,
        (b"java/lang/Object", b"wait0") => &WAIT,
        _ => return None,
    };
    method.holder.loader.is_boot().then(|| **function)
}

/// Whether the method is one of the two that switch to and from a continuation, which no stack trace shows.
pub(crate) fn is_switch(method: MethodRef) -> bool {
    method.holder.name == "jdk/internal/vm/Continuation" && (method.name == "enterSpecial" || method.name == "doYield")
}

fn unmounting(function: NativeFn) -> usize {
    x86::unmounting(function as usize)
}

/// `Continuation.enterSpecial`, from the mount frame at `sp`. Gives the method to call, or zero to thaw.
unsafe extern "C" fn mount(t: &mut Thread, slots: *mut u64, method: MethodRef, sp: usize) -> Outcome {
    static ENTER: std::sync::OnceLock<MethodRef> = std::sync::OnceLock::new();

    // SAFETY: the slots are those of `enterSpecial`.
    let mut arguments = unsafe { calix_runtime::Arguments::new(slots) };
    let continuation = arguments.next_reference().expect("a continuation enters itself");
    let [is_started, is_virtual_thread] = [(); 2].map(|()| arguments.next_bits(1) as u8 != 0);
    t.from_java(|t| -> Throws<u64> {
        t.mount(continuation, sp, is_virtual_thread)?;
        let enter = ENTER.get_or_init(|| method.holder.method("enter", "(Ljdk/internal/vm/Continuation;Z)V"));
        Ok(if is_started { 0 } else { enter.address().into() })
    })
}

/// The address that thawed frames return to first if their thread has unmounted on a monitor.
fn resume_blocked() -> usize {
    extern "C" fn resume(t: &mut Thread) -> Outcome {
        t.from_java(|t| -> Throws<Progress> {
            let monitor: Handle = t.nullable(t.innermost_mount().continuation.awaited_monitor()).expect("it is set");
            let progress = t.resume_blocked(monitor)?;
            Ok(optimized::slow_paths::after_monitor_enter(t, monitor, progress))
        })
    }

    static THUNK: LazyLock<usize> = LazyLock::new(|| x86::unmounting(resume as *const () as usize));
    *THUNK
}
