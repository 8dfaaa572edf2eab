//! Runs `warm-up/WarmUp.java`, so that a snapshot holds what most programs begin with.

use calix_runtime::classes::{self, Definition};
use calix_runtime::{BasicType, LoaderRef, Thread, Throws, well_known};
use calix_tiers::snapshot::{at_each_start, link_ahead};

use super::fate::take_baseline;
use super::resume::new_class_path;
use super::statics::{self, APPLICATION_LOADER};
use crate::boot;

const CLASSES: [&[u8]; 3] = [
    include_bytes!("../../warm-up/classes/WarmUp.class"),
    include_bytes!("../../warm-up/classes/WarmUp$Sample.class"),
    include_bytes!("../../warm-up/classes/WarmUp$Kind.class"),
];

/// What each run calls and the warm-up cannot: the end of a class's definition, and that of the VM.
const UNREHEARSED: [(&str, &[&str]); 7] = [
    ("java/lang/ClassLoader", &["defineClass", "preDefineClass", "postDefineClass", "checkCerts", "addClass"]),
    ("java/lang/ClassLoader", &["defineClassSourceLocation", "getNamedPackage"]),
    ("java/lang/NamedPackage", &["<init>"]),
    ("java/lang/Shutdown", &["<clinit>", "shutdown", "runHooks", "exit", "halt"]),
    ("java/lang/Shutdown$Lock", &["<init>"]),
    ("jdk/internal/loader/URLClassPath$FileLoader", &["<init>", "getResource"]),
    ("sun/launcher/LauncherHelper", &["getMainClassFromJar", "addExportsIfPresent", "addExportsOrOpens"]),
];

/// It must come right after the boot. The error describes an exception.
pub fn warm_up(t: &mut Thread) -> Result<(), String> {
    t.scope(|t| {
        run(t).map_err(|thrown| {
            let exception = t.catch(thrown);
            format!("the warm-up failed: {}", boot::describe_exception(t, exception))
        })
    })
}

fn run(t: &mut Thread) -> Throws<()> {
    let define = |bytes| classes::define_class(t, LoaderRef::boot(), bytes, Definition::default());
    let main = CLASSES.into_iter().map(define).collect::<Throws<Vec<_>>>()?[0];
    t.call(main.method("prepare", "()V"), &[])?;
    take_baseline();
    at_each_start(|| {
        rehearse_class_path(t)?;
        rehearse_launch(t)?;
        t.call(main.method("print", "()V"), &[])
    })?;
    t.call(main.method("rehearse", "()V"), &[])?;
    for (class, names) in UNREHEARSED {
        let class = classes::boot_class(t, class)?;
        class.link(t)?;
        let methods = class.methods.pointers().filter(|method| names.iter().any(|name| method.name == *name));
        at_each_start(|| methods.for_each(|method| link_ahead(t, method)));
    }
    Ok(())
}

/// Reads a class from a jar through a loader like the application's. The slashes in its name then stop its definition.
fn rehearse_class_path(t: &mut Thread) -> Throws<()> {
    const CONSTRUCTOR: &str = "(Ljdk/internal/loader/BuiltinClassLoader;Ljdk/internal/loader/URLClassPath;)V";

    let jar = t.new_string(&boot::java_home().join("lib/jrt-fs.jar").to_string_lossy())?;
    let arguments =
        [statics::get(t, (APPLICATION_LOADER.0, "PLATFORM_LOADER")).into(), new_class_path(t, jar.into())?.into()];
    let loader =
        t.construct(statics::class("jdk/internal/loader/ClassLoaders$AppClassLoader"), CONSTRUCTOR, &arguments)?;
    let arguments = [loader.into(), t.new_string("jdk/internal/jimage/ImageStream")?.into()];
    if let Err(refused) = t.call_method("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &arguments) {
        t.catch(refused);
    }
    Ok(())
}

fn rehearse_launch(t: &mut Thread) -> Throws<()> {
    const HELPER: &str = "sun/launcher/LauncherHelper";
    const CLASS_MODE: i32 = 1;

    let byte_array = well_known().primitive_array(BasicType::Byte);
    let name = t.new_array_from(byte_array, b"calix.WarmUp")?;
    let name = t.call_static(HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;", &[true.into(), name.into()])?;
    let arguments = [true.into(), CLASS_MODE.into(), name];
    t.call_static(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments).map(drop)
}
