//! The workers of one trace through the object graph, and how work passes between them.
//!
//! A trace starts from numbered *tasks*, such as a thread's stack or a stripe of cards, which workers take in turn.
//! What a worker finds goes on its private [`Worklist`]. It keeps a part of that on its *shelf*, from which idle
//! workers steal, and takes the shelf back if it runs out of work first.
//!
//! A worker is counted as *busy* from the moment that it gets a task or a shelf until its list and its shelf are empty. So
//! the trace is over when nobody is busy. And once the tasks are gone, the only busy worker is alone for as long as
//! its shelf is empty, and needs no atomic instructions.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::crew::Tickets;
use super::{Apart, Crew, Worklist, spin_until, wait_until};

pub(super) const LEADER: usize = 0;

/// One worker's part in a trace.
pub(crate) trait Tracer<'a>: Send {
    type Item: Send + 'a;

    fn list(&mut self) -> &mut Worklist<'a, Self::Item>;

    fn perform(&mut self, task: usize);

    /// Works until the list is empty.
    fn drain(&mut self);

    /// Works while there is work to find. The leader returns only when everything listed so far has been traced.
    fn finish(&mut self) {
        while let Some(task) = self.list().next_task() {
            self.perform(task);
        }
        self.drain();
        while self.list().refill() {
            self.drain();
        }
    }
}

pub(crate) struct Team<'a, T> {
    pub(super) crew: &'a Crew,
    pub(super) tasks: Tickets,
    shelves: Vec<Apart<Shelf<T>>>,
    busy: Apart<AtomicUsize>,
}

/// Work that changes hands.
pub(super) struct Parcel<T> {
    pub items: Vec<T>,
    pub elements: Option<Range<usize>>,
}

struct Shelf<T> {
    is_stocked: AtomicBool,
    parcel: Mutex<Option<Parcel<T>>>,
}

impl<'a, T: Send> Team<'a, T> {
    pub fn new(crew: &'a Crew, tasks: usize) -> Self {
        let shelf = |_| Apart(Shelf { is_stocked: AtomicBool::new(false), parcel: Mutex::new(None) });
        Team { crew, tasks: Tickets::new(tasks), shelves: (0..crew.size()).map(shelf).collect(), busy: Apart(1.into()) }
    }

    /// Gives `lead` the leader's tracer, to [finish](Tracer::finish) once or more. Then `retire` gets every tracer.
    pub fn trace<W: Tracer<'a, Item = T>, R>(
        &'a self,
        new_tracer: impl Fn(Worklist<'a, T>) -> W + Sync,
        lead: impl FnOnce(&mut W) -> R,
        mut retire: impl FnMut(W),
    ) -> R {
        let helpers: Vec<Mutex<Option<Box<W>>>> = self.shelves.iter().map(|_| Mutex::new(None)).collect();
        let help = |seat: usize| {
            let mut helper = helpers[seat].lock().unwrap();
            let helper = helper.get_or_insert_with(|| Box::new(new_tracer(Worklist::new(self, seat))));
            self.busy.fetch_add(1, SeqCst);
            helper.list().start_shift();
            helper.finish();
        };
        let mut leader = new_tracer(Worklist::new(self, LEADER));
        let result = self.crew.lead(&help, || {
            let result = lead(&mut leader);
            self.busy.fetch_sub(1, SeqCst);
            result
        });
        retire(leader);
        helpers.into_iter().filter_map(|helper| helper.into_inner().unwrap()).for_each(|helper| retire(*helper));
        result
    }
}

impl<T> Team<'_, T> {
    pub(super) fn is_stocked(&self, seat: usize) -> bool {
        self.shelves[seat].is_stocked.load(SeqCst)
    }

    /// The shelf must be empty.
    pub(super) fn stock(&self, seat: usize, parcel: Parcel<T>) {
        let mut place = self.shelves[seat].parcel.lock().unwrap();
        *place = Some(parcel);
        self.shelves[seat].is_stocked.store(true, SeqCst);
    }

    /// Whether no other worker has any work, or can get some, until this busy one stocks its shelf.
    pub(super) fn has_left_alone(&self, seat: usize) -> bool {
        // Whoever took the last task or the shelf was busy by then, so that is read last.
        !self.tasks.remain() && !self.is_stocked(seat) && self.busy.load(SeqCst) == 1
    }

    /// For a busy worker whose list is empty. The leader finds nothing only when all work is done, and is then busy
    /// again. A helper soon gives up, and is then idle.
    pub(super) fn find_work(&self, seat: usize) -> Option<Parcel<T>> {
        let mut parcel = self.take_back(seat);
        if parcel.is_some() {
            return parcel;
        }
        self.busy.fetch_sub(1, SeqCst);
        let is_decided = || {
            parcel = self.steal(seat);
            parcel.is_some() || self.busy.load(SeqCst) == 0
        };
        if seat != LEADER {
            spin_until(is_decided);
            return parcel;
        }
        wait_until(is_decided);
        if parcel.is_none() {
            self.busy.fetch_add(1, SeqCst);
        }
        parcel
    }

    fn take_back(&self, seat: usize) -> Option<Parcel<T>> {
        let mut place = self.shelves[seat].parcel.lock().unwrap();
        self.shelves[seat].is_stocked.store(false, SeqCst);
        place.take()
    }

    /// Makes the thief busy if it succeeds. Thieves that come second neither queue nor count.
    fn steal(&self, thief: usize) -> Option<Parcel<T>> {
        let others = self.shelves[thief + 1..].iter().chain(&self.shelves[..thief]);
        others.filter(|shelf| shelf.is_stocked.load(SeqCst)).find_map(|shelf| {
            let mut place = shelf.parcel.try_lock().ok()?;
            let parcel = place.take()?;
            self.busy.fetch_add(1, SeqCst);
            shelf.is_stocked.store(false, SeqCst);
            Some(parcel)
        })
    }
}
