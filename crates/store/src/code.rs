//! One compilation.

use calix_archive::{Decoder, Encoder};
use calix_code::{ClassId, CompiledMethod, Dependency, MethodId, ObjectId, Relocation, RelocationKind};
use calix_code::{Sites, Stub, Target, named_enum};

use crate::keys::{narrow, variant};

/// Its machine code is decoded only once its facts have been checked.
#[derive(Clone)]
pub struct StoredCode<'a> {
    /// The loop header at which the code takes over from a lower tier, unless it starts the method.
    pub osr_bci: Option<u32>,
    pub stage: Stage,
    /// For a [`Check`](crate::facts::Check).
    pub facts: &'a [u8],
    rest: Decoder<'a>,
}

named_enum! {
    /// Whether better code is to follow.
    pub enum Stage {
        Final,
        /// The compiler was told less than it could have been.
        Provisional,
        /// It was compiled ahead of time, with no profile.
        Unprofiled,
    }
}

impl<'a> StoredCode<'a> {
    /// `code` has not been relocated. `None` if it holds an address of this process.
    pub fn encode(osr_bci: Option<u32>, stage: Stage, facts: &[u8], code: &CompiledMethod) -> Option<Vec<u8>> {
        let mut out = Encoder::default();
        out.number(osr_bci.map_or(0, |bci| u64::from(bci) + 1));
        out.number(stage as u64);
        out.bytes(facts);
        out.bytes(&code.bytes);
        out.number(code.instructions_size.into());
        out.number(code.frame_size.into());
        out.size(code.relocations.len());
        for relocation in &code.relocations {
            out.number(u64::from(relocation.offset) << 1 | u64::from(relocation.kind == RelocationKind::Relative));
            let (tag, payload) = match relocation.target {
                Target::Class(id) => (0, id.0),
                Target::Method(id) => (1, id.0),
                Target::Root(id) => (2, id.0),
                Target::Stub(stub) => (3, stub as u32),
                Target::Code => (4, 0),
                Target::Address(_) => return None,
            };
            out.number(u64::from(payload) << 3 | tag);
        }
        out.list(&code.dependencies, |out, dependency| {
            let numbers = match *dependency {
                Dependency::LeafClass(class) => [0, class.0, 0],
                Dependency::UniqueMethod { context, method } => [1, context.0, method.0],
                Dependency::CallSiteTarget { call_site, target } => [2, call_site.0, target.0],
            };
            numbers.into_iter().for_each(|number| out.number(number.into()));
        });
        let (keys, positions, records) = code.sites.parts();
        for numbers in [keys, positions] {
            out.list(numbers, |out, &number| out.number(number.into()));
        }
        out.bytes(records);
        Some(out.finish())
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = Decoder::new(bytes);
        let (osr_bci, stage) = (narrow::<u32>(&mut rest)?.checked_sub(1), variant(&mut rest, Stage::ALL)?);
        Some(Self { osr_bci, stage, facts: rest.bytes()?, rest })
    }

    pub fn machine_code(&self) -> Option<CompiledMethod> {
        let from = &mut self.rest.clone();
        Some(CompiledMethod {
            bytes: from.bytes()?.to_vec(),
            instructions_size: narrow(from)?,
            frame_size: narrow(from)?,
            relocations: from.list(decode_relocation)?,
            dependencies: from.list(decode_dependency)?,
            sites: Sites::from_parts(from.list(narrow)?, from.list(narrow)?, from.bytes()?),
            origins: Vec::new(),
        })
    }
}

fn decode_relocation(from: &mut Decoder) -> Option<Relocation> {
    let (place, target): (u32, u32) = (narrow(from)?, narrow(from)?);
    let kind = if place & 1 == 1 { RelocationKind::Relative } else { RelocationKind::Absolute };
    let target = match (target & 7, target >> 3) {
        (0, id) => Target::Class(ClassId(id)),
        (1, id) => Target::Method(MethodId(id)),
        (2, id) => Target::Root(ObjectId(id)),
        (3, stub) => Target::Stub(*Stub::ALL.get(stub as usize)?),
        (4, _) => Target::Code,
        _ => return None,
    };
    Some(Relocation { offset: place >> 1, kind, target })
}

fn decode_dependency(from: &mut Decoder) -> Option<Dependency> {
    Some(match (from.number()?, narrow(from)?, narrow(from)?) {
        (0, class, _) => Dependency::LeafClass(ClassId(class)),
        (1, context, method) => Dependency::UniqueMethod { context: ClassId(context), method: MethodId(method) },
        (2, site, target) => Dependency::CallSiteTarget { call_site: ObjectId(site), target: ObjectId(target) },
        _ => return None,
    })
}
