//! What the runtime asks of the tiers, which it does not know.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use calix_heap::RootVisitor;

use crate::threads::{JavaStack, Pinned};
use crate::{ClassRef, FieldRef, Handle, MethodRef, Outcome, Root, Thread, World};

/// Runs Java code and understands its frames.
pub trait Engine: Sync {
    /// Calls exactly `method`. References among `slots` are raw, so nothing may collect before the callee has them.
    fn call(&self, t: &mut Thread, method: MethodRef, slots: &[u64]) -> Outcome;

    /// The address that the calls of a new method go to at first, or those of a replaced one for good.
    fn first_entry(&self, method: MethodRef) -> usize;

    /// Visits the Java frames, newest first, inlined, native and frozen ones too.
    fn walk(&self, stack: &JavaStack<'_>, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>);

    /// What each frame that `walk` visits holds, in the same order. The handles belong to `t`.
    fn frame_contents(&self, t: &Thread, stack: &JavaStack<'_>) -> Vec<FrameContents>;

    /// Copies the frames that the innermost continuation has on the stack, and gives the newest `StackChunk`.
    fn freeze(&self, t: &mut Thread) -> Result<Handle, Pinned>;

    /// Whether frames of the VM or of native code lie among those of the innermost continuation.
    fn has_native_frames(&self, t: &Thread) -> bool;

    /// What is wrong, if a stopped thread is in a compiled loop that waits for a field which it no longer reads.
    fn endless_wait(&self, thread: &Thread) -> Option<String>;

    /// Visits each reference in the frames of a stopped thread once.
    fn visit_frame_roots(&self, thread: &Thread, visit: RootVisitor<'_>);

    /// Visits the cells whose objects keep the code and the classes of a stopped thread's frames alive.
    fn visit_frame_anchors(&self, thread: &Thread, visit: &mut dyn FnMut(Root));

    /// A full collection has just ended. Lets nothing enter code of which a constant or a class has died.
    fn retire_orphaned_code(&self, world: &World<'_>);

    /// Drops every pointer to a dead class, and frees its code. The caller holds the hierarchy lock.
    fn forget_dead_classes(&self, world: &World<'_>);

    /// `class` has joined the hierarchy, and has no instances yet. Invalidates the code that this contradicts.
    fn class_added(&self, t: &mut Thread, class: ClassRef);

    /// The target of `call_site` has been written. Invalidates the code that took the old one for a constant.
    fn call_site_changed(&self, t: &mut Thread, call_site: Handle);

    /// The final `field` has been [exposed](FieldRef::expose). Invalidates the code that took it for a constant.
    fn final_exposed(&self, t: &mut Thread, field: FieldRef);

    /// Methods have been replaced, under the hierarchy lock. Invalidates the code that relies on their old bodies.
    fn methods_replaced(&self, t: &mut Thread);

    /// Called by the signal handler. If the fault is an implicit null check, redirects `context` and returns true.
    fn handle_fault(&self, context: &mut libc::ucontext_t) -> bool;
}

/// An activation of a method.
#[derive(Clone, Copy)]
pub struct JavaFrame {
    pub method: MethodRef,
    /// The index of the current instruction; zero in a native method.
    pub bci: u32,
    /// How many entries of the thread's lock stack are this activation's.
    pub locks: u32,
}

/// The values of an activation. A dead one may hold any bits, and an object that was never allocated is null.
#[derive(Default)]
pub struct FrameContents {
    pub locals: Vec<Slot>,
    pub operands: Vec<Slot>,
}

/// A local or an operand. A `long` or `double` is all in the first of its two.
#[derive(Clone, Copy)]
pub enum Slot {
    Reference(Option<Handle>),
    Bits(u64),
}

static ENGINE: OnceLock<&'static dyn Engine> = OnceLock::new();

/// Called once, before the first class is loaded.
pub fn install_engine(engine: &'static dyn Engine) {
    assert!(ENGINE.set(engine).is_ok(), "there is one engine");
}

pub fn engine() -> &'static dyn Engine {
    *ENGINE.get().expect("the engine is installed at boot")
}
