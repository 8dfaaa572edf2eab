//! C functions that call a method handle.

use std::sync::Mutex;

use calix_runtime::{BasicType, Global, Handle, KnownField, MethodRef, Reference, Thread, engine, well_known};
use calix_tiers::foreign::{self, Place};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{basic_types, places};
use crate::jni::invocation::attach_until_exit;
use crate::x86::{CallerRegisters, callback_entry};

/// By the address of its thunk.
static UPCALLS: Mutex<FxHashMap<usize, Box<Upcall>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

struct Upcall {
    /// Its type has only primitives.
    handle: Global,
    /// What goes in each slot after the handle's. The second slot of a wide value has nothing.
    slots: Vec<Option<Place>>,
    results: SmallVec<[Place; 2]>,
}

pub(super) fn make(t: &mut Thread, handle: Handle, _abi: Handle, registers: Handle) -> i64 {
    const CLASS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
    static ARGUMENTS: KnownField<Reference> = KnownField::new(CLASS, "argRegs");
    static RESULTS: KnownField<Reference> = KnownField::new(CLASS, "retRegs");

    let read = |field: &KnownField<Reference>| places(field.get(registers.obj(t)).expect("it is never null"));
    let handle = handle.obj(t);
    let (parameters, _) = basic_types(handle.get_ref(well_known().method_handle_type).expect("a handle has a type"));
    let fill = |(parameter, place): (BasicType, _)| [place, None].into_iter().take(parameter.slots().into());
    let upcall = Box::new(Upcall {
        handle: Global::new(handle),
        slots: parameters.into_iter().zip(read(&ARGUMENTS)).flat_map(fill).collect(),
        results: read(&RESULTS).flatten().collect(),
    });
    let Some(thunk) = foreign::new_thunk(entry as *const () as usize, &raw const *upcall as usize) else { return 0 };
    UPCALLS.lock().unwrap().insert(thunk, upcall);
    thunk as i64
}

pub(super) fn free(_: &mut Thread, thunk: i64) -> bool {
    let upcall = UPCALLS.lock().unwrap().remove(&(thunk as usize));
    // SAFETY: the thunk's arena has been closed, after which C may not call it.
    upcall.inspect(|_| unsafe { foreign::free_thunk(thunk as usize) }).is_some()
}

#[unsafe(naked)]
extern "C" fn entry() {
    callback_entry!(run)
}

/// The Java code may close the arena of its own upcall, so the record is not used once that has started.
unsafe extern "C" fn run(upcall: *const Upcall, registers: &mut CallerRegisters) {
    let thread = attach_until_exit().unwrap_or_else(|| fail("Could not attach a thread for an upcall"));
    // Two registers, each with the room of a vector.
    let mut buffer = [0u64; 4];
    // SAFETY: the thunk passes its own record.
    let (handle, slots, results) = unsafe { ((*upcall).handle.root(), &(*upcall).slots, (*upcall).results.clone()) };
    let mut arguments = SmallVec::<[u64; 16]>::from_elem(0, slots.len() + 1);
    for (argument, place) in arguments[1..].iter_mut().zip(slots) {
        *argument = match *place {
            Some(Place::ResultBuffer) => buffer.as_mut_ptr() as u64,
            // SAFETY: C has called with the signature that the upcall was made for.
            Some(place) => unsafe { registers.argument(place) },
            None => 0,
        };
    }
    let call = |t: &mut Thread| {
        let earlier = t.take_pending_exception();
        let (known, handle) = (well_known(), handle.get(t).expect("the upcall keeps its handle"));
        let entry = handle.get_ref(known.method_handle_form).and_then(|form| form.get_ref(known.lambda_form_vmentry));
        // SAFETY: the form of a handle is prepared, so its entry is a resolved method.
        let method = unsafe { MethodRef::from_address(entry.expect("it is prepared").get(known.member_name_target)) };
        arguments[0] = handle.address() as u64;
        let outcome = engine().call(t, method, &arguments);
        if outcome.thrown != 0 {
            // The JDK catches what the target throws, so the stack or the heap was too full even for that.
            fail("Unrecoverable uncaught exception encountered. The VM will now exit");
        }
        let _pending_again = earlier.map(|earlier| t.throw_object(earlier));
        outcome.bits
    };
    // SAFETY: the thread is the caller's, and is safe unless a critical function calls back, which none may.
    let bits = unsafe { Thread::from_native(thread, |t| t.scope(call)) };
    let mut offset = 0;
    for &place in &results {
        registers.set_result(place, if results.len() == 1 { bits } else { buffer[offset / 8] });
        offset += place.buffered_size();
    }
}

fn fail(reason: &str) -> ! {
    eprintln!("{reason}");
    std::process::exit(1)
}
