//! Makes the executable stand in for `libjvm.so`.

fn main() {
    // The JDK's libraries name `libjvm.so` as a dependency. The dynamic linker takes any loaded object with that
    // soname for it, and finds the `JVM_*` functions among that object's exports.
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    // Exporting nothing else lets the linker drop unused code, which every image would carry.
    for names in ["JVM_*", "JNI_*", "jio_*", "__jit_debug_*"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={names}");
    }
    // The cache tells one build from another by this.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    println!("cargo::rerun-if-changed=build.rs");
}
