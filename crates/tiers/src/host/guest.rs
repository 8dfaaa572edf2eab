//! The host of a partial evaluation, which takes more for constant than Java does, and shows the builder no profiles.

use std::cell::RefCell;
use std::time::Duration;

use calix_code::{ClassId, MethodId, ObjectId};
use calix_compiler::{Guest, GuestCall, Treatment};
use calix_ir::Constant;
use calix_runtime::classes::well_known;
use calix_runtime::{FieldRef, Thread, Throws};
use rustc_hash::FxHashMap;

use super::vm::VmHost;
use crate::guest::{CallSite, Marks, Supervisor, Task};
use crate::listener::GuestNode;
use crate::lower::profile::Profile;

/// Compiled code that would make one of these leaves that to the interpreter.
const SLOW_EXCEPTIONS: [&str; 12] = [
    "com/oracle/truffle/api/nodes/SlowPathException",
    "java/lang/ArithmeticException",
    "java/lang/AssertionError",
    "java/lang/ClassCastException",
    "java/lang/IllegalArgumentException",
    "java/lang/IllegalStateException",
    "java/lang/IndexOutOfBoundsException",
    "java/lang/NullPointerException",
    "java/lang/VirtualMachineError",
    "java/nio/BufferOverflowException",
    "java/nio/BufferUnderflowException",
    "java/nio/ReadOnlyBufferException",
];

pub(super) struct Evaluation<'a> {
    pub task: &'a Task,
    pub supervisor: &'a dyn Supervisor,
    /// The assumptions that were read as valid.
    pub assumptions: RefCell<Vec<ObjectId>>,
    /// What [`constant_dimensions`] has said.
    dimensions: RefCell<FxHashMap<FieldRef, Option<u8>>>,
    profiles: RefCell<FxHashMap<MethodId, Option<Profile>>>,
    /// The thread's processor time at the start.
    started: Duration,
}

impl<'a> Evaluation<'a> {
    pub fn new(task: &'a Task, supervisor: &'a dyn Supervisor) -> Self {
        Self {
            task,
            supervisor,
            assumptions: RefCell::default(),
            dimensions: RefCell::default(),
            profiles: RefCell::default(),
            started: processor_time(),
        }
    }
}

impl VmHost<'_> {
    fn evaluation(&self) -> &Evaluation<'_> {
        self.evaluation.as_ref().expect("only the host of a partial evaluation is a guest")
    }

    /// The value that partial evaluation takes for a field of a constant. Unlike `@Stable`, zero and null count too.
    pub(super) fn guest_constant(&self, object: ObjectId, field: FieldRef) -> Option<Constant> {
        let evaluation = self.evaluation.as_ref()?;
        let dimensions =
            (*evaluation.dimensions.borrow_mut().entry(field).or_insert_with(|| constant_dimensions(field)))?;
        let value = self.read_field(object, field, dimensions)?;
        match value {
            Constant::Int(1) if is_validity(field) => evaluation.assumptions.borrow_mut().push(object),
            Constant::Object(array) if dimensions > 0 => self.ids().object(array).folds_defaults = true,
            _ => {}
        }
        Some(value)
    }

    /// The interpreter never runs what is written for compiled code, so an evaluation links that itself.
    pub(super) fn linked<T>(&self, known: Option<T>, link: impl FnOnce(&mut Thread) -> Throws<T>) -> Option<T> {
        if known.is_some() || self.evaluation.is_none() {
            return known;
        }
        // The interpreter throws the error again, if it ever gets there.
        self.run_java(|t| Ok(link(t).map_err(|thrown| t.catch(thrown)).ok()))?
    }

    pub(super) fn describe_node(&self, object: ObjectId) -> Option<GuestNode> {
        self.run_java(|t| {
            let object = self.ids().object(object).reference.handle(t);
            self.evaluation().supervisor.describe_node(t, object)
        })?
    }

    /// Enters the VM for something that may run Java code. An exception stays pending, and ends the compilation.
    fn run_java<R>(&self, body: impl FnOnce(&mut Thread) -> Throws<R>) -> Option<R> {
        self.in_vm(|t| t.check_pending_exception().and_then(|()| t.scope(body)).ok())
    }
}

impl Guest for VmHost<'_> {
    fn target(&self) -> ObjectId {
        self.in_vm(|t| self.ids().object_id(t, self.evaluation().task.target.obj(t)))
    }

    fn has_next_tier(&self) -> bool {
        self.evaluation().task.has_next_tier
    }

    fn inlined_call(&self) -> MethodId {
        self.method_id(self.evaluation().task.inlined_call)
    }

    fn treatment(&self, method: MethodId) -> Treatment {
        let method = self.method_ref(method);
        let marks = Marks::of_method(method);
        match marks.explosion {
            _ if marks.is_boundary => Treatment::Boundary,
            Some(kind) => Treatment::Explode(kind),
            None if method.holder.loader.is_boot() => Treatment::Library,
            None => Treatment::Inline,
        }
    }

    fn is_slow_exception(&self, class: ClassId) -> bool {
        let class = self.class_ref(class);
        class.is_subtype_of(well_known().throwable)
            && class.ancestry().any(|class| SLOW_EXCEPTIONS.iter().any(|&name| class.name == name))
    }

    fn habit(&self, method: MethodId, bci: u32) -> Option<bool> {
        const ODDS: u64 = 50;

        let mut profiles = self.evaluation().profiles.borrow_mut();
        let profile = profiles.entry(method).or_insert_with(|| Profile::of(self.method_ref(method)));
        let (taken, passed) = profile.as_ref()?.branch(bci)?;
        (u64::from(taken.max(passed)) > ODDS * (u64::from(taken.min(passed)) + 1)).then_some(taken > passed)
    }

    fn is_marked_materialized(&self, descriptor: ObjectId) -> bool {
        let field = self.class_of_object(descriptor).field("materializeCalled");
        self.read_field(descriptor, field, 0) == Some(Constant::Int(1))
    }

    fn admit(&self, GuestCall { callee, node, caller, nodes }: GuestCall) -> Option<u32> {
        self.run_java(|t| {
            let handle = |id| self.ids().object(id).reference.handle(t);
            let (callee, node) = (handle(callee), node.map(handle));
            self.evaluation().supervisor.admit(t, CallSite { callee, node, caller, nodes })
        })?
    }

    fn last_verdict(&self) -> String {
        self.run_java(|t| self.evaluation().supervisor.last_verdict(t)).unwrap_or_default()
    }

    fn exceeded_time(&self) -> Option<Duration> {
        self.evaluation().task.time_limit.filter(|&limit| processor_time() - self.evaluation().started > limit)
    }
}

/// If the field of a constant is one too: to what depth the elements of its arrays are.
fn constant_dimensions(field: FieldRef) -> Option<u8> {
    let is_referent = field.holder == well_known().reference && field.offset == well_known().reference_referent;
    let is_final = field.is_final() && !field.is_static() && field.holder != well_known().call_site;
    Marks::of_field(field).or((is_final || is_validity(field) || is_referent).then_some(0))
}

fn is_validity(field: FieldRef) -> bool {
    field.name == "isValid" && field.holder.name == "com/oracle/truffle/api/impl/AbstractAssumption"
}

/// That of the calling thread, so that a busy machine fails no compilation.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
