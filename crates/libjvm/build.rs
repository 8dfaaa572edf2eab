//! Gives the library the name by which the JDK's own libraries ask for it.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjvm.so");
    // The VM's threads and signal handlers outlive a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
