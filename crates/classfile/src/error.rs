//! Why a class file is refused.

use std::fmt;

/// An error for the VM to throw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    NoClassDefFound,
    Verify,
}

impl Error {
    /// The internal name of the `LinkageError` to throw.
    pub fn exception_class(&self) -> &'static str {
        match self.kind {
            ErrorKind::ClassFormat => "java/lang/ClassFormatError",
            ErrorKind::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            ErrorKind::NoClassDefFound => "java/lang/NoClassDefFoundError",
            ErrorKind::Verify => "java/lang/VerifyError",
        }
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// Bytecode that the verifier would refuse.
    #[cold]
    pub fn bad_code(problem: &str, bci: u32) -> Self {
        Self::new(ErrorKind::Verify, format_args!("{problem} at bci {bci}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.exception_class().replace('/', "."), self.message)
    }
}

impl std::error::Error for Error {}
