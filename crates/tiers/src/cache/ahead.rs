//! Compiles methods that have never run, for an image.

use std::time::Instant;

use calix_classfile::Constant;
use calix_classfile::bytecode::{Instruction, instructions};
use calix_runtime::classes::try_load_class;
use calix_runtime::{ClassRef, MethodRef, Thread, Throws, linking};
use calix_store::{Item, Store};

use super::classes::method_key;
use crate::host::{self, Keeping, Request};
use crate::listener::{CompilationId, Detail};
use crate::lower::link::invoke;
use crate::optimized::stored::contain;
use crate::replacements;

/// Gives the code of as many of the methods, in order, as can be compiled before the deadline, for
/// [`add_store`](super::add_store). No class is initialized. A method that the optimizer refuses is left out.
///
/// The thread needs a stack as large as a compiler thread's.
pub fn compile_ahead(t: &mut Thread, methods: &[MethodRef], deadline: Instant) -> Vec<u8> {
    let is_eligible = |method: &MethodRef| {
        let runs_its_bytecode = method.body().is_some() && replacements::find(*method).is_none();
        runs_its_bytecode && method.holder.is_linked() && !method.is_class_initializer()
    };
    let methods: Vec<_> = methods.iter().copied().filter(is_eligible).collect();
    let in_time = || methods.iter().copied().take_while(|_| Instant::now() < deadline);
    in_time().for_each(|method| t.scope(|t| link_names(t, method)));
    let compiled: Vec<_> = in_time().filter_map(|method| Some((method_key(method), compile(t, method)?))).collect();
    let items = compiled.iter().map(|(method, bytes)| Item { method: *method, age: 0, is_outgrown: false, bytes });
    Store::encode(crate::cpu_for_images() as u8, items.collect(), Vec::new())
}

fn compile(t: &mut Thread, method: MethodRef) -> Option<Vec<u8>> {
    let (id, failed) = (CompilationId::next(), &|_| Vec::new());
    let request = Request { id, method, osr: None, failed, print: false, detail: Detail::Nothing };
    let (product, keepsake) = contain(t, method, |t| host::compile(t, &request, Keeping::Unprofiled)).ok()?.ok()?;
    product.tables.free(t);
    keepsake.stored
}

/// Links what a method names, as far as that runs none of the program's code.
fn link_names(t: &mut Thread, method: MethodRef) {
    let code = method.body().expect("the method has bytecode").code.as_slice();
    for decoded in instructions(code).flatten() {
        // The instruction throws it again if it ever runs.
        link(t, method.holder, decoded.instruction).unwrap_or_else(|thrown| _ = t.catch(thrown));
    }
}

fn link(t: &mut Thread, from: ClassRef, instruction: Instruction) -> Throws<()> {
    use Instruction::*;
    let class_index = match instruction {
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) | Invoke(_, index) => {
            from.pool.member_class_index(index)
        }
        New(index) | NewObjectArray(index) | NewMultiArray { index, .. } | CheckCast(index) | InstanceOf(index) => {
            index
        }
        LoadConstant { index, .. } => match from.pool.get(index) {
            Constant::Class { .. } => index,
            Constant::String { .. } => return linking::resolve_constant(t, from, index).map(drop),
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    // A failed resolution would stand for good, and the program may yet define the class.
    if try_load_class(t, from.loader, from.pool.class_name(class_index))?.is_none() {
        return Ok(());
    }
    let class = linking::resolve_class(t, from, class_index)?;
    match instruction {
        Invoke(kind, index) => {
            class.link(t).and_then(|()| linking::resolve_call(t, from, index, invoke(kind))).map(drop)
        }
        NewObjectArray(_) => class.array(t).map(drop),
        _ => Ok(()),
    }
}
