//! Reads the locals of the calling thread's activations, whatever their tier.

use std::sync::Mutex;

use calix_code::{Value, VirtualObject};
use calix_runtime::threads::FramePlace;
use calix_runtime::{FrameContents, Global, Handle, MethodRef, Obj, Slot, Thread, Thrown, Throws};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Frame;
use super::deoptimize::{Reader, allocate};
use crate::walker::{self, RawFrame};

/// An activation of the calling thread: its frame's offset, then how many others are inlined below it there.
#[derive(Clone, Copy)]
pub struct Activation(pub u64);

const DEPTH_BITS: u32 = 16;

/// The objects that were made early for doomed frames, by the frame's end. Deoptimization takes them.
static MATERIALIZED: Mutex<FxHashMap<FramePlace, Vec<Global>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

impl Activation {
    /// Those of methods with bytecode, newest first.
    pub fn all(t: &Thread) -> impl Iterator<Item = (Activation, MethodRef)> {
        let at = |offset: usize, depth: usize| Activation((offset << DEPTH_BITS | depth) as u64);
        own_frames(t).flat_map(move |(frame, offset)| match frame {
            RawFrame::Lower(frame) => vec![(at(offset, 0), frame.method())],
            RawFrame::Native(_) => Vec::new(),
            RawFrame::Optimized(frame) => {
                let methods = frame.site.frames().map(|inlined| frame.code.tables.methods[inlined.method.index()]);
                methods.enumerate().map(|(depth, method)| (at(offset, depth), method)).collect()
            }
        })
    }

    /// The object in a local. One that compiled code did without is a copy, until the activation is materialized.
    pub fn local(self, t: &mut Thread, slot: usize) -> Throws<Option<Handle>> {
        match self.frame(t)? {
            RawFrame::Optimized(frame) => {
                let value = self.value(frame, slot);
                let objects = if let Value::Virtual(_) = value { objects_of(t, frame)? } else { Vec::new() };
                Ok(t.nullable(Reader { t, frame, objects }.object(value)))
            }
            RawFrame::Lower(frame) => {
                let maps = frame.program().reference_maps();
                assert!(maps.before(frame.bci()).is_some_and(|map| map.references().any(|index| index == slot)));
                // SAFETY: the map says that the slot holds a reference.
                Ok(t.nullable(unsafe { Obj::from_address(t, frame.slot(slot).read() as usize) }))
            }
            RawFrame::Native(_) => unreachable!("it has no handle"),
        }
    }

    pub fn is_virtual(self, t: &mut Thread, slot: usize) -> Throws<bool> {
        let RawFrame::Optimized(frame) = self.frame(t)? else { return Ok(false) };
        Ok(matches!(self.value(frame, slot), Value::Virtual(_)) && !is_materialized(t, frame))
    }

    /// Allocates the frame's virtual objects now. It will deoptimize, with those, when it is returned to.
    pub fn materialize(self, t: &mut Thread) -> Throws<()> {
        if let RawFrame::Optimized(frame) = self.frame(t)?
            && !is_materialized(t, frame)
        {
            let reader = Reader { objects: objects_of(t, frame)?, t, frame };
            let objects = (0..reader.objects.len() as u32).filter_map(|index| reader.object(Value::Virtual(index)));
            MATERIALIZED.lock().unwrap().insert(t.frame_place(frame.end()), objects.map(Global::new).collect());
            frame.doom();
        }
        Ok(())
    }

    fn frame(self, t: &mut Thread) -> Throws<RawFrame> {
        let found = own_frames(t).find(|&(_, offset)| offset as u64 == self.0 >> DEPTH_BITS);
        found.map(|(frame, _)| frame).ok_or_else(|| stale(t))
    }

    fn value(self, frame: Frame, slot: usize) -> Value {
        let inlined = frame.site.frames().nth(self.0 as usize % (1 << DEPTH_BITS));
        inlined.and_then(|inlined| inlined.values().locals.get(slot).copied()).unwrap_or(Value::Dead)
    }
}

impl Frame {
    /// What each of its activations holds, innermost first.
    pub(crate) fn contents(self, t: &Thread) -> Vec<FrameContents> {
        let reader = Reader { t, frame: self, objects: Vec::new() };
        let read = |&value: &Value| match value {
            Value::Dead | Value::Primitive(_) | Value::Constant(_) => Slot::Bits(self.bits(t, value)),
            Value::Virtual(_) => Slot::Reference(None),
            _ => Slot::Reference(t.nullable(reader.object(value))),
        };
        let contents = self.site.frames().map(|inlined| inlined.values()).map(|values| FrameContents {
            locals: values.locals.iter().map(read).collect(),
            operands: values.stack.iter().map(read).collect(),
        });
        contents.collect()
    }
}

fn stale(t: &mut Thread) -> Thrown {
    t.throw("java/lang/IllegalStateException", "the frame has left the stack")
}

fn is_materialized(t: &Thread, frame: Frame) -> bool {
    MATERIALIZED.lock().unwrap().contains_key(&t.frame_place(frame.end()))
}

/// The frame's virtual objects, filled in.
fn objects_of(t: &mut Thread, frame: Frame) -> Throws<Vec<(Handle, VirtualObject)>> {
    let reader = Reader { objects: allocate(t, frame)?, t, frame };
    reader.fill_objects();
    Ok(reader.objects)
}

/// The objects of a frame that was materialized, with nothing left to fill in.
pub(super) fn materialized(t: &Thread, frame: Frame) -> Option<Vec<(Handle, VirtualObject)>> {
    let frames = MATERIALIZED.lock().unwrap();
    let objects = frames.get(&t.frame_place(frame.end()))?.iter().map(|object| object.handle(t));
    let finished = |object| VirtualObject { fields: Vec::new(), cache: None, ..object };
    Some(objects.zip(frame.site.virtual_objects().into_iter().map(finished)).collect())
}

/// The frame is gone.
pub(super) fn forget(t: &Thread, frame: Frame) {
    MATERIALIZED.lock().unwrap().remove(&t.frame_place(frame.end()));
}

/// The frames of the innermost continuation, or all, each with an offset that stays the same while it lives.
fn own_frames(t: &Thread) -> impl Iterator<Item = (RawFrame, usize)> {
    let limit = t.mounts().next().map_or(usize::MAX, |mount| mount.sp);
    let frames = walker::frames(t).take_while(move |frame| frame.sp() < limit);
    frames.map(|frame| (frame, t.frame_place(frame.sp() + frame.size()).offset))
}
