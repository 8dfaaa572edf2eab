//! Every class of the JDK, as it is and with random damage.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use calix_classfile::analysis::*;
use calix_classfile::bytecode::instructions;
use calix_classfile::{ClassFile, Code, Error, Kind, Method, MethodDescriptor, ParseOptions};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::world::World;

#[test]
fn classes_of_the_jdk() {
    let directory = tempfile::tempdir().unwrap();
    let home = java_home();
    let mut extract = Command::new(home.join("bin/jimage"));
    extract.args(["extract", "--include", "regex:.*\\.class", "--dir"]).arg(directory.path());
    assert!(extract.arg(home.join("lib/modules")).status().unwrap().success());

    let paths = class_files(directory.path());
    assert!(paths.len() > 20_000);
    let world = World::new(paths.iter().map(|path| {
        let bytes = fs::read(path).unwrap();
        let options = ParseOptions { trusted: true, enable_preview: true, ..ParseOptions::default() };
        let class = ClassFile::parse(&bytes, options).unwrap();
        let superclass = class.pool.class_name(class.super_class).unwrap_or_default();
        (class.name.to_vec(), superclass.to_vec(), class.access.is_interface())
    }));
    for path in &paths {
        let bytes = fs::read(path).unwrap();
        let options = ParseOptions { privileged: true, enable_preview: true, ..ParseOptions::default() };
        let class = ClassFile::parse(&bytes, options).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        for method in &class.methods {
            analyse(&class, method, true).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
        world.verify(&class).unwrap();
        // Old files cannot call the static methods and default methods of interfaces.
        let inferred = world.verify(&ClassFile { major_version: 49, ..class });
        assert!(inferred.as_ref().err().is_none_or(|error| error.message.contains("can call")), "{inferred:?}");
    }

    let damage = (any::<Index>(), prop::collection::vec(any::<(Index, u8)>(), 1..4), any::<bool>());
    let survives = TestRunner::new(crate::seeded(20_000)).run(&damage, |(file, changes, trusted)| {
        let mut bytes = fs::read(file.get(&paths)).unwrap();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        if let Ok(class) =
            ClassFile::parse(&bytes, ParseOptions { trusted, privileged: true, ..ParseOptions::default() })
        {
            class.methods.iter().for_each(|method| drop(analyse(&class, method, false)));
            if !trusted {
                drop(world.verify_and_analyse(&class));
                drop(world.verify_and_analyse(&ClassFile { major_version: 49, ..class }));
            }
        }
        Ok(())
    });
    survives.unwrap();
}

/// Runs every analysis. For an intact method, also holds the results against each other and against `javac`'s.
fn analyse(class: &ClassFile, method: &Method, is_intact: bool) -> Result<(), Error> {
    let Some(code) = &method.code else { return Ok(()) };
    let (handlers, variables) = (code.handlers.to_vec(), code.local_variables().collect::<Vec<_>>());
    let expanded = expand_subroutines(code.bytes, &handlers, &code.line_numbers().collect::<Vec<_>>(), &variables)?;
    let body = Body {
        code: expanded.as_ref().map_or(code.bytes, |expanded| &expanded.code),
        handlers: expanded.as_ref().map_or(&handlers, |expanded| &expanded.handlers),
        max_locals: code.max_locals,
        max_stack: code.max_stack,
        descriptor: class.pool.utf8(method.descriptor).unwrap(),
        is_static: method.access.is_static(),
    };
    if let Some(middle) = instructions(body.code).flatten().find(|decoded| decoded.bci as usize > body.code.len() / 2) {
        let message = null_pointer_message(body, &variables, &class.pool, middle.bci);
        assert!(message.is_none_or(|message| message.starts_with("Cannot ")));
    }
    let blocks = Blocks::compute(body)?;
    let loops = Loops::compute(&blocks, BlockId::ENTRY);
    let liveness = Liveness::compute(body, &blocks);
    let monitors = Monitors::compute(body, &blocks, &class.pool);
    let (depths, maps) = (StackDepths::compute(body, &class.pool), ReferenceMaps::compute(body, &class.pool));
    let (depths, maps) = (depths?, maps?);
    if !is_intact {
        return Ok(());
    }

    let name = String::from_utf8_lossy(class.name);
    assert!(monitors.is_some() && !loops.is_irreducible(), "{name}");
    for decoded in instructions(body.code).flatten() {
        assert!(
            maps.before(decoded.bci).is_none_or(|map| depths.before(decoded.bci) == Some(map.stack_depth)),
            "{name}"
        );
    }
    for frame in declared_frames(body, code) {
        let Some(map) = maps.before(frame.bci) else { continue };
        let (locals, stack) = (frame.locals.concat(), frame.stack.concat());
        assert_eq!(usize::from(map.stack_depth), stack.len(), "{name}");
        let slots = (0..).zip(&locals).chain((body.max_locals.into()..).zip(&stack));
        assert!(
            slots.into_iter().all(|(slot, declared)| declared.is_none_or(|it| it == map.is_reference(slot))),
            "{name}"
        );
        assert!(liveness.before(&blocks, frame.bci).iter().all(|local| locals[local].is_some()), "{name}");
    }
    Ok(())
}

/// The slots of one verification type: whether each is a reference, or nothing if it is unusable.
type Slots = &'static [Option<bool>];

#[derive(Clone)]
struct DeclaredFrame {
    bci: u32,
    locals: Vec<Slots>,
    stack: Vec<Slots>,
}

/// The frames of the `StackMapTable` (JVMS 4.7.4).
fn declared_frames(body: Body, code: &Code) -> Vec<DeclaredFrame> {
    fn number(bytes: &mut &[u8], size: usize) -> u32 {
        bytes.split_off(..size).unwrap().iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
    }
    fn slots(kind: Kind) -> Slots {
        if kind == Kind::Reference { &[Some(true)] } else { &[Some(false); 2][..kind.slots().into()] }
    }
    fn types(bytes: &mut &[u8], count: u32) -> Vec<Slots> {
        let one = |_| match number(bytes, 1) {
            0 => &[None],
            1 | 2 => slots(Kind::Int),
            3 | 4 => slots(Kind::Long),
            tag => {
                number(bytes, if tag >= 7 { 2 } else { 0 });
                slots(Kind::Reference)
            }
        };
        (0..count).map(one).collect()
    }

    let bytes = &mut code.stack_map.unwrap_or(&[0, 0]);
    let parameters = MethodDescriptor::new(body.descriptor).unwrap().parameters().filter_map(|it| it.kind());
    let locals = (!body.is_static).then_some(Kind::Reference).into_iter().chain(parameters).map(slots).collect();
    let mut frame = DeclaredFrame { bci: u32::MAX, locals, stack: Vec::new() };
    let frames = (0..number(bytes, 2)).map(|_| {
        let tag = number(bytes, 1);
        frame.bci = frame.bci.wrapping_add(1 + if tag < 128 { tag % 64 } else { number(bytes, 2) });
        frame.stack = types(bytes, matches!(tag, 64..=247).into());
        match tag {
            248..=250 => frame.locals.truncate(frame.locals.len() - (251 - tag as usize)),
            252..=254 => frame.locals.extend(types(bytes, tag - 251)),
            255 => {
                for list in [&mut frame.locals, &mut frame.stack] {
                    let count = number(bytes, 2);
                    *list = types(bytes, count);
                }
            }
            _ => {}
        }
        frame.clone()
    });
    frames.collect()
}

/// In order, so that a seed always picks the same ones.
fn class_files(directory: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.retain(|path| !path.ends_with("module-info.class"));
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { class_files(&path) } else { vec![path] }).collect()
}

fn java_home() -> PathBuf {
    let installed = fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten().map(|entry| entry.path());
    let is_25 =
        |home: &PathBuf| fs::read_to_string(home.join("release")).is_ok_and(|it| it.contains("JAVA_VERSION=\"25"));
    env::var_os("JAVA_HOME")
        .map(PathBuf::from)
        .into_iter()
        .chain(installed)
        .find(is_25)
        .expect("set JAVA_HOME to a JDK 25")
}
