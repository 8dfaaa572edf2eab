//! `libjvm.so`. It exports the invocation API and the `JVM_*` functions of the `jdk` crate.

pub use calix_jdk::JNI_CreateJavaVM;
