//! The constraints that hold for every instruction, reachable or not, whatever the types (JVMS 4.9.1).

use super::constants::wrong_kind;
use super::types::Type;
use super::{Result, Style, Verifier, invalid, malformed};
use crate::bytecode::{Decoded, Instruction, InvokeKind, Switch, decode};
use crate::parse::{JAVA_5, JAVA_7, JAVA_8};
use crate::{Constant, Handler, mutf8};

/// A method's code, decoded.
#[derive(Default)]
pub(super) struct Listing<'c> {
    pub code: &'c [u8],
    pub max_locals: u16,
    pub instructions: Vec<Decoded<'c>>,
    pub handlers: Vec<Handler>,
    /// By bci.
    marks: Vec<Marks>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Marks: u8 {
        const INSTRUCTION = 1;
        /// Control may arrive from elsewhere than the instruction before.
        const TARGET = 2;
        /// The range of some handler starts here.
        const TRY = 4;
    }
}

impl Listing<'_> {
    #[inline]
    pub fn has(&self, bci: u32, marks: Marks) -> bool {
        self.marks.get(bci as usize).is_some_and(|known| known.contains(marks))
    }

    /// Whether the range consists of whole instructions.
    pub fn is_range(&self, start: u32, end: u32) -> bool {
        self.has(start, Marks::INSTRUCTION) && (end as usize == self.code.len() || self.has(end, Marks::INSTRUCTION))
    }

    /// The index of the class that a `new` at `bci` makes.
    pub fn class_made_at(&self, bci: u16) -> Option<u16> {
        let Instruction::New(index) = decode(self.code, bci.into()).ok()?.instruction else { return None };
        self.has(bci.into(), Marks::INSTRUCTION).then_some(index)
    }
}

