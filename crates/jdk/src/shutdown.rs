//! The end of the VM.

use calix_runtime::{Counter, Thread, flags};

use crate::application_layer;

/// `DestroyJavaVM`: waits for the threads that keep the VM alive, then runs the shutdown hooks.
pub(crate) fn finish(t: &mut Thread) {
    t.take_pending_exception();
    t.await_last_user_thread();
    if let Err(thrown) = t.call_static("java/lang/Shutdown", "shutdown", "()V", &[]) {
        t.catch(thrown);
    }
    wind_up();
    application_layer::leave(t);
}

/// `Runtime.halt`, which `System.exit` calls after the hooks. No Java code runs while C's exit handlers do.
pub(crate) fn halt(t: &mut Thread, status: i32) {
    wind_up();
    let status = t.safe(|| calix_explain::conclude(status));
    application_layer::leave(t);
    t.stop_the_world(|_| crate::host::exit(status))
}

fn wind_up() {
    crate::attach::remove_socket();
    crate::attach::listing::withdraw();
    if flags().print_counters {
        Counter::ALL.iter().for_each(|counter| eprintln!("{counter:?}: {}", counter.get()));
    }
}
