//! `Unsafe`'s reads and writes. A place is an offset in an object or, with no object, an address.
//!
//! Java code vouches for every place, so that is the reason for each `unsafe` block here.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use calix_runtime::{Handle, Obj, Primitive, Thread, Throws};

use super::Natives;
use crate::x86;

type Base = Option<Handle>;

pub(super) const NATIVES: &[Natives] = &[natives!("jdk/internal/misc/Unsafe" {
    "getBoolean" => get_boolean, "getBooleanVolatile" => get_boolean,
    "getByte" => get::<i8>, "getByteVolatile" => get::<i8>,
    "getChar" => get::<u16>, "getCharVolatile" => get::<u16>,
    "getShort" => get::<i16>, "getShortVolatile" => get::<i16>,
    "getInt" => get::<i32>, "getIntVolatile" => get::<i32>,
    "getLong" => get::<i64>, "getLongVolatile" => get::<i64>,
    "getFloat" => get::<f32>, "getFloatVolatile" => get::<f32>,
    "getDouble" => get::<f64>, "getDoubleVolatile" => get::<f64>,
    "getReference" => get_reference, "getReferenceVolatile" => get_reference,

    "putBoolean" => put::<i8>, "putBooleanVolatile" => put_volatile::<i8>,
    "putByte" => put::<i8>, "putByteVolatile" => put_volatile::<i8>,
    "putChar" => put::<u16>, "putCharVolatile" => put_volatile::<u16>,
    "putShort" => put::<i16>, "putShortVolatile" => put_volatile::<i16>,
    "putInt" => put::<i32>, "putIntVolatile" => put_volatile::<i32>,
    "putLong" => put::<i64>, "putLongVolatile" => put_volatile::<i64>,
    "putFloat" => put::<f32>, "putFloatVolatile" => put_volatile::<f32>,
    "putDouble" => put::<f64>, "putDoubleVolatile" => put_volatile::<f64>,
    "putReference" => put_reference::<false>, "putReferenceVolatile" => put_reference::<true>,

    "compareAndExchangeInt" => exchange::<i32>, "compareAndSetInt" => replace::<i32>,
    "compareAndExchangeLong" => exchange::<i64>, "compareAndSetLong" => replace::<i64>,
    "compareAndExchangeReference" => exchange_reference, "compareAndSetReference" => replace_reference,
    "fullFence" => |_: &mut Thread| fence(SeqCst),

    "allocateMemory0" => |t: &mut Thread, this: Handle, size: i64| reallocate(t, this, 0, size),
    "reallocateMemory0" => reallocate,
    "freeMemory0" => free,
    "setMemory0" => fill,
    "copyMemory0" => copy,
    "copySwapMemory0" => copy_swapping,
})];

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

#[inline]
fn place(t: &Thread, base: Base, offset: i64) -> *mut u8 {
    Obj::address_of(base.map(|base| base.obj(t))).wrapping_add(offset as usize) as *mut u8
}

/// Runs `access`, which may touch a mapped file that has shrunk unless all its places are `in_heap`.
#[inline]
fn guard<R>(t: &mut Thread, in_heap: bool, access: impl FnOnce() -> R + Copy) -> Throws<R> {
    // SAFETY: a closure that is `Copy` owns nothing, and those of this file make nothing that needs dropping.
    let result = if in_heap { Some(access()) } else { unsafe { x86::attempt(access) } };
    result.ok_or_else(|| t.throw_fault())
}

/// On x86 a plain load in a call of its own is a volatile one.
fn get<T: Primitive>(t: &mut Thread, _: Handle, base: Base, offset: i64) -> Throws<T> {
    let place = place(t, base, offset).cast::<Unaligned<T>>();
    // SAFETY: Java code vouches for the place.
    guard(t, base.is_some(), || unsafe { place.read_volatile() }.0)
}

fn get_boolean(t: &mut Thread, this: Handle, base: Base, offset: i64) -> Throws<bool> {
    Ok(get::<u8>(t, this, base, offset)? != 0)
}

fn put<T: Primitive>(t: &mut Thread, _: Handle, base: Base, offset: i64, value: T) -> Throws<()> {
    let place = place(t, base, offset).cast::<Unaligned<T>>();
    // SAFETY: Java code vouches for the place.
    guard(t, base.is_some(), || unsafe { place.write_volatile(Unaligned(value)) })
}

