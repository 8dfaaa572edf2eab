//! Throwing and catching.

use crate::classes::boot_class;
use crate::{ClassRef, Handle, KnownField, Obj, Reference, Thread, Value};

/// A result, or the news that a Java exception is pending in the thread.
pub type Throws<T> = Result<T, Thrown>;

/// The proof that an exception is pending. Pass it on, or give it to [`Thread::catch`].
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

static MESSAGE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "detailMessage");

impl Thread {
    /// Throws a new exception of the boot class with this internal name.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl AsRef<str>) -> Thrown {
        self.throw_made(|t| {
            let message = t.new_string(message.as_ref())?;
            t.new_exception(class, "(Ljava/lang/String;)V", &[message.into()])
        })
    }

    /// Throws a new exception that has no message.
    #[cold]
    pub fn throw_plain(&mut self, class: &str) -> Thrown {
        self.throw_made(|t| t.new_exception(class, "()V", &[]))
    }

    /// Throws a new exception with a cause.
    #[cold]
    pub fn throw_caused(&mut self, class: &str, message: impl AsRef<str>, cause: Handle) -> Thrown {
        self.throw_made(|t| {
            let message = t.new_string(message.as_ref())?;
            let exception = t.new_exception(class, "(Ljava/lang/String;)V", &[message.into()])?;
            let descriptor = "(Ljava/lang/Throwable;)Ljava/lang/Throwable;";
            t.call_method("initCause", descriptor, &[exception.into(), cause.into()])?;
            Ok(exception)
        })
    }

    /// Throws the exception that `make` returns, or else the one that it throws.
    pub fn throw_made(&mut self, make: impl FnOnce(&mut Thread) -> Throws<Handle>) -> Thrown {
        self.pending.set(None);
        self.scope(|t| match make(t) {
            Ok(exception) => t.throw_object(exception),
            Err(thrown) => thrown,
        })
    }

    pub fn throw_object(&self, exception: Handle) -> Thrown {
        self.pending.set(Some(exception.obj(self)));
        Thrown(())
    }

    /// Throws an error of an initialized class without running any Java code, for when there is no room to.
    #[cold]
    pub fn throw_unconstructed(&mut self, class: ClassRef, message: Option<&str>) -> Thrown {
        self.throw_made(|t| {
            let error = t.new_instance(class)?;
            let message = message.map(|message| t.new_string(message)).transpose()?;
            MESSAGE.set(error.obj(t), message.map(|message| message.obj(t)));
            t.fill_in_stack_trace(error)?;
            Ok(error)
        })
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        // The overflow may keep the JDK from taking a binding that has ended out of the cache.
        self.set_scoped_value_cache(None);
        match boot_class(self, "java/lang/StackOverflowError") {
            Ok(class) => self.throw_unconstructed(class, None),
            Err(thrown) => thrown,
        }
    }

    #[cold]
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_plain("java/lang/NullPointerException")
    }

    /// Throws `NullPointerException` for `None`.
    #[inline]
    pub fn non_null<T>(&mut self, value: Option<T>) -> Throws<T> {
        value.ok_or_else(|| self.throw_null_pointer())
    }

    /// Takes the pending exception.
    pub fn catch(&self, _thrown: Thrown) -> Handle {
        self.take_pending_exception().expect("a `Thrown` outlived its exception")
    }

    /// `Err` if an exception is pending, as after a JNI native has returned.
    #[inline]
    pub fn check_pending_exception(&self) -> Throws<()> {
        if self.has_pending_exception() { Err(Thrown(())) } else { Ok(()) }
    }

    #[inline]
    pub fn has_pending_exception(&self) -> bool {
        !self.pending.is_null()
    }

    pub fn pending_exception(&self) -> Option<Obj<'_>> {
        self.pending.get(self)
    }

    pub fn take_pending_exception(&self) -> Option<Handle> {
        let exception = self.nullable(self.pending_exception());
        self.pending.set(None);
        exception
    }

    fn new_exception(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Throws<Handle> {
        let class = boot_class(self, class)?;
        self.construct(class, descriptor, arguments)
    }
}

impl<'t> Obj<'t> {
    /// The message that a `Throwable` was made with.
    pub fn exception_message(self) -> Option<Obj<'t>> {
        MESSAGE.get(self)
    }
}
