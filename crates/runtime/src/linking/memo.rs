//! Remembering how a resolution ended. The first outcome stands, be it a result or a `LinkageError` (JVMS 5.4.3).

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::metadata::Ptr;
use crate::{ClassRef, Root, Thread, Thrown, Throws, well_known};

/// Set in a word that holds the root of an error instead of a pointer.
const FAILED: u32 = 1;

/// A word that is zero, points to a `T`, or holds an error.
pub(super) struct Memo<T: 'static>(&'static AtomicU32, PhantomData<Ptr<T>>);

impl<T> Memo<T> {
    /// # Safety
    /// The word must never be used with another `T`.
    pub unsafe fn new(word: &'static AtomicU32) -> Memo<T> {
        const { assert!(align_of::<T>() > FAILED as usize) };
        Memo(word, PhantomData)
    }

    /// The memo of an entry of the constant pool, if `is_kind` accepts the entry.
    ///
    /// # Safety
    /// No entry that `is_kind` accepts may be used with another `T`.
    pub unsafe fn of_entry(class: ClassRef, index: u16, is_kind: fn(calix_classfile::Constant) -> bool) -> Memo<T> {
        assert!(is_kind(class.pool.get(index)), "unexpected constant {index} in {class}");
        // SAFETY: the caller's promise.
        unsafe { Memo::new(class.pool.resolution(index)) }
    }

    #[inline]
    pub fn get(&self) -> Option<Ptr<T>> {
        let word = self.0.load(Ordering::Acquire);
        // SAFETY: `offer` stored the address of a `T`.
        (word != 0 && word & FAILED == 0).then(|| unsafe { Ptr::from_address(word) })
    }

    /// Returns the result that stands, if a result does.
    pub fn offer(&self, result: Ptr<T>) -> Option<Ptr<T>> {
        self.settle(result.address());
        self.get()
    }

    pub fn get_or_resolve(
        &self,
        t: &mut Thread,
        resolve: impl FnOnce(&mut Thread) -> Throws<Ptr<T>>,
    ) -> Throws<Ptr<T>> {
        if self.0.load(Ordering::Acquire) == 0 {
            match t.scope(resolve) {
                Ok(result) => _ = self.settle(result.address()),
                Err(thrown) => self.record_failure(t, thrown)?,
            }
        }
        self.get().ok_or_else(|| t.scope(|t| throw_again(t, self.0.load(Ordering::Acquire))))
    }

    /// Throws the pending exception on, unless another thread's outcome stands.
    fn record_failure(&self, t: &mut Thread, thrown: Thrown) -> Throws<()> {
        let exception = t.catch(thrown);
        // A VM that will be saved links what no program has asked for yet, and that may succeed when one does.
        if exception.obj(t).is_instance_of(well_known().linkage_error) && !crate::snapshot::is_draft() {
            let root = Ptr::to(self.0).new_root(Some(exception.obj(t)));
            if !self.settle(root.address() | FAILED) {
                root.set(None);
                return Ok(());
            }
        }
        Err(t.throw_object(exception))
    }

    fn settle(&self, word: u32) -> bool {
        self.0.compare_exchange(0, word, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }
}

/// Throws a new error, with the class, message and cause of the first.
#[cold]
fn throw_again(t: &mut Thread, word: u32) -> Thrown {
    let first = Root::at((word & !FAILED) as usize).and_then(|root| root.handle(t)).expect("the word holds an error");
    let class = first.class(t);
    let constructor =
        class.declared_method(crate::Symbol::intern("<init>"), crate::Symbol::intern("(Ljava/lang/String;)V"));
    if constructor.is_none() {
        return t.throw_object(first);
    }
    t.throw_made(|t| {
        let message = t.nullable(first.obj(t).exception_message());
        let error = t.construct(class, "(Ljava/lang/String;)V", &[message.into()])?;
        // An error that is its own cause has none yet.
        let offset = well_known().throwable.field("cause").offset;
        let cause = first.obj(t).get_ref(offset).filter(|cause| cause.address() != first.obj(t).address());
        if cause.is_some() {
            error.obj(t).set_ref(offset, cause);
        }
        Ok(error)
    })
}
