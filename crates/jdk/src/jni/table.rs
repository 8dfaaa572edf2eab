//! The table that every `JNIEnv` points to.

use std::mem::offset_of;
use std::sync::LazyLock;

use calix_runtime::{BasicType, Thread};
use jni_sys::{JNI_OK, JNI_VERSION_24, JNINativeInterface__24 as Interface};

use super::adapter::{Env, JniFunction};
use super::fields::{self, FieldValue, Object};
use super::{arrays, calls, classes, exceptions, invocation, references, strings};

const LENGTH: usize = size_of::<Interface>() / size_of::<usize>();

struct Table([usize; LENGTH]);

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table([0; LENGTH]);
    table.add_single_functions();
    table.add_calls();
    table.add_fields();
    table.add_primitive_arrays();
    table
});

/// Gives a thread its `JNIEnv`.
pub(super) fn install(t: &Thread) {
    t.jni_functions.set(TABLE.0.as_ptr() as usize);
}

macro_rules! slot {
    ($name:ident) => {
        offset_of!(Interface, $name) / size_of::<usize>()
    };
}

/// `Name => function` takes a typed function, and `Name, C function` one that is a C function already.
macro_rules! fill {
    ($table:ident; $($name:ident $(=> $typed:expr)? $(, C $raw:expr)?;)*) => {$(
        $table.0[slot!($name)] = $(JniFunction::address($typed))? $($raw as *const () as usize)?;
    )*};
}

impl Table {
    fn add_single_functions(&mut self) {
        extern "C" fn version(_: Env) -> i32 {
            JNI_VERSION_24
        }

        extern "C" fn java_vm(_: Env, result: &mut usize) -> i32 {
            *result = invocation::java_vm();
            JNI_OK
        }

        fill! { self;
            GetVersion, C version;
            GetJavaVM, C java_vm;

            DefineClass => classes::define;
            FindClass => classes::find;
            GetSuperclass => classes::superclass;
            IsAssignableFrom => classes::is_assignable;
            GetObjectClass => classes::class_of;
            IsInstanceOf => classes::is_instance;
            GetModule => classes::module;
            IsVirtualThread => classes::is_virtual_thread;
            GetMethodID => classes::method_id::<false>;
            GetStaticMethodID => classes::method_id::<true>;
            GetFieldID => classes::field_id::<false>;
            GetStaticFieldID => classes::field_id::<true>;
            FromReflectedMethod => classes::from_reflected_method;
            FromReflectedField => classes::from_reflected_field;
            ToReflectedMethod => classes::to_reflected_method;
            ToReflectedField => classes::to_reflected_field;
            RegisterNatives => classes::register_natives;
            UnregisterNatives => classes::unregister_natives;
            AllocObject => calls::allocate_object;

            Throw, C exceptions::throw;
            ThrowNew, C exceptions::throw_new;
            ExceptionCheck, C exceptions::is_pending;
            ExceptionOccurred, C exceptions::pending;
            ExceptionDescribe, C exceptions::describe;
            ExceptionClear, C exceptions::clear;
            FatalError => exceptions::fatal_error;

            PushLocalFrame, C references::push_local_frame;
            PopLocalFrame, C references::pop_local_frame;
            EnsureLocalCapacity, C references::ensure_local_capacity;
            NewLocalRef => references::new_local;
            DeleteLocalRef, C references::delete_local;
            NewGlobalRef => references::new_global;
            DeleteGlobalRef => references::delete_global;
            NewWeakGlobalRef => references::new_weak;
            DeleteWeakGlobalRef => references::delete_global;
            GetObjectRefType, C references::kind;
            IsSameObject => references::are_same;
            MonitorEnter => references::enter_monitor;
            MonitorExit => references::exit_monitor;

            NewString => strings::new;
            NewStringUTF => strings::new_from_utf;
            GetStringLength => strings::length;
            GetStringUTFLength => strings::utf_length;
            GetStringUTFLengthAsLong => strings::long_utf_length;
            GetStringChars => strings::chars;
            GetStringCritical => strings::chars;
            GetStringUTFChars => strings::utf_chars;
            ReleaseStringChars => strings::release;
            ReleaseStringCritical => strings::release;
            ReleaseStringUTFChars => strings::release;
            GetStringRegion => strings::region;
            GetStringUTFRegion => strings::utf_region;

            GetArrayLength => arrays::length;
            NewObjectArray => arrays::new_of_objects;
            GetObjectArrayElement => arrays::element;
            SetObjectArrayElement => arrays::set_element;
            NewBooleanArray => arrays::new_of_primitives::<{ BasicType::Boolean as u8 }>;
            NewByteArray => arrays::new_of_primitives::<{ BasicType::Byte as u8 }>;
            NewCharArray => arrays::new_of_primitives::<{ BasicType::Char as u8 }>;
            NewShortArray => arrays::new_of_primitives::<{ BasicType::Short as u8 }>;
            NewIntArray => arrays::new_of_primitives::<{ BasicType::Int as u8 }>;
            NewLongArray => arrays::new_of_primitives::<{ BasicType::Long as u8 }>;
            NewFloatArray => arrays::new_of_primitives::<{ BasicType::Float as u8 }>;
            NewDoubleArray => arrays::new_of_primitives::<{ BasicType::Double as u8 }>;
            GetPrimitiveArrayCritical => arrays::get_critical;
            ReleasePrimitiveArrayCritical => arrays::release_critical;
            NewDirectByteBuffer => arrays::new_direct_buffer;
            GetDirectBufferAddress => arrays::direct_buffer_address;
            GetDirectBufferCapacity => arrays::direct_buffer_capacity;
        }
    }

