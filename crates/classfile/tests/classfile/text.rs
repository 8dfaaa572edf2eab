//! Modified UTF-8 and descriptors.

use calix_classfile::{FieldType, MethodDescriptor, mutf8};
use proptest::prelude::*;

#[test]
fn modified_utf8_differs_for_nul_and_supplementary_characters() {
    assert_eq!(*mutf8::from_str("a\0é€😀"), *b"a\xc0\x80\xc3\xa9\xe2\x82\xac\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(mutf8::to_str(b"\xed\xa0\xbd!"), "\u{fffd}!");
}

#[test]
fn validity_of_modified_utf8() {
    for bytes in [&b"\0"[..], b"\x80", b"\xc3", b"\xe2\x82", b"\xf0\x9f\x98\x80", b"\xc3a"] {
        assert!(!mutf8::is_valid(bytes, true), "{bytes:x?}");
    }
    assert!(mutf8::is_valid(b"\xc1\x81", true) && !mutf8::is_valid(b"\xc1\x81", false));
}

#[test]
fn method_descriptors() {
    fn check(descriptor: &str, expected: Option<(&str, u16)>) {
        let actual = MethodDescriptor::new(descriptor.as_bytes()).map(|method| {
            let parameters: Vec<_> = method.parameters().map(|parameter| parameter.to_string()).collect();
            (format!("{}({})", method.result(), parameters.join(", ")), method.parameter_slots())
        });
        assert_eq!(actual, expected.map(|(text, slots)| (text.into(), slots)), "{descriptor}");
    }
    check("()V", Some(("void()", 0)));
    check("(JZ[[DLa/B;)[La/B;", Some(("a.B[](long, boolean, double[][], a.B)", 5)));
    check("(La)b;)I", Some(("int(a)b)", 1)));
    for malformed in ["", "I", "(", "()", "(V)V", "([V)V", "([)V", "(La/B)V", "()VV", "(Q)V"] {
        check(malformed, None);
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_units_survive_encoding(units: Vec<u16>) {
        let bytes = mutf8::encode(units.iter().copied());
        assert!(mutf8::is_valid(&bytes, false));
        assert_eq!(bytes.len(), mutf8::encoded_length(units.iter().copied()));
        assert_eq!(mutf8::decode(&bytes).collect::<Vec<_>>(), units);
    }

    #[test]
    fn any_text_survives_encoding(text: String) {
        assert_eq!(mutf8::to_str(&mutf8::from_str(&text)), text);
    }

    #[test]
    fn a_descriptor_is_the_sum_of_its_parts(text in r"\([IJV\[La;]{0,6}\)[IV\[La;]{1,3}") {
        if let Some(method) = MethodDescriptor::new(text.as_bytes()) {
            let parameters: Vec<u8> = method.parameters().flat_map(FieldType::as_bytes).copied().collect();
            assert_eq!([b"(", &parameters[..], b")", method.result().as_bytes()].concat(), text.as_bytes());
        }
    }
}
