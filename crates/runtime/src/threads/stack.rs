//! The extent of a thread's stack, and what happens when Java code reaches its end.

use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Range};
use std::{io, ptr};

use calix_classfile::VmAnnotations;

use crate::{MethodRef, Thread, Throws};

/// Kept below the Java limit for the VM, native libraries, signal handlers and deoptimization.
const NATIVE_RESERVE: usize = 192 << 10;
/// How much of the native reserve the callees of a `@ReservedStackAccess` method may use.
const CRITICAL_RESERVE: usize = 32 << 10;
/// So many frames fill the critical reserve, however small they are.
const CRITICAL_FRAMES: usize = CRITICAL_RESERVE / 16;

/// Starts an OS thread on which Java frames may take `java_stack_size` bytes.
pub fn spawn(name: String, java_stack_size: usize, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name(name).stack_size(stack_size_for(java_stack_size)).spawn(body).map(drop)
}

/// The size of an OS stack on which Java frames may take `java_stack_size` bytes.
pub fn stack_size_for(java_stack_size: usize) -> usize {
    java_stack_size.saturating_add(NATIVE_RESERVE)
}

pub(super) struct StackBounds(Range<usize>);

impl StackBounds {
    pub(super) fn of_this_thread() -> StackBounds {
        let mut attributes = MaybeUninit::uninit();
        let (mut low, mut size) = (ptr::null_mut(), 0);
        // SAFETY: the first call initializes the attributes that the others read and destroy.
        unsafe {
            assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0);
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        StackBounds(low as usize..low as usize + size)
    }

    /// A thread that native code made may have a stack too small for the whole reserve.
    pub(super) fn java_limit(&self) -> usize {
        self.0.start + NATIVE_RESERVE.min(self.0.len() / 4 * 3)
    }
}

impl Thread {
    /// The addresses of the thread's stack.
    pub fn stack_range(&self) -> Range<usize> {
        self.stack.0.clone()
    }

    /// Throws `StackOverflowError` unless a Java frame may reach down to `sp`.
    pub fn check_stack(&mut self, sp: usize) -> Throws<()> {
        if sp >= self.stack_limit || (sp >= self.stack_limit - CRITICAL_RESERVE && self.is_in_critical_section()) {
            return Ok(());
        }
        Err(self.throw_stack_overflow())
    }

    /// For a recursion in the VM that a class file can make deep, and that may run no Java code on its way.
    pub fn check_own_stack(&mut self) -> Throws<()> {
        let here = 0u8;
        self.check_stack(&raw const here as usize)
    }

    /// Whether an overflow now would leave one of the JDK's locks half taken or half released, or a scoped
    /// value bound after its scope.
    fn is_in_critical_section(&self) -> bool {
        let mut remaining = CRITICAL_FRAMES;
        let found = self.find_frame(|frame| {
            remaining -= 1;
            let is_reserved = frame.method.annotations.contains(VmAnnotations::RESERVED_STACK_ACCESS);
            match is_reserved || (remaining == CRITICAL_FRAMES - 1 && ends_scoped_binding(frame.method)) {
                false if remaining > 0 => ControlFlow::Continue(()),
                found => ControlFlow::Break(found),
            }
        });
        found == Some(true)
    }
}

/// The two calls with which `ScopedValue` restores the earlier bindings. Neither calls anything.
fn ends_scoped_binding(method: MethodRef) -> bool {
    matches!(
        (method.holder.name.as_bytes(), method.name.as_bytes()),
        (b"java/lang/ref/Reference", b"reachabilityFence") | (b"java/lang/Thread", b"setScopedValueBindings")
    )
}
