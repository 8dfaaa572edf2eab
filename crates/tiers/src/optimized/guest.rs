//! What is special in the life of a guest function's code.
//!
//! Its constants are the nodes of the function, which lead to its call target and to much else. So the code's root cells
//! are weak, and the target holds the same objects in an array. Every activation holds the target. Once that is gone,
//! nothing can run the code, and a later compilation retires it.

use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, Mutex};

use calix_runtime::classes::{lock_hierarchy, well_known};
use calix_runtime::{CompileCommand, Counter, FieldRef, Handle, MethodRef, Root, Thread, Throws, Weak, flags};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::{self, Rejection};
use super::{Code, Entry, Frame, GuestTarget, compile, dependencies, history};
use crate::code_space::BlobKind;
use crate::guest::{Conclusion, Task};
use crate::host::{Bailout, Product, Request, Tables};
use crate::listener::{CompilationId, Detail, EventKind, GuestFunction};
use crate::x86;

/// Names installed code to Java. It is never given to other code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(pub u32);

/// The code that is neither invalidated nor freed. It only shrinks under the hierarchy lock.
static ALIVE: Mutex<FxHashMap<CodeId, &'static Code>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// The targets that have had code.
static TARGETS: Mutex<FxHashMap<Entry, Weak>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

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
pub(super) fn forget(t: &Thread, code: &Code) {
    if code.entry.guest.is_some() {
        ALIVE.lock().unwrap().remove(&CodeId(code.id.0));
        if let Some(constants) = code.tables.objects.last().and_then(|cell| cell.get(t)) {
            (0..constants.length()).for_each(|index| constants.set_element(index, None));
        }
    }
}

/// Makes the cells weak, and gives an array of their objects. One more cell, the last, is for that array.
fn weaken(t: &mut Thread, tables: &mut Tables) -> Throws<Handle> {
    let array = t.new_array(well_known().object_array, tables.objects.len() as i32)?;
    for (index, cell) in tables.objects.iter_mut().enumerate() {
        array.obj(t).set_element(index, cell.get(t));
        std::mem::replace(cell, Root::new_weak(cell.get(t))).free(t);
    }
    tables.objects.push(Root::new_weak(Some(array.obj(t))));
    Ok(array)
}

/// Retires the code of the targets that were collected, and drops all that is known of them.
fn bury_dead_targets(t: &mut Thread) {
    let _hierarchy = lock_hierarchy(t);
    let dead: Vec<Entry> = TARGETS.lock().unwrap().extract_if(|_, target| target.is_cleared()).map(|it| it.0).collect();
    for &entry in &dead {
        if let history::Status::Current(code) = history::status(entry) {
            code.retire(t, "its target was collected", || EventKind::Retired);
        }
    }
    history::forget(&dead);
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
        detail: Detail,
        evaluate: impl FnOnce(&mut Thread, &Request<'_>) -> Result<R, Bailout>,
    ) -> Result<R, Bailout> {
        let request = Request {
            id: self.id,
            method: self.entry.method,
            osr: None,
            failed: &|method| history::failed_guesses(self.entry, method),
            print: flags().commands(CompileCommand::Print, self.entry.method),
            detail,
        };
        let outcome = compile::contain(t, self.entry.method, |t| evaluate(t, &request));
        outcome.unwrap_or_else(|panic| Err(Bailout::Phase(panic)))
    }

    pub fn tell_failure(&self, function: Arc<GuestFunction>, why: &Bailout) {
        self.entry.tell(self.id, || EventKind::GuestGivenUp(function, why.to_string()));
    }

    /// `conclude` is given the array of the code's constants.
    pub fn install(
        self,
        t: &mut Thread,
        mut product: Product,
        conclude: impl FnOnce(CodeId, Handle) -> Conclusion,
    ) -> Throws<Conclusion> {
        let constants = weaken(t, &mut product.tables).inspect_err(|_| product.tables.free(t))?;
        let target = constants.obj(t).element(0).expect("the target is the first constant");
        TARGETS.lock().unwrap().insert(self.entry, Weak::new(target));
        let id = CodeId(self.id.0);
        let note_alive = |code| _ = ALIVE.lock().unwrap().insert(id, code);
        let conclusion = match Code::install(t, self.id, self.entry, product).map(note_alive) {
            Ok(()) => {
                Counter::GuestCompilations.increment();
                conclude(id, constants)
            }
            Err(Rejection::Outdated) => Conclusion::Outdated,
            Err(Rejection::NoSpace) => {
                Conclusion::Failed { reason: "the code space is full".into(), is_too_large: false }
            }
        };
        bury_dead_targets(t);
        code::sweep(t);
        Ok(conclusion)
    }
}
