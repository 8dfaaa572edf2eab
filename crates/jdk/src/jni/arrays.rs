//! Arrays and direct buffers. The functions for primitive arrays work on bytes, so most serve every element type.

use std::ffi::c_void;
use std::ptr;

use calix_runtime::classes::boot_class;
use calix_runtime::{BasicType, ClassRef, Handle, KnownField, Obj, Thread, Throws, well_known};
use jni_sys::{JNI_ABORT, JNI_COMMIT};

const OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";

static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

pub(super) fn length(t: &mut Thread, array: Handle) -> Throws<i32> {
    Ok(array.obj(t).length() as i32)
}

pub(super) fn new_of_objects(
    t: &mut Thread,
    length: i32,
    component: ClassRef,
    initial: Option<Handle>,
) -> Throws<Handle> {
    let class = component.array(t)?;
    component.element().initialize(t)?;
    let array = t.new_array(class, length)?;
    if let Some(initial) = initial {
        (0..length as usize).for_each(|index| array.obj(t).set_element(index, Some(initial.obj(t))));
    }
    Ok(array)
}

pub(super) fn element(t: &mut Thread, array: Handle, index: i32) -> Throws<Option<Handle>> {
    let index = check_index(t, array, index)?;
    Ok(t.nullable(array.obj(t).element(index)))
}

pub(super) fn set_element(t: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> Throws<()> {
    let index = check_index(t, array, index)?;
    let component = array.class(t).component.expect("native code passes an array");
    if let Some(class) = value.map(|value| value.class(t)).filter(|class| !class.is_subtype_of(component)) {
        let message = format!("type mismatch: can not store {class} to {component}[{index}]");
        return Err(t.throw("java/lang/ArrayStoreException", message));
    }
    array.obj(t).set_element(index, value.map(|value| value.obj(t)));
    Ok(())
}

fn check_index(t: &mut Thread, array: Handle, index: i32) -> Throws<usize> {
    let length = array.obj(t).length();
    let checked = usize::try_from(index).ok().filter(|&index| index < length);
    checked.ok_or_else(|| t.throw(OUT_OF_BOUNDS, format!("Index {index} out of bounds for length {length}")))
}

/// `CODE` is the element type, as `newarray` names it.
pub(super) fn new_of_primitives<const CODE: u8>(t: &mut Thread, length: i32) -> Throws<Handle> {
    let element = BasicType::from_array_code(CODE).expect("the table names primitive types");
    t.new_array(well_known().primitive_array(element), length)
}

/// The bytes of `count` elements from `start` on, which stay there until the next safepoint.
fn bytes_of(array: Obj<'_>, start: usize, count: usize) -> *mut [u8] {
    let shape = &array.class().shape;
    let address = array.address() + shape.size as usize + (start << shape.element_size_log2);
    ptr::slice_from_raw_parts_mut(address as *mut u8, count << shape.element_size_log2)
}

fn all_bytes_of(array: Obj<'_>) -> *mut [u8] {
    bytes_of(array, 0, array.length())
}

fn region(t: &mut Thread, array: Handle, start: i32, count: i32) -> Throws<*mut [u8]> {
    let (length, end) = (array.obj(t).length(), i64::from(start) + i64::from(count));
    if count < 0 {
        Err(t.throw(OUT_OF_BOUNDS, format!("Length {count} is negative")))
    } else if start < 0 || end > length as i64 {
        Err(t.throw(OUT_OF_BOUNDS, format!("Array region {start}..{end} out of bounds for length {length}")))
    } else {
        Ok(bytes_of(array.obj(t), start as usize, count as usize))
    }
}

pub(super) fn get_region(t: &mut Thread, array: Handle, start: i32, count: i32, buffer: *mut u8) -> Throws<()> {
    let bytes = region(t, array, start, count)?;
    // SAFETY: the region lies in the array, and native code's buffer is as large.
    unsafe { buffer.copy_from(bytes.cast(), bytes.len()) };
    Ok(())
}

pub(super) fn set_region(t: &mut Thread, array: Handle, start: i32, count: i32, buffer: *const u8) -> Throws<()> {
    let bytes = region(t, array, start, count)?;
    // SAFETY: as for `get_region`.
    unsafe { buffer.copy_to(bytes.cast(), bytes.len()) };
    Ok(())
}

/// A copy of `bytes` that C owns, with two zero bytes after it.
pub(super) fn copy_for_c(t: &mut Thread, bytes: *const [u8], is_copy: *mut bool) -> Throws<*mut c_void> {
    // SAFETY: `calloc` has no preconditions.
    let copy = unsafe { libc::calloc(bytes.len() + 2, 1) };
    if copy.is_null() {
        return Err(t.throw("java/lang/OutOfMemoryError", "C heap space"));
    }
    // SAFETY: the callers pass live bytes, and the copy has room for them.
    unsafe { copy.copy_from(bytes.cast(), bytes.len()) };
    report(is_copy, true);
    Ok(copy)
}

fn report(is_copy: *mut bool, value: bool) {
    if !is_copy.is_null() {
        // SAFETY: native code passes null or the address of a `jboolean`.
        unsafe { is_copy.write(value) };
    }
}

pub(super) fn get_elements(t: &mut Thread, array: Handle, is_copy: *mut bool) -> Throws<*mut c_void> {
    copy_for_c(t, all_bytes_of(array.obj(t)), is_copy)
}

pub(super) fn release_elements(t: &mut Thread, array: Handle, copy: *mut c_void, mode: i32) -> Throws<()> {
    let bytes = all_bytes_of(array.obj(t));
    // SAFETY: `get_elements` made the copy from this array.
    unsafe {
        if mode != JNI_ABORT {
            copy.copy_to(bytes.cast(), bytes.len());
        }
        if mode != JNI_COMMIT {
            libc::free(copy);
        }
    }
    Ok(())
}

pub(super) fn get_critical(t: &mut Thread, array: Handle, is_copy: *mut bool) -> Throws<*mut u8> {
    t.enter_critical();
    report(is_copy, false);
    Ok(all_bytes_of(array.obj(t)).cast())
}

pub(super) fn release_critical(t: &mut Thread) -> Throws<()> {
    t.exit_critical();
    Ok(())
}

pub(crate) fn new_direct_buffer(t: &mut Thread, address: i64, capacity: i64) -> Throws<Handle> {
    let class = boot_class(t, "java/nio/DirectByteBuffer")?;
    t.construct(class, "(JJ)V", &[address.into(), capacity.into()])
}

pub(super) fn direct_buffer_address(t: &mut Thread, buffer: Option<Handle>) -> Throws<i64> {
    Ok(direct(t, buffer)?.map_or(0, |buffer| ADDRESS.get(buffer.obj(t))))
}

pub(super) fn direct_buffer_capacity(t: &mut Thread, buffer: Option<Handle>) -> Throws<i64> {
    Ok(direct(t, buffer)?.map_or(-1, |buffer| CAPACITY.get(buffer.obj(t)).into()))
}

fn direct(t: &mut Thread, buffer: Option<Handle>) -> Throws<Option<Handle>> {
    let interface = boot_class(t, "sun/nio/ch/DirectBuffer")?;
    Ok(buffer.filter(|buffer| buffer.obj(t).is_instance_of(interface)))
}
