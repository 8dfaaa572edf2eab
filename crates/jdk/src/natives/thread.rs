//! `java.lang.Thread`.

use std::ffi::CString;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use calix_runtime::classes::boot_class;
use calix_runtime::{Backtrace, Handle, JavaThread, Thread, Throws, well_known};

use super::Natives;
use super::stack_trace::new_trace;

pub(super) const NATIVES: &[Natives] = &[natives!("java/lang/Thread" {
    "currentThread" => |t: &mut Thread| t.java_thread().map(|thread| t.handle(thread.0)),
    "currentCarrierThread" => |t: &mut Thread| t.carrier_thread().map(|thread| t.handle(thread.0)),
    "setCurrentThread" => |t: &mut Thread, _: Handle, thread: Handle| t.set_current_thread(thread.obj(t)),
    "scopedValueCache" => |t: &mut Thread| t.nullable(t.scoped_value_cache()),
    "setScopedValueCache" => set_scoped_value_cache,
    "findScopedValueBindings" => find_scoped_value_bindings,
    "ensureMaterializedForStackWalk" => |_: &mut Thread, _: Option<Handle>| (),
    "start0" => Thread::start_thread,
    "yield0" => |t: &mut Thread| t.safe(std::thread::yield_now),
    "sleepNanos0" => sleep,
    "holdsLock" => |t: &mut Thread, object: Handle| t.holds_monitor(object.obj(t)),
    "interrupt0" => |t: &mut Thread, this: Handle| JavaThread(this.obj(t)).wake_for_interrupt(),
    // Only Windows has an event to clear.
    "clearInterruptEvent" => |_: &mut Thread| (),
    "setPriority0" => |t: &mut Thread, this: Handle, priority: i32| JavaThread(this.obj(t)).set_priority(priority),
    "setNativeName" => set_native_name,
    "getNextThreadIdOffset" => |_: &mut Thread| NEXT_THREAD_ID.as_ptr() as i64,
    "getThreads" => all_threads,
    "getStackTrace0" => stack_trace,
    "dumpThreads" => stack_traces,
})];

/// The JDK gives the main thread an id below this one.
static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

fn set_scoped_value_cache(t: &mut Thread, cache: Option<Handle>) {
    t.set_scoped_value_cache(cache.map(|cache| cache.obj(t)));
}

/// The JDK asks only when the thread's own field is null. Calix never clears that field, so nothing is bound.
fn find_scoped_value_bindings(_: &mut Thread) -> Option<Handle> {
    None
}

fn sleep(t: &mut Thread, nanoseconds: i64) -> Throws<()> {
    match u64::try_from(nanoseconds) {
        Ok(nanoseconds) => t.sleep(Duration::from_nanos(nanoseconds)),
        Err(_) => Err(t.throw("java/lang/IllegalArgumentException", "nanosecond timeout value out of range")),
    }
}

fn set_native_name(t: &mut Thread, this: Handle, name: Handle) {
    /// The kernel cuts a name here.
    const MAX_LENGTH: usize = 15;

    if t.carrier_thread() == Some(JavaThread(this.obj(t))) {
        let mut name = name.obj(t).to_mutf8();
        name.truncate(MAX_LENGTH);
        let name = CString::new(name).expect("modified UTF-8 has no zero byte");
        // SAFETY: the name is a C string.
        unsafe { libc::pthread_setname_np(libc::pthread_self(), name.as_ptr()) };
    }
}

pub(super) fn all_threads(t: &mut Thread) -> Throws<Handle> {
    let threads: Vec<_> =
        t.stop_the_world(|world| world.platform_threads().map(|(_, java)| world.caller().handle(java.0)).collect());
    let class = well_known().thread.array(t)?;
    let array = t.new_array(class, threads.len() as i32)?;
    for (index, thread) in threads.iter().enumerate() {
        array.obj(t).set_element(index, Some(thread.obj(t)));
    }
    Ok(array)
}

fn stack_trace(t: &mut Thread, this: Handle) -> Throws<Option<Handle>> {
    let trace = capture(t, &[Some(this)]).pop().flatten();
    trace.map(|trace| new_trace(t, &trace.frames)).transpose()
}

fn stack_traces(t: &mut Thread, threads: Handle) -> Throws<Handle> {
    let threads: Vec<_> = (0..threads.obj(t).length()).map(|index| t.nullable(threads.obj(t).element(index))).collect();
    let traces = capture(t, &threads);
    let class = boot_class(t, "[[Ljava/lang/StackTraceElement;")?;
    let array = t.new_array(class, traces.len() as i32)?;
    for (index, trace) in traces.iter().enumerate() {
        if let Some(trace) = trace {
            let elements = new_trace(t, &trace.frames)?;
            array.obj(t).set_element(index, Some(elements.obj(t)));
        }
    }
    Ok(array)
}

/// The stacks of those threads that are alive, all at one instant.
fn capture(t: &mut Thread, threads: &[Option<Handle>]) -> Vec<Option<Backtrace>> {
    t.stop_the_world(|world| {
        let trace_of = |wanted: Handle| {
            let activity = world.activity_of(JavaThread(wanted.obj(world.caller())));
            activity.map(|activity| Backtrace::of_stack(world.caller(), &activity.stack))
        };
        threads.iter().map(|thread| thread.and_then(trace_of)).collect()
    })
}
