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

    /// In a full collection, an instance of a class at or above this address keeps the class's mirror alive.
    fn first_mortal_class(&self) -> usize {
        usize::MAX
    }

    /// In a full collection: marks the objects that only weak words hold, but that the marked ones imply to be alive.
    fn mark_implied(&mut self, _marking: &mut dyn Marking) {}
}

/// The first phase of a full collection, in which nothing has moved yet. Null counts as marked.
pub trait Marking {
    fn is_marked(&self, address: usize) -> bool;

    /// Marks an object and all that it leads to.
    fn mark(&mut self, address: usize);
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
