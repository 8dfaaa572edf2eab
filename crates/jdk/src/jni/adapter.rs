//! Makes a C function of `fn(&mut Thread, A, B, …) -> R`.

use std::ffi::{CStr, c_char};
use std::mem::offset_of;
use std::ptr;

use calix_runtime::{ClassRef, FieldRef, Handle, HandleMark, MethodRef, Obj, Root, Thread, Throws, Value};

use crate::x86::CResult;

/// A `JNIEnv*`. C code has only that of its own thread, and is safe while it runs.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Env(*mut Thread);

impl Env {
    pub(super) fn of(thread: *mut Thread) -> Env {
        Env(thread.wrapping_byte_add(offset_of!(Thread, jni_functions)))
    }

    pub(super) fn address(self) -> usize {
        self.0 as usize
    }

    /// Runs `body` in the VM, in the scope of the native code.
    #[inline]
    pub(super) fn enter<R>(self, body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: JNI's rules, as this type states them.
        unsafe { Thread::from_native(self.0.wrapping_byte_sub(offset_of!(Thread, jni_functions)), body) }
    }

    /// Runs `body` in a scope of its own. An exception that was pending is set aside meanwhile.
    #[inline]
    pub(super) fn run<R: ToC>(self, body: impl FnOnce(&mut Thread) -> Throws<R>) -> R::C {
        self.enter(|t| {
            let scope = t.open_scope();
            let earlier = t.take_pending_exception();
            let result = body(t);
            if let (Some(earlier), Ok(_)) = (earlier, &result) {
                let _pending_again = t.throw_object(earlier);
            }
            result.leave(t, scope)
        })
    }
}

/// A `jobject` of any kind.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct JObject(pub(super) usize);

impl JObject {
    pub(super) const NULL: JObject = JObject(0);

    #[inline]
    pub(super) fn local(handle: Option<Handle>) -> JObject {
        JObject(handle.map_or(0, |handle| handle.as_ptr() as usize))
    }

    /// A weak reference is made strong for the current scope.
    #[inline]
    pub(super) fn resolve(self, t: &Thread) -> Option<Handle> {
        match Root::at(self.0) {
            Some(root) => root.handle(t),
            // SAFETY: any other reference that native code may use is null or local.
            None => unsafe { Handle::from_root(self.0 as *const usize) },
        }
    }

    /// Ends `scope`, and gives the outer one a reference to `object`.
    #[inline]
    pub(super) fn escaping(object: Option<Obj<'_>>, t: &Thread, scope: HandleMark) -> JObject {
        t.close_scope(scope);
        JObject::local(t.nullable(object))
    }
}

/// A type that a JNI function can take.
pub(super) trait FromC: Sized {
    type C;

    fn from_c(t: &mut Thread, raw: Self::C) -> Throws<Self>;
}

/// A type that a JNI function can return.
pub(super) trait ToC {
    type C;
    /// What C gets when an exception is pending.
    const FAILURE: Self::C;

    /// Converts the value, and closes the function's scope.
    fn leave(self, t: &Thread, scope: HandleMark) -> Self::C;
}

/// The result of the functions that return zero or, if they throw, `JNI_ERR`.
pub(super) struct Success;

macro_rules! unconverted {
    ($($(@$generic:ident)? $type:ty = $failure:expr;)*) => {$(
        impl$(<$generic>)? FromC for $type {
            type C = Self;

            #[inline]
            fn from_c(_: &mut Thread, raw: Self) -> Throws<Self> {
                Ok(raw)
            }
        }

        impl$(<$generic>)? ToC for $type {
            type C = Self;
            const FAILURE: Self = $failure;

            #[inline]
            fn leave(self, t: &Thread, scope: HandleMark) -> Self {
                t.close_scope(scope);
                self
            }
        }
    )*};
}

unconverted! {
    () = (); bool = false; u8 = 0; i8 = 0; u16 = 0; i16 = 0; i32 = 0; i64 = 0; f32 = 0.0; f64 = 0.0;
    JObject = JObject::NULL;
    @T *const T = ptr::null();
    @T *mut T = ptr::null_mut();
}

macro_rules! parameters {
    ($($type:ty: |$t:pat_param, $raw:ident: $c:ty| $convert:expr;)*) => {$(
        impl FromC for $type {
            type C = $c;

            #[inline]
            fn from_c($t: &mut Thread, $raw: $c) -> Throws<Self> {
                $convert
            }
        }
    )*};
}

