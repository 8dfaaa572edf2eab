//! Starting the VM: first its own parts, then the JDK, in the order that the JDK relies on.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process;
use std::sync::{Mutex, OnceLock};
use std::time::{Instant, SystemTime};

use calix_runtime::classes::{self, BootPath, boot_class};
use calix_runtime::{Backtrace, ClassRef, Global, Handle, Thread, Throws, log, memory, well_known};
use calix_tiers::snapshot::at_each_start;

use crate::agents::{self, Failure, Occasion};
use crate::options::{self, OptionError, Options, options};
use crate::snapshot::{self, Snapshot};
use crate::{crash, jni, library, signals};

static JAVA_HOME: OnceLock<PathBuf> = OnceLock::new();
static START: OnceLock<(Instant, SystemTime)> = OnceLock::new();
static GROUPS: OnceLock<Groups> = OnceLock::new();
/// The snapshot that the runtime was restored from, until the JDK resumes.
static RESTORED: Mutex<Option<Snapshot>> = Mutex::new(None);

const SYSTEM: &str = "java/lang/System";

struct Groups {
    system: Global,
    main: Global,
}

/// Errors that the VM may have to throw when there is no room to load or initialize a class.
const ERRORS: [&str; 3] = ["java/lang/StackOverflowError", "java/lang/OutOfMemoryError", "java/lang/InternalError"];

/// These refer to each other, so two threads that began with different ones could deadlock.
const METHOD_HANDLE_CLASSES: [&str; 4] = [
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/ResolvedMethodName",
    "java/lang/invoke/MemberName",
    "java/lang/invoke/MethodHandleNatives",
];

/// Names the JDK that the VM will run. It must be called before `JNI_CreateJavaVM`; only the first call counts.
pub fn set_java_home(path: PathBuf) {
    JAVA_HOME.get_or_init(|| path);
}

pub(crate) fn has_java_home() -> bool {
    JAVA_HOME.get().is_some()
}

pub(crate) fn java_home() -> &'static Path {
    JAVA_HOME.get().expect("the launcher names the JDK")
}

/// When the VM was created, by both clocks.
pub(crate) fn start_time() -> (Instant, SystemTime) {
    *START.get_or_init(|| (Instant::now(), SystemTime::now()))
}

pub(crate) fn system_group(t: &Thread) -> Handle {
    GROUPS.get().expect("the groups are made before any thread").system.handle(t)
}

pub(crate) fn main_group(t: &Thread) -> Handle {
    GROUPS.get().expect("the groups are made before any thread").main.handle(t)
}

/// Starts a Java thread of the system group that runs Rust code.
pub(crate) fn spawn_daemon(name: &'static str, body: impl FnOnce(&mut Thread) + Send + 'static) -> std::io::Result<()> {
    calix_runtime::threads::spawn(name.to_owned(), calix_runtime::flags().thread_stack_size, move || {
        let join = |t: &mut Thread| t.create_java_thread(system_group(t), Some(name), true).is_ok();
        if let Some(t) = jni::invocation::attach_with(join) {
            body(t);
            t.end_java_thread();
            t.detach();
        }
    })
}

/// Sets up all that runs no Java code, and attaches the calling thread. `None` if an option is refused.
pub(crate) fn create_runtime(arguments: Vec<String>, lenient: bool) -> Option<&'static mut Thread> {
    start_time();
    match parse_options(arguments, lenient) {
        Ok(options) => options.install(),
        Err(OptionError::Impossible(reason)) => fail(reason),
        Err(OptionError::Refused(message)) => {
            println!("{message}");
            return None;
        }
        Err(OptionError::Unrecognized(message) | OptionError::Invalid(message)) => {
            eprintln!("{message}");
            return None;
        }
    }
    options().notices.iter().for_each(log::say);
    options().logging.start().unwrap_or_else(|error| fail(error));
    crash::install_handlers();
    signals::install_handlers();
    let snapshot = snapshot::find();
    memory::initialize()
        .unwrap_or_else(|error| fail(format!("Could not reserve enough space for object heap: {error}")));
    if let Some(Err(why)) = snapshot.as_ref().map(Snapshot::restore) {
        fail(format!("Could not map the JDK's layer: {why}"));
    }
    library::load_core().unwrap_or_else(|error| fail(format!("Unable to load native library: {error}")));
    calix_tiers::initialize(jni::link::unbound);
    snapshot.as_ref().inspect(|_| calix_tiers::snapshot::resume());
    *RESTORED.lock().unwrap() = snapshot;
    calix_explain::print_remarks_as_flags_ask();
    Some(Thread::attach())
}

fn parse_options(arguments: Vec<String>, lenient: bool) -> Result<Options, OptionError> {
    let before = options::from_environment("JAVA_TOOL_OPTIONS")?;
    let after = options::from_environment("_JAVA_OPTIONS")?;
    Options::parse(&[before, arguments, after].concat(), lenient)
}

/// Boots the JDK on what becomes the main thread. A failure ends the process.
pub(crate) fn start_jdk(t: &mut Thread) {
    let started = match RESTORED.lock().unwrap().take() {
        Some(snapshot) => t.scope(|t| snapshot::resume_jdk(t, snapshot)),
        None => t.scope(run_phases),
    };
    if let Err(thrown) = started {
        let exception = t.catch(thrown);
        fail(describe_exception(t, exception));
    }
}

