//! What the ids of a compilation are called. A name holds no control character, whatever its class file says.

use calix_classfile::mutf8;
use calix_code::{ClassId, FieldId, MethodId, ObjectId};
use calix_compiler::{Host, Request};
use calix_ir::{PositionData, Subject};

#[derive(Clone, Copy)]
pub struct Names<'a>(pub &'a dyn Host);

impl Names<'_> {
    /// `HashMap$Node`
    pub fn class(self, class: ClassId) -> String {
        self.short(class.into()).unwrap_or_else(|| class.to_string())
    }

    /// `HashMap.get`
    pub fn method(self, method: MethodId) -> String {
        self.short(method.into()).unwrap_or_else(|| method.to_string())
    }

    /// `HashMap.size`
    pub fn field(self, field: FieldId) -> String {
        let name = self.short(field.into()).unwrap_or_else(|| "<injected>".into());
        format!("{}.{name}", self.class(self.0.field(field).holder))
    }

    /// `HashMap.class`, or `HashMap#3` for an instance.
    pub fn object(self, object: ObjectId) -> String {
        match self.0.mirrored_class(object) {
            Some(class) => format!("{}.class", self.class(class)),
            None => format!("{}#{}", self.class(self.0.class_of(object)), object.0),
        }
    }

    /// `java.util.HashMap`
    pub fn qualified_class(self, class: ClassId) -> String {
        text(self.0.class(class).name).replace('/', ".")
    }

    /// `java.util.HashMap.get`
    pub fn qualified_method(self, method: MethodId) -> String {
        let method = self.0.method(method);
        format!("{}.{}", self.qualified_class(method.holder), text(method.name))
    }

    /// `java.util.HashMap.size()I`
    pub fn signature(self, method: MethodId) -> String {
        self.qualified_method(method) + &text(self.0.method(method).raw_descriptor)
    }

    /// The signature, and the loop at which an on-stack replacement starts.
    pub fn compilation(self, request: &Request) -> String {
        let entry = request.osr.as_ref().map_or(String::new(), |osr| format!(" from bci {}", osr.bci));
        self.signature(request.method) + &entry
    }

    /// `java/util/HashMap.java`
    pub fn source_path(self, method: MethodId) -> Option<String> {
        let holder = self.0.method(method).holder;
        source_path(self.0.class(holder).name, self.0.source_file(holder)?)
    }

    /// `HashMap.get (HashMap.java:564)`, or else as much as the class file tells.
    pub fn place(self, PositionData { method, bci, .. }: PositionData) -> String {
        match self.0.source_file(self.0.method(method).holder).zip(self.0.line_number(method, bci)) {
            Some((file, line)) => format!("{} ({}:{line})", self.method(method), text(file)),
            None => format!("{} @ {bci}", self.method(method)),
        }
    }

    /// The name for an id as the text form of a graph has it, such as `field3`.
    pub fn of_id(self, word: &str) -> Option<String> {
        let (kind, number) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
        let number = number.parse().ok()?;
        match kind {
            "class" => Some(self.class(ClassId(number))),
            "method" => Some(self.method(MethodId(number))),
            "field" => Some(self.field(FieldId(number))),
            "object" => Some(self.object(ObjectId(number))),
            _ => None,
        }
    }

    /// Puts names in the place of the ids in some of the text form.
    pub fn spell_out(self, text: &str) -> String {
        replace_words(text, |word| self.of_id(word))
    }

    fn short(self, subject: Subject) -> Option<String> {
        self.0.name(subject).map(|name| printable(&name))
    }
}

pub fn replace_words(text: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        replacement(word).map_or_else(|| piece.to_owned(), |name| name + &piece[word.len()..])
    };
    text.split_inclusive(is_separator).map(replace).collect()
}

pub fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric()
}

/// Where a class's source lies under a source root.
pub fn source_path(class: &[u8], file: &[u8]) -> Option<String> {
    let package = class.iter().rposition(|&byte| byte == b'/').map_or(&[][..], |slash| &class[..=slash]);
    (!file.is_empty()).then(|| text(package) + &text(file))
}

pub fn text(modified_utf8: &[u8]) -> String {
    printable(&mutf8::to_str(modified_utf8))
}

pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
