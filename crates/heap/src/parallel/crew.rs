//! The threads that help with collections. Each is started when it is first called, and sleeps between jobs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::{Apart, wait_until};

/// How long a worker goes on before it calls a helper. A call costs a small part of this.
const PATIENCE: Duration = Duration::from_micros(300);

/// The workers that a collection may use: the thread that collects, and helpers.
pub struct Crew {
    size: usize,
    is_stressed: bool,
    bench: Arc<Bench>,
}

/// Where the helpers wait.
#[derive(Default)]
struct Bench {
    state: Mutex<State>,
    called: Condvar,
    /// A bit for each seat that a helper has taken. It changes only under the lock. Seat 0 is the leader's.
    seats: AtomicU64,
}

#[derive(Default)]
struct State {
    job: Option<Job<'static>>,
    threads: usize,
    /// The system has refused another thread during this job.
    is_at_limit: bool,
    /// The calls that no helper has answered yet.
    calls: usize,
    /// The most helpers that have worked at once, since that was last asked.
    peak: usize,
    is_disbanded: bool,
}

/// What a helper does, given its seat. It may be done any number of times, by different threads.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

impl Crew {
    pub const MAX_SIZE: usize = u64::BITS as usize;

    /// A crew of at most `size` workers. It starts no thread yet.
    pub fn new(size: usize) -> Crew {
        Crew { size: size.clamp(1, Crew::MAX_SIZE), is_stressed: false, bench: Arc::default() }
    }

    /// For finding bugs: a crew that all turns up for the smallest job, and shares at every chance.
    pub fn stressed(size: usize) -> Crew {
        let mut crew = Crew::new(size);
        crew.is_stressed = true;
        crew
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// The most workers that there have been at once, since the previous call.
    pub(crate) fn take_turnout(&self) -> usize {
        1 + std::mem::take(&mut self.bench.state().peak)
    }

    pub(super) fn is_stressed(&self) -> bool {
        self.is_stressed
    }

    /// Performs each task once, starting them in order. Each worker has a scratch value of its own.
    pub(crate) fn for_each<T: Sync, S: Default>(&self, tasks: &[T], perform: impl Fn(&T, &mut S) + Sync) {
        let tickets = Tickets::new(tasks.len());
        let work = |_seat| {
            let (mut scratch, mut patience) = (S::default(), Patience::new(self));
            while let Some(index) = tickets.take() {
                perform(&tasks[index], &mut scratch);
                if tickets.remain() && patience.has_run_out() {
                    self.call();
                }
            }
        };
        self.lead(&work, || work(0));
    }

    /// Runs `lead`, during which each helper that is called does `job`. Returns when all have left.
    pub(super) fn lead<R>(&self, job: Job<'_>, lead: impl FnOnce() -> R) -> R {
        // SAFETY: the job is withdrawn below, at a moment when no helper has it, and nothing unwinds past that.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        assert!(self.bench.state().job.replace(job).is_none(), "a crew has one job at a time");
        let result = abort_on_panic(|| {
            if self.is_stressed {
                (1..self.size).for_each(|_| self.call());
                wait_until(|| self.bench.state().calls == 0);
            }
            lead()
        });
        self.bench.state().calls = 0;
        wait_until(|| self.bench.helpers() == 0 && self.withdraw_job());
        result
    }

    fn withdraw_job(&self) -> bool {
        let mut state = self.bench.state();
        let is_over = self.bench.helpers() == 0;
        if is_over {
            (state.job, state.calls, state.is_at_limit) = (None, 0, false);
        }
        is_over
    }

    /// Asks for one more helper, if there is one.
    pub(super) fn call(&self) {
        let mut state = self.bench.state();
        let wanted = self.bench.helpers() + state.calls + 1;
        let needs_thread = wanted > state.threads;
        if wanted >= self.size || needs_thread && state.is_at_limit {
            return;
        }
        state.calls += 1;
        state.threads += usize::from(needs_thread);
        drop(state);
        if needs_thread { self.start_helper() } else { self.bench.called.notify_one() }
    }

    fn start_helper(&self) {
        let bench = Arc::clone(&self.bench);
        if std::thread::Builder::new().name("collector".into()).spawn(move || bench.serve()).is_err() {
            let mut state = self.bench.state();
            (state.threads, state.calls, state.is_at_limit) = (state.threads - 1, state.calls.saturating_sub(1), true);
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.bench.state().is_disbanded = true;
        self.bench.called.notify_all();
    }
}

impl Bench {
    /// The life of a helper.
    fn serve(&self) {
        use_all_processors();
        let mut state = self.state();
        loop {
            state = self.called.wait_while(state, |state| state.calls == 0 && !state.is_disbanded).unwrap();
            let Some(job) = state.job else { return };
            let seat = (self.seats.load(Relaxed) | 1).trailing_ones();
            self.seats.fetch_or(1 << seat, SeqCst);
            state.calls -= 1;
            state.peak = state.peak.max(self.helpers());
            drop(state);
            abort_on_panic(|| job(seat as usize));
            state = self.state();
            self.seats.fetch_and(!(1 << seat), SeqCst);
        }
    }

    fn helpers(&self) -> usize {
        self.seats.load(SeqCst).count_ones() as usize
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// The thread that started this one may have been pinned by the program, so take the mask of the process's first.
fn use_all_processors() {
    // SAFETY: an all-zero set is valid, and the size is the set's own. An empty set is refused, and changes nothing.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(libc::getpid(), size_of_val(&set), &mut set);
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

/// Half a collection cannot be undone, and the other workers would wait for ever.
fn abort_on_panic<R>(body: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::abort())
}

/// Paces one worker's calls for help.
pub(super) struct Patience {
    length: Duration,
    since: Instant,
}

impl Patience {
    pub fn new(crew: &Crew) -> Patience {
        Patience { length: if crew.is_stressed { Duration::ZERO } else { PATIENCE }, since: Instant::now() }
    }

    /// If so, it starts anew.
    pub fn has_run_out(&mut self) -> bool {
        let now = Instant::now();
        let has_run_out = now - self.since >= self.length;
        if has_run_out {
            self.since = now;
        }
        has_run_out
    }
}

/// Hands out each number below a count once, in order.
pub(super) struct Tickets {
    next: Apart<AtomicUsize>,
    count: usize,
}

impl Tickets {
    pub fn new(count: usize) -> Tickets {
        Tickets { next: Apart(0.into()), count }
    }

    pub fn take(&self) -> Option<usize> {
        self.remain().then(|| self.next.fetch_add(1, SeqCst)).filter(|&ticket| ticket < self.count)
    }

    pub fn remain(&self) -> bool {
        self.next.load(SeqCst) < self.count
    }
}
