//! `java.lang.String`, to and from Rust's text.

use calix_classfile::mutf8;

use crate::{BasicType, Handle, HeldSymbol, KnownField, Obj, Reference, Symbol, Thread, Throws, flags, well_known};

static VALUE: KnownField<Reference> = KnownField::new("java/lang/String", "value");
static CODER: KnownField<u8> = KnownField::new("java/lang/String", "coder");

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

impl<'t> Obj<'t> {
    /// The UTF-16 units of a string.
    pub fn string_units(self) -> impl ExactSizeIterator<Item = u16> + Clone + 't {
        let bytes = VALUE.get(self).map_or(&[][..], Obj::elements::<u8>);
        let width = if CODER.get(self) == LATIN1 { 1 } else { 2 };
        bytes
            .chunks_exact(width)
            .map(|unit| u16::from_le_bytes([unit[0].get(), unit.get(1).map_or(0, |high| high.get())]))
    }

    /// The text of a string, with U+FFFD for each lone surrogate.
    pub fn to_rust_string(self) -> String {
        char::decode_utf16(self.string_units()).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    /// The text of a string in modified UTF-8.
    pub fn to_mutf8(self) -> Vec<u8> {
        mutf8::encode(self.string_units())
    }

    /// The text of a string as a symbol.
    pub fn to_symbol(self) -> HeldSymbol {
        Symbol::hold(self.to_mutf8())
    }
}

impl Thread {
    pub fn new_string(&mut self, text: &str) -> Throws<Handle> {
        if text.is_ascii() && flags().compact_strings {
            return self.new_coded_string(text.as_bytes(), LATIN1);
        }
        self.new_string_from_units(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_from_mutf8(&mut self, bytes: &[u8]) -> Throws<Handle> {
        if bytes.is_ascii() && flags().compact_strings {
            return self.new_coded_string(bytes, LATIN1);
        }
        self.new_string_from_units(&mutf8::decode(bytes).collect::<Vec<_>>())
    }

    pub fn new_string_from_units(&mut self, units: &[u16]) -> Throws<Handle> {
        // `String.equals` relies on each text having one coder.
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<_>, _>>() {
            Ok(bytes) if flags().compact_strings => self.new_coded_string(&bytes, LATIN1),
            _ => self.new_coded_string(&units.iter().flat_map(|unit| unit.to_le_bytes()).collect::<Vec<_>>(), UTF16),
        }
    }

    fn new_coded_string(&mut self, bytes: &[u8], coder: u8) -> Throws<Handle> {
        self.scope_returning(|t| {
            let value = t.new_array_from(well_known().primitive_array(BasicType::Byte), bytes)?;
            let string = t.new_instance(well_known().string)?;
            VALUE.set(string.obj(t), Some(value.obj(t)));
            CODER.set(string.obj(t), coder);
            Ok(string)
        })
    }
}
