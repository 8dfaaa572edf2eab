//! Compiles methods that have never run, for an image.

use std::time::Instant;

use calix_classfile::bytecode::{Instruction, instructions};
use calix_runtime::{MethodRef, Thread, flags, linking};
use calix_store::{Item, Store};

use super::classes::method_key;
use super::processor;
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
        let runs_its_bytecode = method.body().is_some() && !replacements::stays_interpreted(*method);
        runs_its_bytecode && method.holder.is_linked() && !method.is_class_initializer() && flags().may_compile(*method)
    };
    let methods: Vec<_> = methods.iter().copied().filter(is_eligible).collect();
    let in_time = || methods.iter().copied().take_while(|_| Instant::now() < deadline);
    in_time().for_each(|method| t.scope(|t| link_names(t, method)));
    let compiled: Vec<_> = in_time().filter_map(|method| Some((method_key(method), compile(t, method)?))).collect();
    let items = compiled.iter().map(|(method, bytes)| Item { method: *method, age: 0, is_outgrown: false, bytes });
    Store::encode(processor(), items.collect(), Vec::new())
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
    let (holder, code) = (method.holder, method.body().expect("the method has bytecode").code.as_slice());
    for decoded in instructions(code).flatten() {
        let outcome = match decoded.instruction {
            Instruction::GetField(index)
            | Instruction::PutField(index)
            | Instruction::GetStatic(index)
            | Instruction::PutStatic(index) => {
                linking::resolve_class(t, holder, holder.pool.member_class_index(index)).map(drop)
            }
            Instruction::Invoke(kind, index) => linking::resolve_call(t, holder, index, invoke(kind)).map(drop),
            Instruction::NewObjectArray(index) => {
                linking::resolve_class(t, holder, index).and_then(|class| class.array(t)).map(drop)
            }
            Instruction::New(index)
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index)
            | Instruction::NewMultiArray { index, .. } => linking::resolve_class(t, holder, index).map(drop),
            Instruction::LoadConstant { index, .. } if host::is_plain_constant(holder, index) => {
                linking::resolve_constant(t, holder, index).map(drop)
            }
            _ => Ok(()),
        };
        // The instruction throws it again if it ever runs.
        outcome.unwrap_or_else(|thrown| _ = t.catch(thrown));
    }
}
