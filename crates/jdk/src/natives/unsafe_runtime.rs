//! The rest of `Unsafe`: layout, classes and parking. And `ScopedMemoryAccess`, which guards it.

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use calix_classfile::VmAnnotations;
use calix_runtime::classes::{self, Definition};
use calix_runtime::{ClassRef, FieldRef, Handle, JavaFrame, JavaThread, LoaderRef, Thread, Throws, World};

use super::Natives;
use super::class_loader::internal_name;
use super::reflect;
use super::system::epoch_nanos;
use crate::jni::allocate_object;
use crate::snapshot::may_be_rewound;

pub(super) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/misc/Unsafe" {
        "objectFieldOffset0" => field_offset::<false>,
        "staticFieldOffset0" => field_offset::<true>,
        "objectFieldOffset1" => named_field_offset,
        "staticFieldBase0" => |t: &mut Thread, _: Handle, field: Handle| Ok(field_of(t, field, true)?.holder),
        "arrayBaseOffset0" => |t: &mut Thread, _: Handle, class: ClassRef| Ok(array(t, class)?.shape.size as i32),
        "arrayIndexScale0" => index_scale,
        "shouldBeInitialized0" => should_be_initialized,
        "ensureClassInitialized0" => |t: &mut Thread, _: Handle, class: ClassRef| class.initialize(t),
        "allocateInstance" => |t: &mut Thread, _: Handle, class: ClassRef| allocate_object(t, class),
        "defineClass0" => define_class,
        "throwException" => |t: &mut Thread, _: Handle, exception: Handle| Err::<(), _>(t.throw_object(exception)),
        "park" => park,
        "unpark" => unpark,
        "getLoadAverage0" => load_average,
    }),
    natives!("jdk/internal/misc/ScopedMemoryAccess" { "closeScope0" => close_scope }),
];

/// A method handle checks at each call for as long as this is true. One that goes into a snapshot must keep its check.
fn should_be_initialized(_: &mut Thread, _: Handle, class: ClassRef) -> bool {
    !class.is_initialized() || may_be_rewound(class)
}

fn field_of(t: &mut Thread, reflected: Handle, is_static: bool) -> Throws<FieldRef> {
    let field = Some(reflect::field_of(reflected.obj(t))).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| t.throw_plain("java/lang/IllegalArgumentException"))
}

fn field_offset<const STATIC: bool>(t: &mut Thread, _: Handle, field: Handle) -> Throws<i64> {
    let field = field_of(t, field, STATIC)?;
    if STATIC {
        field.expose(t);
    }
    Ok(field.offset.into())
}

fn named_field_offset(t: &mut Thread, _: Handle, class: ClassRef, name: Handle) -> Throws<i64> {
    let name = name.obj(t).to_symbol();
    let field = class.fields.iter().find(|field| field.name == *name);
    field.map(|field| field.offset.into()).ok_or_else(|| t.throw("java/lang/InternalError", name.to_string()))
}

fn array(t: &mut Thread, class: ClassRef) -> Throws<ClassRef> {
    if class.is_array() { Ok(class) } else { Err(t.throw("java/lang/IllegalArgumentException", "not an array class")) }
}

fn index_scale(t: &mut Thread, _: Handle, class: ClassRef) -> Throws<i32> {
    Ok(1 << array(t, class)?.shape.element_size_log2)
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_class(
    t: &mut Thread,
    _: Handle,
    name: Option<Handle>,
    bytes: Handle,
    start: i32,
    length: i32,
    loader: Option<Handle>,
    protection_domain: Option<Handle>,
) -> Throws<ClassRef> {
    let bytes = bytes.obj(t).to_vec::<u8>();
    let bytes = bytes.get(start as usize..).and_then(|rest| rest.get(..length as usize));
    let bytes = bytes.ok_or_else(|| t.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))?;
    let held = name.map(|name| internal_name(t, name));
    let name = held.as_deref().copied();
    let loader = LoaderRef::of(t, loader);
    classes::define_class(t, loader, bytes, Definition { name, protection_domain, ..Definition::default() })
}

/// `time` is a deadline in milliseconds of the epoch, or else a wait in nanoseconds, where zero means for ever.
fn park(t: &mut Thread, _: Handle, is_deadline: bool, time: i64) {
    let nanos = if is_deadline { i128::from(time) * 1_000_000 - epoch_nanos(SystemTime::now()) } else { time.into() };
    t.park((is_deadline || time != 0).then(|| Duration::from_nanos(nanos.clamp(0, i64::MAX.into()) as u64)));
}

fn unpark(t: &mut Thread, _: Handle, thread: Option<Handle>) {
    thread.inspect(|thread| JavaThread(thread.obj(t)).unpark());
}

fn load_average(t: &mut Thread, _: Handle, averages: Handle, count: i32) -> i32 {
    let mut values = [0.0; 3];
    // SAFETY: there is room for that many values.
    let count = unsafe { libc::getloadavg(values.as_mut_ptr(), count.clamp(0, 3)) };
    averages.obj(t).write_elements(0, &values[..count.max(0) as usize]);
    count
}

/// The session is marked as closed, and its memory is freed when this returns.
///
/// An access checks the mark and touches the memory within one `@Scoped` method, unless the optimizer has moved the
/// check, which deoptimization undoes. So once each thread has been seen outside all such methods, none can still be
/// acting on an earlier check.
fn close_scope(t: &mut Thread) {
    let mut suspects = t.stop_the_world(|world| {
        calix_tiers::deoptimize_scoped_accesses(world);
        accessing_threads(world)
    });
    while !suspects.is_empty() {
        t.safe(std::thread::yield_now);
        let accessing = t.stop_the_world(accessing_threads);
        suspects.retain(|id| accessing.contains(id));
    }
}

/// The ids of the other threads that are in a `@Scoped` method.
fn accessing_threads(world: &World<'_>) -> Vec<i32> {
    let find_scoped = |frame: JavaFrame| match frame.method.annotations.contains(VmAnnotations::SCOPED) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let others = world.threads().filter(|&thread| !std::ptr::eq(thread, world.caller()));
    others.filter(|thread| thread.find_frame(find_scoped).is_some()).map(Thread::os_id).collect()
}
