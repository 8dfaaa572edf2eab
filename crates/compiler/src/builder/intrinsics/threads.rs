//! What the thread record holds.

use calix_classfile::BasicType;
use calix_ir::{Access, Kind, Node, Op, Place, Stamp};
use calix_layout::thread::{CARRIER_THREAD, CURRENT_THREAD, GUEST_LOCALS, SCOPED_VALUE_CACHE};

use super::objects::keep_alive;
use super::{Builder, Family, Invocation};
use crate::KnownClass;

pub(super) const FAMILIES: &[Family] = &[
    (
        "java/lang/Thread",
        &[
            ("currentThread", "", |b, _| thread(b, CURRENT_THREAD)),
            ("currentCarrierThread", "", |b, _| thread(b, CARRIER_THREAD)),
            ("scopedValueCache", "", |b, _| array_in_thread(b, SCOPED_VALUE_CACHE)),
            ("ensureMaterializedForStackWalk", "", keep_alive),
            ("onSpinWait", "", on_spin_wait),
        ],
    ),
    (
        GUEST_VM,
        &[
            ("threadLocals", "", |b, _| array_in_thread(b, GUEST_LOCALS)),
            ("isPending", "", |b, _| Some(b.load_guest_work())),
        ],
    ),
];

/// The natives of Calix's glue to Truffle.
pub(super) const GUEST_VM: &str = "com/oracle/truffle/runtime/hotspot/CalixVm";

fn thread(b: &mut Builder<'_>, offset: i32) -> Option<Node> {
    let stamp = Stamp::instance(b.host.known_class(KnownClass::Thread), b.e.oracle).non_null();
    Some(b.e.load(Access::plain(Place::Thread(offset), Kind::Ref), &[], stamp))
}

fn array_in_thread(b: &mut Builder<'_>, offset: i32) -> Option<Node> {
    let stamp = Stamp::instance(b.host.known_class(KnownClass::Array(BasicType::Reference)), b.e.oracle);
    Some(b.e.load(Access::plain(Place::Thread(offset), Kind::Ref), &[], stamp))
}

fn on_spin_wait(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    b.effect(Op::SpinWait, &[], None, Stamp::VOID);
    Some(b.undefined)
}
