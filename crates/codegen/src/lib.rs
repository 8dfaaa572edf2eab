//! The assembler, and the way from a graph to machine code.