parameters! {
    Option<Handle>: |t, raw: JObject| Ok(raw.resolve(t));
    Handle: |t, raw: JObject| t.non_null(raw.resolve(t));
    ClassRef: |t, raw: JObject| Handle::from_c(t, raw).map(|mirror| ClassRef::of_mirror(mirror.obj(t)));
    // SAFETY: an id is the address of a record.
    MethodRef: |_, raw: usize| Ok(unsafe { MethodRef::from_address(raw as u32) });
    // SAFETY: an id is the address of a record.
    FieldRef: |_, raw: usize| Ok(unsafe { FieldRef::from_address(raw as u32) });
    // SAFETY: C passes null or a string that outlives the call.
    Option<&CStr>: |_, raw: *const c_char| Ok((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }));
    &CStr: |t, raw: *const c_char| Option::from_c(t, raw).and_then(|text: Option<&CStr>| t.non_null(text));
}

macro_rules! results {
    ($($type:ty => $c:ty = $failure:expr, |$value:pat_param, $t:ident, $scope:ident| $leave:expr;)*) => {$(
        impl ToC for $type {
            type C = $c;
            const FAILURE: $c = $failure;

            #[inline]
            fn leave(self, $t: &Thread, $scope: HandleMark) -> $c {
                let $value = self;
                $leave
            }
        }
    )*};
}

results! {
    Handle => JObject = JObject::NULL, |handle, t, scope| JObject::escaping(Some(handle.obj(t)), t, scope);
    ClassRef => JObject = JObject::NULL, |class, t, scope| JObject::escaping(Some(class.mirror_object(t)), t, scope);
    MethodRef => i64 = 0, |method, t, scope| i64::from(method.address()).leave(t, scope);
    FieldRef => i64 = 0, |field, t, scope| i64::from(field.address()).leave(t, scope);
    Success => i32 = jni_sys::JNI_ERR, |_, t, scope| jni_sys::JNI_OK.leave(t, scope);
    // The result is in both registers, so one function serves every type.
    Value => CResult = CResult { integer: 0, float: 0.0 }, |value, t, scope| {
        let integer = match value {
            Value::Ref(handle) => handle.leave(t, scope).0 as u64,
            _ => (value.to_bits(t) as i64).leave(t, scope) as u64,
        };
        CResult { integer, float: f64::from_bits(integer) }
    };
}

impl<R: ToC> ToC for Option<R> {
    type C = R::C;
    const FAILURE: R::C = R::FAILURE;

    #[inline]
    fn leave(self, t: &Thread, scope: HandleMark) -> R::C {
        match self {
            Some(value) => value.leave(t, scope),
            None => {
                t.close_scope(scope);
                R::FAILURE
            }
        }
    }
}

impl<R: ToC> ToC for Throws<R> {
    type C = R::C;
    const FAILURE: R::C = R::FAILURE;

    #[inline]
    fn leave(self, t: &Thread, scope: HandleMark) -> R::C {
        self.ok().leave(t, scope)
    }
}

/// A function item that can stand in the JNI table. `P` is the tuple of its parameters.
pub(super) trait JniFunction<P> {
    /// The address of the C function.
    fn address(self) -> usize;
}

macro_rules! arities {
    () => { arities!(@one); };
    ($raw:ident: $type:ident, $($rest:tt)*) => { arities!(@one $raw: $type, $($rest)*); arities!($($rest)*); };
    (@one $($raw:ident: $type:ident,)*) => {
        impl<Body, R, $($type: FromC),*> JniFunction<($($type,)*)> for Body
        where
            Body: Copy + Fn(&mut Thread, $($type),*) -> Throws<R>,
            R: ToC,
        {
            fn address(self) -> usize {
                extern "C" fn adapter<Body, R, $($type: FromC),*>(env: Env, $($raw: $type::C),*) -> R::C
                where
                    Body: Copy + Fn(&mut Thread, $($type),*) -> Throws<R>,
                    R: ToC,
                {
                    const { assert!(size_of::<Body>() == 0) };
                    // SAFETY: the type has no bytes, is `Copy`, and `address` was given a value of it.
                    let body: Body = unsafe { std::mem::zeroed() };
                    env.run(|t| {
                        $(let $raw = $type::from_c(t, $raw)?;)*
                        body(t, $($raw),*)
                    })
                }
                adapter::<Body, R, $($type),*> as *const () as usize
            }
        }
    };
}

arities!(a: A, b: B, c: C, d: D,);
