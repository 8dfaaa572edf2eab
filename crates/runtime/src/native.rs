//! Calls from generated code into Rust: VM natives, and the slow paths of the tiers.

use crate::{ClassRef, Handle, MethodRef, Obj, Thread, Throws, Value};

/// What the native stub calls: the thread, the argument slots in the native frame, and the method.
pub type NativeFn = unsafe extern "C" fn(&mut Thread, *mut u64, MethodRef) -> Outcome;

/// A result or an exception. It comes back in two registers, from which a stub makes the Java convention.
#[repr(C)]
pub struct Outcome {
    /// The result's bits, or the exception's address.
    pub bits: u64,
    /// 1 for an exception, or else 0.
    pub thrown: u64,
}

/// Makes a [`NativeFn`] of `fn(&mut Thread, A, B, …) -> Throws<R>`, or of one that returns `R` itself.
///
/// The parameters are the Java method's, the receiver first: `bool`, `i8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64`,
/// `Option<Handle>`, `Handle` (null throws), and `ClassRef` for a `Class`. A static method gets no class.
#[macro_export]
macro_rules! native {
    ($function:expr) => {{
        unsafe extern "C" fn adapter(t: &mut $crate::Thread, slots: *mut u64, _: $crate::MethodRef) -> $crate::Outcome {
            // SAFETY: the stub passes the slots of the method that this function was written for.
            let arguments = unsafe { $crate::Arguments::new(slots) };
            $crate::NativeBody::run($function, t, arguments)
        }
        adapter as $crate::NativeFn
    }};
}

impl Thread {
    /// Runs `body` for generated code, in a handle scope of its own.
    #[inline]
    pub fn from_java<R: Returned>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> Outcome {
        self.scope(|t| match body(t).into_bits(t) {
            Ok(bits) => Outcome { bits, thrown: 0 },
            Err(thrown) => {
                let exception = t.catch(thrown);
                Outcome { bits: exception.obj(t).address() as u64, thrown: 1 }
            }
        })
    }
}

/// The argument slots of a native frame that have not been read yet.
pub struct Arguments(*mut u64);

impl Arguments {
    /// # Safety
    /// `slots` are a native frame's, in order of rising address, and are read with the types of its descriptor.
    #[inline]
    pub unsafe fn new(slots: *mut u64) -> Arguments {
        Arguments(slots)
    }

    /// The bits of the next argument, which takes `width` slots.
    #[inline]
    pub fn next_bits(&mut self, width: usize) -> u64 {
        // SAFETY: the promise made to `new`.
        let bits = unsafe { self.0.read() };
        self.0 = self.0.wrapping_add(width);
        bits
    }

    /// The next argument, which is a reference. Its slot is a root already.
    #[inline]
    pub fn next_reference(&mut self) -> Option<Handle> {
        // SAFETY: the promise made to `new`; the walker shows the frame's references to the collector.
        let handle = unsafe { Handle::from_root(self.0.cast()) };
        self.0 = self.0.wrapping_add(1);
        handle
    }
}

/// A type that a VM native can take.
pub trait Parameter: Sized {
    fn take(t: &mut Thread, arguments: &mut Arguments) -> Throws<Self>;
}

/// A type that a VM native can return.
pub trait Returned {
    fn into_bits(self, t: &Thread) -> Throws<u64>;
}

macro_rules! primitives {
    ($($type:ty, $width:literal, $decode:expr;)*) => {$(
        impl Parameter for $type {
            #[inline]
            fn take(_: &mut Thread, arguments: &mut Arguments) -> Throws<$type> {
                Ok($decode(arguments.next_bits($width)))
            }
        }

        impl Returned for $type {
            #[inline]
            fn into_bits(self, t: &Thread) -> Throws<u64> {
                Value::from(self).into_bits(t)
            }
        }
    )*};
}

primitives! {
    bool, 1, |bits| bits as u8 != 0;
    i8, 1, |bits| bits as i8;
    u16, 1, |bits| bits as u16;
    i16, 1, |bits| bits as i16;
    i32, 1, |bits| bits as i32;
    i64, 2, |bits| bits as i64;
    f32, 1, |bits| f32::from_bits(bits as u32);
    f64, 2, f64::from_bits;
}

impl Parameter for Option<Handle> {
    #[inline]
    fn take(_: &mut Thread, arguments: &mut Arguments) -> Throws<Self> {
        Ok(arguments.next_reference())
    }
}

impl Parameter for Handle {
    #[inline]
    fn take(t: &mut Thread, arguments: &mut Arguments) -> Throws<Self> {
        t.non_null(arguments.next_reference())
    }
}

impl Parameter for Option<ClassRef> {
    #[inline]
    fn take(t: &mut Thread, arguments: &mut Arguments) -> Throws<Self> {
        Ok(arguments.next_reference().map(|mirror| ClassRef::of_mirror(mirror.obj(t))))
    }
}

impl Parameter for ClassRef {
    #[inline]
    fn take(t: &mut Thread, arguments: &mut Arguments) -> Throws<Self> {
        let class = <Option<ClassRef> as Parameter>::take(t, arguments)?;
        t.non_null(class)
    }
}

impl Returned for Value {
    #[inline]
    fn into_bits(self, t: &Thread) -> Throws<u64> {
        Ok(self.to_bits(t))
    }
}

impl Returned for () {
    #[inline]
    fn into_bits(self, _: &Thread) -> Throws<u64> {
        Ok(0)
    }
}

/// Raw bits, for slow paths that return an address outside the heap.
impl Returned for u64 {
    #[inline]
    fn into_bits(self, _: &Thread) -> Throws<u64> {
        Ok(self)
    }
}

impl Returned for Handle {
    #[inline]
    fn into_bits(self, t: &Thread) -> Throws<u64> {
        Ok(self.obj(t).address() as u64)
    }
}

impl Returned for ClassRef {
    #[inline]
    fn into_bits(self, t: &Thread) -> Throws<u64> {
        Ok(Obj::address(self.mirror_object(t)) as u64)
    }
}

impl<R: Returned> Returned for Option<R> {
    #[inline]
    fn into_bits(self, t: &Thread) -> Throws<u64> {
        self.map_or(Ok(0), |result| result.into_bits(t))
    }
}

impl<R: Returned> Returned for Throws<R> {
    #[inline]
    fn into_bits(self, t: &Thread) -> Throws<u64> {
        self?.into_bits(t)
    }
}

/// A Rust function that [`native!`] can adapt. `P` is the tuple of its parameters.
pub trait NativeBody<P> {
    fn run(self, t: &mut Thread, arguments: Arguments) -> Outcome;
}

macro_rules! arities {
    () => { arities!(@one); };
    ($first:ident $($rest:ident)*) => { arities!(@one $first $($rest)*); arities!($($rest)*); };
    (@one $($parameter:ident)*) => {
        impl<Body, R: Returned, $($parameter: Parameter),*> NativeBody<($($parameter,)*)> for Body
        where
            Body: FnOnce(&mut Thread, $($parameter),*) -> R,
        {
            #[inline]
            fn run(self, t: &mut Thread, mut _arguments: Arguments) -> Outcome {
                t.from_java(|t| -> Throws<R> {
                    #[expect(non_snake_case)]
                    let (_Unit, $($parameter,)*) = ((), $($parameter::take(t, &mut _arguments)?,)*);
                    Ok(self(t, $($parameter),*))
                })
            }
        }
    };
}

arities!(A B C D E F G H I J K);
