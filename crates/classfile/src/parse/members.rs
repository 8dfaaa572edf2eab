//! Fields and methods.

use super::attributes::{Attribute, Seen};
use super::{JAVA_5, Parser, Reader, Result, text};
use crate::{Constant, Field, Method};

const MAX_ARGUMENT_SLOTS: u16 = 255;

impl<'a> Parser<'a, '_> {
    pub(super) fn fields(&mut self, reader: &mut Reader<'a>) -> Result {
        self.class.fields = list(reader, |reader| self.field(reader))?;
        self.check_distinct("field", self.class.fields.iter().map(|field| (field.name, field.descriptor)))
    }

    pub(super) fn methods(&mut self, reader: &mut Reader<'a>) -> Result {
        self.class.methods = list(reader, |reader| self.method(reader))?;
        self.check_distinct("method", self.class.methods.iter().map(|method| (method.name, method.descriptor)))
    }

    fn check_distinct(&self, what: &str, members: impl ExactSizeIterator<Item = (u16, u16)>) -> Result {
        match self.duplicate(members.map(|(name, descriptor)| (self.utf8(name), self.utf8(descriptor)))) {
            None => Ok(()),
            Some((name, descriptor)) => Err(self.malformed(format_args!(
                "Duplicate {what} name \"{}\" with signature \"{}\" in class file",
                text(name),
                text(descriptor)
            ))),
        }
    }

    fn field(&self, reader: &mut Reader<'a>) -> Result<Field<'a>> {
        let [flags, name, descriptor] = reader.words()?;
        let access = self.field_flags(flags)?;
        require!(self, self.is_utf8(name), "Invalid constant pool index {name} for field name in class file");
        require!(
            self,
            self.is_utf8(descriptor),
            "Invalid constant pool index {descriptor} for field signature in class file"
        );
        self.check_field(self.utf8(name), self.utf8(descriptor))?;

        let mut field = Field { access, name, descriptor, ..Field::default() };
        let mut seen = Seen::default();
        for _ in 0..reader.u16()? {
            let attribute = self.attribute(reader, "field attribute")?;
            if attribute.name == b"ConstantValue" && access.is_static() {
                self.once(&mut seen, attribute)?;
                field.constant_value = self.constant_value(attribute, self.utf8(descriptor))?;
            } else {
                self.common_attribute(attribute, &mut seen, &mut field.signature, &mut field.annotations)?;
            }
        }
        Ok(field)
    }

    fn constant_value(&self, attribute: Attribute<'a>, descriptor: &[u8]) -> Result<u16> {
        let index = self.whole(attribute, Reader::u16)?;
        let constant = self.pool().get(index);
        require!(
            self,
            constant != Constant::Unusable,
            "Bad initial value index {index} in ConstantValue attribute in class file"
        );
        let consistent = matches!(
            (descriptor, constant),
            (b"Z" | b"B" | b"C" | b"S" | b"I", Constant::Integer(_))
                | (b"J", Constant::Long(_))
                | (b"F", Constant::Float(_))
                | (b"D", Constant::Double(_))
                | (b"Ljava/lang/String;", Constant::String { .. })
        );
        let problem =
            if descriptor.len() == 1 { "Inconsistent constant value type" } else { "Bad string initial value" };
        require!(self, consistent, "{problem} in class file");
        Ok(index)
    }

    fn method(&self, reader: &mut Reader<'a>) -> Result<Method<'a>> {
        let [flags, name_index, descriptor] = reader.words()?;
        require!(
            self,
            self.is_utf8(name_index),
            "Illegal constant pool index {name_index} for method name in class file"
        );
        let name = self.utf8(name_index);
        self.check_method_name(name)?;
        require!(
            self,
            self.is_utf8(descriptor),
            "Illegal constant pool index {descriptor} for method signature in class file"
        );
        let access = self.method_flags(flags, name)?;
        let in_interface = self.class.access.is_interface();
        require!(self, !in_interface || name != b"<init>", "Interface cannot have a method named <init> in class file");
        let parameter_slots = self.check_method_descriptor(name, self.utf8(descriptor))?.parameter_slots();
        let argument_slots = parameter_slots.saturating_add((!access.is_static()).into());
        require!(self, argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature in class file");

        let has_body = !access.is_abstract() && !access.is_native();
        let mut method = Method { access, name: name_index, descriptor, ..Method::default() };
        let mut seen = Seen::default();
        for _ in 0..reader.u16()? {
            let attribute = self.attribute(reader, "method attribute name")?;
            match attribute.name {
                b"Code" => {
                    require!(self, has_body, "Code attribute in native or abstract methods in class file");
                    method.code = Some(self.whole(attribute, |reader| self.code(reader, argument_slots))?);
                }
                b"Exceptions" => method.exceptions = self.class_table(attribute, "Exception class_info_index")?,
                b"MethodParameters" => {
                    method.parameters = Some(self.whole(attribute, |reader| {
                        let count = reader.u8()?;
                        reader.rows(count.into())
                    })?);
                }
                b"RuntimeVisibleParameterAnnotations" if self.since(JAVA_5) => {
                    method.parameter_annotations = Some(attribute.body)
                }
                b"AnnotationDefault" if self.since(JAVA_5) => method.annotation_default = Some(attribute.body),
                _ => {
                    self.common_attribute(attribute, &mut seen, &mut method.signature, &mut method.annotations)?;
                    continue;
                }
            }
            self.once(&mut seen, attribute)?;
        }
        require!(
            self,
            method.code.is_some() == has_body,
            "Absent Code attribute in method that is not native or abstract in class file"
        );
        Ok(method)
    }
}

/// A 16-bit count, then the items.
pub(super) fn list<'a, T>(
    reader: &mut Reader<'a>,
    mut item: impl FnMut(&mut Reader<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let count = reader.u16()?;
    let mut items = Vec::with_capacity(count.into());
    for _ in 0..count {
        items.push(item(reader)?);
    }
    Ok(items)
}
