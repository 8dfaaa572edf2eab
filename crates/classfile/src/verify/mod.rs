//! The verifier (JVMS 4.9 and 4.10).
//!
//! A method is first held against the static constraints (`structure`). Then its instructions run on a frame of types
//! (`rules`, `members`). There are two ways to get the frame where paths meet. Since version 50 the class file declares
//! it, and one pass checks each arrival (`check`). For older files, and those of version 50 that fail that pass, it is
//! inferred by a dataflow (`infer`). Both run the same rules, which differ in a few marked places.
//!
//! Types are names. A class is loaded only when two names differ and the answer depends on the hierarchy, since
//! programs rely on never loading their optional dependencies.

/// Returns a `VerifyError` unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::verify::invalid(format_args!($($message)*)));
        }
    };
}

mod check;
mod classes;
mod constants;
mod frame;
mod infer;
mod members;
mod rules;
mod stack_map;
mod structure;
mod types;

use std::fmt::{self, Write};

use classes::Classes;
use constants::Constants;
use frame::Frame;
use structure::Listing;
use types::Type;

use crate::analysis::expand_subroutines;
use crate::bytecode::opcode;
use crate::parse::JAVA_6;
use crate::{ClassFile, Code, Error, ErrorKind, LineNumber, Member, Method, mutf8};

/// Verifies every method of a class.
pub fn verify<'a>(file: &ClassFile<'a>, hierarchy: &mut dyn Hierarchy<'a>) -> Result {
    let mut verifier = Verifier {
        file,
        classes: Classes::new(file.name, hierarchy),
        constants: Constants::new(file),
        budget: Budget(Budget::STEPS),
        frame: Frame::default(),
        result: None,
        is_constructor: false,
        bci: None,
        may_fail_over: file.major_version == JAVA_6,
    };
    if file.major_version < JAVA_6 {
        return verifier.class(Style::Inferred);
    }
    match verifier.class(Style::Declared) {
        Err(Refusal::Invalid(_)) if verifier.may_fail_over => verifier.class(Style::Inferred),
        outcome => outcome,
    }
}

/// The classes that the loader of the verified class can see.
pub trait Hierarchy<'a> {
    /// The class that is being verified.
    fn this_class(&self) -> ClassId;

    /// Whether that class is hidden, so that its name in a descriptor means some other class.
    fn is_hidden(&self) -> bool;

    /// Loads a class that is not an array. If that fails, the implementor keeps the reason.
    fn load(&mut self, name: &[u8]) -> Option<ClassId>;

    fn name(&self, class: ClassId) -> &'a [u8];

    fn is_interface(&self, class: ClassId) -> bool;

    /// `Object` for an interface.
    fn superclass(&self, class: ClassId) -> Option<ClassId>;

    /// Whether the member that `class` declares or inherits is protected, and of another run-time package than the
    /// verified class.
    fn is_protected_elsewhere(&self, class: ClassId, member: Member) -> bool;
}

/// A loaded class, numbered as the [`Hierarchy`] likes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId(pub u32);

/// Why a class has not passed.
#[derive(Debug)]
pub enum Refusal {
    Invalid(Box<Error>),
    /// The latest [`Hierarchy::load`] has failed.
    MissingClass,
}

type Result<T = ()> = std::result::Result<T, Refusal>;

/// Where the frames at branch targets come from.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Declared,
    Inferred,
    /// Inferred once more, for the code that will run in place of a method with subroutines.
    Expanded,
}

struct Verifier<'a, 'v> {
    file: &'v ClassFile<'a>,
    classes: Classes<'a, 'v>,
    constants: Constants<'a, 'v>,
    budget: Budget,
    frame: Frame,
    /// What the current method returns.
    result: Option<Type>,
    is_constructor: bool,
    /// The instruction to blame for an error.
    bci: Option<u32>,
    /// Stack maps of version 50 may be absent or stale, though not unreadable.
    may_fail_over: bool,
}

