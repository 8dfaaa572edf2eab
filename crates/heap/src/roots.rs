//! What the collector asks of the VM.

/// Called with each word that holds a full address or zero. It may rewrite the word.
pub type RootVisitor<'a> = &'a mut dyn FnMut(&mut usize);

/// The references into the heap from outside it.
///
/// A collection may ask for the roots several times. Each time, every word must be shown exactly once.
/// With `only_young`, words may be left out if [`crate::is_young`] was false for them when they were last shown.
///
/// Different threads may visit different parts, and the weak words, at the same time.
pub trait Roots: Sync {
    /// The number of parts that the strong words come in.
    fn parts(&self) -> usize;

    /// Shows one part of the words that keep their objects alive.
    fn visit_strong(&self, part: usize, only_young: bool, visit: RootVisitor<'_>);

    /// Shows the words that do not. The visitor zeroes those whose objects are not even finalizable.
    fn visit_weak(&self, only_young: bool, visit: RootVisitor<'_>);

    /// In a full collection, an instance of a class at or above this address keeps the class's mirror alive.
    fn first_mortal_class(&self) -> usize {
        usize::MAX
    }

    /// In a full collection: shows objects that only weak words hold, but that one part of the roots keeps alive.
    fn visit_anchors(&self, _part: usize, _visit: &mut dyn FnMut(usize)) {}

    /// In a full collection: marks the objects that only weak words hold, but that the marked ones imply to be alive.
    fn mark_implied(&self, _marking: &mut dyn Marking) {}
}

/// Shows every word, strong or weak.
pub(crate) fn visit_all(roots: &dyn Roots, visit: RootVisitor<'_>) {
    (0..roots.parts()).for_each(|part| roots.visit_strong(part, false, visit));
    roots.visit_weak(false, visit);
}

/// The first phase of a full collection, in which nothing has moved yet. Null counts as marked.
pub trait Marking {
    fn is_marked(&self, address: usize) -> bool;

    /// Has an object marked by the next [`trace`](Marking::trace).
    fn reach(&mut self, address: usize);

    /// Marks the objects that have been reached, and all that they lead to.
    fn trace(&mut self);
}

/// What the collector cannot tell from the shape of a `java.lang.ref.Reference`.
///
/// It asks in the middle of a collection, so the answers must not depend on any other object.
pub trait ReferencePolicy: Sync {
    /// Whether the soft reference at this address was used so recently that its referent should stay.
    fn is_recently_used(&self, soft_reference: usize) -> bool;

    /// Whether the final reference at this address was reported before, and so holds its referent strongly.
    fn is_finalizing(&self, final_reference: usize) -> bool;
}
