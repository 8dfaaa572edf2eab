//! All that the compiler can ask of the VM.
//!
//! A compilation is a function of the answers. A *fact* stays true for as long as the code may run, unless its method
//! says that it needs a [`Dependency`](calix_code::Dependency). A *hint* may be wrong, and only changes how fast the
//! code is. No question loads a class, runs Java code or blocks.
//!
//! Compilations can be recorded, for which each question needs a line in `crates/dumps/src/replay/transcript.rs`.

use calix_classfile::analysis::{Body, Descriptors};
use calix_classfile::bytecode::InvokeKind;
use calix_classfile::{AccessFlags, BasicType, FieldType, MethodDescriptor, VmAnnotations};
use calix_code::{BoxCache, ClassId, FieldId, MethodId, ObjectId, Reason};
use calix_ir::{Constant, Oracle};
use smallvec::SmallVec;

/// Facts about the program. `None` means that the answer is not known yet.
pub trait Host: Oracle + Hints {
    /// Present if the compilation is a partial evaluation.
    fn guest(&self) -> Option<&dyn crate::Guest> {
        None
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_>;
    fn method(&self, method: MethodId) -> MethodInfo<'_>;
    fn field(&self, field: FieldId) -> FieldInfo;
    fn known_class(&self, which: KnownClass) -> ClassId;
    fn known_field(&self, which: KnownField) -> FieldId;

    /// The class of the exception that a failed check throws, once that is initialized.
    fn exception_class(&self, check: Reason) -> Option<ClassId>;
    /// The class of arrays of `component`.
    fn array_class(&self, component: ClassId) -> Option<ClassId>;
    /// The class that a descriptor of `context` names, if the verifier holds values to it. It does not for interfaces.
    fn declared_class(&self, context: ClassId, descriptor: FieldType<'_>) -> Option<ClassId>;
    /// The field at an offset in an instance of `class` or, if `is_static`, in its mirror.
    fn field_at(&self, class: ClassId, offset: i64, is_static: bool) -> Option<FieldId>;
    /// All that a copy of an instance must hold; `None` if only the VM can copy one.
    fn copied_fields(&self, class: ClassId) -> Option<Vec<FieldId>>;

    /// The constant pool of a method's class.
    fn descriptors(&self, from: MethodId) -> &dyn Descriptors;
    fn resolved_class(&self, from: MethodId, index: u16) -> Option<ClassId>;
    fn resolved_field(&self, from: MethodId, index: u16, access: FieldAccess) -> Option<FieldId>;
    fn resolved_call(&self, from: MethodId, index: u16, kind: InvokeKind) -> Option<Call>;
    fn resolved_call_site(&self, from: MethodId, bci: u32, index: u16) -> Option<Call>;
    fn resolved_constant(&self, from: MethodId, index: u16) -> Option<Constant>;

    /// What a dispatched call of `method` runs on an instance of exactly `class`.
    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId>;
    /// What a dispatched call of `method` runs on every instance of `context`. It needs a dependency.
    fn unique_method(&self, context: ClassId, method: MethodId) -> Option<MethodId>;
    /// Whether the class has no subclass. It needs a dependency.
    fn is_leaf(&self, class: ClassId) -> bool;

    /// The `java.lang.Class` of a class.
    fn mirror(&self, class: ClassId) -> ObjectId;
    /// The boxes that `valueOf` of `Integer`, `Long`, `Short` or `Character` shares, and the field that holds a value.
    fn box_cache(&self, class: ClassId) -> Option<(BoxCache, FieldId)>;
    /// The method that `invokeBasic` runs for a method handle.
    fn handle_entry(&self, handle: ObjectId) -> Option<MethodId>;
    /// The call that a `MemberName` stands for.
    fn member_call(&self, member: ObjectId) -> Option<Call>;
    /// The target of a `CallSite`. It needs a dependency.
    fn call_site_target(&self, call_site: ObjectId) -> Option<ObjectId>;

    /// The name of the file that a class was compiled from.
    fn source_file(&self, class: ClassId) -> Option<&[u8]>;
    fn line_number(&self, method: MethodId, bci: u32) -> Option<u16>;
}

/// What the program has done so far, and what the user prefers. `None` means that nothing was recorded.
pub trait Hints {
    fn invocations(&self, method: MethodId) -> Option<u64>;
    /// How often the loop header at `bci` was passed.
    fn loop_passes(&self, method: MethodId, bci: u32) -> Option<u64>;
    /// How often the handler at `bci` has caught something.
    fn catches(&self, method: MethodId, bci: u32) -> Option<u64>;
    /// How often a branch was taken, and how often not.
    fn branch_counts(&self, method: MethodId, bci: u32) -> Option<(u32, u32)>;
    /// The counts of a switch: the default first, then each case in order.
    fn switch_counts(&self, method: MethodId, bci: u32) -> Option<Vec<u32>>;
    fn call_count(&self, method: MethodId, bci: u32) -> Option<u64>;
    /// The receivers of a call, the objects of a type check, or the arrays of an `aastore`.
    fn types(&self, method: MethodId, bci: u32) -> Option<TypeProfile>;
    /// Whether an exception has come out of the instruction.
    fn has_thrown(&self, method: MethodId, bci: u32) -> bool;
    /// The two counters in an `int[]` that a method handle keeps for itself.
    fn handle_counts(&self, counters: ObjectId) -> Option<(u32, u32)>;
    /// At how many places in the method a guess has been wrong for this reason.
    fn failures(&self, method: MethodId, reason: Reason) -> usize;
    /// How many nodes were built when the method was last compiled by itself.
    fn compiled_size(&self, method: MethodId) -> Option<usize>;
    /// Whether the user has asked that the method be left out of its callers.
    fn forbids_inlining(&self, method: MethodId) -> bool;
    /// Whether the program has not started, so that a class which is not initialized may be at any time.
    fn is_ahead_of_time(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo<'a> {
    /// The internal name, such as `java/lang/String`.
    pub name: &'a [u8],
    pub is_initialized: bool,
    pub is_primitive: bool,
    /// `new` can make one.
    pub is_instantiable: bool,
    pub has_finalizer: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct MethodInfo<'a> {
    pub holder: ClassId,
    pub name: &'a [u8],
    pub descriptor: MethodDescriptor<'a>,
    pub raw_descriptor: &'a [u8],
    pub access: AccessFlags,
    pub annotations: VmAnnotations,
    /// The index in the virtual table or, for an interface's method, among the selections.
    pub dispatch_index: u32,
    pub implementation: Implementation<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Implementation<'a> {
    /// It has no subroutines.
    Bytecode(Body<'a>),
    /// `MethodHandle.invokeBasic`
    InvokeBasic,
    /// A `MethodHandle.linkTo…` that makes the call which its last argument, a `MemberName`, stands for.
    LinkToMember { is_static: bool },
    /// The VM runs it: it is native, or it throws.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    pub holder: ClassId,
    /// In the instance or, for a static field, in the holder's mirror.
    pub offset: i32,
    pub basic_type: BasicType,
    /// As [`Host::declared_class`] gives it.
    pub class: Option<ClassId>,
    pub access: AccessFlags,
    pub is_stable: bool,
    /// What a constructor stores in the field is never replaced, not even by reflection.
    pub keeps_its_value: bool,
    pub known_as: Option<KnownField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldAccess {
    pub is_static: bool,
    pub writes: bool,
}

/// A linked call.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub method: MethodId,
    pub dispatch: Dispatch,
    /// An interface that the receiver must be checked to implement.
    pub receiver_check: Option<ClassId>,
    /// Passed after the other arguments.
    pub appendix: Option<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Virtual,
    Interface,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownClass {
    Class,
    Thread,
    Throwable,
    /// The arrays of a primitive type, or `Object[]`.
    Array(BasicType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KnownField {
    /// The pointer from a `java.lang.Class` to its class.
    MirroredClass,
    Referent,
    CallSiteTarget,
    /// `MethodHandle.form`
    HandleForm,
    /// `LambdaForm.vmentry`
    FormEntry,
    /// The pointer from a `MemberName` to its method.
    MemberTarget,
}

/// The classes seen at a site.
#[derive(Clone, Debug, Default)]
pub struct TypeProfile {
    /// The most frequent comes first.
    pub rows: SmallVec<[(ClassId, u32); 4]>,
    /// How often the class was none of those.
    pub others: u32,
    pub nulls: u32,
}

/// A method's name as remarks show it: `java.lang.String.length`.
pub struct MethodName<'a>(pub &'a dyn Host, pub MethodId);

/// A class's name as remarks show it.
pub struct ClassName<'a>(pub &'a dyn Host, pub ClassId);

impl std::fmt::Display for MethodName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let method = self.0.method(self.1);
        write!(f, "{}.{}", ClassName(self.0, method.holder), String::from_utf8_lossy(method.name))
    }
}

impl std::fmt::Display for ClassName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.0.class(self.1).name).replace('/', "."))
    }
}
