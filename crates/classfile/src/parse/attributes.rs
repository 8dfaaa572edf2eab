//! Attributes in general, and those of the class.

use smallvec::SmallVec;

use super::members::list;
use super::reader::TRUNCATED;
use super::{JAVA_5, JAVA_7, JAVA_11, JAVA_16, JAVA_17, Parser, Reader, Result, annotations, text};
use crate::{
    AccessFlags, Annotations, BootstrapMethod, Constant, EnclosingMethod, InnerClass, RecordComponent, Table,
    VmAnnotations,
};

#[derive(Clone, Copy)]
pub(super) struct Attribute<'a> {
    pub name: &'a [u8],
    pub body: &'a [u8],
}

/// The names of the attributes met so far that may occur only once.
pub(super) type Seen<'a> = SmallVec<[&'a [u8]; 8]>;

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn attribute(&self, reader: &mut Reader<'a>, role: &str) -> Result<Attribute<'a>> {
        let (index, length) = (reader.u16()?, reader.u32()?);
        require!(self, self.is_utf8(index), "Invalid {role} index {index} in class file");
        Ok(Attribute { name: self.utf8(index), body: reader.bytes(length as usize)? })
    }

    pub(super) fn once(&self, seen: &mut Seen<'a>, attribute: Attribute<'a>) -> Result {
        require!(self, !seen.contains(&attribute.name), "Multiple '{}' attributes in class file", text(attribute.name));
        seen.push(attribute.name);
        Ok(())
    }

    /// Parses an attribute's body, which must leave nothing over.
    #[inline]
    pub(super) fn whole<T>(
        &self,
        attribute: Attribute<'a>,
        parse: impl FnOnce(&mut Reader<'a>) -> Result<T>,
    ) -> Result<T> {
        let mut reader = Reader::new(attribute.body);
        let value = parse(&mut reader);
        let fits = value.as_ref().map_or_else(|error| error.message != TRUNCATED, |_| reader.is_empty());
        require!(self, fits, "Wrong {} attribute length in class file", text(attribute.name));
        value
    }

    /// An attribute that lists classes.
    pub(super) fn class_table(&self, attribute: Attribute<'a>, role: &str) -> Result<Table<'a, u16>> {
        let table: Table<u16> = self.whole(attribute, Reader::table)?;
        for index in table.iter() {
            require!(self, self.is_class(index), "{role} {index} has bad constant type in class file");
        }
        Ok(table)
    }

    fn utf8_attribute(&self, attribute: Attribute<'a>) -> Result<u16> {
        let index = self.whole(attribute, Reader::u16)?;
        require!(
            self,
            self.is_utf8(index),
            "Invalid {} attribute at constant pool index {index} in class file",
            text(attribute.name)
        );
        Ok(index)
    }

    /// Takes an attribute that classes, fields, methods and record components share, and ignores any other.
    pub(super) fn common_attribute(
        &self,
        attribute: Attribute<'a>,
        seen: &mut Seen<'a>,
        signature: &mut u16,
        annotations: &mut Annotations<'a>,
    ) -> Result {
        match attribute.name {
            b"Synthetic" | b"Deprecated" => return self.whole(attribute, |_| Ok(())),
            _ if !self.since(JAVA_5) => return Ok(()),
            b"Signature" => *signature = self.utf8_attribute(attribute)?,
            b"RuntimeVisibleTypeAnnotations" => annotations.visible_type = Some(attribute.body),
            b"RuntimeVisibleAnnotations" => {
                annotations.visible = Some(attribute.body);
                if self.options.privileged {
                    annotations::scan(attribute.body, self.pool(), annotations);
                } else if self.options.may_be_contended {
                    annotations::scan(attribute.body, self.pool(), annotations);
                    annotations.vm &= VmAnnotations::CONTENDED;
                }
            }
            _ => return Ok(()),
        }
        self.once(seen, attribute)
    }

    pub(super) fn class_attributes(&mut self, reader: &mut Reader<'a>) -> Result {
        let mut seen = Seen::default();
        let (mut signature, mut annotations) = (0, Annotations::default());
        for _ in 0..reader.u16()? {
            let attribute = self.attribute(reader, "attribute name")?;
            match attribute.name {
                b"SourceFile" => self.class.source_file = self.utf8_attribute(attribute)?,
                b"SourceDebugExtension" => self.class.source_debug_extension = Some(attribute.body),
                b"InnerClasses" => self.class.inner_classes = self.inner_classes(attribute)?,
                b"EnclosingMethod" if self.since(JAVA_5) => {
                    self.class.enclosing_method = Some(self.enclosing_method(attribute)?)
                }
                b"BootstrapMethods" if self.since(JAVA_7) => {
                    self.class.bootstrap_methods =
                        self.whole(attribute, |reader| list(reader, |reader| self.bootstrap_method(reader)))?;
                }
                b"NestHost" if self.since(JAVA_11) => {
                    let host = self.whole(attribute, Reader::u16)?;
                    require!(
                        self,
                        self.is_class(host),
                        "Nest-host class_info_index {host} has bad constant type in class file"
                    );
                    self.class.nest_host = host;
                }
                b"NestMembers" if self.since(JAVA_11) => {
                    self.class.nest_members = self.class_table(attribute, "Nest member class_info_index")?;
                }
                b"Record" if self.since(JAVA_16) => {
                    let components =
                        self.whole(attribute, |reader| list(reader, |reader| self.record_component(reader)))?;
                    self.class.record_components = Some(components);
                }
                b"PermittedSubclasses" if self.since(JAVA_17) => {
                    require!(self, !self.class.access.is_final(), "PermittedSubclasses attribute in final class file");
                    let subclasses = self.class_table(attribute, "Permitted subclass class_info_index")?;
                    self.class.permitted_subclasses = Some(subclasses);
                }
                _ => {
                    self.common_attribute(attribute, &mut seen, &mut signature, &mut annotations)?;
                    continue;
                }
            }
            self.once(&mut seen, attribute)?;
        }
        (self.class.signature, self.class.annotations) = (signature, annotations);
        require!(
            self,
            self.class.nest_host == 0 || !seen.contains(&&b"NestMembers"[..]),
            "Conflicting NestMembers and NestHost attributes in class file"
        );
        self.check_bootstrap_indices()
    }

    fn inner_classes(&self, attribute: Attribute<'a>) -> Result<Table<'a, InnerClass>> {
        let table: Table<InnerClass> = self.whole(attribute, Reader::table)?;
        for InnerClass { inner, outer, name, access } in table.iter() {
            require!(self, self.is_class(inner), "inner_class_info_index {inner} has bad constant type in class file");
            require!(
                self,
                outer == 0 || self.is_class(outer),
                "outer_class_info_index {outer} has bad constant type in class file"
            );
            require!(
                self,
                !self.class_name(outer).starts_with(b"["),
                "Outer class is an array class in InnerClasses attribute in class file"
            );
            require!(
                self,
                name == 0 || self.is_utf8(name),
                "inner_name_index {name} has bad constant type in class file"
            );
            require!(self, inner != outer, "Class is both outer and inner class in class file");
            self.class_flags(access, AccessFlags::PRIVATE | AccessFlags::PROTECTED | AccessFlags::STATIC)?;
        }
        let distinct = !self.since(JAVA_5) || self.duplicate(table.iter()).is_none();
        require!(self, distinct, "Duplicate entry in InnerClasses attribute in class file");
        Ok(table)
    }

    fn enclosing_method(&self, attribute: Attribute<'a>) -> Result<EnclosingMethod> {
        const PLACE: &str = "in EnclosingMethod attribute in class file";
        let [class, method] = self.whole(attribute, Reader::words)?;
        require!(self, self.is_class(class), "Invalid or out-of-bounds class index {PLACE}");
        require!(
            self,
            method == 0 || self.pool().name_and_type(method).is_some(),
            "Invalid or out-of-bounds method index {PLACE}"
        );
        Ok(EnclosingMethod { class, method })
    }

    fn bootstrap_method(&self, reader: &mut Reader<'a>) -> Result<BootstrapMethod<'a>> {
        use Constant::*;
        let (method_handle, arguments): (u16, Table<u16>) = (reader.u16()?, reader.table()?);
        let is_handle = matches!(self.pool().get(method_handle), MethodHandle { .. });
        require!(self, is_handle, "bootstrap_method_index {method_handle} has bad constant type in class file");
        for index in arguments.iter() {
            let constant = self.pool().get(index);
            let loadable =
                matches!(constant, Integer(_) | Float(_) | Long(_) | Double(_) | Class { .. } | String { .. })
                    || matches!(constant, MethodHandle { .. } | MethodType { .. } | Dynamic { .. });
            require!(self, loadable, "argument_index {index} has bad constant type in class file");
        }
        Ok(BootstrapMethod { method_handle, arguments })
    }

    fn check_bootstrap_indices(&self) -> Result {
        let count = self.class.bootstrap_methods.len();
        for constant in self.pool().entries() {
            if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } = *constant {
                require!(self, count > 0, "Missing BootstrapMethods attribute in class file");
                require!(self, usize::from(bootstrap) < count, "Short length on BootstrapMethods in class file");
            }
        }
        Ok(())
    }

    fn record_component(&self, reader: &mut Reader<'a>) -> Result<RecordComponent<'a>> {
        const PLACE: &str = "in Record attribute in class file";
        let [name, descriptor] = reader.words()?;
        require!(self, self.is_utf8(name), "Invalid constant pool index {name} for name {PLACE}");
        require!(self, self.is_utf8(descriptor), "Invalid constant pool index {descriptor} for descriptor {PLACE}");
        self.check_field(self.utf8(name), self.utf8(descriptor))?;
        let mut component = RecordComponent { name, descriptor, ..RecordComponent::default() };
        let mut seen = Seen::default();
        for _ in 0..reader.u16()? {
            let attribute = self.attribute(reader, "Record attribute name")?;
            self.common_attribute(attribute, &mut seen, &mut component.signature, &mut component.annotations)?;
        }
        Ok(component)
    }
}