fn put_volatile<T: Primitive>(t: &mut Thread, this: Handle, base: Base, offset: i64, value: T) -> Throws<()> {
    put(t, this, base, offset, value).inspect(|()| fence(SeqCst))
}

/// A type that the processor can compare and exchange.
trait Word: Copy + PartialEq {
    /// # Safety
    /// `place` is aligned, and holds a value of this type.
    unsafe fn exchange(place: *mut u8, expected: Self, new: Self) -> Self;
}

macro_rules! words {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Word for $type {
            unsafe fn exchange(place: *mut u8, expected: $type, new: $type) -> $type {
                // SAFETY: the caller's promise.
                let word = unsafe { <$atomic>::from_ptr(place.cast()) };
                word.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
            }
        }
    )*};
}
words!(i32: AtomicI32, i64: AtomicI64);

fn exchange<T: Word>(t: &mut Thread, _: Handle, base: Base, offset: i64, expected: T, new: T) -> Throws<T> {
    let place = place(t, base, offset);
    // SAFETY: Java code vouches for the place.
    guard(t, base.is_some(), || unsafe { T::exchange(place, expected, new) })
}

fn replace<T: Word>(t: &mut Thread, this: Handle, base: Base, offset: i64, expected: T, new: T) -> Throws<bool> {
    Ok(exchange(t, this, base, offset, expected, new)? == expected)
}

fn get_reference(t: &mut Thread, _: Handle, base: Handle, offset: i64) -> Option<Handle> {
    t.nullable(base.obj(t).load_ref(offset as usize, SeqCst))
}

fn put_reference<const VOLATILE: bool>(t: &mut Thread, _: Handle, base: Handle, offset: i64, value: Option<Handle>) {
    let order = if VOLATILE { SeqCst } else { std::sync::atomic::Ordering::Release };
    base.obj(t).store_ref(offset as usize, value.map(|value| value.obj(t)), order);
}

fn exchange_reference(t: &mut Thread, _: Handle, base: Handle, offset: i64, expected: Base, new: Base) -> Base {
    let [expected, new] = [expected, new].map(|value| value.map(|value| value.obj(t)));
    t.nullable(base.obj(t).exchange_ref(offset as usize, expected, new))
}

fn replace_reference(t: &mut Thread, _: Handle, base: Handle, offset: i64, expected: Base, new: Base) -> bool {
    let [expected, new] = [expected, new].map(|value| value.map(|value| value.obj(t)));
    base.obj(t).exchange_ref(offset as usize, expected, new) == expected
}

fn reallocate(_: &mut Thread, _: Handle, address: i64, size: i64) -> i64 {
    // SAFETY: Java code passes zero or a block that it has allocated.
    unsafe { libc::realloc(address as *mut c_void, size as usize) as i64 }
}

fn free(_: &mut Thread, _: Handle, address: i64) {
    // SAFETY: Java code passes a block that it has allocated.
    unsafe { libc::free(address as *mut c_void) }
}

fn fill(t: &mut Thread, _: Handle, base: Base, offset: i64, size: i64, value: i8) -> Throws<()> {
    let start = place(t, base, offset);
    // SAFETY: Java code vouches for the range.
    guard(t, base.is_some(), || unsafe { start.write_bytes(value as u8, size as usize) })
}

fn copy(t: &mut Thread, _: Handle, source: Base, from: i64, target: Base, to: i64, size: i64) -> Throws<()> {
    let (from, to) = (place(t, source, from), place(t, target, to));
    // SAFETY: Java code vouches for both ranges.
    guard(t, source.and(target).is_some(), || unsafe { ptr::copy(from, to, size as usize) })
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn copy_swapping(
    t: &mut Thread,
    this: Handle,
    source: Base,
    from: i64,
    target: Base,
    to: i64,
    size: i64,
    element_size: i64,
) -> Throws<()> {
    fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }

    copy(t, this, source, from, target, to, size)?;
    let start = place(t, target, to);
    let reverse = match element_size {
        2 => reverse_each::<2>,
        4 => reverse_each::<4>,
        _ => reverse_each::<8>,
    };
    // SAFETY: Java code vouches for the range.
    guard(t, target.is_some(), || reverse(unsafe { std::slice::from_raw_parts_mut(start, size as usize) }))
}
