//! Splits the text of an `@file` or of `JDK_JAVA_OPTIONS` into arguments, as `java` does.

use super::Bytes;

/// White space separates arguments, and `#` starts a comment. Within quotes, which end with their line at the latest,
/// a backslash escapes a character or joins the next line.
pub fn split_file(text: &[u8]) -> Vec<Bytes> {
    let mut arguments = Vec::new();
    let mut argument: Option<Bytes> = None;
    // `java` drops whatever stands between the latest quote and a comment.
    let mut quoted_length = 0;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'#' => {
                while bytes.next_if(|&byte| !is_line_end(byte)).is_some() {}
                while bytes.next_if(|&byte| is_space(byte)).is_some() {}
                argument = argument.filter(|_| quoted_length != 0).map(|argument| argument[..quoted_length].to_vec());
            }
            b'"' | b'\'' => {
                let argument = argument.get_or_insert_default();
                while let Some(next) = bytes.next_if(|&next| !is_line_end(next)).filter(|&next| next != byte) {
                    match (next == b'\\').then(|| bytes.next()) {
                        None => argument.push(next),
                        Some(Some(b'\n' | b'\r')) => while bytes.next_if(|&byte| is_space(byte)).is_some() {},
                        Some(escaped) => argument.extend(escaped.map(unescape)),
                    }
                }
                quoted_length = argument.len();
            }
            _ if is_space(byte) => {
                arguments.extend(argument.take());
                quoted_length = 0;
            }
            _ => argument.get_or_insert_default().push(byte),
        }
    }
    arguments.extend(argument.filter(|argument| !argument.is_empty()));
    arguments
}

/// The variable has quotes, but no comments or escapes. `None` if a quote is not closed.
pub fn split_variable(text: &[u8]) -> Option<Vec<Bytes>> {
    let mut arguments = Vec::new();
    let (mut argument, mut quote) = (None::<Bytes>, None);
    for &byte in text {
        match quote {
            Some(open) if byte == open => quote = None,
            None if is_space(byte) => arguments.extend(argument.take()),
            None if matches!(byte, b'"' | b'\'') => {
                quote = Some(byte);
                argument.get_or_insert_default();
            }
            _ => argument.get_or_insert_default().push(byte),
        }
    }
    arguments.extend(argument);
    quote.is_none().then_some(arguments)
}

fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'f' => b'\x0c',
        other => other,
    }
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
