//! `System`, `Shutdown`, and the small natives of `java.lang` that have no family.

use std::time::{SystemTime, UNIX_EPOCH};

use calix_runtime::classes::boot_class;
use calix_runtime::{BasicType, ClassRef, Handle, Thread, Throws, well_known};

use super::Natives;
use super::build::{Fields, string_array};
use crate::options::options;
use crate::{properties, shutdown};

pub(super) const NATIVES: &[Natives] = &[
    natives!("java/lang/System" {
        "arraycopy" => Thread::array_copy,
        "identityHashCode" => |t: &mut Thread, object: Option<Handle>| object.map_or(0, |o| t.identity_hash(o.obj(t))),
        "nanoTime" => |_: &mut Thread| nano_time(),
        "currentTimeMillis" => |_: &mut Thread| current_millis(),
    }),
    natives!("jdk/internal/util/SystemProps$Raw" { "vmProperties" => vm_properties }),
    natives!("java/lang/Runtime" { "availableProcessors" => available_processors }),
    natives!("java/lang/Shutdown" {
        // Only the flight recorder has work to do here.
        "beforeHalt" => |_: &mut Thread| (),
        "halt0" => shutdown::halt,
    }),
    natives!("java/lang/String" { "intern" => |t: &mut Thread, this: Handle| t.handle(t.intern(this.obj(t))) }),
    natives!("java/lang/Float" {
        "floatToRawIntBits" => |_: &mut Thread, value: f32| value.to_bits() as i32,
        "intBitsToFloat" => |_: &mut Thread, bits: i32| f32::from_bits(bits as u32),
    }),
    natives!("java/lang/Double" {
        "doubleToRawLongBits" => |_: &mut Thread, value: f64| value.to_bits() as i64,
        "longBitsToDouble" => |_: &mut Thread, bits: i64| f64::from_bits(bits as u64),
    }),
    natives!("java/lang/Class" { "desiredAssertionStatus0" => wants_assertions }),
    natives!("java/lang/ClassLoader" { "retrieveDirectives" => assertion_directives }),
];

pub(crate) fn nano_time() -> i64 {
    clock_nanos(libc::CLOCK_MONOTONIC).expect("the monotonic clock always exists")
}

fn current_millis() -> i64 {
    clock_nanos(libc::CLOCK_REALTIME).expect("the wall clock always exists").div_euclid(1_000_000)
}

pub(super) fn clock_nanos(clock: libc::clockid_t) -> Option<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid, and a bad clock is an error.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0).then_some(time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

pub(super) fn epoch_nanos(time: SystemTime) -> i128 {
    time.duration_since(UNIX_EPOCH)
        .map_or_else(|early| -(early.duration().as_nanos() as i128), |t| t.as_nanos() as i128)
}

pub(super) fn available_processors(t: &mut Thread) -> i32 {
    t.safe(|| options().processors()) as i32
}

fn vm_properties(t: &mut Thread) -> Throws<Handle> {
    string_array(t, &properties::all().into_iter().flat_map(|(key, value)| [key, value]).collect::<Vec<_>>())
}

fn wants_assertions(_: &mut Thread, class: ClassRef) -> bool {
    !class.is_primitive() && options().assertions.are_enabled(&class.external_name(), class.loader.is_boot())
}

fn assertion_directives(t: &mut Thread) -> Throws<Handle> {
    let assertions = &options().assertions;
    let class = boot_class(t, "java/lang/AssertionStatusDirectives")?;
    let directives = Fields(t.construct(class, "()V", &[])?);
    for (entries, names_field, values_field) in
        [(&assertions.classes, "classes", "classEnabled"), (&assertions.packages, "packages", "packageEnabled")]
    {
        let (names, values): (Vec<_>, Vec<_>) = entries.iter().map(|(name, on)| (name, u8::from(*on))).unzip();
        let names = string_array(t, &names)?;
        let values = t.new_array_from(well_known().primitive_array(BasicType::Boolean), &values)?;
        directives.set_ref(t, names_field, Some(names));
        directives.set_ref(t, values_field, Some(values));
    }
    directives.set(t, "deflt", u8::from(assertions.by_default));
    Ok(directives.0)
}
