//! `java.lang.LiveStackFrame`: the locals, operands and monitors that a walk of the stack shows on request.

use calix_runtime::threads::JavaStack;
use calix_runtime::{FrameContents, Global, Handle, Slot, Thread, Throws, engine, well_known};

use super::build::{Fields, array_of};

const FIELDS: [&str; 3] = ["locals", "operands", "monitors"];

/// For each frame of a stack, the values for [`FIELDS`].
pub(super) struct Contents(Vec<[Vec<Slot>; 3]>);

/// The same as Java's arrays, one after the other.
pub(super) struct LiveFrames(Global);

impl Contents {
    pub(super) fn of(t: &Thread, stack: &JavaStack<'_>) -> Contents {
        let entered = stack.entered_monitors().into_iter().rev();
        let mut entered = entered.map(|monitor| Slot::Reference(Some(t.handle(monitor))));
        let frames = engine().frame_contents(t, stack).into_iter().zip(stack.frames());
        let frames = frames.map(|(FrameContents { locals, operands }, frame)| {
            [locals, operands, entered.by_ref().take(frame.locks as usize).collect()]
        });
        Contents(frames.collect())
    }

    pub(super) fn keep(self, t: &mut Thread) -> Throws<LiveFrames> {
        let object = well_known().object;
        let arrays = array_of(t, object, self.0.as_flattened(), |t, slots| array_of(t, object, slots, wrap))?;
        Ok(LiveFrames(Global::new(arrays.obj(t))))
    }
}

impl LiveFrames {
    /// `info` is a `LiveStackFrameInfo`.
    pub(super) fn fill(&self, t: &Thread, info: Handle, frame: usize) {
        for (index, field) in (frame * FIELDS.len()..).zip(FIELDS) {
            Fields(info).set_ref(t, field, t.nullable(self.0.obj(t).element(index)));
        }
    }
}

fn wrap(t: &mut Thread, slot: &Slot) -> Throws<Option<Handle>> {
    match *slot {
        Slot::Reference(object) => Ok(object),
        Slot::Bits(bits) => {
            let (class, descriptor) = ("java/lang/LiveStackFrameInfo", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;");
            Ok(t.call_static(class, "asPrimitive", descriptor, &[(bits as i64).into()])?.reference())
        }
    }
}
