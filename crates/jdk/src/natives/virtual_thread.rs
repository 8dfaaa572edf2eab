//! `java.lang.VirtualThread` and `jdk.internal.vm.Continuation`. The tiers supply the natives that switch stacks.

use calix_runtime::{Thread, flags};

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/vm/ContinuationSupport" { "isSupported0" => |_: &mut Thread| flags().continuations }),
    natives!("jdk/internal/vm/Continuation" {
        "pin" => |t: &mut Thread| t.add_pins(1),
        "unpin" => |t: &mut Thread| t.add_pins(-1),
        "isPinned0" => |t: &mut Thread| t.pinning().map_or(0, |reason| reason as i32),
    }),
    natives!("java/lang/VirtualThread" {
        "takeVirtualThreadListToUnblock" => Thread::await_unblocked_threads,
        // These tell a debugger or the flight recorder, and Calix has neither.
        "notifyJvmtiStart" => |_: &mut Thread| (),
        "notifyJvmtiEnd" => |_: &mut Thread| (),
        "notifyJvmtiMount" => |_: &mut Thread| (),
        "notifyJvmtiUnmount" => |_: &mut Thread| (),
        "notifyJvmtiDisableSuspend" => |_: &mut Thread| (),
        "postPinnedEvent" => |_: &mut Thread| (),
    }),
];
