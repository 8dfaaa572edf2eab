//! What the thread record holds.
//!
//! Its fields are plain memory, of which a call or a `monitorenter` leaves nothing known. So `currentThread` is right
//! in a `@ChangesCurrentThread` method, and `currentCarrierThread` wherever a virtual thread may have moved.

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
            ("setCurrentThread", "", |b, call| set_in_thread(b, CURRENT_THREAD, call.arguments[1])),
            ("setScopedValueCache", "", |b, call| set_in_thread(b, SCOPED_VALUE_CACHE, call.arguments[0])),
            ("ensureMaterializedForStackWalk", "", keep_alive),
            ("onSpinWait", "", on_spin_wait),
        ],
    ),
    (
        "java/lang/VirtualThread",
        &[
            ("notifyJvmtiStart", "", nothing),
            ("notifyJvmtiEnd", "", nothing),
            ("notifyJvmtiMount", "", nothing),
            ("notifyJvmtiUnmount", "", nothing),
            ("notifyJvmtiDisableSuspend", "", nothing),
        ],
    ),
    (
        GUEST_VM,
        &[
            ("threadLocals", "()[Ljava/lang/Object;", |b, _| array_in_thread(b, GUEST_LOCALS)),
            ("isPending", "()Z", |b, _| Some(b.load_guest_work())),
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

fn set_in_thread(b: &mut Builder<'_>, offset: i32, value: Node) -> Option<Node> {
    b.effect(
        Op::Store { access: Access::plain(Place::Thread(offset), Kind::Ref), barrier: false },
        &[value],
        None,
        Stamp::VOID,
    );
    Some(b.undefined)
}

fn nothing(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    Some(b.undefined)
}

fn on_spin_wait(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    b.effect(Op::SpinWait, &[], None, Stamp::VOID);
    Some(b.undefined)
}
