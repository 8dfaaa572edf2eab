//! The names under which a library exports a native method.

use std::fmt::Write;

/// The short name, and the long one that also spells out the parameter types.
pub(super) fn symbol_names(class: &str, method: &str, descriptor: &str) -> [String; 2] {
    let short = format!("Java_{}_{}", escape(class), escape(method));
    let parameters = descriptor[1..].rsplit_once(')').map_or("", |(parameters, _)| parameters);
    let long = format!("{short}__{}", escape(parameters));
    [short, long]
}

fn escape(name: &str) -> String {
    let mut escaped = String::with_capacity(name.len());
    for unit in name.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            _ => write!(escaped, "_0{unit:04x}").expect("a string takes any text"),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_what_c_cannot_spell() {
        assert_eq!(
            super::symbol_names("p/A$B", "f_é", "(I[Ljava/lang/String;)V"),
            ["Java_p_A_00024B_f_1_000e9", "Java_p_A_00024B_f_1_000e9__I_3Ljava_lang_String_2"]
        );
    }
}
