//! `java.lang.StackWalker`. The JDK takes the frames in batches, from within the call that starts the walk.

use calix_classfile::VmAnnotations;
use calix_runtime::classes::boot_class;
use calix_runtime::threads::{Continuation, JavaStack};
use calix_runtime::{
    Handle, JavaFrame, KnownField, MethodRef, Obj, Reference, Thread, Throws, TraceFrame, Value, well_known,
};

use super::Natives;
use super::live_frames::{Contents, LiveFrames};

pub(super) const NATIVES: &[Natives] = &[
    natives!("java/lang/StackStreamFactory" { "checkStackWalkModes" => check_modes }),
    natives!("java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => start_walk,
        "fetchStackFrames" => continue_walk,
        "setContinuation" => set_continuation,
    }),
    natives!("java/lang/StackFrameInfo" { "expandStackFrameInfo" => expand }),
];

const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;
const FILL_LIVE_STACK_FRAMES: i32 = 0x100;

// Bits of `MemberName.flags`, which a frame's flags share.
const CALLER_SENSITIVE: i32 = 0x10_0000;
const HIDDEN_MEMBER: i32 = 0x40_0000;

static MEMBER: KnownField<Reference> = KnownField::new("java/lang/ClassFrameInfo", "classOrMemberName");
static FLAGS: KnownField<i32> = KnownField::new("java/lang/ClassFrameInfo", "flags");
static BCI: KnownField<i32> = KnownField::new("java/lang/StackFrameInfo", "bci");
static NAME: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "name");
static TYPE: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "type");
static HOLDER: KnownField<Reference> = KnownField::new("java/lang/invoke/ResolvedMethodName", "vmholder");

/// The frames that the JDK has not taken yet. Its address is what the JDK calls the anchor.
struct Walk {
    /// Each with its position in the stack.
    frames: std::vec::IntoIter<(usize, JavaFrame)>,
    live: Option<LiveFrames>,
}

/// The frame that a `StackFrameInfo` stands for.
pub(super) fn frame_of(info: Obj<'_>) -> TraceFrame {
    let member = MEMBER.get(info).expect("the JDK hands out only filled frames");
    // SAFETY: `fill` stored the address of a method.
    let method = unsafe { MethodRef::from_address(member.get(well_known().resolved_method_name_target)) };
    TraceFrame { method, bci: BCI.get(info) as u32 }
}

fn check_modes(t: &mut Thread) -> Throws<bool> {
    let factory = boot_class(t, "java/lang/StackStreamFactory")?;
    let modes = [("CLASS_INFO_ONLY", CLASS_INFO_ONLY), ("SHOW_HIDDEN_FRAMES", SHOW_HIDDEN_FRAMES)];
    Ok(modes.iter().all(|&(name, bits)| factory.mirror_object(t).get::<i32>(factory.field(name).offset) == bits))
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn start_walk(
    t: &mut Thread,
    walker: Handle,
    mode: i32,
    skipped: i32,
    scope: Option<Handle>,
    continuation: Option<Handle>,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Throws<Value> {
    let is_walker = |(_, frame): &(usize, JavaFrame)| {
        let is_named = |name| frame.method.holder.ancestry().any(|class| class.name == name);
        is_named("java/lang/StackWalker") || is_named("java/lang/StackStreamFactory$AbstractStackWalker")
    };
    let stack = match (continuation, scope) {
        (Some(continuation), _) => JavaStack::Unmounted(Continuation(continuation.obj(t))),
        (None, Some(scope)) => t.java_stack_within(scope.obj(t)),
        (None, None) => t.java_stack(),
    };
    let frames: Vec<_> = stack.frames().into_iter().enumerate().skip_while(is_walker).skip(skipped as usize).collect();
    let contents = (mode & FILL_LIVE_STACK_FRAMES != 0).then(|| Contents::of(t, &stack));
    let mut walk = Walk { frames: frames.into_iter(), live: contents.map(|it| it.keep(t)).transpose()? };
    let count = fill_batch(t, &mut walk, mode, buffer, start, end)?;
    let anchor = &raw mut walk as i64;
    let arguments = [walker.into(), anchor.into(), skipped.into(), count.into(), start.into(), end.into()];
    t.call_method("doStackWalk", "(JIIII)Ljava/lang/Object;", &arguments)
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn continue_walk(
    t: &mut Thread,
    _walker: Handle,
    mode: i32,
    anchor: i64,
    _last_count: i32,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Throws<i32> {
    // SAFETY: the JDK passes the anchor back only on the same thread, and before `start_walk` returns.
    let walk = unsafe { &mut *(anchor as *mut Walk) };
    fill_batch(t, walk, mode, buffer, start, end)
}

/// Goes on with the frames of an unmounted continuation's parent.
fn set_continuation(t: &mut Thread, _walker: Handle, anchor: i64, _buffer: Handle, continuation: Handle) -> Throws<()> {
    // SAFETY: as in `continue_walk`.
    let walk = unsafe { &mut *(anchor as *mut Walk) };
    let stack = JavaStack::Unmounted(Continuation(continuation.obj(t)));
    let frames: Vec<_> = stack.frames().into_iter().enumerate().collect();
    let contents = walk.live.as_ref().map(|_| Contents::of(t, &stack));
    *walk = Walk { frames: frames.into_iter(), live: contents.map(|it| it.keep(t)).transpose()? };
    Ok(())
}

fn fill_batch(t: &mut Thread, walk: &mut Walk, mode: i32, buffer: Handle, start: i32, end: i32) -> Throws<i32> {
    let mut count = 0;
    let is_shown =
        |(_, frame): &(_, JavaFrame)| mode & SHOW_HIDDEN_FRAMES != 0 || !frame.method.is_left_out_of_traces();
    for (index, (position, frame)) in (start..end).zip(walk.frames.by_ref().filter(is_shown)) {
        let info = t.non_null(t.nullable(buffer.obj(t).element(index as usize)))?;
        fill(t, info, frame, mode)?;
        walk.live.as_ref().inspect(|live| live.fill(t, info, position));
        count += 1;
    }
    Ok(count)
}

fn fill(t: &mut Thread, info: Handle, JavaFrame { method, bci, .. }: JavaFrame, mode: i32) -> Throws<()> {
    let mut flags = FLAGS.get(info.obj(t)) | i32::from(method.access.bits());
    if method.annotations.contains(VmAnnotations::CALLER_SENSITIVE) {
        flags |= CALLER_SENSITIVE;
    }
    if method.annotations.contains(VmAnnotations::HIDDEN) {
        flags |= HIDDEN_MEMBER;
    }
    FLAGS.set(info.obj(t), flags);
    if mode & CLASS_INFO_ONLY != 0 {
        MEMBER.set(info.obj(t), Some(method.holder.mirror_object(t)));
        return Ok(());
    }
    well_known().resolved_method_name.initialize(t)?;
    let member = t.new_instance(well_known().resolved_method_name)?.obj(t);
    member.set(well_known().resolved_method_name_target, method.address());
    HOLDER.set(member, Some(method.holder.mirror_object(t)));
    MEMBER.set(info.obj(t), Some(member));
    BCI.set(info.obj(t), bci as i32);
    Ok(())
}

fn expand(t: &mut Thread, info: Handle) -> Throws<()> {
    let method = frame_of(info.obj(t)).method;
    for (field, text) in [(&NAME, method.name), (&TYPE, method.descriptor)] {
        if field.get(info.obj(t)).is_none() {
            let text = t.intern_mutf8(&text)?;
            field.set(info.obj(t), Some(text.obj(t)));
        }
    }
    Ok(())
}
