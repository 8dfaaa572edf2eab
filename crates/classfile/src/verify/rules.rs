//! What each instruction needs of the frame, and does to it (JVMS 4.10.1.9).

use super::structure::Listing;
use super::types::Type;
use super::{Refusal, Result, Verifier, invalid};
use crate::bytecode::{Decoded, Instruction, Shuffle};
use crate::{BasicType, Kind};

impl Verifier<'_, '_> {
    /// Runs an instruction whose operands have been checked. Where control goes next is the caller's matter.
    pub(super) fn step(&mut self, decoded: &Decoded, listing: &Listing) -> Result {
        use Instruction as I;
        let pushed = match decoded.instruction {
            I::Nop | I::Goto(_) => return Ok(()),
            I::Null => Type::Null,
            I::Int(_) => Type::Int,
            I::Long(_) => Type::Long,
            I::Float(_) => Type::Float,
            I::Double(_) => Type::Double,
            I::LoadConstant { index, .. } | I::GetStatic(index) => self.constants.value(&mut self.classes, index)?,
            I::Load(kind, local) => self.load(kind, local)?,
            I::Store(kind, local) => return self.store(kind, local),
            I::Increment { local, .. } => return self.load(Kind::Int, local).map(drop),
            I::ArrayLoad(element) => self.pop_element(element)?,
            I::ArrayStore(element) => {
                self.pop(element.kind().map_or(Type::Top, Type::of_kind))?;
                return self.pop_element(element).map(drop);
            }
            I::Shuffle(shuffle) => return self.shuffle(shuffle),
            I::Binary(op, kind) => {
                self.pop(if op.is_shift() { Type::Int } else { Type::of_kind(kind) })?;
                self.pop(Type::of_kind(kind))?
            }
            I::Negate(kind) => self.pop(Type::of_kind(kind))?,
            I::Convert { from, to } => self.pop(Type::of_kind(from)).and(Ok(Type::of_kind(to)))?,
            I::Narrow(_) => self.pop(Type::Int)?,
            I::Compare { kind, .. } => self.pop_many(Type::of_kind(kind), 2).and(Ok(Type::Int))?,
            I::IfZero { kind: Kind::Reference, .. } => return self.pop_any_object(),
            I::If { kind: Kind::Reference, .. } => return self.pop_identity().and_then(|()| self.pop_identity()),
            I::IfZero { .. } | I::Switch(_) => return self.pop(Type::Int).map(drop),
            I::If { .. } => return self.pop_many(Type::Int, 2),
            I::Jsr(_) | I::Ret(_) => return Err(invalid("subroutines cannot be used with stack maps")),
            I::Return(kind) => return self.leave(kind),
            I::PutStatic(index) => {
                let value = self.constants.value(&mut self.classes, index)?;
                return self.pop(value).map(drop);
            }
            I::GetField(index) => self.get_field(index)?,
            I::PutField(index) => return self.put_field(index),
            I::Invoke(kind, index) => return self.invoke(Some(kind), index, listing),
            I::InvokeDynamic { index, .. } => return self.invoke(None, index, listing),
            // No frame that can be reached holds this type yet: it did not when control first came here.
            I::New(_) => Type::Uninitialized(decoded.bci as u16),
            I::NewPrimitiveArray(element) => self.pop(Type::Int).and(Ok(Type::primitive_array(element)))?,
            I::NewObjectArray(index) => {
                self.pop(Type::Int)?;
                self.class_at(index)?.array().unwrap_or(Type::Top)
            }
            I::NewMultiArray { index, dimensions } => {
                self.pop_many(Type::Int, dimensions)?;
                self.class_at(index)?
            }
            I::ArrayLength => match self.frame.pop()? {
                array if array == Type::Null || array.dimensions() > 0 => Type::Int,
                other => return Err(self.wrong_operand("an array", other)),
            },
            I::Throw => return self.pop(Type::THROWABLE).map(drop),
            I::CheckCast(index) => self.pop(Type::OBJECT).and_then(|_| self.class_at(index))?,
            I::InstanceOf(_) => self.pop(Type::OBJECT).and(Ok(Type::Int))?,
            I::MonitorEnter | I::MonitorExit => return self.pop_identity(),
        };
        self.frame.push(pushed)
    }

    /// Pops a value that can be assigned to `wanted`, and gives its own type.
    #[inline]
    pub(super) fn pop(&mut self, wanted: Type) -> Result<Type> {
        let found = self.frame.pop()?;
        self.expect(found, wanted).and(Ok(found))
    }

