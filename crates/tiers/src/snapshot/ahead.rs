//! Linking a method before it runs, so that a snapshot spares each start the work.

use std::sync::atomic::Ordering::Release;

use calix_classfile::bytecode::{Instruction, decode};
use calix_classfile::{Constant, MethodDescriptor};
use calix_runtime::classes::find_loaded_class;
use calix_runtime::{ClassRef, MethodRef, Symbol, Thread, linking};

use crate::lower::link;
use crate::lower::program::{Program, Site};

/// The classes of the bootstrap methods that `javac` uses. These run no code of the program, and always give the same.
const PURE_BOOTSTRAPS: [&str; 4] = [
    "java/lang/invoke/LambdaMetafactory",
    "java/lang/invoke/StringConcatFactory",
    "java/lang/runtime/ObjectMethods",
    "java/lang/runtime/SwitchBootstraps",
];

/// Translates a method of a linked class, and links each of its sites that can be linked unnoticed.
///
/// It may load classes, and initializes none but the JDK's.
pub fn link_ahead(t: &mut Thread, method: MethodRef) {
    let Some(program) = method.body().and_then(|_| Program::of(method).ok()) else { return };
    for site in program.sites().filter(|site| site.link_cell().is_some() && site.link().is_none()) {
        let instruction = decode(program.bytecode().code, site.bci.into()).expect("it has been translated").instruction;
        if goes_unnoticed(method.holder, instruction) {
            t.scope(|t| link_site(t, method, site, instruction));
        }
    }
}

fn link_site(t: &mut Thread, method: MethodRef, site: &'static Site, instruction: Instruction) {
    match link::resolve(t, method, site, instruction) {
        Ok((link, needed)) if needed.is_none_or(|class| class.is_initialized()) => {
            site.link_cell().expect("the site has a link").store(link.0, Release);
        }
        Ok(_) => {}
        // The instruction fails in the same way when it runs.
        Err(thrown) => _ = t.catch(thrown),
    }
}

fn goes_unnoticed(class: ClassRef, instruction: Instruction) -> bool {
    use Instruction::*;
    let is_loaded = |index| linking::resolved_class(class, index).is_some();
    match instruction {
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) | Invoke(_, index) => {
            is_loaded(class.pool.member_class_index(index))
        }
        New(index) | NewObjectArray(index) | CheckCast(index) | InstanceOf(index) => is_loaded(index),
        LoadConstant { index, .. } => match class.pool.get(index) {
            Constant::Class { .. } => is_loaded(index),
            constant => !matches!(constant, Constant::Dynamic { .. }),
        },
        InvokeDynamic { index, .. } => is_pure_call_site(class, index),
        _ => true,
    }
}

fn is_pure_call_site(class: ClassRef, index: u16) -> bool {
    let pool = &class.pool;
    let Constant::InvokeDynamic { bootstrap, .. } = pool.get(index) else { return false };
    let bootstrap = class.attributes.bootstrap_methods[usize::from(bootstrap)];
    let Constant::MethodHandle { member, .. } = pool.get(bootstrap.method_handle) else { return false };
    let holder = pool.class_name(pool.member_class_index(member));
    let has_computed_argument =
        bootstrap.arguments.iter().any(|index| matches!(pool.get(index), Constant::Dynamic { .. }));
    if !PURE_BOOTSTRAPS.iter().any(|name| holder == *name) || has_computed_argument {
        return false;
    }
    // A lambda's class is initialized at once, and with it those of its interfaces that have default methods.
    let descriptor = pool.name_and_descriptor(index).1;
    let result = MethodDescriptor::new(&descriptor).and_then(|it| it.result().class_name());
    let result = result.and_then(|name| find_loaded_class(class.loader, Symbol::intern(name)));
    let markers = bootstrap.arguments.iter().filter(|&index| matches!(pool.get(index), Constant::Class { .. }));
    let is_inert = |interface: Option<ClassRef>| {
        let has_initializer =
            |it: ClassRef| !it.is_initialized() && it.methods.iter().any(|m| m.is_class_initializer());
        interface.is_some_and(|interface| !interface.supertypes().any(has_initializer))
    };
    holder != PURE_BOOTSTRAPS[0]
        || markers.map(|index| linking::resolved_class(class, index)).chain([result]).all(is_inert)
}
