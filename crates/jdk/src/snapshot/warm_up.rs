//! Runs `warm-up/WarmUp.java`, so that a snapshot holds what most programs begin with.

use calix_runtime::classes::{self, Definition, loaded_classes};
use calix_runtime::{ClassRef, LoaderRef, Thread, Throws};
use rustc_hash::FxHashSet;

use crate::boot;

const CLASSES: [&[u8]; 3] = [
    include_bytes!("../../warm-up/classes/WarmUp.class"),
    include_bytes!("../../warm-up/classes/WarmUp$Sample.class"),
    include_bytes!("../../warm-up/classes/WarmUp$Kind.class"),
];

/// The classes that were initialized before anything ran that depends on the process.
pub struct Baseline(pub(super) FxHashSet<ClassRef>);

/// It must come right after the boot. The error describes an exception.
pub fn warm_up(t: &mut Thread) -> Result<Baseline, String> {
    t.scope(|t| {
        run(t).map_err(|thrown| {
            let exception = t.catch(thrown);
            format!("the warm-up failed: {}", boot::describe_exception(t, exception))
        })
    })
}

fn run(t: &mut Thread) -> Throws<Baseline> {
    let define = |bytes| classes::define_class(t, LoaderRef::boot(), bytes, Definition::default());
    let main = CLASSES.into_iter().map(define).collect::<Throws<Vec<_>>>()?[0];
    t.call(main.method("prepare", "()V"), &[])?;
    let baseline = Baseline(loaded_classes().into_iter().filter(|class| class.is_initialized()).collect());
    t.call(main.method("rehearse", "()V"), &[])?;
    rehearse_launch(t)?;
    Ok(baseline)
}

fn rehearse_launch(t: &mut Thread) -> Throws<()> {
    const HELPER: &str = "sun/launcher/LauncherHelper";
    const CLASS_MODE: i32 = 1;

    let byte_array = calix_runtime::well_known().primitive_array(calix_runtime::BasicType::Byte);
    let name = t.new_array_from(byte_array, b"calix.WarmUp")?;
    let name = t.call_static(HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;", &[true.into(), name.into()])?;
    let arguments = [true.into(), CLASS_MODE.into(), name];
    t.call_static(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments).map(drop)
}
