//! The little of JNI that the launcher needs.

use std::ffi::{CStr, CString};
use std::ptr::{self, NonNull};

use jni_sys::*;

use super::Bytes;

/// An exception is pending.
pub struct Thrown;

/// A local reference that is not null. The launcher makes few, and frees none.
#[derive(Clone, Copy)]
pub struct Object(NonNull<_jobject>);

#[derive(Clone, Copy)]
pub enum Argument {
    Boolean(bool),
    Int(i32),
    Long(i64),
    Object(Object),
}

/// A method's name and descriptor. The arguments of a call must match it.
pub type Signature = (&'static CStr, &'static CStr);

/// The VM, as the thread that created it sees it.
pub struct Vm {
    vm: *mut JavaVM,
    env: *mut JNIEnv,
}

/// Calls a JNI function, and checks for an exception.
macro_rules! jni {
    ($vm:ident.$function:ident($($argument:expr),*)) => {{
        // SAFETY: this is the environment's own thread, and the references are its live locals.
        let (result, has_thrown) = unsafe {
            let functions = &(**$vm.env).v1_2;
            ((functions.$function)($vm.env, $($argument),*), (functions.ExceptionCheck)($vm.env))
        };
        if has_thrown { Err(Thrown) } else { Ok(result) }
    }};
}

impl Vm {
    /// `None` if the VM refuses to start. It has said why.
    pub fn create(options: &[Bytes]) -> Option<Vm> {
        let strings: Vec<_> = options.iter().map(|option| until_nul(option)).collect();
        let as_option =
            |string: &CString| JavaVMOption { optionString: string.as_ptr().cast_mut(), extraInfo: ptr::null_mut() };
        let mut options: Vec<_> = strings.iter().map(as_option).collect();
        let mut arguments = JavaVMInitArgs {
            version: JNI_VERSION_1_2,
            nOptions: options.len() as jint,
            options: options.as_mut_ptr(),
            ignoreUnrecognized: false,
        };
        let (mut vm, mut env) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: all three pointers, and the options behind the last, are valid for the call.
        let status = unsafe { calix_jdk::JNI_CreateJavaVM(&raw mut vm, &raw mut env, (&raw mut arguments).cast()) };
        (status == JNI_OK).then_some(Vm { vm, env: env.cast() })
    }

    /// Reports a pending exception as uncaught, waits for all other user threads, and shuts the VM down.
    pub fn destroy(self) {
        // SAFETY: the VM is alive, and this thread has no Java frames.
        unsafe {
            ((**self.vm).v1_2.DetachCurrentThread)(self.vm);
            ((**self.vm).v1_2.DestroyJavaVM)(self.vm);
        }
    }

    /// Prints and clears the pending exception.
    pub fn describe(&self, _: Thrown) {
        // A second exception, from printing the first, is reported when the thread ends.
        let _ = jni!(self.ExceptionDescribe());
    }

    pub fn find_class(&self, name: &CStr) -> Result<Object, Thrown> {
        object(jni!(self.FindClass(name.as_ptr())))
    }

    pub fn static_boolean(&self, class: Object, name: &CStr) -> Result<bool, Thrown> {
        let field = jni!(self.GetStaticFieldID(class.0.as_ptr(), name.as_ptr(), c"Z".as_ptr()))?;
        jni!(self.GetStaticBooleanField(class.0.as_ptr(), field))
    }

    pub fn call_static(&self, class: Object, method: Signature, arguments: &[Argument]) -> Result<(), Thrown> {
        let (method, values) = (self.static_method(class, method)?, values(arguments));
        jni!(self.CallStaticVoidMethodA(class.0.as_ptr(), method, values.as_ptr()))
    }

    /// Calls a static method that returns an object, and never null.
    pub fn call_static_for_object(
        &self,
        class: Object,
        method: Signature,
        arguments: &[Argument],
    ) -> Result<Object, Thrown> {
        let (method, values) = (self.static_method(class, method)?, values(arguments));
        object(jni!(self.CallStaticObjectMethodA(class.0.as_ptr(), method, values.as_ptr())))
    }

    /// Calls a method on a new instance, which is made by the constructor without parameters.
    pub fn call_on_new_instance(&self, class: Object, method: Signature, arguments: &[Argument]) -> Result<(), Thrown> {
        let constructor = self.method(class, (c"<init>", c"()V"))?;
        let instance = jni!(self.NewObjectA(class.0.as_ptr(), constructor, values(&[]).as_ptr()))?;
        let (method, values) = (self.method(class, method)?, values(arguments));
        jni!(self.CallVoidMethodA(instance, method, values.as_ptr()))
    }

    pub fn new_byte_array(&self, bytes: &[u8]) -> Result<Object, Thrown> {
        let array = object(jni!(self.NewByteArray(bytes.len() as jsize)))?;
        jni!(self.SetByteArrayRegion(array.0.as_ptr(), 0, bytes.len() as jsize, bytes.as_ptr().cast()))?;
        Ok(array)
    }

    pub fn new_object_array(&self, component: Object, elements: &[Object]) -> Result<Object, Thrown> {
        let array = object(jni!(self.NewObjectArray(elements.len() as jsize, component.0.as_ptr(), ptr::null_mut())))?;
        for (index, element) in elements.iter().enumerate() {
            jni!(self.SetObjectArrayElement(array.0.as_ptr(), index as jsize, element.0.as_ptr()))?;
        }
        Ok(array)
    }

    fn static_method(&self, class: Object, (name, descriptor): Signature) -> Result<jmethodID, Thrown> {
        jni!(self.GetStaticMethodID(class.0.as_ptr(), name.as_ptr(), descriptor.as_ptr()))
    }

    fn method(&self, class: Object, (name, descriptor): Signature) -> Result<jmethodID, Thrown> {
        jni!(self.GetMethodID(class.0.as_ptr(), name.as_ptr(), descriptor.as_ptr()))
    }
}

fn object(result: Result<jobject, Thrown>) -> Result<Object, Thrown> {
    NonNull::new(result?).map(Object).ok_or(Thrown)
}

fn values(arguments: &[Argument]) -> Vec<jvalue> {
    let value = |argument: &Argument| match *argument {
        Argument::Boolean(z) => jvalue { z },
        Argument::Int(i) => jvalue { i },
        Argument::Long(j) => jvalue { j },
        Argument::Object(object) => jvalue { l: object.0.as_ptr() },
    };
    arguments.iter().map(value).collect()
}

/// An argument file can hold a zero byte, at which C would stop reading.
fn until_nul(bytes: &[u8]) -> CString {
    CString::new(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).expect("the zero byte is cut off")
}
