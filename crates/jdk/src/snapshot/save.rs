//! Taking out of the JDK all that belongs to this process, and saving the rest.

use std::collections::BTreeSet;

use calix_archive::Builder;
use calix_runtime::classes::loaded_classes;
use calix_runtime::snapshot::{self, Rewinding};
use calix_runtime::{BasicType, ClassRef, Handle, Obj, Thread, Throws, World, well_known};

use super::fate::fate;
use super::resume::{check_options, given_properties, shapes_modules};
use super::statics::{self, APPLICATION_LOADER, INIT_LEVEL, Name, PROPERTIES};
use super::{PROPERTIES_GIVEN, PROPERTIES_READ, PROPERTIES_REMOVED};
use crate::boot;
use crate::options::options;

/// The writer puts this in each property that tells of a user or a program. No saved text may contain it.
pub const PRIVATE: &str = "calix-private";

/// Classes whose instances stand for something outside the heap.
const BOUND_TO_THE_PROCESS: [&str; 5] = [
    "java/lang/Thread",
    "java/nio/MappedByteBuffer",
    "jdk/internal/foreign/NativeMemorySegmentImpl",
    "jdk/internal/foreign/abi/NativeEntryPoint",
    "jdk/internal/loader/NativeLibrary",
];

/// What the first and the last phase of boot fill, and what is cached from that.
const CLEARED: [Name; 12] = [
    PROPERTIES,
    ("java/lang/System", "in"),
    ("java/lang/System", "out"),
    ("java/lang/System", "err"),
    ("java/lang/System", "initialIn"),
    ("java/lang/System", "initialErr"),
    ("java/lang/System", "notSupportedJnuEncoding"),
    ("java/lang/System", "cons"),
    ("java/lang/ClassLoader", "scl"),
    ("java/nio/charset/Charset", "defaultCharset"),
    ("jdk/internal/misc/VM", "savedProps"),
    ("jdk/internal/reflect/ReflectionFactory", "config"),
];

/// Classes that are kept, but keep nothing of the properties that they name.
const READ_PROPERTIES_AGAIN: [&str; 7] = [
    "java/lang/System",
    "java/lang/ClassLoader",
    "java/lang/VersionProps",
    "jdk/internal/misc/VM",
    "jdk/internal/loader/ClassLoaders",
    "jdk/internal/reflect/ReflectionFactory",
    "jdk/internal/module/SystemModules",
];

/// Adds the VM to `archive`, and ends the process with the status that `finish` returns.
///
/// No other thread may be at work. `finish` runs while the world is stopped for good, and must not use the VM. If an
/// object that belongs to this process is still reachable, it gets an error that tells how.
pub fn save(
    t: &mut Thread,
    mut archive: Builder<'static>,
    finish: impl FnOnce(Result<Builder<'static>, String>) -> i32,
) -> ! {
    let removed = t.scope(release_resources).map_err(|thrown| {
        let exception = t.catch(thrown);
        boot::describe_exception(t, exception)
    });
    let given: Vec<_> = given_properties().collect();
    let removed = check_options(&given).map_err(|why| why.to_string()).and(removed);
    archive.add(PROPERTIES_GIVEN, given.join("\0").into_bytes());
    t.stop_the_world(|world| {
        let saved = removed.and_then(|removed| {
            archive.add(PROPERTIES_REMOVED, removed.join("\n").into_bytes());
            save_stopped(world, &mut archive)
        });
        std::process::exit(finish(saved.map(|()| archive)))
    })
}

/// Returns the properties that the module system has removed.
fn release_resources(t: &mut Thread) -> Throws<Vec<&'static str>> {
    let application = statics::get(t, APPLICATION_LOADER);
    let loaders = ["BOOT_LOADER", "PLATFORM_LOADER"].map(|name| statics::get(t, (APPLICATION_LOADER.0, name)));
    let mut libraries = vec![statics::get(t, ("jdk/internal/loader/BootLoader", "NATIVE_LIBS"))];
    for loader in loaders.into_iter().chain([application]).flatten() {
        // This forgets the class path and the open modules. The method of that name in `ClassLoader` does far more.
        let reset = statics::class("jdk/internal/loader/BuiltinClassLoader").method("resetArchivedStates", "()V");
        t.call(reset, &[loader.into()])?;
        libraries
            .extend((Some(loader.obj(t)) != application.map(|it| it.obj(t))).then(|| field(t, loader, "libraries")));
    }
    let names = statics::get(t, ("jdk/internal/loader/NativeLibraries", "loadedLibraryNames"));
    let handlers = statics::get(t, ("java/net/URL", "handlers"));
    let libraries = libraries.into_iter().flatten().map(|it| field(t, it, "libraries"));
    let collections: Vec<_> = libraries.chain([names, handlers]).collect();
    collections.into_iter().try_for_each(|collection| t.call_method("clear", "()V", &[collection.into()]).map(drop))?;

    // The last collection cannot enqueue the references that it clears.
    t.collect_garbage();
    while t.call_static("java/lang/ref/Reference", "waitForReferenceProcessing", "()Z", &[])?.int() != 0 {}

    let mut removed = Vec::new();
    for (key, _) in options().properties.iter().filter(|(key, _)| shapes_modules(key)) {
        let arguments = [statics::get(t, PROPERTIES).into(), t.new_string(key)?.into()];
        let is_there = t.call_method("containsKey", "(Ljava/lang/Object;)Z", &arguments)?.int() != 0;
        removed.extend((!is_there).then_some(key.as_str()));
    }
    for class in loaded_classes() {
        // One that cannot be linked fails again when it is used.
        class.link(t).unwrap_or_else(|thrown| _ = t.catch(thrown));
    }
    Ok(removed)
}

