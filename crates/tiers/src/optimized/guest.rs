//! What is special in the life of a guest function's code.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Release;

use calix_runtime::classes::lock_hierarchy;
use calix_runtime::{CompileCommand, Counter, FieldRef, MethodRef, Thread, flags};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::{self, Rejection};
use super::{Code, Entry, Frame, GuestTarget, compile, dependencies, history};
use crate::code_space::BlobKind;
use crate::guest::{Conclusion, Task};
use crate::host::{Bailout, Product, Request};
use crate::listener::{CompilationId, Detail};
use crate::x86;

/// Names installed code to Java. It is never given to other code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(pub u32);

/// The code that is neither invalidated nor freed. It only shrinks under the hierarchy lock.
static ALIVE: Mutex<FxHashMap<CodeId, &'static Code>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Makes the native method `enter` jump to the address in its first argument's field `entry`, or else to `interpreted`.
pub fn connect(enter: MethodRef, entry: FieldRef, interpreted: MethodRef) {
    let stub = x86::install(BlobKind::Stub, "EnterGuest", |a| x86::optimized::enter_guest(a, entry, interpreted));
    enter.entry.store(stub, Release);
}

pub fn is_alive(id: CodeId) -> bool {
    ALIVE.lock().unwrap().contains_key(&id)
}

/// Lets no activation of the code go on, and tells whether it was alive.
pub fn invalidate(t: &mut Thread, id: CodeId, reason: &str) -> bool {
    let _hierarchy = lock_hierarchy(t);
    let code = ALIVE.lock().unwrap().remove(&id);
    code.inspect(|&code| dependencies::invalidate(t, &[code], reason)).is_some()
}

/// Tells a stopped thread that it has work to do, and takes it out of its guest code, which does not poll for that.
pub fn interrupt(thread: &Thread) {
    thread.set_guest_work(true);
    Frame::all_of(thread).filter(|frame| frame.code.entry.guest.is_some()).for_each(Frame::doom);
}

/// The code is about to be freed.
pub(super) fn forget(code: &Code) {
    ALIVE.lock().unwrap().remove(&CodeId(code.id.0));
}

/// A compilation of a guest function.
pub(crate) struct Attempt {
    id: CompilationId,
    entry: Entry,
}

impl Attempt {
    pub fn new(task: &Task) -> Attempt {
        let guest = Some(GuestTarget { id: task.target_id, entry: task.entry });
        Attempt { id: CompilationId::next(), entry: Entry { method: task.root, osr_bci: None, guest } }
    }

    pub fn run<R>(
        &self,
        t: &mut Thread,
        evaluate: impl FnOnce(&mut Thread, &Request<'_>) -> Result<R, Bailout>,
    ) -> Result<R, Bailout> {
        let request = Request {
            id: self.id,
            method: self.entry.method,
            osr: None,
            failed: &|method| history::failed_guesses(self.entry, method),
            print: flags().commands(CompileCommand::Print, self.entry.method),
            detail: Detail::Nothing,
        };
        let outcome = compile::contain(t, self.entry.method, |t| evaluate(t, &request));
        outcome.unwrap_or_else(|panic| Err(Bailout::Phase(panic)))
    }

    pub fn install(self, t: &mut Thread, product: Product, conclude: impl FnOnce(CodeId) -> Conclusion) -> Conclusion {
        let id = CodeId(self.id.0);
        let note_alive = |code| _ = ALIVE.lock().unwrap().insert(id, code);
        let conclusion = match Code::install(t, self.id, self.entry, product).map(note_alive) {
            Ok(()) => {
                Counter::GuestCompilations.increment();
                conclude(id)
            }
            Err(Rejection::Outdated) => Conclusion::Outdated,
            Err(Rejection::NoSpace) => {
                Conclusion::Failed { reason: "the code space is full".into(), is_too_large: false }
            }
        };
        code::sweep(t);
        conclusion
    }
}