    #[inline]
    pub(super) fn expect(&mut self, found: Type, wanted: Type) -> Result {
        match self.classes.is_assignable(found, wanted)? {
            true => Ok(()),
            false => Err(self.wrong_operand(&self.classes.describe(wanted), found)),
        }
    }

    #[cold]
    pub(super) fn wrong_operand(&self, wanted: &str, found: Type) -> Refusal {
        invalid(format_args!("it needs {wanted} on the operand stack, but finds {}", self.classes.describe(found)))
    }

    fn pop_many(&mut self, wanted: Type, count: u8) -> Result {
        (0..count).try_for_each(|_| self.pop(wanted).map(drop))
    }

    fn pop_any_object(&mut self) -> Result {
        match self.frame.pop()? {
            object if object.is_initialized() || object.is_uninitialized() => Ok(()),
            other => Err(self.wrong_operand("a reference", other)),
        }
    }

    /// Pops an object to compare or lock. In old files it must be initialized.
    fn pop_identity(&mut self) -> Result {
        if self.is_declared() { self.pop_any_object() } else { self.pop(Type::OBJECT).map(drop) }
    }

    /// Pops an index and an array, and gives the type of the element.
    fn pop_element(&mut self, element: BasicType) -> Result<Type> {
        self.pop(Type::Int)?;
        let array = self.frame.pop()?;
        let Some(kind) = element.kind().filter(|&kind| kind != Kind::Reference) else {
            let component = if array == Type::Null { Some(Type::Null) } else { array.reference_component() };
            return component.ok_or_else(|| self.wrong_operand("an array of references", array));
        };
        if element != BasicType::Byte || array != Type::primitive_array(BasicType::Boolean) {
            self.expect(array, Type::primitive_array(element))?;
        }
        Ok(Type::of_kind(kind))
    }

    fn load(&mut self, kind: Kind, local: u16) -> Result<Type> {
        let found = self.frame.load(local);
        ensure!(
            holds(kind, found),
            "it needs {} in local {local}, but finds {}",
            self.describe_kind(kind),
            self.classes.describe(found)
        );
        Ok(found)
    }

    fn store(&mut self, kind: Kind, local: u16) -> Result {
        let found = self.frame.pop()?;
        if !holds(kind, found) && !matches!((kind, found), (Kind::Reference, Type::ReturnAddress(_))) {
            return Err(self.wrong_operand(&self.describe_kind(kind), found));
        }
        self.budget.spend(usize::from(local).saturating_sub(self.frame.locals.len()))?;
        self.frame.store(local, found);
        Ok(())
    }

    fn describe_kind(&self, kind: Kind) -> String {
        if kind == Kind::Reference { "a reference".into() } else { self.classes.describe(Type::of_kind(kind)) }
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Result {
        let (count, pushes) = shuffle.pattern();
        let is_declared = self.is_declared();
        let stack = &mut self.frame.stack;
        let base = stack.len().checked_sub(count).ok_or_else(|| invalid("the operand stack has too few values"))?;
        let mut popped = [Type::Top; 4];
        popped[..count].copy_from_slice(&stack[base..]);
        // What moves is cut from what stays at the deepest slot, and again at the first slot that is pushed.
        let cuts = [0, pushes.first().copied().unwrap_or(0)];
        ensure!(cuts.iter().all(|&cut| popped[cut] != Type::SecondHalf), "it splits a long or double");
        ensure!(!is_declared || !popped[..count].contains(&Type::Top), "it moves an unusable value");
        stack.truncate(base);
        stack.extend(pushes.iter().map(|&slot| popped[slot]));
        self.frame.check_room(self.frame.stack.len())
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result {
        ensure!(!self.frame.must_throw, "it returns though the constructor of this has failed");
        match (kind, self.result) {
            (None, None) => {
                let is_early = self.is_constructor && self.frame.is_this_uninitialized;
                ensure!(!is_early, "the constructor returns without calling super() or this()");
                Ok(())
            }
            (Some(kind), Some(result)) if holds(kind, result) => self.pop(result).map(drop),
            (_, result) => {
                let result = result.map_or("void".into(), |result| self.classes.describe(result));
                Err(invalid(format_args!("the method returns {result}")))
            }
        }
    }
}

/// Whether the instructions for a kind can move a value of this type.
fn holds(kind: Kind, found: Type) -> bool {
    match kind {
        Kind::Reference => found.is_initialized() || found.is_uninitialized(),
        primitive => found == Type::of_kind(primitive),
    }
}
