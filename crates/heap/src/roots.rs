//! What the collector asks of the VM.

/// Called with each word that holds a full address or zero. It may rewrite the word.
pub type RootVisitor<'a> = &'a mut dyn FnMut(&mut usize);

/// The references into the heap from outside it.
///
/// A collection may ask for the roots several times. Each time, every word must be shown exactly once.
/// With `only_young`, words may be left out if [`crate::is_young`] was false for them when they were last shown.
pub trait Roots {
    /// Shows the words that keep their objects alive.
    fn visit_strong(&mut self, only_young: bool, visit: RootVisitor<'_>);

    /// Shows the words that do not. The visitor zeroes those whose objects are not even finalizable.
    fn visit_weak(&mut self, only_young: bool, visit: RootVisitor<'_>);
}

/// What the collector cannot tell from the shape of a `java.lang.ref.Reference`.
///
/// It asks in the middle of a collection, so the answers must not depend on any other object.
pub trait ReferencePolicy {
    /// Whether the soft reference at this address was used so recently that its referent should stay.
    fn is_recently_used(&self, soft_reference: usize) -> bool;

    /// Whether the final reference at this address was reported before, and so holds its referent strongly.
    fn is_finalizing(&self, final_reference: usize) -> bool;
}
