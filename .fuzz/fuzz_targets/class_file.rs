//! The parser, the verifier, and the analyses of whatever passes them.

#![no_main]

#[path = "../../crates/classfile/tests/classfile/world.rs"]
mod world;

use std::sync::LazyLock;

use calix_classfile::{ClassFile, ParseOptions};
use world::World;

static WORLD: LazyLock<World> = LazyLock::new(|| {
    let class = |name: &'static str, superclass: &'static str| (name.as_bytes(), superclass.as_bytes(), false);
    World::new([
        class("java/lang/Throwable", "java/lang/Object"),
        class("java/lang/ArithmeticException", "java/lang/Throwable"),
        class("java/lang/IllegalStateException", "java/lang/Throwable"),
        class("java/lang/NullPointerException", "java/lang/Throwable"),
        class("java/lang/String", "java/lang/Object"),
        class("java/lang/Integer", "java/lang/Object"),
        class("java/util/AbstractList", "java/lang/Object"),
        class("java/util/ArrayList", "java/util/AbstractList"),
        class("Seeds$Base", "java/lang/Object"),
        class("Seeds$Square", "Seeds$Base"),
    ])
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(ClassFile::parse(bytes, ParseOptions { trusted: true, privileged: true, ..ParseOptions::default() }));
    if let Ok(file) = ClassFile::parse(bytes, ParseOptions::default()) {
        drop(WORLD.verify_and_analyse(&file));
    }
});
