//! Reading and checking the constant pool.

use super::{JAVA_4, JAVA_7, JAVA_8, JAVA_9, JAVA_11, Parser, Reader, Result};
use crate::{Constant, Error, ErrorKind, ReferenceKind, mutf8};

impl<'a> Parser<'a, '_> {
    pub(super) fn constant_pool(&mut self, reader: &mut Reader<'a>) -> Result {
        let count = usize::from(reader.u16()?);
        require!(self, count > 0, "Illegal constant pool size 0 in class file");
        let mut entries = Vec::with_capacity(count);
        entries.push(Constant::Unusable);
        while entries.len() < count {
            let constant = self.constant(reader, entries.len())?;
            entries.push(constant);
            if matches!(constant, Constant::Long(_) | Constant::Double(_)) {
                require!(self, entries.len() < count, "Invalid constant pool entry {} in class file", count - 1);
                entries.push(Constant::Unusable);
            }
        }
        self.class.pool.entries = entries;
        if self.has_module_constant {
            return Ok(()); // The header decides which error this is.
        }
        self.pool().entries().iter().try_for_each(|&constant| self.check_links(constant))?;
        if !self.options.trusted {
            // Names first, so that what refers to one can rely on its spelling.
            for names in [true, false] {
                let entries =
                    self.pool().entries().iter().filter(|entry| matches!(entry, Constant::NameAndType { .. }) == names);
                entries.copied().try_for_each(|constant| self.check_spelling(constant))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn constant(&mut self, reader: &mut Reader<'a>, index: usize) -> Result<Constant<'a>> {
        let tag = reader.u8()?;
        if matches!(tag, 15..=18) {
            let supported = self.since(if tag == 17 { JAVA_11 } else { JAVA_7 });
            require!(self, supported, "Class file version does not support constant tag {tag} in class file");
        }
        Ok(match tag {
            1 => {
                let length = reader.u16()?;
                let bytes = reader.bytes(length.into())?;
                let legal = self.options.trusted || mutf8::is_valid(bytes, !self.since(JAVA_4));
                require!(self, legal, "Illegal UTF8 string in constant pool in class file");
                Constant::Utf8(bytes)
            }
            3 => Constant::Integer(i32::from_be_bytes(reader.array()?)),
            4 => Constant::Float(reader.u32()?),
            5 => Constant::Long(i64::from_be_bytes(reader.array()?)),
            6 => Constant::Double(u64::from_be_bytes(reader.array()?)),
            7 => Constant::Class { name: reader.u16()? },
            8 => Constant::String { utf8: reader.u16()? },
            9 => Constant::Field { class: reader.u16()?, name_and_type: reader.u16()? },
            10 => Constant::Method { class: reader.u16()?, name_and_type: reader.u16()? },
            11 => Constant::InterfaceMethod { class: reader.u16()?, name_and_type: reader.u16()? },
            12 => Constant::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
            15 => match ReferenceKind::from_byte(reader.u8()?) {
                Some(kind) => Constant::MethodHandle { kind, member: reader.u16()? },
                None => {
                    return Err(self.malformed(format_args!(
                        "Bad method handle kind at constant pool index {index} in class file"
                    )));
                }
            },
            16 => Constant::MethodType { descriptor: reader.u16()? },
            17 => Constant::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
            18 => Constant::InvokeDynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
            19 | 20 if self.since(JAVA_9) => {
                reader.u16()?;
                self.has_module_constant = true;
                Constant::Unusable
            }
            _ => return Err(self.malformed(format_args!("Unknown constant tag {tag} in class file"))),
        })
    }

    /// Checks that each index in the entry leads to an entry of the right kind.
    fn check_links(&self, constant: Constant) -> Result {
        let link = |index: u16, valid: bool| {
            require!(self, valid, "Invalid constant pool index {index} in class file");
            Ok(())
        };
        let utf8 = |index| link(index, self.is_utf8(index));
        let pair = |index| link(index, matches!(self.pool().get(index), Constant::NameAndType { .. }));
        match constant {
            Constant::Class { name: index }
            | Constant::String { utf8: index }
            | Constant::MethodType { descriptor: index } => utf8(index),
            Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type }
            | Constant::InterfaceMethod { class, name_and_type } => {
                link(class, matches!(self.pool().get(class), Constant::Class { .. }))?;
                pair(name_and_type)
            }
            Constant::NameAndType { name, descriptor } => utf8(name).and_then(|()| utf8(descriptor)),
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                pair(name_and_type)
            }
            Constant::MethodHandle { kind, member } => self.check_handle_member(kind, member),
            _ => Ok(()),
        }
    }

    fn check_handle_member(&self, kind: ReferenceKind, member: u16) -> Result {
        use ReferenceKind::*;
        let entry = self.pool().get(member);
        let is_interface_method = matches!(entry, Constant::InterfaceMethod { .. });
        let (valid, expected) = match kind {
            _ if kind.is_field() => (matches!(entry, Constant::Field { .. }), "a field"),
            InvokeInterface => (is_interface_method, "an interface method"),
            InvokeStatic | InvokeSpecial if is_interface_method => (self.since(JAVA_8), "a method"),
            _ => (matches!(entry, Constant::Method { .. }), "a method"),
        };
        if valid {
            return Ok(());
        }
        let message =
            format_args!("Invalid constant pool index {member} in class file {} (not {expected})", self.name());
        Err(Error::new(ErrorKind::ClassFormat, message))
    }

    fn check_spelling(&self, constant: Constant) -> Result {
        let pair = |index| self.pool().name_and_type(index).unwrap_or_default();
        match constant {
            Constant::Class { name } => self.check_class_name(self.utf8(name)),
            Constant::NameAndType { name, descriptor } => {
                let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
                if descriptor.starts_with(b"(") {
                    self.check_method_name(name)?;
                    // Whether the two fit each other matters only where they are used.
                    self.check_descriptor_spelling(name, descriptor).map(drop)
                } else {
                    self.check_field(name, descriptor)
                }
            }
            Constant::Field { name_and_type, .. } | Constant::Dynamic { name_and_type, .. } => {
                let (name, descriptor) = pair(name_and_type);
                if descriptor.starts_with(b"(") {
                    Err(self.illegal_signature("Field", name, descriptor))
                } else {
                    Ok(())
                }
            }
            Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => {
                let (name, descriptor) = pair(name_and_type);
                if let (Constant::Method { .. }, Constant::NameAndType { name: index, .. }) =
                    (constant, self.pool().get(name_and_type))
                {
                    require!(self, name != b"<clinit>", "Bad method name at constant pool index {index} in class file");
                }
                if descriptor.starts_with(b"(") {
                    self.check_initializer_result(name, descriptor)
                } else {
                    Err(self.illegal_signature("Method", name, descriptor))
                }
            }
            Constant::MethodHandle { kind, member } if !kind.is_field() => {
                let name = self.pool().member(member).map_or(&[][..], |member| member.name);
                let constructs = kind == ReferenceKind::NewInvokeSpecial;
                let what = if constructs { "constructor" } else { "method" };
                require!(
                    self,
                    constructs == (name == b"<init>"),
                    "Bad {what} name at constant pool index {member} in class file"
                );
                Ok(())
            }
            Constant::MethodType { descriptor } => self.check_descriptor_spelling(b"", self.utf8(descriptor)).map(drop),
            _ => Ok(()),
        }
    }
}
