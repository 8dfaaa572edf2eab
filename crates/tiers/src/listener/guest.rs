//! The functions and nodes of Truffle languages, as their languages describe them.

/// What one guest compilation is of.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct GuestFunction {
    /// Truffle's number for the call target.
    pub target: u64,
    pub name: String,
    /// The name of its source and its first line there.
    pub source: Option<(String, u32)>,
    pub is_last_tier: bool,
}

/// A node of a guest function's tree.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct GuestNode {
    /// The simple name of its class.
    pub class: String,
    /// The name of the function that it is part of.
    pub function: String,
    /// The name of its source and its line there.
    pub source: Option<(String, u32)>,
    /// That line, or nothing.
    pub text: String,
}
