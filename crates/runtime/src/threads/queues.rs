//! The threads that sleep on monitors, in a side table by the identity hash of the object.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{ThreadStatus, VirtualThread};
use crate::{Handle, Obj, Root, Thread};

const SHARD_COUNT: usize = 256;

/// Held only for a few instructions, by running threads, with no safepoint between.
static SHARDS: [Mutex<Shard>; SHARD_COUNT] = [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; SHARD_COUNT];

type Shard = FxHashMap<i32, Lines>;

/// The sleepers on all objects with one hash.
#[derive(Default)]
struct Lines {
    waiting: VecDeque<Queued>,
    blocked: VecDeque<Queued>,
    /// A virtual thread that is woken may find no carrier, so the threads that block carriers must not wait behind it.
    blocked_unmounted: VecDeque<Queued>,
}

/// Where a sleeper is. It changes only while the queue is locked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Outside,
    Waiting,
    Blocked,
}

impl Place {
    pub(super) fn from_byte(byte: u8) -> Place {
        [Place::Outside, Place::Waiting, Place::Blocked][usize::from(byte)]
    }
}

/// A thread that sleeps in the kernel. This lives on its stack, for as long as a queue points to it.
pub(super) struct Sleeper {
    thread: *const Thread,
    pub(super) object: Handle,
    place: AtomicU8,
}

impl Sleeper {
    pub(super) fn new(thread: &Thread, object: Handle) -> Sleeper {
        Sleeper { thread, object, place: AtomicU8::new(Place::Outside as u8) }
    }

    pub(super) fn place(&self) -> Place {
        Place::from_byte(self.place.load(Acquire))
    }

    fn thread(&self) -> &Thread {
        // SAFETY: the thread outlives its sleeper.
        unsafe { &*self.thread }
    }
}

/// Someone who joins or leaves a queue.
#[derive(Clone, Copy)]
pub(super) enum Member<'a> {
    Sleeping(&'a Sleeper),
    Unmounted(VirtualThread<'a>),
}

impl<'a> Member<'a> {
    fn object(self, t: &'a Thread) -> Obj<'a> {
        match self {
            Member::Sleeping(sleeper) => sleeper.object.obj(t),
            Member::Unmounted(thread) => thread.monitor().expect("a queued thread has a monitor"),
        }
    }

    fn place(self) -> Place {
        match self {
            Member::Sleeping(sleeper) => sleeper.place(),
            Member::Unmounted(thread) => thread.place(),
        }
    }

    fn set_place(self, place: Place) {
        match self {
            Member::Sleeping(sleeper) => sleeper.place.store(place as u8, Release),
            Member::Unmounted(thread) => thread.set_place(place),
        }
    }

    fn is(self, other: Member<'_>) -> bool {
        match (self, other) {
            (Member::Sleeping(a), Member::Sleeping(b)) => std::ptr::eq(a, b),
            (Member::Unmounted(a), Member::Unmounted(b)) => a.0 == b.0,
            _ => false,
        }
    }
}

/// A member, as a queue keeps it.
enum Queued {
    Sleeping(*const Sleeper),
    Unmounted(Root),
}

// SAFETY: a queued sleeper's thread is asleep, or looks at nothing but the atomic place.
unsafe impl Send for Queued {}

impl Queued {
    fn member<'t>(&self, t: &'t Thread) -> Member<'t> {
        match *self {
            // SAFETY: a sleeper's thread does not return before its place is `Outside`.
            Queued::Sleeping(sleeper) => Member::Sleeping(unsafe { &*sleeper }),
            Queued::Unmounted(root) => Member::Unmounted(VirtualThread(root.get(t).expect("the root is strong"))),
        }
    }

    fn leave(self, t: &Thread) {
        self.member(t).set_place(Place::Outside);
        if let Queued::Unmounted(root) = self {
            root.free(t);
        }
    }
}

/// The locked queues of one object's monitor.
pub(super) struct Queue<'t> {
    t: &'t Thread,
    object: Obj<'t>,
    hash: i32,
    shard: MutexGuard<'static, Shard>,
}

impl<'t> Queue<'t> {
    pub(super) fn of(t: &'t Thread, object: Obj<'t>) -> Queue<'t> {
        let hash = t.identity_hash(object);
        Queue { t, object, hash, shard: SHARDS[hash as usize % SHARD_COUNT].lock().unwrap() }
    }

    pub(super) fn add(&mut self, member: Member<'_>, place: Place) {
        member.set_place(place);
        self.line_of(member).push_back(match member {
            Member::Sleeping(sleeper) => Queued::Sleeping(sleeper),
            Member::Unmounted(thread) => Queued::Unmounted(Root::new(Some(thread.0))),
        });
    }

    /// Does nothing to a member that is outside.
    pub(super) fn remove(&mut self, member: Member<'_>) {
        if member.place() != Place::Outside {
            let t = self.t;
            take_first(self.line_of(member), |queued| queued.member(t).is(member))
                .expect("it is in its place")
                .leave(t);
        }
    }

    /// Lets the thread that has waited longest block instead, without waking it. Returns false if none waits.
    pub(super) fn notify_one(&mut self) -> bool {
        let Some(queued) = self.take_first_of(|lines| &mut lines.waiting) else { return false };
        let member = queued.member(self.t);
        match member {
            Member::Sleeping(sleeper) => sleeper.thread().set_status(ThreadStatus::Blocked),
            Member::Unmounted(thread) => thread.note_notification(),
        }
        member.set_place(Place::Blocked);
        self.line_of(member).push_back(queued);
        true
    }

    /// Wakes the first blocked thread of each kind.
    pub(super) fn wake_successors(mut self) {
        let t = self.t;
        let mut parker = None;
        let sleeping = self.take_first_of(|lines| &mut lines.blocked);
        for queued in sleeping.into_iter().chain(self.take_first_of(|lines| &mut lines.blocked_unmounted)) {
            match queued.member(t) {
                Member::Sleeping(sleeper) => parker = Some(sleeper.thread().parker),
                Member::Unmounted(thread) => thread.unblock(t),
            }
            queued.leave(t);
        }
        drop(self);
        parker.inspect(|parker| parker.event.give());
    }

    fn take_first_of(&mut self, line: fn(&mut Lines) -> &mut VecDeque<Queued>) -> Option<Queued> {
        let (t, object) = (self.t, self.object);
        take_first(line(self.shard.get_mut(&self.hash)?), |queued| queued.member(t).object(t) == object)
    }

    fn line_of(&mut self, member: Member<'_>) -> &mut VecDeque<Queued> {
        let lines = self.shard.entry(self.hash).or_default();
        match member {
            _ if member.place() == Place::Waiting => &mut lines.waiting,
            Member::Sleeping(_) => &mut lines.blocked,
            Member::Unmounted(_) => &mut lines.blocked_unmounted,
        }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        let is_empty = |it: &Lines| it.waiting.is_empty() && it.blocked.is_empty() && it.blocked_unmounted.is_empty();
        if self.shard.get(&self.hash).is_some_and(is_empty) {
            self.shard.remove(&self.hash);
        }
    }
}

fn take_first(line: &mut VecDeque<Queued>, is_wanted: impl FnMut(&Queued) -> bool) -> Option<Queued> {
    line.remove(line.iter().position(is_wanted)?)
}
