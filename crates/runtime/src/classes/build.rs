//! Turning a parsed class file into metadata.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};

use calix_classfile::{self as classfile, AccessFlags, BasicType, ClassFile, MethodDescriptor, VmAnnotations};
use calix_layout::class::NOT_IN_SUPERS;
use rustc_hash::FxHashSet;

use super::record::Unwritten;
use super::{Definition, field_layout};
use crate::linking::{self, VtablePlan};
use crate::metadata::{
    Arena, ArenaRef, AtomicRef, Body, Class, ClassAttributes, ClassState, ClassTraits, Failure, Field, MemberIndex,
    Method, MethodKind, PackageRef, Pool, Slice,
};
use crate::{ClassRef, LoaderRef, Symbol};

/// A class file whose supertypes have been loaded.
pub(super) struct Blueprint<'a> {
    pub file: &'a ClassFile<'static>,
    pub pool: Pool,
    pub name: Symbol,
    pub loader: LoaderRef,
    /// The loader's, unless the class can be unloaded alone.
    pub arena: ArenaRef,
    pub package: PackageRef,
    /// `Object` for an interface.
    pub superclass: Option<ClassRef>,
    pub interfaces: &'a [ClassRef],
    pub definition: &'a Definition,
}

/// The class has no mirror yet, and nobody else knows of it.
pub(super) fn class(blueprint: &Blueprint) -> ClassRef {
    let &Blueprint { file, pool, package, interfaces, definition, .. } = blueprint;
    let (arena, cold) = (blueprint.arena.get(), blueprint.arena.cold());
    let superclass = blueprint.superclass.filter(|_| !file.access.is_interface());
    let signatures: Vec<_> = file
        .methods
        .iter()
        .map(|method| (pool.symbol(method.name), pool.symbol(method.descriptor), method.access))
        .collect();
    let plan = VtablePlan::new(superclass, package, file.access, &signatures);
    let record = Unwritten::allocate(blueprint.arena, package, plan.length());
    let holder = record.pointer();

    let methods =
        arena.allocate_with(signatures.len(), |index| method(blueprint, holder, index, plan.dispatch_index(index)));
    let layout = field_layout::compute(blueprint);
    let all_interfaces = all_interfaces(superclass, interfaces);
    let name = match definition.hidden {
        true => holder.keep_symbol([&*blueprint.name, format!("+{:#018x}", holder.address()).as_bytes()].concat()),
        false => blueprint.name,
    };
    let class = Class {
        state: AtomicU8::new(ClassState::Loaded as u8),
        depth: match superclass {
            _ if file.access.is_interface() => NOT_IN_SUPERS,
            Some(superclass) => (superclass.depth + 1).min(NOT_IN_SUPERS),
            None => 0,
        },
        modifiers: modifiers(file),
        superclass,
        traits: traits(blueprint, &methods, &all_interfaces),
        major_version: file.major_version,
        minor_version: file.minor_version,
        interfaces: arena.copy(interfaces),
        all_interfaces: arena.copy(&all_interfaces),
        fields: arena.allocate_with(file.fields.len(), |index| field(blueprint, holder, index, layout.offsets[index])),
        methods,
        method_index: MemberIndex::new(arena, signatures.iter().map(|&(name, descriptor, _)| (name, descriptor))),
        pool,
        attributes: cold.allocate(attributes(cold, file)),
        gaps: layout.gaps,
        injected: layout.injected,
        mirror_extent: layout.mirror_extent,
        nest_host: AtomicRef::new(definition.hidden.then(|| definition.nest_host.unwrap_or(holder))),
        ..record.blank(name, layout.shape, file.access)
    };
    let mut supertypes = all_interfaces;
    supertypes.extend(blueprint.superclass.into_iter().flat_map(ClassRef::ancestry));
    let class = record.write(class, &plan.vtable(methods), &supertypes);
    // A hidden class cannot be found by its name.
    linking::preset_class(class, file.this_class, class);
    class
}

fn method(blueprint: &Blueprint, holder: ClassRef, index: usize, dispatch_index: u32) -> Method {
    let (arena, parsed) = (blueprint.arena.cold(), &blueprint.file.methods[index]);
    let mut method = method_without_body(holder, blueprint.pool, parsed);
    if blueprint.definition.hidden || parsed.access.is_abstract() {
        method.annotations |= VmAnnotations::HIDDEN;
    }
    let body = AtomicRef::new(parsed.code.as_ref().map(|code| arena.allocate(body(arena, code))));
    Method { dispatch_index, index: index as u16, body, ..method }
}

