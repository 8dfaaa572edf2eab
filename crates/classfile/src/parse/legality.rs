//! Legal names, descriptors and combinations of flags. A trusted file passes every check here but those of shape.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::{JAVA_5, JAVA_6, JAVA_7, JAVA_8, JAVA_9, JAVA_17, Parser, Result, text};
use crate::{AccessFlags as Flags, Error, ErrorKind, FieldType, MethodDescriptor, mutf8};

const MAX_DIMENSIONS: usize = 255;
const VISIBILITY: Flags = Flags::PUBLIC.union(Flags::PROTECTED).union(Flags::PRIVATE);

impl Parser<'_, '_> {
    pub(super) fn check_class_name(&self, name: &[u8]) -> Result {
        let legal = match name {
            [b'[', ..] => self.legal_type(FieldType::new(name))?,
            _ => self.is_qualified_name(name),
        };
        require!(self, legal, "Illegal class name \"{}\" in class file", text(name));
        Ok(())
    }

    pub(super) fn check_field(&self, name: &[u8], descriptor: &[u8]) -> Result {
        require!(self, self.options.trusted || self.is_name(name), "Illegal field name \"{}\" in class", text(name));
        if self.legal_type(FieldType::new(descriptor))? {
            Ok(())
        } else {
            Err(self.illegal_signature("Field", name, descriptor))
        }
    }

