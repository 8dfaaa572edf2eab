//! The text form of a graph, which prints and parses back.
//!
//! ```text
//! b0:
//!   %a = Parameter[0] : Ref class5
//!   %g = Guard[false NullCheck Recompile] (IsNull %a) @(State[3] %a)
//!   %n = ArrayLength (Cast %a, %g : Ref class5 Never)
//!   Branch (Less %n, 10) -> b1 0.9, b2 0.1
//! b3 <- b1, b2:
//! ```
//!
//! A line has an operation, its immediate operands in brackets, its inputs, its state after `@`, its stamp after `:`
//! and its successors after `->`. A floating node may be defined on any line, or written in parentheses where it is
//! used. A comment starts with `;`. Source positions are printed as comments only.

mod parse;
mod print;
mod vectors;

pub use parse::parse;

use crate::Op;

/// The operations whose name is all there is to them.
const PLAIN: [(Op, &str); 28] = [
    (Op::Checkpoint, "Checkpoint"),
    (Op::FusedMultiplyAdd, "FusedMultiplyAdd"),
    (Op::Select, "Select"),
    (Op::Cast, "Cast"),
    (Op::ArrayLength, "ArrayLength"),
    (Op::ClassOf, "ClassOf"),
    (Op::AddressOf, "AddressOf"),
    (Op::AddressBits, "AddressBits"),
    (Op::IsNull, "IsNull"),
    (Op::IsSubtype, "IsSubtype"),
    (Op::CanStore, "CanStore"),
    (Op::Phi, "Phi"),
    (Op::Anchor, "Anchor"),
    (Op::NewArray, "NewArray"),
    (Op::MonitorEnter, "MonitorEnter"),
    (Op::MonitorExit, "MonitorExit"),
    (Op::Poll, "Poll"),
    (Op::EntryPoll, "EntryPoll"),
    (Op::Exception, "Exception"),
    (Op::KeepAlive, "KeepAlive"),
    (Op::SpinWait, "SpinWait"),
    (Op::Jump, "Jump"),
    (Op::Branch, "Branch"),
    (Op::Return, "Return"),
    (Op::Unwind, "Unwind"),
    (Op::Unreachable, "Unreachable"),
    (Op::Truth(true), "True"),
    (Op::Truth(false), "False"),
];
