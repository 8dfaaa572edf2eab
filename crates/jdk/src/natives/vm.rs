//! What the JDK's internal classes ask of the VM: its features, its signals and its counters.

use std::ops::ControlFlow;
use std::time::SystemTime;

use calix_runtime::{Handle, Thread, Throws, flags};

use super::Natives;
use super::build::string_array;
use super::system::{epoch_nanos, nano_time};
use crate::jni::new_direct_buffer;
use crate::options::{container, options};
use crate::signals;

pub(super) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/misc/VM" {
        // The library's version registers `getNanoTimeAdjustment`.
        "initialize" => |_: &mut Thread| (),
        "getNanoTimeAdjustment" => nanos_since,
        "getRuntimeArguments" => input_arguments,
        "latestUserDefinedLoader0" => latest_user_defined_loader,
    }),
    // There is no archive of classes, in use or being written.
    natives!("jdk/internal/misc/CDS" {
        "getCDSConfigStatus" => |_: &mut Thread| 0,
        "initializeFromArchive" => |_: &mut Thread| (),
        "getRandomSeedForDumping" => |_: &mut Thread| 0i64,
    }),
    natives!("jdk/internal/misc/PreviewFeatures" { "isPreviewEnabled" => |_: &mut Thread| flags().enable_preview }),
    natives!("jdk/internal/vm/VMSupport" {
        "getVMTemporaryDirectory" => |t: &mut Thread| t.new_string("/tmp"),
        "initAgentProperties" => |_: &mut Thread, properties: Handle| properties,
    }),
    natives!("jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => |_: &mut Thread| !options().ignore_container,
        "isContainerized0" => |t: &mut Thread| !options().ignore_container && t.safe(container::is_limited),
    }),
    natives!("jdk/internal/misc/Signal" {
        "findSignal0" => |t: &mut Thread, name: Handle| signals::number(&name.obj(t).to_rust_string()).unwrap_or(-1),
        "handle0" => handle_signal,
        "raise0" => raise_signal,
    }),
    natives!("jdk/internal/perf/Perf" {
        "createLong" => create_counter,
        "createByteArray" => create_text,
        "highResCounter" => |_: &mut Thread| nano_time(),
        "highResFrequency" => |_: &mut Thread| 1_000_000_000i64,
    }),
];

/// The nanoseconds from `seconds` after the epoch until now, or -1 if those are more than 32 bits of seconds apart.
fn nanos_since(_: &mut Thread, seconds: i64) -> i64 {
    const SECOND: i128 = 1_000_000_000;
    let nanos = epoch_nanos(SystemTime::now()) - i128::from(seconds) * SECOND;
    if nanos.div_euclid(SECOND).abs() < 1 << 32 { nanos as i64 } else { -1 }
}

pub(super) fn input_arguments(t: &mut Thread) -> Throws<Handle> {
    string_array(t, &options().input_arguments)
}

fn latest_user_defined_loader(t: &mut Thread) -> Option<Handle> {
    let loader = t.find_frame(|frame| match frame.method.holder.loader {
        loader if loader.is_privileged => ControlFlow::Continue(()),
        loader => ControlFlow::Break(loader),
    });
    loader?.object?.handle(t)
}

fn handle_signal(_: &mut Thread, signal: i32, handler: i64) -> i64 {
    signals::hand_to_java(signal, handler as usize).map_or(-1, |previous| previous as i64)
}

fn raise_signal(t: &mut Thread, signal: i32) {
    // SAFETY: `raise` has no preconditions.
    t.safe(|| unsafe { libc::raise(signal) });
}

fn create_counter(t: &mut Thread, _: Handle, _name: Handle, _kind: i32, _unit: i32, value: i64) -> Throws<Handle> {
    new_counter_buffer(t, value.to_ne_bytes().to_vec())
}

fn create_text(
    t: &mut Thread,
    _: Handle,
    _name: Handle,
    _kind: i32,
    _unit: i32,
    text: Handle,
    room: i32,
) -> Throws<Handle> {
    let mut bytes = text.obj(t).to_vec::<u8>();
    bytes.resize(usize::try_from(room).unwrap_or(0), 0);
    new_counter_buffer(t, bytes)
}

/// A counter lives as long as the process. No other process can read it.
fn new_counter_buffer(t: &mut Thread, bytes: Vec<u8>) -> Throws<Handle> {
    let bytes = bytes.leak();
    new_direct_buffer(t, bytes.as_mut_ptr() as i64, bytes.len() as i64)
}
