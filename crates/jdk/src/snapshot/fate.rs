//! Which classes stay initialized in a snapshot.

use std::sync::OnceLock;

use calix_runtime::classes::loaded_classes;
use calix_runtime::snapshot::Fate;
use calix_runtime::{ClassRef, MethodRef};
use rustc_hash::FxHashSet;

use crate::natives;

/// The starts of the names of classes that each process initializes for itself. A `;` marks a name's end.
const FRESH: &[&str] = &[
    // Properties
    "jdk/internal/util/StaticProperty",
    "jdk/internal/util/SystemProps",
    "jdk/internal/loader/NativeLibraries$LibraryPaths",
    "jdk/internal/loader/URLClassPath",
    "java/util/Arrays$LegacyMergeSort",
    "sun/launcher/",
    // The locale and the time zone
    "java/util/Locale;",
    "java/util/TimeZone;",
    // Files
    "java/io/File;",
    "java/io/DefaultFileSystem",
    "java/io/FileSystem;",
    "sun/nio/fs/",
    "jdk/internal/jimage/",
    // Threads and signals
    "java/lang/Thread$Thread",
    "java/lang/Terminator",
    "java/lang/Shutdown",
    "java/lang/ApplicationShutdownHooks",
    "jdk/internal/misc/Signal;",
    "jdk/internal/ref/CleanerFactory",
    "java/util/concurrent/ForkJoinPool",
    // Seeds, and the size of the heap
    "java/util/Random;",
    "java/util/SplittableRandom",
    "java/nio/Bits",
];

/// The same for classes that are kept whenever they were initialized. What their initializers make is constant.
const CONSTANT: &[&str] = &[
    "java/lang/invoke/",
    "java/lang/CharacterData",
    "java/lang/StringBuffer",
    "java/lang/StringUTF16",
    "java/io/ByteArray",
    "java/math/BigDecimal;",
    "java/math/BigInteger;",
    "java/math/MathContext",
    "java/math/RoundingMode",
    "java/nio/CharBuffer",
    "java/nio/HeapCharBuffer",
    "java/nio/IntBuffer",
    "java/nio/LongBuffer",
    "java/nio/file/StandardOpenOption",
    "java/time/Duration",
    "java/time/Instant",
    "java/time/LocalDate",
    "java/time/Period",
    "java/time/temporal/",
    "java/util/BitSet",
    "java/util/Collections$",
    "java/util/IdentityHashMap",
    "java/util/concurrent/TimeUnit",
    "java/util/concurrent/atomic/Atomic",
    "java/util/concurrent/locks/",
    "java/util/jar/Attributes$Name",
    "java/util/zip/ZipCoder",
    "java/util/zip/ZipUtils",
];

/// Classes that hide members from reflection. The JDK refuses a second registration, so they cannot start anew.
const REGISTERED: &[&str] = &["jdk/internal/reflect/ConstantPool;", "sun/misc/Unsafe;"];

/// The classes that were initialized before anything ran that depends on the process. Only a writer has it.
static BASELINE: OnceLock<FxHashSet<ClassRef>> = OnceLock::new();

/// For a snapshot without the warm-up, it must be called right after the boot.
pub fn take_baseline() {
    BASELINE.get_or_init(|| loaded_classes().into_iter().filter(|class| class.is_initialized()).collect());
}

/// Whether this VM will be saved, and the process that resumes it may have to initialize the class again.
pub(crate) fn may_be_rewound(class: ClassRef) -> bool {
    BASELINE.get().is_some() && class.ancestry().any(|class| fate(class) != Fate::Kept)
}

pub(super) fn fate(class: ClassRef) -> Fate {
    let name = format!("{};", class.name);
    let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_early = BASELINE.get().expect("the writer has taken it").contains(&class);
    // A library keeps the ids of fields and methods in its own variables, and is loaded by an initializer.
    let sets_up_library = |method: MethodRef| {
        let is_setup = method.name.starts_with(b"init") || method.name == "registerNatives";
        let is_bundled = || calix_runtime::bundle::installed().is_some_and(|bundle| bundle.native(method).is_some());
        method.is_native() && (is_setup || !is_early) && natives::find(method).is_none() && !is_bundled()
    };
    if !class.loader.is_privileged || class.is_hidden() || is_among(CONSTANT) || is_among(REGISTERED) {
        Fate::Kept
    } else if is_among(FRESH) || class.methods.pointers().any(sets_up_library) {
        Fate::Fresh
    } else if is_early {
        Fate::Kept
    } else {
        Fate::Expendable
    }
}
