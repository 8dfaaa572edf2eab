//! The classes and fields that the VM itself depends on.

use std::sync::OnceLock;

use calix_classfile::BasicType;

use crate::{ClassRef, Thread, Throws, carried};

carried! {
    static WELL_KNOWN: OnceLock<WellKnown> = OnceLock::new();
}

/// Available once [`super::bootstrap`] has loaded these classes. That runs no Java code.
#[inline]
pub fn well_known() -> &'static WellKnown {
    WELL_KNOWN.get().expect("the core classes are loaded first")
}

pub(super) fn if_loaded() -> Option<&'static WellKnown> {
    WELL_KNOWN.get()
}

macro_rules! well_known {
    (
        classes { $($class:ident: $class_name:literal,)* }
        arrays { $($array:ident: $component:ident,)* }
        fields { $($(#[$doc:meta])* $field:ident: $holder:ident . $field_name:literal,)* }
    ) => {
        /// Classes, and the offsets of fields. The names of injected fields start with `vm.`.
        pub struct WellKnown {
            $(#[doc = $class_name] pub $class: ClassRef,)*
            $($(#[$doc])* pub $field: u32,)*
            $(pub $array: ClassRef,)*
            primitives: [ClassRef; 9],
            primitive_arrays: [ClassRef; 8],
        }

        pub(super) fn load(t: &mut Thread) -> Throws<()> {
            $(let $class = super::boot_class(t, $class_name)?;)*
            let [$($array),*] = [$($component.array(t)?),*];
            let (primitives, primitive_arrays) = create_primitives(t)?;
            let known = WellKnown {
                $($class,)*
                $($array,)*
                $($field: $holder.field_offset($field_name),)*
                primitives,
                primitive_arrays,
            };
            WELL_KNOWN.get_or_init(|| known);
            Ok(())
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
        native_entry_point: "jdk/internal/foreign/abi/NativeEntryPoint",
    }
    arrays {
        object_array: object,
        class_array: class,
        string_array: string,
    }
    fields {
        /// Injected: the address of the class.
        class_record: class."vm.class",
        class_class_loader: class."classLoader",
        class_module: class."module",
        class_component_type: class."componentType",
        class_class_data: class."classData",
        class_protection_domain: class."protectionDomain",
        class_modifiers: class."modifiers",
        class_primitive: class."primitive",
        string_value: string."value",
        string_coder: string."coder",
        /// Injected: the address of the loader's record, or zero.
        class_loader_record: class_loader."vm.loader",
        class_loader_parent: class_loader."parent",
        class_loader_name_and_id: class_loader."nameAndId",
        class_loader_lock_map: class_loader."parallelLockMap",
        class_loader_unnamed_module: class_loader."unnamedModule",
        module_name: module."name",
        module_loader: module."loader",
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
        /// The address of the method that makes the call.
        native_entry_point_target: native_entry_point."downcallStubAddress",
    }
}

fn create_primitives(t: &mut Thread) -> Throws<([ClassRef; 9], [ClassRef; 8])> {
    let object = super::boot_class(t, "java/lang/Object")?;
    let type_at = |index| BasicType::PRIMITIVES.get(index).copied().unwrap_or(BasicType::Void);
    let primitives = std::array::from_fn(|index| super::arrays::create_primitive(type_at(index), object));
    let mut arrays = [object; 8];
    for (array, primitive) in arrays.iter_mut().zip(primitives) {
        *array = primitive.array(t)?;
    }
    Ok((primitives, arrays))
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
