//! What the compiler decided, and why.

use std::fmt;

use crate::Position;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The phase that decided.
    pub phase: &'static str,
    pub position: Position,
    pub text: String,
}

/// The remarks of one compilation. Nothing is formatted unless someone listens.
#[derive(Debug, Default)]
pub struct Remarks {
    pub listening: bool,
    /// The phase that runs.
    pub phase: &'static str,
    pub heard: Vec<Remark>,
}

impl Remarks {
    #[inline]
    pub fn add(&mut self, position: Position, text: fmt::Arguments<'_>) {
        if self.listening {
            self.heard.push(Remark { phase: self.phase, position, text: text.to_string() });
        }
    }
}
