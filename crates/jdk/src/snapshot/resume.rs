//! Starting from a snapshot. The module system is kept; the JDK's first and last phases of boot run again.

use calix_archive::{Archive, Refusal};
use calix_runtime::classes::{self, BootPath};
use calix_runtime::{Handle, Thread, Throws, Value, flags, snapshot};

use super::statics::{self, APPLICATION_LOADER, INIT_LEVEL};
use super::{PROPERTIES_GIVEN, PROPERTIES_READ, PROPERTIES_REMOVED};
use crate::boot::{self, java_home};
use crate::natives::system::nano_time;
use crate::options::options;

/// A snapshot's objects may take one part in this many of the heap, so that they cause no `OutOfMemoryError`.
const HEAP_SHARE: usize = 8;

/// Properties that saved classes get through `StaticProperty`, or through classes that are initialized anew.
const READ_INDIRECTLY: [&str; 7] = [
    "java.home",
    "java.locale.useOldISOCodes",
    "os.name",
    "os.arch",
    "file.separator",
    "path.separator",
    "line.separator",
];

/// Module options that lead outside the JDK, or that make the boot print.
const NEED_A_BOOT: [&str; 5] = ["path", "upgrade.path", "showModuleResolution", "validation", "boot.usePerfData"];

/// The starts of the options that watch or change how the JDK's classes are defined. A `;` marks an option's end.
const CHANGE_THE_BOOT: [&str; 9] = [
    "-javaagent:",
    "-agentlib:",
    "-agentpath:",
    "-Xverify;",
    "-Xverify:all",
    "-XX:+BytecodeVerificationLocal",
    "--finalization=disabled",
    "-XX:-CompactStrings",
    "-XX:-VMContinuations",
];

/// An archive that is sound and fits the options.
pub(crate) struct Snapshot {
    archive: Archive,
    removed_properties: &'static str,
}

impl Snapshot {
    pub(super) fn accept(archive: Archive) -> Result<Snapshot, Refusal> {
        let lines = |name: &str| str::from_utf8(archive.bytes(name)?).map_err(|_| Refusal::Damaged(name.to_owned()));
        let saved: Vec<_> = lines(PROPERTIES_GIVEN)?.split('\0').map(str::to_owned).collect();
        check_options(&saved)?;
        let read = lines(PROPERTIES_READ)?;
        let was_read = |key: &str| {
            let matches = |read: &str| key == read || read.ends_with('.') && key.starts_with(read);
            shapes_modules(key) || read.lines().chain(READ_INDIRECTLY).any(matches)
        };
        if let Some(key) = new_properties(&saved).find(|key| was_read(key)) {
            return Err(Refusal::Unfit(format!("the JDK reads the property {key} while it boots")));
        }
        if flags().max_heap_size.is_some_and(|limit| limit / HEAP_SHARE < snapshot::heap_size(&archive)) {
            return Err(Refusal::Unfit("the heap is too small for it".into()));
        }
        archive.check_all()?;
        Ok(Snapshot { removed_properties: lines(PROPERTIES_REMOVED)?, archive })
    }

    /// Maps it, in a process whose heap is reserved and that has used nothing else of the runtime.
    pub(crate) fn restore(&self) -> Result<(), Refusal> {
        // SAFETY: the key or the `Source` vouches for the build, and `accept` for the rest.
        unsafe { snapshot::restore(&self.archive) }
    }
}

pub(super) fn given_properties() -> impl Iterator<Item = String> {
    options().properties.iter().map(|(key, value)| format!("{key}={value}"))
}

/// The keys of the properties that a snapshot's VM was not given, or with another value.
fn new_properties(saved: &[String]) -> impl Iterator<Item = &str> {
    let properties = options().properties.iter().zip(given_properties());
    properties.filter(|(_, given)| !saved.contains(given)).map(|((key, _), _)| key.as_str())
}

/// Refuses the options under which no snapshot with the `saved` properties is what a boot would have made.
pub(super) fn check_options(saved: &[String]) -> Result<(), Refusal> {
    let options = options();
    let needs_a_boot = |key: &str| key.strip_prefix("jdk.module.").is_some_and(|name| NEED_A_BOOT.contains(&name));
    let changes_boot = |option: &&String| CHANGE_THE_BOOT.iter().any(|start| format!("{option};").starts_with(start));
    if let Some(option) = options.input_arguments.iter().find(changes_boot) {
        return Err(Refusal::Unfit(format!("{option} must apply to the classes of the boot")));
    }
    let reason = if !options.boot_class_path.is_empty() || !options.patches.is_empty() {
        "-Xbootclasspath/a and --patch-module change the JDK's classes"
    } else if new_properties(saved).any(needs_a_boot) {
        "a module path, and options that show the resolution of modules, need a boot"
    } else if options.assertions.may_reach_jdk() {
        "assertions are enabled in the JDK"
    } else {
        return Ok(());
    };
    Err(Refusal::Unfit(reason.into()))
}

/// Whether the module system reads the property while it boots.
pub(super) fn shapes_modules(key: &str) -> bool {
    key.starts_with("jdk.module.") && key != "jdk.module.main.class" || key == "sun.java.launcher.mode"
}

/// Does for this process what the boot did for the snapshot's.
pub(crate) fn resume_jdk(t: &mut Thread, snapshot: Snapshot) -> Throws<()> {
    classes::open_boot_path(BootPath { java_home: java_home().to_owned(), ..BootPath::default() });
    salt_immutable_collections(t);
    t.call_static("java/util/concurrent/ConcurrentHashMap", "runtimeSetup", "()V", &[])?;
    boot::create_main_thread(t)?;
    boot::run_first_phase(t)?;
    for key in snapshot.removed_properties.lines() {
        let key = t.new_string(key)?;
        t.call_static("java/lang/System", "clearProperty", "(Ljava/lang/String;)Ljava/lang/String;", &[key.into()])?;
    }
    set_class_path(t)?;
    statics::set(t, INIT_LEVEL, 2);
    boot::run_last_phase(t)
}

/// The salt decides in which order `Set.of` and `Map.of` iterate, but not where they keep their elements.
fn salt_immutable_collections(t: &Thread) {
    const CLASS: &str = "java/util/ImmutableCollections";
    let salt = (nano_time() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> u32::BITS;
    statics::set(t, (CLASS, "SALT32L"), salt);
    statics::set(t, (CLASS, "REVERSE"), u8::from(salt.is_multiple_of(2)));
}

/// An empty class path means the working directory, unless a module is launched.
fn set_class_path(t: &mut Thread) -> Throws<()> {
    let given = |name: &str| options().properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str());
    let path = given("java.class.path").unwrap_or_default();
    let path = match path.is_empty() && given("jdk.module.main").is_some() {
        true => Value::Ref(None),
        false => t.new_string(path)?.into(),
    };
    let path = new_class_path(t, path)?;
    let arguments = [statics::get(t, APPLICATION_LOADER).into(), path.into()];
    t.call_method("setClassPath", "(Ljdk/internal/loader/URLClassPath;)V", &arguments).map(drop)
}

pub(super) fn new_class_path(t: &mut Thread, path: Value) -> Throws<Handle> {
    t.construct(statics::class("jdk/internal/loader/URLClassPath"), "(Ljava/lang/String;Z)V", &[path, false.into()])
}
