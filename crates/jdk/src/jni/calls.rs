//! Calls from native code into Java. Each has three forms: variadic, with a `va_list`, and with an array.

use calix_runtime::{BasicType, ClassRef, Handle, MethodRef, Thread, Throws, Value};
use smallvec::SmallVec;

use super::adapter::{Env, FromC, JObject, JniFunction};
use crate::x86::{CResult, VaList, variadic_entry};

/// The arguments of a call.
trait Source {
    /// The bits of the next argument, in the low end of the result.
    ///
    /// # Safety
    /// There is one more argument, of this type.
    unsafe fn next(&mut self, basic_type: BasicType) -> u64;
}

impl Source for *mut VaList {
    unsafe fn next(&mut self, basic_type: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            match basic_type {
                BasicType::Float => ((**self).next_double() as f32).to_bits().into(),
                BasicType::Double => (**self).next_double().to_bits(),
                _ => (**self).next_integer(),
            }
        }
    }
}

/// An array of `jvalue`.
impl Source for *const u64 {
    unsafe fn next(&mut self, _: BasicType) -> u64 {
        let current = std::mem::replace(self, self.wrapping_add(1));
        // SAFETY: the caller's promise.
        unsafe { current.read_volatile() }
    }
}

/// The value of this type that C has left in the low end of `bits`.
#[inline]
pub(super) fn value_of(t: &Thread, basic_type: BasicType, bits: u64) -> Value {
    match basic_type {
        BasicType::Boolean => (bits as u8 != 0).into(),
        BasicType::Byte => (bits as i8).into(),
        BasicType::Char => (bits as u16).into(),
        BasicType::Short => (bits as i16).into(),
        BasicType::Int => (bits as i32).into(),
        BasicType::Long => (bits as i64).into(),
        BasicType::Float => f32::from_bits(bits as u32).into(),
        BasicType::Double => f64::from_bits(bits).into(),
        BasicType::Reference => JObject(bits as usize).resolve(t).into(),
        BasicType::Void => Value::Void,
    }
}

fn gather(t: &Thread, receiver: Option<Handle>, method: MethodRef, mut source: impl Source) -> SmallVec<[Value; 8]> {
    let parameters = method.signature().parameters().map(|parameter| parameter.basic_type());
    // SAFETY: native code passes what the descriptor asks for.
    let arguments = parameters.map(|basic_type| value_of(t, basic_type, unsafe { source.next(basic_type) }));
    receiver.map(Value::from).into_iter().chain(arguments).collect()
}

fn call_virtual<S: Source>(t: &mut Thread, receiver: Handle, method: MethodRef, source: S) -> Throws<Value> {
    t.call_virtual(method, &gather(t, Some(receiver), method, source))
}

fn call_exact<S: Source>(t: &mut Thread, receiver: Handle, _: JObject, method: MethodRef, source: S) -> Throws<Value> {
    t.call(method, &gather(t, Some(receiver), method, source))
}

fn call_static<S: Source>(t: &mut Thread, _: JObject, method: MethodRef, source: S) -> Throws<Value> {
    t.call(method, &gather(t, None, method, source))
}

fn new_object<S: Source>(t: &mut Thread, class: ClassRef, constructor: MethodRef, source: S) -> Throws<Value> {
    let object = allocate_object(t, class)?;
    t.call(constructor, &gather(t, Some(object), constructor, source))?;
    Ok(object.into())
}

pub(crate) fn allocate_object(t: &mut Thread, class: ClassRef) -> Throws<Handle> {
    class.check_instantiable(t, "java/lang/InstantiationException")?;
    class.initialize(t)?;
    t.new_instance(class)
}

/// Defines a function that gives the addresses of a call's three forms, in the order of the table.
macro_rules! forms {
    ($($name:ident: $body:ident($fixed:tt; $($raw:ident: $type:ty),*);)*) => {$(
        pub(super) fn $name() -> [usize; 3] {
            extern "C" fn with_list(env: Env, $($raw: <$type as FromC>::C,)* list: *mut VaList) -> CResult {
                env.run(|t| {
                    $(let $raw = <$type>::from_c(t, $raw)?;)*
                    $body(t, $($raw,)* list)
                })
            }

            #[unsafe(naked)]
            extern "C" fn variadic() {
                variadic_entry!($fixed, with_list)
            }

            [variadic as *const () as usize, with_list as *const () as usize, $body::<*const u64>.address()]
        }
    )*};
}

forms! {
    virtual_forms: call_virtual(3; receiver: Handle, method: MethodRef);
    exact_forms: call_exact(4; receiver: Handle, class: JObject, method: MethodRef);
    static_forms: call_static(3; class: JObject, method: MethodRef);
    constructor_forms: new_object(3; class: ClassRef, constructor: MethodRef);
}
