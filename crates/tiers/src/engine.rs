//! The tiers, as the runtime sees them.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::{Relaxed, Release};

use calix_heap::RootVisitor;
use calix_runtime::metadata::MethodKind;
use calix_runtime::threads::{JavaStack, Pinned};
use calix_runtime::{
    ClassRef, Engine, FieldRef, FrameContents, Handle, JavaFrame, MethodRef, NativeFn, Outcome, Root, Thread, World,
};

use crate::code_space::{self, Blob};
use crate::walker::RawFrame;
use crate::{contents, continuations, native_tools, optimized, unloading, walker, x86};

/// Generates the interpreter and the stubs, and installs the engine. The flags must be set; no class need be loaded.
///
/// `unbound_native` is called for a native method until that has a function of its own.
pub fn initialize(unbound_native: NativeFn) {
    code_space::initialize();
    native_tools::initialize();
    x86::generate_stubs();
    calix_runtime::install_engine(Box::leak(Box::new(Tiers { unbound_native })));
}

/// What kind of generated code `pc` lies in, for a crash report.
pub fn describe_code(pc: usize) -> Option<String> {
    Blob::containing(pc).map(|blob| format!("{}+{:#x}", blob.kind, pc.wrapping_sub(blob.start())))
}

struct Tiers {
    unbound_native: NativeFn,
}

impl Engine for Tiers {
    fn call(&self, t: &mut Thread, method: MethodRef, slots: &[u64]) -> Outcome {
        t.outgoing_arguments().iter().zip(slots).for_each(|(argument, &slot)| argument.set(slot));
        // SAFETY: the arguments are where the stub looks for them, and the runtime has matched them to the method.
        unsafe { (x86::stubs().calls.enter_java)(t, method) }
    }

    fn first_entry(&self, method: MethodRef) -> usize {
        if method.kind == MethodKind::Native {
            let function = continuations::native_function(method).unwrap_or(self.unbound_native as usize);
            let _ = method.native_function.compare_exchange(0, function, Release, Relaxed);
        }
        x86::first_entry(method)
    }

    fn walk(&self, stack: &JavaStack<'_>, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) {
        let _ = walker::walk(stack, visit);
    }

    fn frame_contents(&self, t: &Thread, stack: &JavaStack<'_>) -> Vec<FrameContents> {
        contents::of_stack(t, stack)
    }

    fn freeze(&self, t: &mut Thread) -> Result<Handle, Pinned> {
        continuations::freeze(t)
    }

    fn has_native_frames(&self, t: &Thread) -> bool {
        continuations::has_native_frames(t)
    }

    fn endless_wait(&self, thread: &Thread) -> Option<String> {
        let RawFrame::Optimized(newest) = walker::frames(thread).next()? else { return None };
        newest.endless_wait()
    }

    fn visit_frame_roots(&self, thread: &Thread, visit: RootVisitor<'_>) {
        walker::visit_roots(thread, visit);
    }

    fn visit_frame_anchors(&self, thread: &Thread, visit: &mut dyn FnMut(Root)) {
        unloading::visit_frame_anchors(thread, visit);
    }

    fn retire_orphaned_code(&self, world: &World<'_>) {
        unloading::retire_orphaned_code(world);
    }

    fn forget_dead_classes(&self, world: &World<'_>) {
        unloading::forget_dead_classes(world);
    }

    fn class_added(&self, t: &mut Thread, class: ClassRef) {
        optimized::class_added(t, class);
    }

    fn call_site_changed(&self, t: &mut Thread, call_site: Handle) {
        optimized::call_site_changed(t, call_site);
    }

    fn final_exposed(&self, t: &mut Thread, field: FieldRef) {
        optimized::final_exposed(t, field);
    }

    fn methods_replaced(&self, t: &mut Thread) {
        optimized::methods_replaced(t);
    }

    fn handle_fault(&self, context: &mut libc::ucontext_t) -> bool {
        optimized::handle_fault(context)
    }
}
