//! The classes and fields that the VM itself depends on.

use std::sync::OnceLock;

use calix_classfile::BasicType;

use crate::{ClassRef, Thread, Throws};

static WELL_KNOWN: OnceLock<WellKnown> = OnceLock::new();

/// Available once [`super::bootstrap`] has loaded these classes. That runs no Java code.
#[inline]
pub fn well_known() -> &'static WellKnown {
    WELL_KNOWN.get().expect("the core classes are loaded first")
}

macro_rules! well_known {
    (
        classes { $($class:ident: $class_name:literal,)* }
        fields { $($(#[$doc:meta])* $field:ident: $holder:ident . $field_name:literal,)* }
    ) => {
        /// Classes, and the offsets of fields. The names of injected fields start with `vm.`.
        pub struct WellKnown {
            $(#[doc = $class_name] pub $class: ClassRef,)*
            $($(#[$doc])* pub $field: u32,)*
            pub object_array: ClassRef,
            pub class_array: ClassRef,
            pub string_array: ClassRef,
            primitives: [ClassRef; 9],
            primitive_arrays: [ClassRef; 8],
        }

        pub(super) fn load(t: &mut Thread) -> Throws<()> {
            $(let $class = super::boot_class(t, $class_name)?;)*
            todo!()
        }
    };
}

well_known! {
    classes {
        object: "java/lang/Object",
        class: "java/lang/Class",
        string: "java/lang/String",
        cloneable: "java/lang/Cloneable",
        serializable: "java/io/Serializable",
        class_loader: "java/lang/ClassLoader",
        module: "java/lang/Module",
        system: "java/lang/System",
        thread: "java/lang/Thread",
        thread_group: "java/lang/ThreadGroup",
        throwable: "java/lang/Throwable",
        error: "java/lang/Error",
        linkage_error: "java/lang/LinkageError",
        reference: "java/lang/ref/Reference",
        soft_reference: "java/lang/ref/SoftReference",
        method_handle: "java/lang/invoke/MethodHandle",
        var_handle: "java/lang/invoke/VarHandle",
        method_type: "java/lang/invoke/MethodType",
        member_name: "java/lang/invoke/MemberName",
        resolved_method_name: "java/lang/invoke/ResolvedMethodName",
        lambda_form: "java/lang/invoke/LambdaForm",
        call_site: "java/lang/invoke/CallSite",
    }
    fields {
        /// Injected: the address of the class.
        class_record: class."vm.class",
        class_class_loader: class."classLoader",
        class_module: class."module",
        class_component_type: class."componentType",
        class_class_data: class."classData",
        class_protection_domain: class."protectionDomain",
        string_value: string."value",
        string_coder: string."coder",
        /// Injected: the address of the loader's record, or zero.
        class_loader_record: class_loader."vm.loader",
        /// Injected: the address of the module's record, or zero.
        module_record: module."vm.module",
        reference_referent: reference."referent",
        reference_discovered: reference."discovered",
        reference_next: reference."next",
        method_handle_type: method_handle."type",
        method_handle_form: method_handle."form",
        lambda_form_vmentry: lambda_form."vmentry",
        /// Injected: the address of the method.
        member_name_target: member_name."vm.target",
        /// Injected: a method's `Dispatch` as an `int`, or a field's offset.
        member_name_dispatch: member_name."vm.dispatch",
        /// Injected: the address of the method.
        resolved_method_name_target: resolved_method_name."vm.target",
        call_site_target: call_site."target",
    }
}

impl WellKnown {
    /// The class of a primitive type or of `void`.
    pub fn primitive(&self, basic_type: BasicType) -> ClassRef {
        self.primitives[(basic_type as usize - BasicType::Boolean as usize).min(8)]
    }

    #[inline]
    pub fn primitive_array(&self, element: BasicType) -> ClassRef {
        self.primitive_arrays[element as usize - BasicType::Boolean as usize]
    }
}
