//! Signals that Java code handles, and the thread dump on SIGQUIT.
//!
//! A handler only counts the signal and wakes the dispatcher. That thread joins the VM at the first signal, so that a
//! program which gets none does not pay for it at its start.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use calix_runtime::{Thread, flags, threads};
use libc::*;

use crate::boot;
use crate::jni::invocation::attach_with;
use crate::options::options;

/// The signals that the VM keeps for itself.
pub(crate) const FAULTS: [c_int; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];
/// The signals on which the JDK shuts down.
const TERMINATORS: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];

/// How `jdk.internal.misc.Signal` names the handler that leads back to it.
const JAVA_HANDLER: usize = 2;

#[rustfmt::skip]
const NAMES: [(&str, c_int); 33] = [
    ("HUP", SIGHUP), ("INT", SIGINT), ("QUIT", SIGQUIT), ("ILL", SIGILL), ("TRAP", SIGTRAP), ("ABRT", SIGABRT),
    ("IOT", SIGIOT), ("BUS", SIGBUS), ("FPE", SIGFPE), ("KILL", SIGKILL), ("USR1", SIGUSR1), ("SEGV", SIGSEGV),
    ("USR2", SIGUSR2), ("PIPE", SIGPIPE), ("ALRM", SIGALRM), ("TERM", SIGTERM), ("STKFLT", SIGSTKFLT),
    ("CHLD", SIGCHLD), ("CONT", SIGCONT), ("STOP", SIGSTOP), ("TSTP", SIGTSTP), ("TTIN", SIGTTIN), ("TTOU", SIGTTOU),
    ("URG", SIGURG), ("XCPU", SIGXCPU), ("XFSZ", SIGXFSZ), ("VTALRM", SIGVTALRM), ("PROF", SIGPROF),
    ("WINCH", SIGWINCH), ("IO", SIGIO), ("POLL", SIGPOLL), ("PWR", SIGPWR), ("SYS", SIGSYS),
];

/// How often each signal has come and not been dispatched.
static PENDING: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
static ARRIVAL: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::uninit()));

/// The one way to wake a thread that POSIX allows a signal handler.
struct Semaphore(UnsafeCell<MaybeUninit<sem_t>>);

// SAFETY: only the semaphore functions touch it.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    fn as_ptr(&self) -> *mut sem_t {
        self.0.get().cast()
    }
}

/// Called before Java code can ask for a signal.
pub(crate) fn install_handlers() {
    extern "C" fn ignore(_: c_int) {}

    // SAFETY: nothing uses the semaphore yet.
    unsafe { sem_init(ARRIVAL.as_ptr(), 0, 0) };
    // A write fails with an error instead. Unlike `SIG_IGN`, a handler is not inherited by child processes.
    for signal in [SIGPIPE, SIGXFSZ] {
        set_handler(signal, ignore as *const () as usize, SA_RESTART);
    }
    if !options().reduce_signals {
        set_handler(SIGQUIT, count as *const () as usize, SA_RESTART);
    }
}

/// Called once Java threads can be made. Signals that came earlier have waited.
pub(crate) fn start_dispatcher() -> io::Result<()> {
    threads::spawn("Signal Dispatch".to_owned(), flags().thread_stack_size, || {
        await_signal();
        let t = attach_with(|_| true).expect("nothing can fail yet");
        loop {
            for (signal, pending) in PENDING.iter().enumerate() {
                (0..pending.swap(0, SeqCst)).for_each(|_| t.scope(|t| dispatch(t, signal as c_int)));
            }
            t.safe(await_signal);
        }
    })
}

/// `Signal.handle`: returns the previous handler, or `None` if Java code may not have this signal.
pub(crate) fn hand_to_java(signal: c_int, handler: usize) -> Option<usize> {
    let own_handler = count as *const () as usize;
    if FAULTS.contains(&signal) || signal == SIGQUIT || signal as usize >= PENDING.len() {
        return None;
    }
    if TERMINATORS.contains(&signal) && options().reduce_signals {
        return None;
    }
    // A process that was started in the background, or by `nohup`, goes on ignoring these.
    if TERMINATORS.contains(&signal) && exchange_action(signal, None) == Some(SIG_IGN) {
        return Some(SIG_IGN);
    }
    let previous = set_handler(signal, if handler == JAVA_HANDLER { own_handler } else { handler }, SA_RESTART)?;
    Some(if previous == own_handler { JAVA_HANDLER } else { previous })
}

/// The name has no `SIG`.
pub(crate) fn number(name: &str) -> Option<c_int> {
    NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

pub(crate) fn name(signal: c_int) -> &'static str {
    NAMES.iter().find(|entry| entry.1 == signal).map_or("?", |entry| entry.0)
}

/// Returns the previous handler, or `None` if the signal cannot be caught.
pub(crate) fn set_handler(signal: c_int, handler: usize, flags: c_int) -> Option<usize> {
    // SAFETY: an all-zero action is valid.
    let mut blank: sigaction = unsafe { std::mem::zeroed() };
    // The alternate stack has no room for the sampler's signal on top of a fault.
    // SAFETY: the set is valid.
    unsafe { sigaddset(&mut blank.sa_mask, SIGPROF) };
    exchange_action(signal, Some(&sigaction { sa_sigaction: handler, sa_flags: flags, ..blank }))
}

fn exchange_action(signal: c_int, action: Option<&sigaction>) -> Option<usize> {
    let mut previous = MaybeUninit::uninit();
    // SAFETY: the pointers are valid, and success fills `previous`.
    unsafe {
        let status = sigaction(signal, action.map_or(std::ptr::null(), |action| action), previous.as_mut_ptr());
        (status == 0).then(|| previous.assume_init().sa_sigaction)
    }
}

extern "C" fn count(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    // SAFETY: the semaphore was initialized before this handler was installed.
    unsafe { sem_post(ARRIVAL.as_ptr()) };
}

fn await_signal() {
    // SAFETY: the semaphore is initialized.
    while unsafe { sem_wait(ARRIVAL.as_ptr()) } != 0 {}
}

fn dispatch(t: &mut Thread, signal: c_int) {
    if signal == SIGQUIT {
        if t.safe(crate::attach::answer_signal) {
            return;
        }
        let dump = t.dump_threads();
        t.safe(|| calix_runtime::log::say(dump.strip_suffix('\n').unwrap_or(&dump)));
        return;
    }
    let joined = match t.java_thread() {
        Some(_) => Ok(()),
        None => t.create_java_thread(boot::system_group(t), Some("Signal Dispatcher"), true),
    };
    if let Err(thrown) =
        joined.and_then(|()| t.call_static("jdk/internal/misc/Signal", "dispatch", "(I)V", &[signal.into()]))
    {
        let class = t.catch(thrown).class(t);
        eprintln!("Calix warning: {class} occurred while dispatching SIG{}", name(signal));
    }
}
