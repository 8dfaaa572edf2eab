//! Makes a compilation fit for the cache.

use calix_code::CompiledMethod;
use calix_runtime::{CompileCommand, MethodRef, flags};
use calix_store::facts::Witness;
use calix_store::{Stage, StoredCode};

use super::privacy::Policy;
use super::vm::VmHost;
use super::{Request, report};
use crate::listener::{self, Detail};
use crate::native_tools;

/// What the cache is to get of a compilation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    Nothing,
    /// The best code is made, and is stored if it happens to hold no secret.
    IfHarmless,
    /// The compiler is told no secret.
    Always,
    /// The same, for a method that has never run.
    Unprofiled,
}

pub struct Keepsake {
    /// The code in its stored form.
    pub stored: Option<Vec<u8>>,
    pub stage: Stage,
}

/// Whether a tool wants to see how a method is compiled. Stored code cannot show that.
pub fn is_watched(method: MethodRef) -> bool {
    listener::detail(method) > Detail::Nothing
        || flags().print_assembly
        || [CompileCommand::Print, CompileCommand::DumpReplay].into_iter().any(|it| flags().commands(it, method))
        || native_tools::want_sources()
        || report::wants_graphs(method)
}

impl Keeping {
    /// Prepares the host, and gives the witness through which the compiler must ask.
    pub(super) fn begin<'h>(self, vm: &'h VmHost<'_>, request: &calix_compiler::Request) -> Option<Witness<'h>> {
        vm.privacy.policy.set(match self {
            Self::Nothing => return None,
            Self::IfHarmless => Policy::Tell,
            Self::Always | Self::Unprofiled => Policy::Withhold,
        });
        vm.is_unprofiled.set(self == Self::Unprofiled);
        let witness = Witness::of(vm);
        request.osr.iter().flat_map(|osr| osr.classes.iter().flatten()).for_each(|&class| witness.hint(class));
        Some(witness)
    }

    pub(super) fn end(
        self,
        vm: &VmHost<'_>,
        witness: Option<&Witness<'_>>,
        request: &Request<'_>,
        code: &CompiledMethod,
    ) -> Keepsake {
        let stage = match self {
            Self::Unprofiled => Stage::Unprofiled,
            Self::Always if vm.privacy.has_withheld_secret.get() || vm.lacks_classes.get() => Stage::Provisional,
            _ => Stage::Final,
        };
        let facts = witness.filter(|_| !vm.privacy.has_told_secret.get()).and_then(|witness| witness.testify(code));
        let osr_bci = request.osr.as_ref().map(|osr| osr.bci);
        Keepsake { stored: facts.and_then(|facts| StoredCode::encode(osr_bci, stage, &facts, code)), stage }
    }
}
