//! What the VM asks of the executable when that carries the JDK and the program inside itself.

use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use std::path::Path;
use std::sync::OnceLock;

use crate::{ClassRef, MethodRef, NativeFn, Symbol, Thread, Throws};

pub trait Bundle: Sync {
    /// A file of one of the JDK's modules.
    fn module_file(&self, module: &[u8], name: &[u8]) -> Option<Cow<'static, [u8]>>;

    /// `None` if the path leads outside the bundle.
    fn file(&self, path: &Path) -> Option<Cow<'static, [u8]>>;

    /// As `dlopen`, for a library inside the bundle or outside.
    fn open_library(&self, path: &CStr) -> *mut c_void;

    /// The bundle's own implementation of a native method.
    fn native(&self, method: MethodRef) -> Option<NativeFn>;

    /// What to tell the user if the class, or its member with this name and descriptor, was left out of the bundle.
    fn removal(&self, class: &[u8], member: Option<(&[u8], &[u8])>) -> Option<String>;
}

static BUNDLE: OnceLock<&'static dyn Bundle> = OnceLock::new();

/// It must be called before the VM is created; only the first call counts.
pub fn install(bundle: &'static dyn Bundle) {
    BUNDLE.get_or_init(|| bundle);
}

pub fn installed() -> Option<&'static dyn Bundle> {
    BUNDLE.get().copied()
}

/// As `dlopen`, which knows nothing of a bundle's files. Whoever asks for a library trusts its code.
pub fn open_library(path: &CStr) -> *mut c_void {
    match installed() {
        Some(bundle) => bundle.open_library(path),
        // SAFETY: the path is a C string.
        None => unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) },
    }
}

/// For a class that was not found: throws if that is because it was left out.
pub fn check_class(t: &mut Thread, name: Symbol) -> Throws<()> {
    let removal = installed().and_then(|bundle| bundle.removal(&name, None));
    removal.map_or(Ok(()), |message| Err(t.throw("java/lang/NoClassDefFoundError", message)))
}

/// The same for a member that was not found in a class or its supertypes.
pub fn check_member(t: &mut Thread, class: ClassRef, name: &[u8], descriptor: &[u8]) -> Throws<()> {
    let is_inherited = !name.starts_with(b"<");
    let supertypes = class.ancestry().skip(1).chain(class.all_interfaces.iter().copied()).filter(|_| is_inherited);
    std::iter::once(class).chain(supertypes).try_for_each(|holder| check_declared_member(t, holder, name, descriptor))
}

pub fn check_declared_member(t: &mut Thread, class: ClassRef, name: &[u8], descriptor: &[u8]) -> Throws<()> {
    let removal = installed().and_then(|bundle| bundle.removal(&class.name, Some((name, descriptor))));
    let error = if descriptor.starts_with(b"(") { "java/lang/NoSuchMethodError" } else { "java/lang/NoSuchFieldError" };
    removal.map_or(Ok(()), |message| Err(t.throw(error, message)))
}
