//! Methods.

use std::fmt;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use calix_classfile::{
    AccessFlags, BasicType, Error, Handler, LineNumber, LocalVariable, MethodDescriptor, VmAnnotations, analysis,
};
use calix_layout::method as layout;

use super::flags::access_tests;
use super::{Arena, AtomicRef, ClassRef, Ptr, Slice, Symbol};

pub type MethodRef = Ptr<Method>;

/// A method's identity. Its bytecode is a separate [`Body`].
#[repr(C)]
pub struct Method {
    /// Where every call goes. The engine sets it when the holder is linked, and owns it from then on.
    pub entry: AtomicUsize,
    pub holder: ClassRef,
    /// The index in the vtable or, for an interface's method, in the selections. Else [`Method::NOT_DISPATCHED`].
    pub dispatch_index: u32,
    /// The address of the engine's data for this method, or zero.
    pub program: AtomicU32,
    pub(crate) body: AtomicRef<Ptr<Body>>,
    /// The method that has this one's latest code, if its class has been redefined.
    pub replacement: AtomicRef<MethodRef>,
    /// The bound `NativeFn`, or zero.
    pub native_function: AtomicUsize,
    /// The bound JNI function, or zero.
    pub jni_function: AtomicUsize,
    pub name: Symbol,
    pub descriptor: Symbol,
    pub access: AccessFlags,
    /// `HIDDEN` is also set on the methods of hidden classes and on those that the VM makes.
    pub annotations: VmAnnotations,
    /// The position among the holder's methods, and in its class file. It means nothing for those that the VM makes.
    pub index: u16,
    /// The number of argument slots, the receiver's included.
    pub argument_slots: u16,
    pub result: BasicType,
    pub kind: MethodKind,
    /// Some loaded class overrides this method of a class. It changes under the hierarchy lock.
    pub overridden: AtomicBool,
}

const _: () = {
    assert!(offset_of!(Method, entry) == layout::ENTRY as usize);
    assert!(offset_of!(Method, holder) == layout::HOLDER as usize);
    assert!(offset_of!(Method, dispatch_index) == layout::DISPATCH_INDEX as usize);
};

/// How a method runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Bytecode,
    Native,
    /// Calling it throws: it is abstract, or stands in a dispatch table where selection fails.
    ///
    /// Its `native_function` does the throwing, so the engine gives it the entry of a native method.
    Failing(Failure),
    /// Made by the VM for one basic descriptor. The engine supplies the code.
    Polymorphic(Polymorphic),
}

/// Why a call has no method to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Abstract,
    ConflictingDefaults,
    NotPublic,
    /// A redefinition has taken the method away.
    Deleted,
}

/// The primitives that method handles are built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Polymorphic {
    /// Jumps to the receiver's `form.vmentry`.
    InvokeBasic,
    /// These four drop their last argument, a `MemberName`, and jump to its method, chosen as its `dispatch` says.
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
    /// Jumps to the `entryPoint` of its last argument, a `NativeEntryPoint`.
    LinkToNative,
}

/// A method's code. Once the holder is linked it has no `jsr` or `ret`.
pub struct Body {
    pub code: Slice<u8>,
    pub handlers: Slice<Handler>,
    pub lines: Slice<LineNumber>,
    /// Set if they differ from those in the class file.
    pub(crate) variables: Option<Ptr<Slice<LocalVariable>>>,
    /// Set if the code came with a redefinition.
    pub(crate) edition: Option<ClassRef>,
    pub max_stack: u16,
    pub max_locals: u16,
}

impl Body {
    /// `None` if the code has no `jsr`.
    pub(crate) fn without_subroutines(
        &self,
        arena: &Arena,
        variables: &[LocalVariable],
    ) -> Result<Option<Body>, Error> {
        let expanded = analysis::expand_subroutines(&self.code, &self.handlers, &self.lines, variables)?;
        Ok(expanded.map(|expanded| Body {
            code: arena.copy(&expanded.code),
            handlers: arena.copy(&expanded.handlers),
            lines: arena.copy(&expanded.lines),
            variables: Some(arena.allocate(arena.copy(&expanded.variables))),
            ..*self
        }))
    }
}

impl Method {
    pub const NOT_DISPATCHED: u32 = u32::MAX;

    access_tests!(
        is_public => PUBLIC, is_private => PRIVATE, is_protected => PROTECTED, is_static => STATIC, is_final => FINAL,
        is_synchronized => SYNCHRONIZED, is_native => NATIVE, is_abstract => ABSTRACT
    );

    /// The code of a method whose kind is [`MethodKind::Bytecode`].
    #[inline]
    pub fn body(&self) -> Option<&'static Body> {
        self.body.get().map(Ptr::get)
    }

    /// The body as the analyses take it.
    pub fn bytecode(&self) -> Option<analysis::Body<'static>> {
        self.body().map(|body| analysis::Body {
            code: body.code.as_slice(),
            handlers: body.handlers.as_slice(),
            max_locals: body.max_locals,
            max_stack: body.max_stack,
            descriptor: self.descriptor.as_bytes(),
            is_static: self.is_static(),
        })
    }

    /// The class record whose constants the code names: the holder, unless the code came with a redefinition.
    #[inline]
    pub fn edition(&self) -> ClassRef {
        self.body().and_then(|body| body.edition).unwrap_or(self.holder)
    }

    #[inline]
    pub fn is_replaced(&self) -> bool {
        self.replacement.get().is_some()
    }

    pub fn signature(&self) -> MethodDescriptor<'static> {
        MethodDescriptor::new(self.descriptor.as_bytes()).expect("the parser has checked the descriptor")
    }

    /// Slow: it may parse the class file again.
    pub fn local_variables(&self) -> Vec<LocalVariable> {
        let Some(body) = self.body() else { return Vec::new() };
        if let Some(variables) = body.variables {
            return variables.to_vec();
        }
        self.holder.file().methods[usize::from(self.index)]
            .code
            .iter()
            .flat_map(|code| code.local_variables())
            .collect()
    }

    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    pub fn is_class_initializer(&self) -> bool {
        self.name == "<clinit>"
    }

    /// Whether stack traces leave out its frames.
    #[inline]
    pub fn is_left_out_of_traces(&self) -> bool {
        self.annotations.contains(VmAnnotations::HIDDEN) && !crate::flags().show_hidden_frames
    }

    /// Whether no class could ever override this method.
    pub fn is_statically_bound(&self) -> bool {
        self.dispatch_index == Self::NOT_DISPATCHED || self.is_final() || self.holder.is_final()
    }

    /// The source line of the instruction at `bci`.
    pub fn line_number(&self, bci: u32) -> Option<u16> {
        LineNumber::find(&self.body()?.lines, bci)
    }

    /// As error messages show it: `void a.B.f(int, java.lang.String)`.
    pub fn external_name(&self) -> String {
        crate::classes::names::external_method(self.holder, self.name, self.descriptor)
    }
}

impl MethodRef {
    /// The method that calls of this one run.
    #[inline]
    pub fn current(self) -> MethodRef {
        self.replacement.get().map_or(self, MethodRef::current)
    }

    pub fn is_deleted(self) -> bool {
        self.current().kind == MethodKind::Failing(Failure::Deleted)
    }
}

impl fmt::Display for MethodRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}{}", self.holder, self.name, self.descriptor)
    }
}

impl fmt::Debug for MethodRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