    pub(super) fn check_method_name(&self, name: &[u8]) -> Result {
        let legal = self.options.trusted
            || matches!(name, b"<init>" | b"<clinit>")
            || self.is_name(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'));
        require!(self, legal, "Illegal method name \"{}\" in class", text(name));
        Ok(())
    }

    pub(super) fn check_method_descriptor<'d>(&self, name: &[u8], bytes: &'d [u8]) -> Result<MethodDescriptor<'d>> {
        let descriptor = self.check_descriptor_spelling(name, bytes)?;
        self.check_initializer_result(name, bytes).map(|()| descriptor)
    }

    pub(super) fn check_descriptor_spelling<'d>(&self, name: &[u8], bytes: &'d [u8]) -> Result<MethodDescriptor<'d>> {
        let illegal = || self.illegal_signature("Method", name, bytes);
        let descriptor = MethodDescriptor::new(bytes).ok_or_else(illegal)?;
        if self.options.trusted {
            return Ok(descriptor);
        }
        let result = descriptor.result().kind().map(|_| descriptor.result());
        for part in descriptor.parameters().chain(result) {
            if !self.legal_type(Some(part))? {
                return Err(illegal());
            }
        }
        Ok(descriptor)
    }

    pub(super) fn check_initializer_result(&self, name: &[u8], descriptor: &[u8]) -> Result {
        let legal = match name {
            b"<clinit>" if self.since(JAVA_7) => descriptor == b"()V",
            b"<init>" | b"<clinit>" => descriptor.ends_with(b")V"),
            _ => true,
        };
        if legal || self.options.trusted { Ok(()) } else { Err(self.illegal_signature("Method", name, descriptor)) }
    }

    #[cold]
    pub(super) fn illegal_signature(&self, what: &str, name: &[u8], descriptor: &[u8]) -> Error {
        let (name, class, descriptor) = (text(name), self.name(), text(descriptor));
        let message = format_args!("{what} \"{name}\" in class {class} has illegal signature \"{descriptor}\"");
        Error::new(ErrorKind::ClassFormat, message)
    }

    fn legal_type(&self, field_type: Option<FieldType>) -> Result<bool> {
        let Some(field_type) = field_type.filter(|field_type| field_type.kind().is_some()) else { return Ok(false) };
        if self.options.trusted {
            return Ok(true);
        }
        let (dimensions, element) = field_type.element();
        require!(
            self,
            dimensions <= MAX_DIMENSIONS,
            "Array type descriptor has more than 255 dimensions in class file"
        );
        let legal = element.class_name().is_none_or(|name| self.is_qualified_name(name));
        require!(
            self,
            legal || !self.since(JAVA_5),
            "Class name is empty or contains illegal character in descriptor in class file"
        );
        Ok(legal)
    }

    fn is_qualified_name(&self, name: &[u8]) -> bool {
        name.split(|&byte| byte == b'/').all(|part| self.is_name(part))
    }

    fn is_name(&self, name: &[u8]) -> bool {
        if self.since(JAVA_5) {
            return !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'));
        }
        // Older files use Java identifiers. Any character beyond ASCII passes for a letter.
        let is_letter = |unit| {
            u8::try_from(unit).map_or(true, |c| !c.is_ascii() || c.is_ascii_alphanumeric() || b"_$".contains(&c))
        };
        name.first().is_some_and(|first| !first.is_ascii_digit()) && mutf8::decode(name).all(is_letter)
    }

    /// The first item that occurs twice.
    pub(super) fn duplicate<T: Copy + Eq + Hash>(&self, mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
        if self.options.trusted || items.len() < 2 {
            return None;
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
        items.find(|&item| !seen.insert(item))
    }

    /// The flags that a class may have, and those in `extra`.
    pub(super) fn class_flags(&self, bits: u16, extra: Flags) -> Result<Flags> {
        let mut flags = Flags::from_bits_retain(bits);
        if self.since(JAVA_9) && flags.contains(Flags::MODULE) {
            let message = format_args!("{} is not a class because access_flag ACC_MODULE is set", self.name());
            return Err(Error::new(ErrorKind::NoClassDefFound, message));
        }
        flags &= Flags::PUBLIC
            | Flags::FINAL
            | Flags::SUPER
            | Flags::INTERFACE
            | Flags::ABSTRACT
            | Flags::SYNTHETIC
            | Flags::ANNOTATION
            | Flags::ENUM
            | extra;
        if flags.is_interface() && !self.since(JAVA_6) {
            flags |= Flags::ABSTRACT;
        }
        let forbidden = if flags.is_interface() { Flags::SUPER | Flags::ENUM } else { Flags::ANNOTATION };
        let illegal = flags.contains(Flags::ABSTRACT | Flags::FINAL)
            || flags.is_interface() && !flags.is_abstract()
            || self.since(JAVA_5) && flags.intersects(forbidden);
        self.accept(flags, illegal, || {
            format!("Illegal class modifiers in class {}: 0x{:X}", self.name(), flags.bits())
        })
    }

    pub(super) fn field_flags(&self, bits: u16) -> Result<Flags> {
        let constant = Flags::PUBLIC | Flags::STATIC | Flags::FINAL;
        let known = VISIBILITY | constant | Flags::VOLATILE | Flags::TRANSIENT | Flags::SYNTHETIC | Flags::ENUM;
        let flags = Flags::from_bits_retain(bits) & known;
        let illegal = if self.class.access.is_interface() {
            flags - Flags::SYNTHETIC - Flags::ENUM != constant || self.since(JAVA_5) && flags.contains(Flags::ENUM)
        } else {
            has_two_visibilities(flags) || flags.contains(Flags::FINAL | Flags::VOLATILE)
        };
        self.accept(flags, illegal, || {
            format!("Illegal field modifiers in class {}: 0x{:X}", self.name(), flags.bits())
        })
    }

    pub(super) fn method_flags(&self, bits: u16, name: &[u8]) -> Result<Flags> {
        let flags =
            Flags::from_bits_retain(bits) - (Flags::INTERFACE | Flags::ANNOTATION | Flags::ENUM | Flags::MODULE);
        if name == b"<clinit>" {
            require!(self, flags.is_static() || !self.since(JAVA_7), "Method <clinit> is not static in class file");
            return Ok(Flags::STATIC);
        }
        let mut not_with_abstract = Flags::PRIVATE | Flags::STATIC | Flags::FINAL | Flags::NATIVE;
        if self.since(JAVA_5) {
            not_with_abstract |= Flags::SYNCHRONIZED;
            not_with_abstract.set(Flags::STRICT, !self.since(JAVA_17));
        }
        let bad_abstract = flags.is_abstract() && flags.intersects(not_with_abstract);
        let illegal = if !self.class.access.is_interface() {
            let not_in_constructor =
                Flags::STATIC | Flags::FINAL | Flags::SYNCHRONIZED | Flags::NATIVE | Flags::ABSTRACT;
            let bridge = self.since(JAVA_5) && flags.contains(Flags::BRIDGE);
            has_two_visibilities(flags) || name == b"<init>" && (bridge || flags.intersects(not_in_constructor))
        } else if self.since(JAVA_8) {
            flags.is_public() == flags.is_private()
                || flags.intersects(Flags::PROTECTED | Flags::FINAL | Flags::NATIVE | Flags::SYNCHRONIZED)
        } else {
            !flags.contains(Flags::PUBLIC | Flags::ABSTRACT) || self.since(JAVA_5) && flags.contains(Flags::PROTECTED)
        };
        self.accept(flags, illegal || bad_abstract, || {
            format!("Method {} in class {} has illegal modifiers: 0x{:X}", text(name), self.name(), flags.bits())
        })
    }

    fn accept(&self, flags: Flags, illegal: bool, message: impl FnOnce() -> String) -> Result<Flags> {
        if illegal && !self.options.trusted { Err(Error::new(ErrorKind::ClassFormat, message())) } else { Ok(flags) }
    }
}

fn has_two_visibilities(flags: Flags) -> bool {
    (flags & VISIBILITY).bits().count_ones() > 1
}