    /// Each kind of call has its three forms for each of ten types of result.
    fn add_calls(&mut self) {
        self.repeat(slot!(CallObjectMethod), 10, &calls::virtual_forms());
        self.repeat(slot!(CallNonvirtualObjectMethod), 10, &calls::exact_forms());
        self.repeat(slot!(CallStaticObjectMethod), 10, &calls::static_forms());
        self.repeat(slot!(NewObject), 1, &calls::constructor_forms());
    }

    fn add_fields(&mut self) {
        fn add<T: FieldValue>(table: &mut Table, position: usize) {
            table.0[slot!(GetObjectField) + position] = fields::get::<T>.address();
            table.0[slot!(SetObjectField) + position] = fields::set::<T>.address();
            table.0[slot!(GetStaticObjectField) + position] = fields::get_static::<T>.address();
            table.0[slot!(SetStaticObjectField) + position] = fields::set_static::<T>.address();
        }

        let types = [
            add::<Object>,
            add::<u8>,
            add::<i8>,
            add::<u16>,
            add::<i16>,
            add::<i32>,
            add::<i64>,
            add::<f32>,
            add::<f64>,
        ];
        types.iter().enumerate().for_each(|(position, add)| add(self, position));
    }

    fn add_primitive_arrays(&mut self) {
        let types = BasicType::PRIMITIVES.len();
        self.repeat(slot!(GetBooleanArrayElements), types, &[arrays::get_elements.address()]);
        self.repeat(slot!(ReleaseBooleanArrayElements), types, &[arrays::release_elements.address()]);
        self.repeat(slot!(GetBooleanArrayRegion), types, &[arrays::get_region.address()]);
        self.repeat(slot!(SetBooleanArrayRegion), types, &[arrays::set_region.address()]);
    }

    fn repeat(&mut self, first: usize, count: usize, functions: &[usize]) {
        self.0[first..]
            .chunks_exact_mut(functions.len())
            .take(count)
            .for_each(|slots| slots.copy_from_slice(functions));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserved_slots_are_empty() {
        let empty: Vec<_> = (0..LENGTH).filter(|&slot| TABLE.0[slot] == 0).collect();
        assert_eq!(empty, [0, 1, 2, 3]);
    }
}
