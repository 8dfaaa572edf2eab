//! Linkage errors that have been found but not thrown.

use crate::{Thread, Thrown};

/// Lets a check run where nothing can be thrown: under a lock, or on a compiler thread.
pub(crate) struct LinkError {
    class: &'static str,
    message: String,
}

impl LinkError {
    #[cold]
    pub fn new(class: &'static str, message: String) -> LinkError {
        LinkError { class, message }
    }

    pub fn linkage(message: String) -> LinkError {
        Self::new("java/lang/LinkageError", message)
    }

    pub fn incompatible(message: String) -> LinkError {
        Self::new("java/lang/IncompatibleClassChangeError", message)
    }

    pub fn illegal_access(message: String) -> LinkError {
        Self::new("java/lang/IllegalAccessError", message)
    }

    pub fn throw(self, t: &mut Thread) -> Thrown {
        t.throw(self.class, self.message)
    }
}
