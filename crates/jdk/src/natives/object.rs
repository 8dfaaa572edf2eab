//! `java.lang.Object`. The tiers supply `wait0`, which may unmount a virtual thread.

use calix_runtime::{Handle, Thread};

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[natives!("java/lang/Object" {
    "getClass" => |t: &mut Thread, this: Handle| this.class(t),
    "hashCode" => |t: &mut Thread, this: Handle| t.identity_hash(this.obj(t)),
    "clone" => Thread::clone_object,
    "notify" => Thread::monitor_notify,
    "notifyAll" => Thread::monitor_notify_all,
})];
