//! `java.lang.Object`.

use std::time::Duration;

use calix_runtime::{Handle, Thread, Throws};

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[natives!("java/lang/Object" {
    "getClass" => |t: &mut Thread, this: Handle| this.class(t),
    "hashCode" => |t: &mut Thread, this: Handle| t.identity_hash(this.obj(t)),
    "clone" => Thread::clone_object,
    "notify" => Thread::monitor_notify,
    "notifyAll" => Thread::monitor_notify_all,
    "wait0" => wait,
})];

fn wait(t: &mut Thread, this: Handle, milliseconds: i64) -> Throws<()> {
    let Ok(milliseconds) = u64::try_from(milliseconds) else {
        return Err(t.throw("java/lang/IllegalArgumentException", "timeout value is negative"));
    };
    t.monitor_wait(this, (milliseconds > 0).then(|| Duration::from_millis(milliseconds)))
}
