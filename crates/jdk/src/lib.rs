//! What the JDK expects of its VM: JNI, JVM functions, natives and boot.

mod natives;
