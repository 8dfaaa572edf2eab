//! A class hierarchy for the verifier, without a VM. The fuzzer uses it too.

use std::collections::HashMap;

use calix_classfile::analysis::{Blocks, Body, Liveness, Monitors, ReferenceMaps, StackDepths, expand_subroutines};
use calix_classfile::verify::{ClassId, Hierarchy, Refusal, verify};
use calix_classfile::{ClassFile, Code, Error, Member, Method};

const OBJECT: ClassId = ClassId(0);
/// Stands for every class that the world does not know, so that damaged files get far.
const SOME_INTERFACE: ClassId = ClassId(1);
const THIS: ClassId = ClassId(u32::MAX);

pub struct World {
    classes: Vec<Known>,
    by_name: HashMap<Vec<u8>, ClassId>,
}

struct Known {
    name: Vec<u8>,
    superclass: Vec<u8>,
    is_interface: bool,
}

impl World {
    /// Each class is its name, its superclass's, and whether it is an interface. `Object` is always there.
    pub fn new<T: Into<Vec<u8>>>(classes: impl IntoIterator<Item = (T, T, bool)>) -> World {
        let fixed = [("java/lang/Object", "", false), ("Unknown", "java/lang/Object", true)];
        let fixed = fixed.map(|(name, superclass, is_interface)| (name.into(), superclass.into(), is_interface));
        let given =
            classes.into_iter().map(|(name, superclass, is_interface)| (name.into(), superclass.into(), is_interface));
        let all = fixed.into_iter().chain(given);
        let classes: Vec<_> =
            all.map(|(name, superclass, is_interface)| Known { name, superclass, is_interface }).collect();
        let by_name = classes.iter().enumerate().rev().map(|(id, class)| (class.name.clone(), ClassId(id as u32)));
        World { by_name: by_name.collect(), classes }
    }

    pub fn verify<'a>(&'a self, file: &ClassFile<'a>) -> Result<(), Error> {
        match verify(file, &mut View { world: self, file }) {
            Ok(()) => Ok(()),
            Err(Refusal::Invalid(error)) => Err(*error),
            Err(Refusal::MissingClass) => unreachable!("every class can be loaded"),
        }
    }

    /// The VM cannot go on if an analysis fails for a verified method, so this panics then.
    pub fn verify_and_analyse<'a>(&'a self, file: &ClassFile<'a>) -> Result<(), Error> {
        self.verify(file)?;
        for (method, code) in file.methods.iter().filter_map(|method| Some((method, method.code.as_ref()?))) {
            analyse(file, method, code).expect("verified code can be analysed");
        }
        Ok(())
    }
}

fn analyse(file: &ClassFile, method: &Method, code: &Code) -> Result<(), Error> {
    let handlers = code.handlers.to_vec();
    let (lines, variables): (Vec<_>, Vec<_>) = (code.line_numbers().collect(), code.local_variables().collect());
    let expanded = expand_subroutines(code.bytes, &handlers, &lines, &variables)?;
    let body = Body {
        code: expanded.as_ref().map_or(code.bytes, |expanded| &expanded.code),
        handlers: expanded.as_ref().map_or(&handlers, |expanded| &expanded.handlers),
        max_locals: code.max_locals,
        max_stack: code.max_stack,
        descriptor: file.pool.utf8(method.descriptor).unwrap_or_default(),
        is_static: method.access.is_static(),
    };
    let blocks = Blocks::compute(body)?;
    Liveness::compute(body, &blocks);
    Monitors::compute(body, &blocks, &file.pool);
    StackDepths::compute(body, &file.pool)?;
    ReferenceMaps::compute(body, &file.pool).map(drop)
}

struct View<'a, 'f> {
    world: &'a World,
    file: &'f ClassFile<'a>,
}

impl View<'_, '_> {
    fn find(&self, name: &[u8]) -> ClassId {
        self.world.by_name.get(name).copied().unwrap_or(SOME_INTERFACE)
    }

    fn known(&self, class: ClassId) -> &Known {
        &self.world.classes[class.0 as usize]
    }
}

impl<'a> Hierarchy<'a> for View<'a, '_> {
    fn this_class(&self) -> ClassId {
        self.world.by_name.get(self.file.name).copied().unwrap_or(THIS)
    }

    fn is_hidden(&self) -> bool {
        false
    }

    fn load(&mut self, name: &[u8]) -> Option<ClassId> {
        Some(self.find(name))
    }

    fn name(&self, class: ClassId) -> &'a [u8] {
        if class == THIS { self.file.name } else { &self.world.classes[class.0 as usize].name }
    }

    fn is_interface(&self, class: ClassId) -> bool {
        if class == THIS { self.file.access.is_interface() } else { self.known(class).is_interface }
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        match class {
            OBJECT => None,
            THIS => self.file.pool.class_name(self.file.super_class).map(|name| self.find(name)),
            _ => Some(self.find(&self.known(class).superclass)),
        }
    }

    fn is_protected_elsewhere(&self, class: ClassId, member: Member) -> bool {
        class == OBJECT && member.name == b"clone" && !self.file.name.starts_with(b"java/lang/")
    }
}
