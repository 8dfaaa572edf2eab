//! The interpreter, both compilers' code, and the moves between them.
