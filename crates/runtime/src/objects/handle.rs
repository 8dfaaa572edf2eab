//! Rooted references for Rust and JNI code.

use std::cell::{Cell, RefCell, RefMut, UnsafeCell};
use std::ptr::NonNull;

use calix_heap::RootVisitor;

use crate::{ClassRef, Obj, RootWord, Thread, Throws};

/// A non-null reference that survives collections: the address of a root that holds it.
///
/// It is good until the [scope](Thread::scope) that made it ends; each entry into the VM is a scope.
/// `Option<Handle>` has the representation of a JNI `jobject`. Two handles to one object differ: compare their `obj`s.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(NonNull<RootWord>);

impl Handle {
    #[inline]
    pub fn obj(self, t: &Thread) -> Obj<'_> {
        self.word().get(t).expect("a handle was used after it was freed")
    }

    #[inline]
    pub fn class(self, t: &Thread) -> ClassRef {
        self.obj(t).class()
    }

    /// A handle for a root that the caller keeps, such as a slot of a frame or a JNI reference; `None` for null.
    ///
    /// # Safety
    /// `root` is null, or the address of a strong root that keeps its object while the handle is in use.
    #[inline]
    pub unsafe fn from_root(root: *const usize) -> Option<Handle> {
        NonNull::new(root.cast_mut().cast()).map(Handle).filter(|handle| !handle.word().is_null())
    }

    /// The address of the root.
    #[inline]
    pub fn as_ptr(self) -> *mut usize {
        self.0.as_ptr().cast()
    }

    #[inline]
    fn word(&self) -> &RootWord {
        // SAFETY: roots in the handle stack live as long as the thread; `from_root` asks the same of others.
        unsafe { self.0.as_ref() }
    }
}

/// A height of a thread's handle stack.
#[derive(Clone, Copy)]
pub struct HandleMark {
    floor: usize,
    length: usize,
}

const CHUNK_LENGTH: usize = 128;

#[derive(Default)]
pub(crate) struct HandleStack {
    /// Boxed, because handles point into them.
    #[expect(clippy::vec_box)]
    chunks: UnsafeCell<Vec<Box<[RootWord; CHUNK_LENGTH]>>>,
    pub(crate) length: Cell<usize>,
    /// The length at the start of the innermost scope.
    pub(crate) floor: Cell<usize>,
    /// The local frames of JNI. Those that native code has left open stay until the next is pushed or popped.
    frames: RefCell<Vec<HandleMark>>,
}

impl HandleStack {
    #[inline]
    fn word(&self, index: usize) -> &RootWord {
        // SAFETY: only the owning thread grows the list, and it hands out references to chunks, not to the list.
        let chunks = unsafe { &mut *self.chunks.get() };
        if index / CHUNK_LENGTH == chunks.len() {
            chunks.push(Box::new(std::array::from_fn(|_| RootWord::default())));
        }
        &chunks[index / CHUNK_LENGTH][index % CHUNK_LENGTH]
    }

    pub(crate) fn visit(&self, visit: RootVisitor<'_>) {
        (0..self.length.get()).for_each(|index| self.word(index).visit(visit));
    }
}

impl Thread {
    /// Roots `object` until the current scope ends.
    #[inline]
    pub fn handle(&self, object: Obj<'_>) -> Handle {
        let word = self.handles.word(self.handles.length.replace(self.handles.length.get() + 1));
        word.set(Some(object));
        Handle(word.into())
    }

    /// Roots a reference that may be null.
    #[inline]
    pub fn nullable(&self, object: Option<Obj<'_>>) -> Option<Handle> {
        object.map(|object| self.handle(object))
    }

    /// Roots what a reference field of `object` holds.
    #[inline]
    pub fn ref_field(&self, object: Handle, offset: u32) -> Option<Handle> {
        self.nullable(object.obj(self).get_ref(offset))
    }

    /// Writes a reference field of `object`.
    #[inline]
    pub fn set_ref_field(&self, object: Handle, offset: u32, value: Option<Handle>) {
        object.obj(self).set_ref(offset, value.map(|value| value.obj(self)));
    }

    /// Runs `body`, then frees the handles that it made. Its result must hold none of them.
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let mark = self.open_scope();
        let result = body(self);
        self.close_scope(mark);
        result
    }

    /// Like [`Thread::scope`], but moves the resulting handle to the outer scope.
    pub fn scope_returning(&mut self, body: impl FnOnce(&mut Thread) -> Throws<Handle>) -> Throws<Handle> {
        let mark = self.open_scope();
        let result = body(self).map(|handle| handle.obj(self));
        self.close_scope(mark);
        result.map(|object| self.handle(object))
    }

    /// Starts a scope that has no closure.
    #[inline]
    pub fn open_scope(&self) -> HandleMark {
        let length = self.handles.length.get();
        HandleMark { floor: self.handles.floor.replace(length), length }
    }

    #[inline]
    pub fn close_scope(&self, mark: HandleMark) {
        self.handles.floor.set(mark.floor);
        self.handles.length.set(mark.length);
    }

    /// `PushLocalFrame`. The frame's scope starts one unused handle up, which tells it from the scope around it.
    pub fn push_local_frame(&self) {
        let (handles, mut frames) = (&self.handles, self.open_local_frames());
        let mark = self.open_scope();
        handles.word(mark.length).set(None);
        handles.length.set(mark.length + 1);
        handles.floor.set(mark.length + 1);
        frames.push(mark);
    }

    /// `PopLocalFrame`: gives the scope to close, unless the running native method has pushed no frame.
    pub fn pop_local_frame(&self) -> Option<HandleMark> {
        self.open_local_frames().pop_if(|frame| frame.length + 1 == self.handles.floor.get())
    }

    fn open_local_frames(&self) -> RefMut<'_, Vec<HandleMark>> {
        let mut frames = self.handles.frames.borrow_mut();
        while frames.pop_if(|frame| frame.length >= self.handles.floor.get()).is_some() {}
        frames
    }

    /// Frees one handle before its scope ends. A handle for any other root is left alone.
    pub fn free_handle(&self, handle: Handle) {
        let handles = &self.handles;
        let is_this = |&index: &usize| std::ptr::eq(handles.word(index), handle.word());
        if let Some(index) = (handles.floor.get()..handles.length.get()).rfind(is_this) {
            handles.word(index).set(None);
        }
        while handles.length.get() > handles.floor.get() && handles.word(handles.length.get() - 1).is_null() {
            handles.length.set(handles.length.get() - 1);
        }
    }
}
