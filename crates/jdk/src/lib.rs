//! What the JDK expects of its VM: JNI, JVM functions, natives and boot.

mod agents;
mod application_layer;
mod attach;
mod boot;
mod crash;
mod diagnostics;
mod exports;
pub mod home;
mod host;
mod jni;
mod library;
mod natives;
mod options;
mod properties;
mod shutdown;
mod signals;
pub mod snapshot;
mod x86;

pub use boot::set_java_home;
pub use jni::invocation::JNI_CreateJavaVM;
