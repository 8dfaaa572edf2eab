//! The format checks, on a small class that each case spoils in one place.

use calix_classfile::{ClassFile, ParseOptions, VmAnnotations};

/// `class T { static int f = 7; @Hidden void m() {} }`
fn sample() -> Vec<u8> {
    let utf8 = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    let texts = ["T", "java/lang/Object", "f", "I", "m", "()V", "Code", "ConstantValue", "RuntimeVisibleAnnotations"];
    [
        words(&[0xcafe, 0xbabe, 0, 69, 14]),
        texts.map(utf8).concat(),
        utf8("Ljdk/internal/vm/annotation/Hidden;"),
        vec![7, 0, 1, 7, 0, 2, 3, 0, 0, 0, 7],
        words(&[0x21, 11, 12, 0]),
        words(&[1, 0x08, 3, 4, 1, 8, 0, 2, 13]),
        words(&[1, 0x01, 5, 6, 2, 7, 0, 13, 0, 1, 0, 1]),
        vec![0xb1],
        words(&[0, 0, 9, 0, 6, 1, 10, 0]),
        words(&[0]),
    ]
    .concat()
}

fn spoiled(from: &[u8], to: &[u8]) -> Vec<u8> {
    let bytes = sample();
    let at = bytes.windows(from.len()).position(|window| window == from).expect("the sample has these bytes");
    [&bytes[..at], to, &bytes[at + from.len()..]].concat()
}

#[track_caller]
fn check(from: &[u8], to: &[u8], expected: &str) {
    let options = ParseOptions { name: Some(b"T"), ..ParseOptions::default() };
    assert_eq!(ClassFile::parse(&spoiled(from, to), options).expect_err("the class is malformed").message, expected);
}

#[test]
fn only_privileged_classes_have_vm_annotations() {
    for (privileged, expected) in [(true, VmAnnotations::HIDDEN), (false, VmAnnotations::empty())] {
        let bytes = sample();
        let class = ClassFile::parse(&bytes, ParseOptions { privileged, ..ParseOptions::default() }).unwrap();
        assert_eq!(class.methods[0].annotations.vm, expected);
    }
}

#[test]
fn every_prefix_is_truncated() {
    let bytes = sample();
    for length in 0..bytes.len() {
        let error = ClassFile::parse(&bytes[..length], ParseOptions::default()).unwrap_err();
        assert_eq!(error.to_string(), "java.lang.ClassFormatError: Truncated class file");
    }
}

#[test]
fn versions() {
    let version = |to: [u8; 4], expected: &str| check(&[0, 0, 0, 69], &to, expected);
    version([0, 0, 0, 44], "T (class file version 44.0) was compiled with an invalid major version");
    version([0, 3, 0, 69], "T (class file version 69.3) was compiled with an invalid non-zero minor version");
    version(
        [0, 0, 0, 70],
        "T has been compiled by a more recent version of the Java Runtime (class file version 70.0), this version of \
         the Java Runtime only recognizes class file versions up to 69.0",
    );
    version(
        [255, 255, 0, 69],
        "Preview features are not enabled for T (class file version 69.65535). Try running with '--enable-preview'",
    );
    let preview = spoiled(&[0, 0, 0, 69], &[255, 255, 0, 69]);
    assert!(ClassFile::parse(&preview, ParseOptions { enable_preview: true, ..ParseOptions::default() }).is_ok());
}

#[test]
fn malformed_classes() {
    check(b"\xca\xfe", b"\0\0", "Incompatible magic value 47806 in class file T");
    check(&[3, 0, 0, 0, 7], &[2, 0, 0, 0, 7], "Unknown constant tag 2 in class file T");
    check(&[7, 0, 2], &[7, 0, 13], "Invalid constant pool index 13 in class file T");
    check(b"\x01f", b"\x01\0", "Illegal UTF8 string in constant pool in class file T");
    check(b"\x01f", b"\x01.", "Illegal field name \".\" in class T");
    check(b"\x01I", b"\x01J", "Inconsistent constant value type in class file T");
    check(b"()V", b"()Q", "Method \"m\" in class T has illegal signature \"()Q\"");
    check(b"\x03()V", b"\x04(I)V", "Arguments can't fit into locals in class file T");
    check(b"Code", b"Coda", "Absent Code attribute in method that is not native or abstract in class file T");
    check(&[0, 0x21], &[4, 0x31], "Illegal class modifiers in class T: 0x431");
    check(&[0, 1, 0, 5], &[0, 3, 0, 5], "Method m in class T has illegal modifiers: 0x3");
    check(&[0, 10, 0, 0], &[0, 10, 0, 0, 0, 0], "Extra bytes at the end of class file T");
}
