//! The parser and its format checks (JVMS 4.8). Errors are worded as `java` words them.
//!
//! Every index is always checked for the kind of its entry. Spelling, flags and duplicates are checked unless the file
//! is trusted.

/// Returns a `ClassFormatError` unless the condition holds. The message ends with the file's name.
macro_rules! require {
    ($parser:expr, $condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($parser.malformed(format_args!($($message)*)));
        }
    };
}

pub(crate) mod annotation_constants;
pub(crate) mod annotations;
mod attributes;
mod code;
mod legality;
mod members;
mod pool;
mod reader;

use std::borrow::Cow;
use std::fmt;

pub(crate) use reader::Reader;

use crate::{AccessFlags, ClassFile, ConstantPool, Error, ErrorKind, Table, mutf8};

/// The class-file version of Java 25.
pub const LATEST_MAJOR_VERSION: u16 = 69;

const JAVA_1: u16 = 45;
const JAVA_4: u16 = 48;
pub(crate) const JAVA_5: u16 = 49;
pub(crate) const JAVA_6: u16 = 50;
pub(crate) const JAVA_7: u16 = 51;
pub(crate) const JAVA_8: u16 = 52;
const JAVA_9: u16 = 53;
const JAVA_11: u16 = 55;
const JAVA_12: u16 = 56;
const JAVA_16: u16 = 60;
const JAVA_17: u16 = 61;
const PREVIEW_MINOR_VERSION: u16 = u16::MAX;
const OBJECT: &[u8] = b"java/lang/Object";

type Result<T = ()> = std::result::Result<T, Error>;

/// What the parser must know of a class file's origin.
#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions<'a> {
    /// The name that was asked for. It appears in errors; comparing it with the file's is left to the caller.
    pub name: Option<&'a [u8]>,
    /// Skips the checks of spelling, flags and duplicates, as for classes of the boot loader.
    pub trusted: bool,
    /// Honours the JDK's internal annotations, as for classes of the boot and platform loaders.
    pub privileged: bool,
    /// Honours `@Contended`, also if the class is not privileged.
    pub may_be_contended: bool,
    pub enable_preview: bool,
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8], options: ParseOptions) -> Result<Self> {
        let mut parser = Parser { options, class: ClassFile::default(), has_module_constant: false };
        parser.class_file(&mut Reader::new(bytes))?;
        Ok(parser.class)
    }
}

struct Parser<'a, 'o> {
    options: ParseOptions<'o>,
    class: ClassFile<'a>,
    has_module_constant: bool,
}

impl<'a> Parser<'a, '_> {
    fn class_file(&mut self, reader: &mut Reader<'a>) -> Result {
        let [magic_high, magic_low, minor, major] = reader.words()?;
        let magic = u32::from(magic_high) << 16 | u32::from(magic_low);
        require!(self, magic == 0xcafe_babe, "Incompatible magic value {magic} in class file");
        (self.class.minor_version, self.class.major_version) = (minor, major);
        self.check_version()?;
        self.constant_pool(reader)?;
        self.header(reader)?;
        self.fields(reader)?;
        self.methods(reader)?;
        self.class_attributes(reader)?;
        require!(self, reader.is_empty(), "Extra bytes at the end of class file");
        Ok(())
    }

    fn check_version(&self) -> Result {
        let (major, minor, name) = (self.class.major_version, self.class.minor_version, self.name());
        let version = format_args!("(class file version {major}.{minor})");
        let message = if major < JAVA_1 {
            format!("{name} {version} was compiled with an invalid major version")
        } else if major > LATEST_MAJOR_VERSION {
            format!(
                "{name} has been compiled by a more recent version of the Java Runtime {version}, this version of the \
                 Java Runtime only recognizes class file versions up to {LATEST_MAJOR_VERSION}.0"
            )
        } else if major < JAVA_12 || minor == 0 {
            return Ok(());
        } else if minor != PREVIEW_MINOR_VERSION {
            format!("{name} {version} was compiled with an invalid non-zero minor version")
        } else if major != LATEST_MAJOR_VERSION {
            format!(
                "{name} {version} was compiled with preview features that are unsupported. This version of the Java \
                 Runtime only recognizes preview features for class file version {LATEST_MAJOR_VERSION}.{minor}"
            )
        } else if !self.options.enable_preview {
            format!("Preview features are not enabled for {name} {version}. Try running with '--enable-preview'")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::UnsupportedClassVersion, message))
    }

    fn header(&mut self, reader: &mut Reader<'a>) -> Result {
        let [flags, this_class, super_class] = reader.words()?;
        let access = self.class_flags(flags, AccessFlags::empty())?;
        require!(self, !self.has_module_constant, "Unknown constant tag 19 in class file");
        let name = self.pool().class_name(this_class);
        require!(self, name.is_some(), "Invalid this class index {this_class} in constant pool in class file");
        let name = name.unwrap_or_default();
        require!(self, !name.starts_with(b"["), "Bad class name in class file");
        (self.class.access, self.class.name) = (access, name);
        (self.class.this_class, self.class.super_class) = (this_class, super_class);

        let super_name = self.pool().class_name(super_class);
        let valid = if super_class == 0 { name == OBJECT } else { super_name.is_some() };
        require!(self, valid, "Invalid superclass index {super_class} in class file");
        require!(self, !super_name.is_some_and(|name| name.starts_with(b"[")), "Bad superclass name in class file");
        require!(
            self,
            !access.is_interface() || super_name == Some(OBJECT),
            "Interfaces must have java.lang.Object as superclass in class file"
        );
        self.class.interfaces = self.interfaces(reader)?;
        Ok(())
    }

    fn interfaces(&self, reader: &mut Reader<'a>) -> Result<Table<'a, u16>> {
        let interfaces: Table<u16> = reader.table()?;
        for index in interfaces.iter() {
            require!(self, self.is_class(index), "Interface name has bad constant pool index {index} in class file");
            require!(self, !self.class_name(index).starts_with(b"["), "Bad interface name in class file");
        }
        if let Some(name) = self.duplicate(interfaces.iter().map(|index| self.class_name(index))) {
            return Err(self.malformed(format_args!("Duplicate interface name \"{}\" in class file", text(name))));
        }
        Ok(interfaces)
    }

    fn pool(&self) -> &ConstantPool<'a> {
        &self.class.pool
    }

    fn is_utf8(&self, index: u16) -> bool {
        self.pool().utf8(index).is_some()
    }

    fn is_class(&self, index: u16) -> bool {
        self.pool().class_name(index).is_some()
    }

    /// The text of an entry that has been checked.
    fn utf8(&self, index: u16) -> &'a [u8] {
        self.pool().utf8(index).unwrap_or_default()
    }

    fn class_name(&self, index: u16) -> &'a [u8] {
        self.pool().class_name(index).unwrap_or_default()
    }

    fn since(&self, major_version: u16) -> bool {
        self.class.major_version >= major_version
    }

    /// The best name known so far.
    fn name(&self) -> Cow<'_, str> {
        text(if self.class.name.is_empty() { self.options.name.unwrap_or(b"<Unknown>") } else { self.class.name })
    }

    #[cold]
    fn malformed(&self, message: fmt::Arguments) -> Error {
        Error::new(ErrorKind::ClassFormat, format_args!("{message} {}", self.name()))
    }
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    mutf8::to_str(bytes)
}