fn field(t: &Thread, object: Handle, name: &str) -> Option<Handle> {
    t.ref_field(object, object.class(t).field(name).offset)
}

fn save_stopped(world: &World<'_>, archive: &mut Builder<'static>) -> Result<(), String> {
    let t = world.caller();
    CLEARED.into_iter().for_each(|name| statics::clear(t, name));
    statics::set(t, INIT_LEVEL, 0);
    let rewound = Rewinding::plan(world, fate, objection)?.carry_out();
    archive.add(PROPERTIES_READ, properties_read().join("\n").into_bytes());
    calix_tiers::snapshot::prepare(world, &|class| rewound.contains(&class));
    // SAFETY: the process ends before the world starts again, and the caller of `save` vouches for the threads.
    unsafe { snapshot::save(world, archive) };
    Ok(())
}

fn objection(object: Obj<'_>) -> Option<String> {
    let class = object.class();
    if class.ancestry().any(|class| BOUND_TO_THE_PROCESS.iter().any(|name| class.name == *name)) {
        return Some(format!("a {class}, which belongs to one process"));
    }
    let bytes = (class == well_known().primitive_array(BasicType::Byte)).then(|| object.to_vec::<u8>())?;
    let is_private = bytes.windows(PRIVATE.len()).any(|window| window == PRIVATE.as_bytes());
    is_private.then(|| "the value of a property".to_owned())
}

/// Each string that an initialized class of the JDK has used, if it looks like the name of one of the JDK's properties.
fn properties_read() -> Vec<&'static str> {
    let reads_again = |class: ClassRef| {
        let outermost = class.name.split(|&byte| byte == b'$').next();
        READ_PROPERTIES_AGAIN.iter().any(|name| outermost == Some(name.as_bytes()))
    };
    let is_name = |text: &&str| {
        let rest = ["java.", "javax.", "jdk.", "sun."].iter().find_map(|start| text.strip_prefix(start));
        rest.is_some_and(|rest| !rest.is_empty() && !rest.contains(char::is_whitespace))
    };
    let classes = loaded_classes().into_iter().filter(|class| class.loader.is_privileged && class.is_initialized());
    let strings = classes.filter(|&class| !reads_again(class)).flat_map(|class| class.get().pool.loaded_strings());
    strings.filter_map(|text| str::from_utf8(text).ok()).filter(is_name).collect::<BTreeSet<_>>().into_iter().collect()
}