impl Verifier<'_, '_> {
    /// Decodes and checks a method's code. The listing's memory is reused.
    pub(super) fn survey<'c>(
        &mut self,
        code: &'c [u8],
        handlers: impl Iterator<Item = Handler>,
        max_locals: u16,
        listing: &mut Listing<'c>,
    ) -> Result {
        (listing.code, listing.max_locals) = (code, max_locals);
        listing.instructions.clear();
        listing.marks.clear();
        listing.marks.resize(code.len(), Marks::empty());
        let mut bci = 0;
        while let Some(marks) = listing.marks.get_mut(bci as usize) {
            self.bci = Some(bci);
            let decoded = decode(code, bci).map_err(|_| invalid("the instruction is undefined or incomplete"))?;
            *marks |= Marks::INSTRUCTION;
            listing.instructions.push(decoded);
            bci = decoded.next;
        }
        for decoded in &listing.instructions {
            self.bci = Some(decoded.bci);
            self.check_operands(decoded, &code[decoded.bci as usize..decoded.next as usize], max_locals)?;
            let mut stray = None;
            decoded.instruction.for_each_target(|target| match listing.marks.get_mut(target as usize) {
                Some(marks) if marks.contains(Marks::INSTRUCTION) => *marks |= Marks::TARGET,
                _ => stray = Some(target as i32),
            });
            ensure!(stray.is_none(), "no instruction starts at the target {}", stray.unwrap_or_default());
        }
        self.bci = None;
        listing.handlers.clear();
        listing.handlers.extend(handlers);
        (0..listing.handlers.len()).try_for_each(|position| self.check_handler(listing.handlers[position], listing))
    }

    fn check_handler(&mut self, handler: Handler, listing: &mut Listing) -> Result {
        let Handler { start, end, target, .. } = handler;
        if !listing.is_range(start.into(), end.into()) {
            return Err(malformed(format_args!("the handler's range {start}..{end} splits an instruction")));
        }
        if !listing.has(target.into(), Marks::INSTRUCTION) || target == 0 && self.classes.style == Style::Inferred {
            return Err(malformed(format_args!("no handler can start at bci {target}")));
        }
        listing.marks[usize::from(start)] |= Marks::TRY;
        listing.marks[usize::from(target)] |= Marks::TARGET;
        let caught = self.caught_by(handler)?;
        ensure!(
            self.classes.is_assignable(caught, Type::THROWABLE)?,
            "the handler at bci {target} catches {}, which is not a Throwable",
            self.classes.describe(caught)
        );
        Ok(())
    }

    pub(super) fn caught_by(&mut self, handler: Handler) -> Result<Type> {
        if handler.catches_all() { Ok(Type::THROWABLE) } else { self.class_at(handler.catch_type) }
    }

    pub(super) fn class_at(&mut self, index: u16) -> Result<Type> {
        self.constants.class(&mut self.classes, index)
    }

    fn check_operands(&mut self, decoded: &Decoded, bytes: &[u8], max_locals: u16) -> Result {
        use Instruction as I;
        let check_local = |local: u16, slots: u16| {
            let fits = local.checked_add(slots).is_some_and(|end| end <= max_locals);
            ensure!(fits, "local {local} is past the method's {max_locals} locals");
            Ok(())
        };
        match decoded.instruction {
            I::Load(kind, local) | I::Store(kind, local) => check_local(local, kind.slots())?,
            I::Increment { local, .. } | I::Ret(local) => check_local(local, 1)?,
            I::LoadConstant { index, slots } => self.check_loadable(index, slots)?,
            I::Switch(switch) => self.check_switch(switch, &bytes[1..][..3 - decoded.bci as usize % 4])?,
            I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
                ensure!(matches!(self.file.pool.get(index), Constant::Field { .. }), "constant {index} is not a field");
            }
            I::Invoke(kind, index) => self.check_call(kind, index, bytes)?,
            I::InvokeDynamic { index, site } => {
                let Constant::InvokeDynamic { name_and_type, .. } = self.file.pool.get(index) else {
                    return Err(wrong_kind(index, "a call site"));
                };
                ensure!(site == 0, "its last two bytes are not zero");
                let is_special = self.file.pool.name_and_type(name_and_type).is_none_or(|it| it.0.starts_with(b"<"));
                ensure!(!is_special, "a call site cannot be named as an initializer");
            }
            I::New(index) => ensure!(self.class_at(index)?.dimensions() == 0, "it cannot make an array"),
            I::NewObjectArray(index) => {
                ensure!(self.class_at(index)?.array().is_some(), "the array has more than 255 dimensions");
            }
            I::NewMultiArray { index, dimensions } => {
                let array = self.class_at(index)?;
                let fits = (1..=array.dimensions()).contains(&dimensions);
                ensure!(fits, "it cannot make {dimensions} dimensions of {}", self.classes.describe(array));
            }
            I::CheckCast(index) | I::InstanceOf(index) => _ = self.class_at(index)?,
            _ => {}
        }
        Ok(())
    }

    fn check_loadable(&mut self, index: u16, slots: u16) -> Result {
        let is_loadable = match self.file.pool.get(index) {
            Constant::Field { .. } | Constant::Method { .. } | Constant::InterfaceMethod { .. } => false,
            Constant::Unusable | Constant::Utf8(_) | Constant::NameAndType { .. } => false,
            Constant::InvokeDynamic { .. } => false,
            Constant::Class { .. } => self.file.major_version >= JAVA_5,
            _ => true,
        };
        let fits = is_loadable && self.constants.value(&mut self.classes, index)?.is_wide() == (slots == 2);
        if fits { Ok(()) } else { Err(wrong_kind(index, "one that this instruction can load")) }
    }

    fn check_switch(&self, switch: Switch, padding: &[u8]) -> Result {
        let is_padded = self.file.major_version >= JAVA_7 || padding.iter().all(|&byte| byte == 0);
        ensure!(is_padded, "its padding is not zero");
        let ascends = switch.cases().map(|(key, _)| key).is_sorted_by(|key, next| key < next);
        ensure!(ascends, "its keys do not ascend");
        Ok(())
    }

    fn check_call(&mut self, kind: InvokeKind, index: u16, bytes: &[u8]) -> Result {
        let fits = match (self.file.pool.get(index), kind) {
            (Constant::Method { .. }, _) => kind != InvokeKind::Interface,
            (Constant::InterfaceMethod { .. }, InvokeKind::Interface) => true,
            (Constant::InterfaceMethod { .. }, InvokeKind::Static | InvokeKind::Special) => {
                self.file.major_version >= JAVA_8
            }
            _ => false,
        };
        let member = self.file.pool.member(index).filter(|_| fits);
        let member = member.ok_or_else(|| wrong_kind(index, "a method that this instruction can call"))?;
        if member.name.starts_with(b"<") {
            let constructs = kind == InvokeKind::Special && member.name == b"<init>";
            ensure!(constructs, "it cannot call {}", mutf8::to_str(member.name));
        } else if kind == InvokeKind::Special {
            let holder = self.constants.holder(&mut self.classes, index)?;
            ensure!(
                self.may_call_specially(holder, member.class)?,
                "{} is neither this class, a superclass nor a direct superinterface",
                self.classes.describe(holder)
            );
        }
        if let &[_, _, _, count, zero] = bytes {
            let parameters = self.constants.signature(&mut self.classes, index)?.parameters;
            let slots = 1 + parameters.flat_map(|position| self.constants[position].slots()).count();
            ensure!(usize::from(count) == slots, "it counts {count} slots of arguments, but the method takes {slots}");
            ensure!(zero == 0, "its last byte is not zero");
        }
        Ok(())
    }

    fn may_call_specially(&mut self, holder: Type, name: &[u8]) -> Result<bool> {
        let names = |index| self.file.pool.class_name(index) == Some(name);
        self.budget.spend(self.file.interfaces.len())?;
        if [self.classes.this(), Type::OBJECT].contains(&holder) || names(self.file.super_class) {
            return Ok(true);
        }
        match holder {
            Type::Reference { element, .. } if self.classes.names_ancestor(holder) => {
                self.classes.is_subclass(self.classes.own, element)
            }
            _ => Ok(self.is_declared() && self.file.interfaces.iter().any(names)),
        }
    }
}
