//! The compiler's view of the VM.

use calix_code::{CompiledMethod, Dependency, Reason};
use calix_runtime::{ClassRef, MethodRef, Root, Thread};

pub struct Request<'a> {
    pub method: MethodRef,
    pub osr: Option<Osr>,
    pub failed: &'a dyn Fn(MethodRef) -> Vec<(u32, Reason)>,
    pub print: bool,
}

pub struct Osr {
    pub bci: u32,
    pub classes: Vec<Option<ClassRef>>,
}

pub struct Tables {
    pub classes: Vec<ClassRef>,
    pub methods: Vec<MethodRef>,
    pub objects: Vec<Root>,
}

pub struct Bailout;

impl Bailout {
    pub fn is_refusal(&self) -> bool {
        true
    }
}

impl std::fmt::Display for Bailout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("there is no optimizer")
    }
}

pub fn compile(_: &mut Thread, _: &Request<'_>) -> Result<(CompiledMethod, Tables), Bailout> {
    Err(Bailout)
}

pub fn holds(_: &Thread, _: &Dependency, _: &Tables) -> bool {
    false
}
