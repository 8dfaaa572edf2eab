//! Throwing `OutOfMemoryError` when there is no memory to make one.
//!
//! The error is made in a small overdraft of the heap's limit, so it has a stack trace. A program that keeps such
//! errors alive uses the overdraft up, and then gets one that was made at boot.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, Once, OnceLock};

use crate::log::say;
use crate::{Global, Thread, Thrown, Throws, carried};

carried! {
    static SPARE_ERROR: OnceLock<Global> = OnceLock::new();
}

#[derive(Clone, Copy)]
pub(super) enum Shortage {
    Heap,
    ArrayLength,
    Metadata,
}

impl Shortage {
    fn message(self) -> &'static str {
        match self {
            Shortage::Heap => "Java heap space",
            Shortage::ArrayLength => "Requested array size exceeds VM limit",
            Shortage::Metadata => "Metaspace",
        }
    }
}

/// Makes the spare error. Boot calls this as soon as Java code can run.
pub fn prepare_errors(t: &mut Thread) -> Throws<()> {
    let thrown = t.throw("java/lang/OutOfMemoryError", Shortage::Heap.message());
    let error = t.catch(thrown);
    // With no trace to write to, the shared error stays as it is, whoever catches it.
    for field in ["backtrace", "stackTrace", "suppressedExceptions", "cause"] {
        error.obj(t).set_ref(crate::well_known().throwable.field(field).offset, None);
    }
    error.obj(t).set(crate::well_known().throwable.field("depth").offset, 0i32);
    SPARE_ERROR.get_or_init(|| Global::new(error.obj(t)));
    Ok(())
}

impl Thread {
    #[cold]
    pub(super) fn throw_out_of_memory(&mut self, shortage: Shortage) -> Thrown {
        let Some(spare) = SPARE_ERROR.get() else {
            say("Error occurred during initialization of VM\nToo small maximum heap");
            std::process::exit(1);
        };
        self.dump_heap_if_asked(shortage);
        self.safe(|| react_as_asked(shortage));
        if self.allocator.is_making_error.replace(true) {
            return self.throw_object(spare.handle(self));
        }
        let thrown = self.throw_unconstructed(spare.obj(self).class(), Some(shortage.message()));
        self.allocator.is_making_error.set(false);
        thrown
    }

    /// Only the first error is dumped. Other threads wait for that, lest they end the process in the middle.
    fn dump_heap_if_asked(&mut self, shortage: Shortage) {
        static IS_DUE: Mutex<bool> = Mutex::new(true);
        let flags = crate::flags();
        if !flags.dump_heap_on_out_of_memory {
            return;
        }
        let mut is_due = self.safe(|| IS_DUE.lock().unwrap());
        if std::mem::take(&mut *is_due) {
            let process = std::process::id().to_string();
            let mut path = PathBuf::from(flags.heap_dump_path.replace("%p", &process));
            if flags.heap_dump_path.is_empty() || path.is_dir() {
                path.push(format!("java_pid{process}.hprof"));
            }
            say(format_args!(
                "java.lang.OutOfMemoryError: {}\nDumping heap to {} ...",
                shortage.message(),
                path.display()
            ));
            let report = self.dump_heap(&path);
            say(report.unwrap_or_else(|error| format!("Unable to create {}: {error}", path.display())));
        }
    }
}

fn react_as_asked(shortage: Shortage) {
    static FIRST_TIME: Once = Once::new();
    let (flags, error) = (crate::flags(), format_args!("java.lang.OutOfMemoryError: {}", shortage.message()));
    if let Some(command) = &flags.on_out_of_memory {
        FIRST_TIME.call_once(|| {
            let command = command.replace("%p", &std::process::id().to_string());
            say(format_args!("#\n# {error}\n#   Executing /bin/sh -c \"{command}\"..."));
            if let Err(failure) = Command::new("/bin/sh").arg("-c").arg(command).status() {
                say(format_args!("# It could not be started: {failure}"));
            }
        });
    }
    assert!(!flags.crash_on_out_of_memory, "Aborting due to {error}");
    if flags.exit_on_out_of_memory {
        say(format_args!("Terminating due to {error}"));
        std::process::exit(3);
    }
}
