//! How a thread gets its `java.lang.Thread`, runs, and ends.

use std::sync::{Condvar, Mutex, mpsc};

use super::{JavaThread, ThreadStatus, spawn};
use crate::classes::boot_class;
use crate::{Global, Handle, Thread, Throws, Value, flags};

/// How many threads have a `java.lang.Thread`.
#[derive(Clone, Copy)]
pub struct ThreadCounts {
    pub live: usize,
    pub daemons: usize,
    pub peak: usize,
    pub started: u64,
}

static COUNTS: Mutex<ThreadCounts> = Mutex::new(ThreadCounts { live: 0, daemons: 0, peak: 0, started: 0 });
static THREAD_ENDED: Condvar = Condvar::new();

/// Runs `access` on the counts. It may reset the peak.
pub fn thread_counts<R>(access: impl FnOnce(&mut ThreadCounts) -> R) -> R {
    access(&mut COUNTS.lock().unwrap())
}

impl Thread {
    /// `Thread.start`. The new thread is alive when this returns.
    pub fn start_thread(&mut self, thread: Handle) -> Throws<()> {
        let java_thread = JavaThread(thread.obj(self));
        if java_thread.status() != ThreadStatus::New {
            return Err(self.throw_plain("java/lang/IllegalThreadStateException"));
        }
        let name = java_thread.name().replace('\0', "");
        let stack_size = java_thread.stack_size().unwrap_or(flags().thread_stack_size);
        let (object, jni_functions) = (Global::new(java_thread.0), self.jni_functions.get());
        let (report_start, started) = mpsc::sync_channel(1);
        let body = move || {
            let t = Thread::attach();
            t.jni_functions.set(jni_functions);
            let thread = object.handle(t);
            drop(object);
            t.adopt(thread);
            t.become_alive();
            report_start.send(()).expect("the starter waits");
            let _left_pending = t.call_method("run", "()V", &[thread.into()]);
            t.end_java_thread();
            t.detach();
        };
        if self.safe(|| spawn(name, stack_size, body).is_ok() && started.recv().is_ok()) {
            return Ok(());
        }
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        Err(self.throw("java/lang/OutOfMemoryError", message))
    }

    /// Makes a `java.lang.Thread` for a thread that Java did not start: the main thread, or one that JNI attaches.
    pub fn create_java_thread(&mut self, group: Handle, name: Option<&str>, daemon: bool) -> Throws<()> {
        let class = boot_class(self, "java/lang/Thread")?;
        class.initialize(self)?;
        let thread = self.new_instance(class)?;
        // The constructor knows an attaching thread by its being current already.
        self.adopt(thread);
        let (descriptor, last) = match name {
            Some(name) => ("(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", self.new_string(name)?.into()),
            None => ("(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", Value::Ref(None)),
        };
        self.call(class.method("<init>", descriptor), &[thread.into(), group.into(), last])?;
        JavaThread(thread.obj(self)).set_daemon(daemon);
        self.become_alive();
        Ok(())
    }

    /// Reports a pending exception as uncaught, ends the `java.lang.Thread`, and wakes those who join it.
    pub fn end_java_thread(&mut self) {
        let Some(java_thread) = self.carrier_thread() else { return };
        let (thread, is_daemon) = (self.handle(java_thread.0), java_thread.is_daemon());
        if let Some(exception) = self.take_pending_exception() {
            self.dispatch_uncaught(thread, exception);
        }
        let exit = boot_class(self, "java/lang/Thread").map(|class| class.method("exit", "()V"));
        if let Err(thrown) = exit.and_then(|exit| self.call(exit, &[thread.into()])) {
            self.catch(thrown);
        }
        self.release_monitors();
        // Whoever returns from `join` must not count this thread.
        thread_counts(|counts| {
            counts.live -= 1;
            counts.daemons -= usize::from(is_daemon);
        });
        self.synchronized(thread, |t| {
            t.set_status(ThreadStatus::Terminated);
            JavaThread(thread.obj(t)).set_parker(None);
            t.monitor_notify_all(thread).expect("the monitor is held");
        });
        self.current.set(None);
        self.carrier.set(None);
        THREAD_ENDED.notify_all();
    }

    /// Blocks until no thread but the caller keeps the VM alive.
    pub fn await_last_user_thread(&mut self) {
        let own = usize::from(self.carrier_thread().is_some_and(|thread| !thread.is_daemon()));
        self.safe(|| {
            drop(THREAD_ENDED.wait_while(COUNTS.lock().unwrap(), |counts| counts.live - counts.daemons > own))
        });
    }

    fn adopt(&self, thread: Handle) {
        self.current.set(Some(thread.obj(self)));
        self.carrier.set(Some(thread.obj(self)));
        JavaThread(thread.obj(self)).set_parker(Some(self.parker));
    }

    fn become_alive(&self) {
        self.set_status(ThreadStatus::Runnable);
        let is_daemon = self.carrier_thread().is_some_and(JavaThread::is_daemon);
        thread_counts(|counts| {
            counts.live += 1;
            counts.daemons += usize::from(is_daemon);
            counts.peak = counts.peak.max(counts.live);
            counts.started += 1;
        });
    }

    fn dispatch_uncaught(&mut self, thread: Handle, exception: Handle) {
        let dispatch = boot_class(self, "java/lang/Thread");
        let dispatch = dispatch.map(|class| class.method("dispatchUncaughtException", "(Ljava/lang/Throwable;)V"));
        if let Err(thrown) = dispatch.and_then(|dispatch| self.call(dispatch, &[thread.into(), exception.into()])) {
            let (class, name) = (self.catch(thrown).class(self), JavaThread(thread.obj(self)).name());
            eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
        }
    }
}
