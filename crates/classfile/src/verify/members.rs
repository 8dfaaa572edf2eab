//! The rules for instructions that use fields and methods.

use super::constants::wrong_kind;
use super::structure::Listing;
use super::types::Type;
use super::{Result, Verifier};
use crate::bytecode::InvokeKind;
use crate::{Field, Member, mutf8};

impl<'a> Verifier<'a, '_> {
    pub(super) fn get_field(&mut self, index: u16) -> Result<Type> {
        let object = self.frame.pop()?;
        self.check_field_owner(object, index)?;
        self.constants.value(&mut self.classes, index)
    }

    pub(super) fn put_field(&mut self, index: u16) -> Result {
        let value = self.constants.value(&mut self.classes, index)?;
        self.pop(value)?;
        match self.frame.pop()? {
            Type::UninitializedThis if self.is_own_field(index)? => Ok(()),
            object => self.check_field_owner(object, index),
        }
    }

    fn check_field_owner(&mut self, object: Type, index: u16) -> Result {
        let holder = self.constants.holder(&mut self.classes, index)?;
        ensure!(holder.dimensions() == 0 || !self.is_declared(), "arrays have no fields");
        self.expect(object, holder)?;
        self.check_protected(object, holder, index)
    }

    /// A constructor may set the fields that its class declares before it calls another.
    fn is_own_field(&mut self, index: u16) -> Result<bool> {
        self.budget.spend(self.file.fields.len())?;
        let (pool, member) = (&self.file.pool, self.member(index)?);
        let is_it = |field: &Field| {
            pool.utf8(field.name) == Some(member.name) && pool.utf8(field.descriptor) == Some(member.descriptor)
        };
        Ok(self.constants.holder(&mut self.classes, index)? == self.classes.this()
            && self.file.fields.iter().any(is_it))
    }

    /// `invokedynamic` has no kind.
    pub(super) fn invoke(&mut self, kind: Option<InvokeKind>, index: u16, listing: &Listing) -> Result {
        let signature = self.constants.signature(&mut self.classes, index)?;
        for position in signature.parameters.rev() {
            self.pop(self.constants[position])?;
        }
        if let Some(kind) = kind.filter(|kind| kind.has_receiver()) {
            let holder = self.constants.holder(&mut self.classes, index)?;
            match kind {
                InvokeKind::Special if self.member(index)?.name == b"<init>" => {
                    self.construct(holder, index, listing)?;
                }
                InvokeKind::Special => _ = self.pop(self.classes.this())?,
                InvokeKind::Virtual => {
                    self.pop(holder).and_then(|object| self.check_protected(object, holder, index))?
                }
                _ => _ = self.pop(holder)?,
            }
        }
        signature.result.map_or(Ok(()), |result| self.frame.push(result))
    }

    fn construct(&mut self, holder: Type, index: u16, listing: &Listing) -> Result {
        let object = self.frame.pop()?;
        let class = match object {
            Type::UninitializedThis => {
                ensure!(
                    holder == self.classes.this() || holder == self.class_at(self.file.super_class)?,
                    "this must be initialized by its own class or its direct superclass, not by {}",
                    self.classes.describe(holder)
                );
                self.classes.this()
            }
            Type::Uninitialized(bci) => {
                let class = self.class_at(listing.class_made_at(bci).unwrap_or_default())?;
                let describe = |class| self.classes.describe(class);
                ensure!(class == holder, "it calls a constructor of {} on a new {}", describe(holder), describe(class));
                self.check_protected(class, holder, index)?;
                class
            }
            other => return Err(self.wrong_operand("an uninitialized object", other)),
        };
        self.budget.spend(self.frame.size())?;
        self.frame.initialize(object, class);
        Ok(())
    }

    /// A protected member of a superclass in another package may be used only on instances of this class.
    fn check_protected(&mut self, object: Type, holder: Type, index: u16) -> Result {
        if object == self.classes.this() || !self.classes.names_ancestor(holder) {
            return Ok(());
        }
        let member = self.member(index)?;
        let clones_array = object.dimensions() > 0 && holder == Type::OBJECT && member.name == b"clone";
        if clones_array || !self.classes.is_protected(holder, member) {
            return Ok(());
        }
        // If this class is an interface, even an `Object` would pass for it.
        let is_plain_object = object == Type::OBJECT && self.is_declared();
        ensure!(
            !is_plain_object && self.classes.is_assignable(object, self.classes.this())?,
            "{}.{} is protected, and {} is not a subclass of this class",
            self.classes.describe(holder),
            mutf8::to_str(member.name),
            self.classes.describe(object)
        );
        Ok(())
    }

    fn member(&self, index: u16) -> Result<Member<'a>> {
        self.file.pool.member(index).ok_or_else(|| wrong_kind(index, "a field or method"))
    }
}
