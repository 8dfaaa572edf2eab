//! What a compiled method is, free of any address of this process.
