//! Class initialization (JVMS 5.5).

use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex};

use calix_layout::class::NOT_IN_SUPERS;

use super::{boot_class, well_known};
use crate::linking::{self, Loaded};
use crate::metadata::{ClassState, ClassTraits};
use crate::{ClassRef, FieldRef, Handle, Symbol, Thread, Thrown, Throws};

/// Guards the states from `Linked` on. It is never held for long, so all classes share it.
static STATES: Mutex<()> = Mutex::new(());
static SOME_CLASS_FINISHED: Condvar = Condvar::new();

const WRAPPER: &str = "java/lang/ExceptionInInitializerError";

impl ClassRef {
    /// Links if need be. Returns at once if this thread is already initializing the class.
    #[inline]
    pub fn initialize(self, t: &mut Thread) -> Throws<()> {
        if self.is_initialized() || self.is_being_initialized_by(t) { Ok(()) } else { t.scope(|t| initialize(t, self)) }
    }

    pub fn is_being_initialized_by(self, t: &Thread) -> bool {
        self.initializer.load(Ordering::Relaxed) == identity(t)
    }

    /// Throws `exception`, an `InstantiationError` or `InstantiationException`, for what `new` cannot make.
    pub fn check_instantiable(self, t: &mut Thread, exception: &str) -> Throws<()> {
        if self.is_interface() || self.is_abstract() {
            return Err(t.throw(exception, self.external_name()));
        }
        if self == well_known().class {
            return Err(t.throw(&exception.replace("Instantiation", "IllegalAccess"), self.external_name()));
        }
        Ok(())
    }
}

fn identity(t: &Thread) -> usize {
    std::ptr::from_ref(t) as usize
}

#[cold]
fn initialize(t: &mut Thread, class: ClassRef) -> Throws<()> {
    class.link(t)?;
    match claim(t, class) {
        ClassState::Initialized => return Ok(()),
        ClassState::Erroneous => return Err(throw_erroneous(t, class)),
        _ => {}
    }
    let Err(thrown) = run_initializers(t, class) else {
        finish(class, ClassState::Initialized);
        return Ok(());
    };
    let exception = t.catch(thrown);
    // Without stack or heap for a description, the exception itself is the cause of later errors.
    let cause = describe_failure(t, exception).map_err(|thrown| t.catch(thrown)).unwrap_or(exception);
    class.initialization_error.set(class.new_root(Some(cause.obj(t))));
    finish(class, ClassState::Erroneous);
    if exception.obj(t).is_instance_of(well_known().error) {
        return Err(t.throw_object(exception));
    }
    Err(t.throw_made(|t| {
        let wrapper = boot_class(t, WRAPPER)?;
        t.construct(wrapper, "(Ljava/lang/Throwable;)V", &[exception.into()])
    }))
}

/// Waits until no other thread is initializing the class, and returns its state. If that is `Linked`, it is our turn.
fn claim(t: &mut Thread, class: ClassRef) -> ClassState {
    let me = identity(t);
    t.safe(|| {
        let is_busy = |_: &mut ()| class.state() == ClassState::BeingInitialized;
        let _states = SOME_CLASS_FINISHED.wait_while(STATES.lock().unwrap(), is_busy).unwrap();
        let state = class.state();
        if state == ClassState::Linked {
            class.initializer.store(me, Ordering::Relaxed);
            class.set_state(ClassState::BeingInitialized);
        }
        state
    })
}

fn finish(class: ClassRef, state: ClassState) {
    let _states = STATES.lock().unwrap();
    class.initializer.store(0, Ordering::Relaxed);
    class.set_state(state);
    SOME_CLASS_FINISHED.notify_all();
}

fn run_initializers(t: &mut Thread, class: ClassRef) -> Throws<()> {
    for field in class.fields.pointers().filter(|field| field.is_static() && field.constant_value != 0) {
        set_constant(t, field)?;
    }
    if let Some(superclass) = class.superclass {
        if superclass.depth == NOT_IN_SUPERS && !superclass.is_initialized() {
            t.check_own_stack()?;
        }
        superclass.initialize(t)?;
        initialize_interfaces(t, class)?;
    }
    let initializer = class.declared_method(Symbol::intern("<clinit>"), Symbol::intern("()V"));
    match initializer.filter(|method| method.is_static()) {
        Some(initializer) => t.call(initializer, &[]).map(drop),
        None => crate::bundle::check_declared_member(t, class, b"<clinit>", b"()V"),
    }
}

/// Those with default methods, each after its own superinterfaces, which is the order of `all_interfaces`.
fn initialize_interfaces(t: &mut Thread, class: ClassRef) -> Throws<()> {
    let all = class.interfaces.iter().flat_map(|interface| interface.all_interfaces.iter().chain([interface]));
    all.filter(|interface| interface.traits.contains(ClassTraits::DECLARES_DEFAULTS))
        .try_for_each(|interface| interface.initialize(t))
}

fn set_constant(t: &mut Thread, field: FieldRef) -> Throws<()> {
    let constant = linking::resolve_constant(t, field.holder, field.constant_value)?;
    let (mirror, offset) = (field.holder.mirror_object(t), field.offset);
    match constant {
        Loaded::Int(value) => match field.basic_type {
            calix_classfile::BasicType::Boolean => mirror.set(offset, value as i8 & 1),
            narrow if narrow.size_log2() == 0 => mirror.set(offset, value as i8),
            narrow if narrow.size_log2() == 1 => mirror.set(offset, value as i16),
            _ => mirror.set(offset, value),
        },
        Loaded::Long(value) => mirror.set(offset, value),
        Loaded::Float(bits) => mirror.set(offset, bits as i32),
        Loaded::Double(bits) => mirror.set(offset, bits as i64),
        Loaded::Object(root) => mirror.set_ref(offset, root.get(t)),
        Loaded::Null => {}
    }
    Ok(())
}

/// An error with the text and trace of `exception`, which keeps nothing alive that the exception refers to.
fn describe_failure(t: &mut Thread, exception: Handle) -> Throws<Handle> {
    let thread = t.call_static("java/lang/Thread", "currentThread", "()Ljava/lang/Thread;", &[])?;
    let thread_name = t.call_method("getName", "()Ljava/lang/String;", &[thread])?.reference();
    let thread_name = thread_name.map_or(String::new(), |name| name.obj(t).to_rust_string());
    let message =
        exception.obj(t).exception_message().map_or(String::new(), |text| format!(": {}", text.to_rust_string()));
    let text = t.new_string(&format!("Exception {}{message} [in thread \"{thread_name}\"]", exception.class(t)))?;

    let wrapper = boot_class(t, WRAPPER)?;
    let error = t.construct(wrapper, "(Ljava/lang/String;)V", &[text.into()])?;
    let trace = t.call(
        well_known().throwable.method("getStackTrace", "()[Ljava/lang/StackTraceElement;"),
        &[exception.into()],
    )?;
    t.call_method("setStackTrace", "([Ljava/lang/StackTraceElement;)V", &[error.into(), trace])?;
    Ok(error)
}

fn throw_erroneous(t: &mut Thread, class: ClassRef) -> Thrown {
    let (error, message) = ("java/lang/NoClassDefFoundError", format!("Could not initialize class {class}"));
    match class.initialization_error.get().and_then(|root| root.handle(t)) {
        Some(cause) => t.throw_caused(error, message, cause),
        None => t.throw(error, message),
    }
}