impl<'a> Verifier<'a, '_> {
    fn class(&mut self, style: Style) -> Result {
        let mut listing = Listing::default();
        for method in &self.file.methods {
            let Some(code) = &method.code else { continue };
            self.classes.style = style;
            self.method(method, code, &mut listing).map_err(|refusal| self.locate(refusal, method, code))?;
        }
        Ok(())
    }

    fn method(&mut self, method: &Method, code: &Code<'a>, listing: &mut Listing<'a>) -> Result {
        self.survey(code.bytes, code.handlers.iter(), code.max_locals, listing)?;
        self.enter(method, code)?;
        if self.is_declared() {
            return self.check(code, listing);
        }
        self.infer(listing)?;

        // The rules for subroutines are subtle, and so is their expansion. Safety should rest on neither.
        self.bci = None;
        if let Some(expanded) = expand_subroutines(code.bytes, &listing.handlers, &[], &[])? {
            self.classes.style = Style::Expanded;
            let mut listing = Listing::default();
            self.survey(&expanded.code, expanded.handlers.iter().copied(), code.max_locals, &mut listing)?;
            self.enter(method, code)?;
            self.infer(&listing)?;
        }
        Ok(())
    }

    /// Sets up the frame in which a method starts.
    fn enter(&mut self, method: &Method, code: &Code) -> Result {
        self.is_constructor = self.file.pool.utf8(method.name) == Some(b"<init>");
        self.frame.reset(code.max_stack);
        if !method.access.is_static() {
            self.frame.is_this_uninitialized = self.is_constructor && self.file.super_class != 0;
            self.frame.locals.push(if self.frame.is_this_uninitialized {
                Type::UninitializedThis
            } else {
                self.classes.this()
            });
        }
        let signature = self.constants.method_descriptor(&mut self.classes, method.descriptor)?;
        for position in signature.parameters {
            self.frame.locals.extend(self.constants[position].slots());
        }
        self.result = signature.result;
        Ok(())
    }

    fn is_declared(&self) -> bool {
        self.classes.style == Style::Declared
    }

    /// Adds the method and the instruction to an error's message.
    #[cold]
    fn locate(&self, refusal: Refusal, method: &Method, code: &Code) -> Refusal {
        let Refusal::Invalid(mut error) = refusal else { return refusal };
        let text = |index| mutf8::to_str(self.file.pool.utf8(index).unwrap_or_default());
        let class = mutf8::to_str(self.file.name).replace('/', ".");
        let mut place = format!("{class}.{}{}", text(method.name), text(method.descriptor));
        if self.classes.style == Style::Expanded {
            place += ", with its subroutines expanded";
        } else if let Some(bci) = self.bci {
            let mnemonic = code.bytes.get(bci as usize).copied().and_then(opcode::name).unwrap_or("no instruction");
            let _ = write!(place, " at bci {bci} ({})", mnemonic.to_lowercase());
            let lines: Vec<_> = code.line_numbers().collect();
            if let Some(line) = LineNumber::find(&lines, bci) {
                let _ = write!(place, ", line {line}");
            }
        }
        error.message = format!("{place}: {}", error.message);
        Refusal::Invalid(error)
    }
}

/// The work that a class may still cause. Frames times locals times handlers has no useful bound in the format.
struct Budget(usize);

impl Budget {
    /// About a second. Compilers' output stays below a hundredth of this.
    const STEPS: usize = 1 << 29;

    fn spend(&mut self, steps: usize) -> Result {
        ensure!(steps <= self.0, "the class is too complex to verify");
        self.0 -= steps;
        Ok(())
    }
}

impl From<Error> for Refusal {
    #[cold]
    fn from(error: Error) -> Self {
        Self::Invalid(Box::new(error))
    }
}

#[cold]
fn invalid(message: impl fmt::Display) -> Refusal {
    Error::new(ErrorKind::Verify, message).into()
}

/// A fault in the tables that describe the code.
#[cold]
fn malformed(message: impl fmt::Display) -> Refusal {
    Error::new(ErrorKind::ClassFormat, message).into()
}
