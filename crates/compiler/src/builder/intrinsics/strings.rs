//! The characters of strings. The JDK checks the bounds before it calls these.

use calix_ir::{Access, Kind, Node, Place, Stamp};

use super::{Builder, Family, Invocation};

pub(super) const FAMILIES: &[Family] =
    &[("java/lang/StringUTF16", &[("getChar", "", get_char), ("putChar", "", put_char)])];

fn char_in_bytes() -> Access {
    Access::plain(Place::InArray(Kind::Byte), Kind::Char)
}

fn get_char(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [bytes, index] = call.first();
    let address = [b.require_non_null(bytes)?, b.element_offset(index, Kind::Char)];
    Some(b.e.load(char_in_bytes(), &address, Stamp::of_kind(Kind::Char)))
}

fn put_char(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [bytes, index, value] = call.first();
    let address = [b.require_non_null(bytes)?, b.element_offset(index, Kind::Char)];
    b.e.store(char_in_bytes(), &address, value);
    Some(b.undefined)
}
