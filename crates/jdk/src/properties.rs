//! The system properties that come from the VM. The JDK's own library adds those of the platform.

use std::env;

use calix_runtime::flags;

use crate::boot::java_home;
use crate::options::options;

const SYSTEM_LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";

/// In an order in which a later entry replaces an earlier one.
pub(crate) fn all() -> Vec<(String, String)> {
    let home = java_home().to_string_lossy();
    let library_path = match env::var("LD_LIBRARY_PATH") {
        Ok(path) => format!("{path}:{SYSTEM_LIBRARY_PATH}"),
        Err(_) => SYSTEM_LIBRARY_PATH.to_owned(),
    };
    let mode = match (flags().compile, flags().compile_first) {
        (false, _) => "interpreted mode",
        (true, false) => "mixed mode",
        (true, true) => "compiled mode",
    };
    let boot_library_path = format!("{home}/lib");
    let defaults = [
        ("java.home", &*home),
        ("java.class.path", ""),
        ("java.library.path", &library_path),
        ("sun.boot.library.path", &boot_library_path),
        ("java.vm.info", mode),
        ("java.vm.compressedOopsMode", "Zero based"),
        // JMH otherwise goes by the VM's name to tell whether it may pass compile commands to its forks.
        ("jmh.compilerhints.mode", "FORCE_ON"),
    ];
    let appended = env::join_paths(&options().boot_class_path).unwrap_or_default();
    let appended = appended.to_string_lossy();
    let fixed = [
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", "25"),
        ("java.vm.name", "Calix 64-Bit Server VM"),
        ("java.vm.vendor", "The Calix project"),
        ("java.vm.version", env!("CARGO_PKG_VERSION")),
        ("jdk.debug", "release"),
    ];
    let optional = [
        flags().compile.then_some(("sun.management.compiler", "Calix")),
        (!appended.is_empty()).then_some(("jdk.boot.class.path.append", &*appended)),
    ];
    let given = options().properties.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    let all = defaults.into_iter().chain(given).chain(fixed).chain(optional.into_iter().flatten());
    all.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