/// It has no place in its class or in a dispatch table either.
#[inline]
pub(super) fn method_without_body(holder: ClassRef, pool: Pool, parsed: &classfile::Method) -> Method {
    let descriptor = pool.symbol(parsed.descriptor);
    let signature = MethodDescriptor::new(&descriptor).expect("the parser has checked the descriptor");
    Method {
        entry: AtomicUsize::new(0),
        holder,
        dispatch_index: Method::NOT_DISPATCHED,
        program: AtomicU32::new(0),
        body: AtomicRef::empty(),
        replacement: AtomicRef::empty(),
        native_function: AtomicUsize::new(0),
        jni_function: AtomicUsize::new(0),
        name: pool.symbol(parsed.name),
        descriptor,
        access: parsed.access,
        annotations: parsed.annotations.vm,
        index: 0,
        argument_slots: signature.parameter_slots() + u16::from(!parsed.access.is_static()),
        result: signature.result().basic_type(),
        kind: match parsed.code {
            Some(_) => MethodKind::Bytecode,
            None if parsed.access.is_native() => MethodKind::Native,
            None => MethodKind::Failing(Failure::Abstract),
        },
        overridden: AtomicBool::new(false),
    }
}

pub(super) fn body(arena: &Arena, code: &classfile::Code<'static>) -> Body {
    Body {
        code: Slice::of(code.bytes),
        handlers: arena.collect(code.handlers.iter()),
        lines: arena.collect(code.line_numbers()),
        variables: None,
        edition: None,
        max_stack: code.max_stack,
        max_locals: code.max_locals,
    }
}

fn field(blueprint: &Blueprint, holder: ClassRef, index: usize, offset: u32) -> Field {
    let parsed = &blueprint.file.fields[index];
    Field {
        holder,
        name: blueprint.pool.symbol(parsed.name),
        descriptor: blueprint.pool.symbol(parsed.descriptor),
        offset,
        access: parsed.access,
        index: index as u16,
        constant_value: parsed.constant_value,
        basic_type: field_type(blueprint.pool, parsed),
        annotations: parsed.annotations.vm,
        is_exposed: false.into(),
        is_unfolded: false.into(),
    }
}

pub(super) fn field_type(pool: Pool, field: &classfile::Field) -> BasicType {
    BasicType::from_tag(pool.utf8(field.descriptor)[0]).expect("the parser has checked the descriptor")
}

fn all_interfaces(superclass: Option<ClassRef>, direct: &[ClassRef]) -> Vec<ClassRef> {
    let mut all = superclass.map_or(Vec::new(), |superclass| superclass.all_interfaces.to_vec());
    if !direct.is_empty() {
        let mut seen: FxHashSet<ClassRef> = all.iter().copied().collect();
        let added = direct.iter().flat_map(|interface| interface.all_interfaces.iter().chain([interface]));
        all.extend(added.filter(|&&interface| seen.insert(interface)));
    }
    all
}

/// A member class has the flags that its source gave it, which only `InnerClasses` records.
fn modifiers(file: &ClassFile) -> u16 {
    let own = file.inner_classes.iter().find(|row| file.pool.class_name(row.inner) == Some(file.name));
    own.map_or(file.access.bits(), |row| row.access) & !(AccessFlags::SUPER | AccessFlags::MODULE).bits()
}

fn traits(blueprint: &Blueprint, methods: &[Method], all_interfaces: &[ClassRef]) -> ClassTraits {
    let file = blueprint.file;
    let inherits = |name: &str| blueprint.superclass.is_some_and(|parent| parent.name == name);
    let finalize =
        methods.iter().find(|method| method.name == "finalize" && method.descriptor == "()V" && !method.is_static());
    let has_finalizer = match finalize {
        Some(method) => method.body().is_none_or(|body| body.code.len() > 1),
        None => blueprint.superclass.is_some_and(|parent| parent.has_finalizer()),
    };
    let has_defaults = || methods.iter().any(|method| !method.is_abstract() && !method.is_static());

    let mut traits = ClassTraits::empty();
    traits.set(ClassTraits::HIDDEN, blueprint.definition.hidden);
    traits.set(
        ClassTraits::RECORD,
        file.record_components.is_some() && file.access.is_final() && inherits("java/lang/Record"),
    );
    traits.set(ClassTraits::FINALIZER, has_finalizer && !file.access.is_interface() && crate::flags().finalization);
    traits.set(ClassTraits::CLONEABLE, all_interfaces.iter().any(|interface| interface.name == "java/lang/Cloneable"));
    traits.set(ClassTraits::DECLARES_DEFAULTS, file.access.is_interface() && has_defaults());
    traits
}

pub(super) fn attributes(arena: &Arena, file: &ClassFile<'static>) -> ClassAttributes {
    ClassAttributes {
        this_class: file.this_class,
        source_file: file.source_file,
        signature: file.signature,
        nest_host: file.nest_host,
        enclosing_method: file.enclosing_method,
        annotations: file.annotations,
        bootstrap_methods: arena.copy(&file.bootstrap_methods),
        inner_classes: file.inner_classes,
        nest_members: file.nest_members,
        permitted_subclasses: file.permitted_subclasses,
        ..ClassAttributes::default()
    }
}