fn run_phases(t: &mut Thread) -> Throws<()> {
    let (appended, patches) = (options().boot_class_path.clone(), options().patches.clone());
    classes::bootstrap(t, BootPath { java_home: java_home().to_owned(), appended, patches })?;
    initialize_string(t)?;
    initialize(t, &[SYSTEM, "java/lang/Class"])?;
    set_unsafe_constants(t)?;
    create_main_thread(t)?;
    initialize(t, &ERRORS)?;
    memory::prepare_errors(t)?;
    initialize(t, &["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    run_first_phase(t)?;

    initialize(t, &METHOD_HANDLE_CLASSES)?;
    // The module system prints its own errors.
    if t.call_static(SYSTEM, "initPhase2", "(ZZ)I", &[false.into(), false.into()])?.int() != 0 {
        process::exit(1);
    }
    run_last_phase(t)
}

/// Properties, standard streams, signals and the threads that serve references.
pub(crate) fn run_first_phase(t: &mut Thread) -> Throws<()> {
    at_each_start(|| t.call_static(SYSTEM, "initPhase1", "()V", &[]))?;
    signals::start_dispatcher().unwrap_or_else(|error| fail(format!("Unable to create a thread: {error}")));
    Ok(())
}

/// The system class loader, and agents.
pub(crate) fn run_last_phase(t: &mut Thread) -> Throws<()> {
    at_each_start(|| t.call_static(SYSTEM, "initPhase3", "()V", &[]))?;
    start_agents(t)
}

fn start_agents(t: &mut Thread) -> Throws<()> {
    for (jar, arguments) in &options().tools.agents {
        match agents::start(t, jar, arguments.as_deref(), Occasion::Start) {
            Ok(()) => {}
            Err(Failure::Threw(exception)) => {
                fail(format!("The agent {jar} has failed to start\n{}", describe_exception(t, exception)))
            }
            Err(failure) => fail(failure),
        }
    }
    if options().wants_management_agent() {
        let class = management_agent(t)?;
        t.call(class.method("startAgent", "()V"), &[])?;
    }
    Ok(())
}

/// The class that starts the JDK's connectors for JMX.
pub(crate) fn management_agent(t: &mut Thread) -> Throws<ClassRef> {
    agents::load_module(t, "jdk.management.agent")?;
    boot_class(t, "jdk/internal/agent/Agent")
}

fn initialize(t: &mut Thread, names: &[&str]) -> Throws<()> {
    names.iter().try_for_each(|name| boot_class(t, name)?.initialize(t))
}

fn initialize_string(t: &mut Thread) -> Throws<()> {
    let class = well_known().string;
    class.initialize(t)?;
    class.mirror_object(t).set(class.field("COMPACT_STRINGS").offset, u8::from(calix_runtime::flags().compact_strings));
    Ok(())
}

fn set_unsafe_constants(t: &mut Thread) -> Throws<()> {
    let class = boot_class(t, "jdk/internal/misc/UnsafeConstants")?;
    class.initialize(t)?;
    let statics = class.mirror_object(t);
    // SAFETY: `sysconf` has no preconditions.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
    statics.set(class.field("ADDRESS_SIZE0").offset, size_of::<usize>() as i32);
    statics.set(class.field("PAGE_SIZE").offset, page_size as i32);
    statics.set(class.field("BIG_ENDIAN").offset, u8::from(cfg!(target_endian = "big")));
    statics.set(class.field("UNALIGNED_ACCESS").offset, u8::from(true));
    Ok(())
}

pub(crate) fn create_main_thread(t: &mut Thread) -> Throws<()> {
    let class = well_known().thread_group;
    let system = t.construct(class, "()V", &[])?;
    let name = t.new_string("main")?;
    let main = t.construct(class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &[system.into(), name.into()])?;
    GROUPS.get_or_init(|| Groups { system: Global::new(system.obj(t)), main: Global::new(main.obj(t)) });
    t.create_java_thread(main, Some("main"), false)
}

/// An exception's trace and causes, without the help of Java code, which may not work yet.
pub(crate) fn describe_exception(t: &Thread, exception: Handle) -> String {
    const MAX_CAUSES: usize = 8;

    let cause = exception.class(t).field("cause").offset;
    let chain = std::iter::successors(Some(exception.obj(t)), |&last| last.get_ref(cause).filter(|&next| next != last));
    let descriptions = chain.take(MAX_CAUSES).map(|exception| {
        let message = exception.exception_message().map(|message| format!(": {}", message.to_rust_string()));
        let frames = Backtrace::of_exception(exception).frames.into_iter().map(|frame| format!("\n\tat {frame}"));
        [exception.class().to_string()].into_iter().chain(message).chain(frames).collect::<String>()
    });
    descriptions.collect::<Vec<_>>().join("\nCaused by: ")
}

fn fail(reason: impl Display) -> ! {
    log::say(format_args!("Error occurred during initialization of VM\n{reason}"));
    process::exit(1)
}
