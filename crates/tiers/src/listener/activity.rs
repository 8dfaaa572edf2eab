//! What a thread is doing when a signal interrupts it, and how much a method has run.

use std::sync::atomic::Ordering::Relaxed;

use calix_layout::space::METADATA;
use calix_runtime::metadata::Method;
use calix_runtime::{MethodRef, Thread};

use super::CompilationId;
use crate::code_space::{Blob, BlobKind};
use crate::lower::program::Program;
use crate::lower::{frame, policy};
use crate::{native, x86};

const WORD: usize = size_of::<usize>();
/// No routine or leaf function has more words than this on the stack.
const LEAF_DEPTH: usize = 48;

/// The Java code that a thread runs, or that has called the stub, the VM or the native code that it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    Optimized {
        compilation: CompilationId,
        offset: u32,
    },
    /// In the interpreter or in baseline code.
    Lower(MethodRef),
    Native(MethodRef),
}

impl Activity {
    /// For a signal handler: it takes no lock and allocates nothing. Frames may be half built, so outside optimized
    /// code the answer is now and then a neighbour on the stack.
    ///
    /// # Safety
    /// `context` is that of the signal which the calling thread is handling.
    pub unsafe fn interrupted(context: &libc::ucontext_t) -> Option<Self> {
        let (pc, sp) = (x86::optimized::faulting_instruction(context), x86::optimized::stack_pointer(context));
        // SAFETY: only this thread writes the word, and it is interrupted.
        let anchor = unsafe { Thread::current()?.as_ref() }.last_java_sp();
        // SAFETY: each address is on the thread's stack, which a Java thread never fills to its top.
        let word = |address: usize| unsafe { (address as *const usize).read_volatile() };
        let caller = |sp: usize| Self::at(word(sp - WORD).wrapping_sub(1), word(sp));
        // Routines and leaves leave no anchor, and their calls have no site.
        let is_leaf_call = |address: usize| match Blob::containing(address).map(|blob| (blob.kind, blob.start())) {
            Some((BlobKind::Optimized(code), start)) if address > start => !code.stops_at(address),
            _ => false,
        };
        let mut above = (1..=LEAF_DEPTH).map(|index| sp + index * WORD);
        Self::at(pc, word(sp)).or_else(|| match Blob::containing(pc) {
            Some(_) => above.find_map(caller),
            None if anchor == 0 => None,
            None => {
                above.find(|&sp| is_leaf_call(word(sp - WORD))).or((anchor > sp).then_some(anchor)).and_then(caller)
            }
        })
    }

    /// `first_word` is what the stack pointer points to.
    fn at(pc: usize, first_word: usize) -> Option<Self> {
        const _: () = assert!(frame::PROGRAM == 0 && native::METHOD == 0);

        let blob = Blob::containing(pc)?;
        let record = first_word as u32;
        match blob.kind {
            BlobKind::Optimized(code) => {
                Some(Self::Optimized { compilation: code.id, offset: pc.checked_sub(blob.start())? as u32 })
            }
            BlobKind::Baseline(method) => Some(Self::Lower(method)),
            BlobKind::Interpreter => {
                let method = method_at(peek(record, std::mem::offset_of!(Program, method))?)?;
                (method.program.load(Relaxed) == record).then_some(Self::Lower(method))
            }
            BlobKind::Native => method_at(record).map(Self::Native),
            BlobKind::Stub | BlobKind::Entry | BlobKind::Mount | BlobKind::Displaced => None,
        }
    }
}

/// The method at an address, if the list of its class's methods confirms that one is there.
fn method_at(address: u32) -> Option<MethodRef> {
    use calix_runtime::metadata::Class;

    let holder = peek(address, std::mem::offset_of!(Method, holder))?;
    let list = std::mem::offset_of!(Class, methods);
    let (first, count) = (peek(holder, list)?, peek(holder, list + 4)?);
    let offset = address.checked_sub(first)? as usize;
    let is_listed = offset.is_multiple_of(size_of::<Method>()) && offset / size_of::<Method>() < count as usize;
    // SAFETY: just checked.
    (is_listed && METADATA.contains(&(first as usize))).then(|| unsafe { MethodRef::from_address(address) })
}

/// A word of what may or may not be a record of metadata.
fn peek(record: u32, offset: usize) -> Option<u32> {
    let address = record as usize + offset;
    let is_readable = METADATA.contains(&(record as usize)) && METADATA.contains(&address) && record.is_multiple_of(4);
    // SAFETY: the whole range is mapped.
    is_readable.then(|| unsafe { (address as *const u32).read_volatile() })
}

/// How much a method has run in the lower tiers since it last lost its optimized code.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub calls: u64,
    pub iterations: u64,
    pub has_baseline_code: bool,
}

impl Counts {
    pub fn of(method: MethodRef) -> Self {
        let heat = policy::heat(method);
        let has_baseline_code = policy::lower_entry(method) != x86::first_entry(method);
        Self { calls: heat.invocations, iterations: heat.iterations, has_baseline_code }
    }
}
