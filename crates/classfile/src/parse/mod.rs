use crate::{ClassFile, Error};

/// The class-file version of Java 25.
pub const LATEST_MAJOR_VERSION: u16 = 69;

/// What the parser must know of a class file's origin.
#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions<'a> {
    /// The name that was asked for. It appears in errors; comparing it with the file's is left to the caller.
    pub name: Option<&'a [u8]>,
    /// Skips the checks of spelling, flags and duplicates, as for classes of the boot loader.
    pub trusted: bool,
    /// Honours the JDK's internal annotations, as for classes of the boot and platform loaders.
    pub privileged: bool,
    pub enable_preview: bool,
}

impl<'a> ClassFile<'a> {
    pub fn parse(_bytes: &'a [u8], _options: ParseOptions) -> Result<Self, Error> {
        todo!()
    }
}
