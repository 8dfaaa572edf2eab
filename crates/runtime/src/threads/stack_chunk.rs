//! Frames in the heap.
//!
//! A chunk is three ordinary objects: the JDK's `StackChunk`, a `long[]` with a copy of the frames, and an `Object[]`
//! with the references that were in them. The collector knows nothing of frames, and a chunk never changes, so an old
//! one costs a young collection nothing.

use std::cell::Cell;
use std::sync::OnceLock;

use crate::{BasicType, ClassRef, Handle, KnownField, LoaderRef, Obj, Reference, Symbol, Thread, well_known};

const STACK_CHUNK: &str = "jdk/internal/vm/StackChunk";

static PARENT: KnownField<Reference> = KnownField::new(STACK_CHUNK, "parent");
/// The words of this chunk and of all its parents.
static SIZE: KnownField<u32> = KnownField::new(STACK_CHUNK, "size");
/// The JDK takes a chunk for empty if these two are equal.
static SP: KnownField<u32> = KnownField::new(STACK_CHUNK, "sp");
static BOTTOM: KnownField<u32> = KnownField::new(STACK_CHUNK, "bottom");
static WORDS: KnownField<Reference> = KnownField::new(STACK_CHUNK, "vm.words");
static REFERENCES: KnownField<Reference> = KnownField::new(STACK_CHUNK, "vm.references");

#[derive(Clone, Copy)]
pub struct StackChunk<'t>(pub Obj<'t>);

impl<'t> StackChunk<'t> {
    /// The chunk of the callers.
    pub fn parent(self) -> Option<StackChunk<'t>> {
        PARENT.get(self.0).map(StackChunk)
    }

    pub fn words(self) -> &'t [Cell<u64>] {
        WORDS.get(self.0).expect("a chunk is made with its words").elements()
    }

    /// The index of the word at which the newest frame starts.
    pub fn first_frame(self) -> usize {
        SP.get(self.0) as usize
    }

    pub fn references(self) -> impl Iterator<Item = Option<Obj<'t>>> {
        let array = REFERENCES.get(self.0).expect("a chunk is made with its references");
        (0..array.length()).map(move |index| array.element(index))
    }

    /// The bytes of stack that this chunk and its parents stand for.
    pub(super) fn total_size(self) -> usize {
        SIZE.get(self.0) as usize * size_of::<u64>()
    }
}

impl Thread {
    /// A chunk whose words are still zero, or `None` if the heap is full.
    pub fn new_stack_chunk(
        &mut self,
        parent: Option<Handle>,
        word_count: usize,
        first_frame: usize,
        references: &[Option<Handle>],
    ) -> Option<Handle> {
        static CLASS: OnceLock<ClassRef> = OnceLock::new();
        let find = || LoaderRef::boot().find_class(Symbol::intern(STACK_CHUNK)).expect("Continuation initializes it");

        let words = self.try_new_array(well_known().primitive_array(BasicType::Long), word_count as i32)?;
        let array = self.try_new_array(well_known().object_array, references.len() as i32)?;
        let handle = self.try_new_instance(*CLASS.get_or_init(find))?;
        let (chunk, array, parent) = (handle.obj(self), array.obj(self), parent.map(|parent| parent.obj(self)));
        for (index, reference) in references.iter().enumerate() {
            array.set_element(index, reference.map(|reference| reference.obj(self)));
        }
        PARENT.set(chunk, parent);
        WORDS.set(chunk, Some(words.obj(self)));
        REFERENCES.set(chunk, Some(array));
        SIZE.set(chunk, parent.map_or(0, |parent| SIZE.get(parent)) + word_count as u32);
        SP.set(chunk, first_frame as u32);
        BOTTOM.set(chunk, word_count as u32);
        Some(handle)
    }
}
