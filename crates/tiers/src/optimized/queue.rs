//! The queue of compilations, and the threads that work through it.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, Once};
use std::time::{Duration, Instant};

use calix_runtime::{ClassRef, MethodRef, Thread, flags, threads};

use super::history::{self, Status};
use super::{Entry, code, compile};
use crate::listener::CompilationId;
use crate::lower::policy;

/// The compiler recurses over graphs whose size only its budgets bound. Untouched stack costs nothing.
const COMPILER_STACK_SIZE: usize = 64 << 20;
const MAX_COMPILER_THREADS: usize = 8;
/// A program that ends sooner than this would not gain from better code.
const IMPROVEMENT_DELAY: Duration = Duration::from_secs(1);

pub(super) struct Task {
    pub entry: Entry,
    /// For on-stack replacement: the class of the object in each slot of the frame that asked.
    pub slot_classes: Vec<Option<ClassRef>>,
    /// The provisional code that is to be replaced.
    pub improves: Option<CompilationId>,
    queued_at: Instant,
    heat_when_queued: u64,
}

struct Tasks {
    /// For code that runs in a lower tier.
    pressing: Vec<Task>,
    /// Oldest first.
    improvements: VecDeque<Task>,
}

static TASKS: Mutex<Tasks> = Mutex::new(Tasks { pressing: Vec::new(), improvements: VecDeque::new() });
static TASK_QUEUED: Condvar = Condvar::new();

/// Asks for `method` to be optimized. Under `-Xbatch`, returns when it has been.
pub fn request(t: &mut Thread, method: MethodRef) {
    submit(t, Entry { method, osr_bci: None, guest: None }, Vec::new());
}

pub(super) fn submit(t: &mut Thread, entry: Entry, slot_classes: Vec<Option<ClassRef>>) {
    if history::claim(entry) {
        start_threads();
        let task = Task::new(entry, slot_classes, None);
        TASKS.lock().unwrap().pressing.push(task);
        TASK_QUEUED.notify_one();
    }
    if !flags().background_compilation && matches!(history::status(entry), Status::Pending) {
        history::await_settled(t, entry);
    }
}

/// Has provisional code replaced, if the program runs on and a compiler thread has nothing else to do.
pub(super) fn improve_later(entry: Entry, id: CompilationId) {
    start_threads();
    let (task, mut tasks) = (Task::new(entry, Vec::new(), Some(id)), TASKS.lock().unwrap());
    tasks.improvements.push_back(task);
    if tasks.improvements.len() == 1 {
        TASK_QUEUED.notify_one();
    }
}

fn start_threads() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        for number in 0..(processors / 2).clamp(1, MAX_COMPILER_THREADS) {
            threads::spawn(format!("Compiler-{number}"), COMPILER_STACK_SIZE, work)
                .expect("cannot start a compiler thread");
        }
    });
}

fn work() {
    let t = Thread::attach();
    loop {
        t.safe(await_task);
        // A task keeps no class alive while it is queued, so no safepoint may come between taking and pinning it.
        t.scope(|t| take_most_urgent().and_then(|task| task.pinned(t)).map(|task| compile::run(t, task)));
        code::sweep(t);
    }
}

fn await_task() {
    let mut tasks = TASKS.lock().unwrap();
    while tasks.pressing.is_empty() {
        tasks = match tasks.improvements.front().map(Task::delay) {
            None => TASK_QUEUED.wait(tasks).unwrap(),
            Some(Duration::ZERO) => return,
            Some(delay) => TASK_QUEUED.wait_timeout(tasks, delay).unwrap().0,
        };
    }
}

fn take_most_urgent() -> Option<Task> {
    let (mut tasks, now) = (TASKS.lock().unwrap(), Instant::now());
    let urgencies = tasks.pressing.iter().map(|task| task.urgency(now)).enumerate();
    match urgencies.max_by(|(_, a), (_, b)| a.total_cmp(b)) {
        Some((index, _)) => Some(tasks.pressing.swap_remove(index)),
        None => tasks.improvements.pop_front_if(|task| task.delay().is_zero()),
    }
}

pub(super) fn forget_dead_classes() {
    let is_kept = |task: &mut Task| {
        task.slot_classes.iter_mut().for_each(|class| *class = class.filter(|class| !class.is_dead()));
        !task.entry.method.is_dead()
    };
    let mut tasks = TASKS.lock().unwrap();
    tasks.pressing.retain_mut(is_kept);
    tasks.improvements.retain_mut(is_kept);
}

impl Task {
    fn new(entry: Entry, slot_classes: Vec<Option<ClassRef>>, improves: Option<CompilationId>) -> Self {
        Self { entry, slot_classes, improves, queued_at: Instant::now(), heat_when_queued: heat(entry.method) }
    }

    fn pinned(mut self, t: &Thread) -> Option<Self> {
        self.slot_classes.iter_mut().for_each(|class| *class = class.filter(|&class| t.pin(class)));
        t.pin(self.entry.method.holder).then_some(self)
    }

    /// How long an improvement still has to wait.
    fn delay(&self) -> Duration {
        IMPROVEMENT_DELAY.saturating_sub(self.queued_at.elapsed())
    }

    /// The rate at which the method has run while it waited, which is what compiling it now would save.
    fn urgency(&self, now: Instant) -> f64 {
        /// Keeps a task that has only just been queued from looking either very hot or cold.
        const PRIOR: (f64, f64) = (100.0, 0.01);

        let runs = heat(self.entry.method).saturating_sub(self.heat_when_queued) as f64;
        (runs + PRIOR.0) / (now.duration_since(self.queued_at).as_secs_f64() + PRIOR.1)
    }
}

fn heat(method: MethodRef) -> u64 {
    let heat = policy::heat(method);
    heat.invocations + heat.iterations
}
