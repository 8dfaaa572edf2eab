//! What the Vector API needs of the builder, besides its intrinsics: the exact class of each vector, and no call between
//! the operations.
//!
//! The API's own profiles are of little use for the class, since all species share them. So the class is guessed in the
//! user's code, from the vectors around it: a variable keeps its class in a loop, values that merge have one class, and so do
//! the operands of an operation.

use calix_code::{Action, ClassId, MethodId, Reason};
use calix_ir::{Node, Position, Stamp};
use rustc_hash::FxHashMap;

use super::Builder;
use super::blocks::{Path, Paths};
use super::calls::{Arguments, Invocation};
use super::flow::Outcome;
use super::frame::Frame;

pub(super) const PACKAGE: &str = "jdk/incubator/vector/";
pub(super) const SUPPORT: &str = "jdk/internal/vm/vector/VectorSupport";
/// The superclass of vectors, masks and shuffles.
const BOX: &str = "jdk/internal/vm/vector/VectorSupport$VectorPayload";

/// Whose code an inlined method is. What it calls belongs to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Realm {
    Ordinary,
    VectorApi,
    /// The Java code for an operation that the compiler has declined. It works on boxes anyway.
    VectorFallback,
}

#[derive(Default)]
pub(super) struct VectorApi {
    /// The classes of the boxes that were made or opened, the latest last.
    classes: Vec<ClassId>,
    /// By the header of a loop: the class that its back edge has brought to a slot, where that was not known on entry.
    loop_classes: FxHashMap<(MethodId, u32), Vec<(usize, ClassId)>>,
}

impl VectorApi {
    pub fn note_class(&mut self, class: ClassId) {
        self.classes.retain(|&other| other != class);
        self.classes.push(class);
    }

    /// What another build would know better, if anything.
    pub fn lessons(&self) -> Option<String> {
        (!self.loop_classes.is_empty()).then(|| "the classes of the vectors in its loops are known".to_owned())
    }

    pub fn for_next_build(self) -> Self {
        Self { classes: Vec::new(), ..self }
    }
}

impl Builder<'_> {
    /// That of a method which is inlined at the current call.
    pub(super) fn realm_of(&self, method: MethodId) -> Realm {
        match self.at.realm {
            Realm::Ordinary if self.is_in_vector_api(method) => Realm::VectorApi,
            Realm::VectorApi if self.holder_name(method) == SUPPORT.as_bytes() => Realm::VectorFallback,
            inherited => inherited,
        }
    }

    fn holder_name(&self, method: MethodId) -> &[u8] {
        self.host.class(self.host.method(method).holder).name
    }

    fn is_in_vector_api(&self, method: MethodId) -> bool {
        self.holder_name(method).starts_with(PACKAGE.as_bytes())
    }

    pub(super) fn is_box_class(&self, class: ClassId) -> bool {
        let mut ancestry = std::iter::successors(Some(class), |&class| self.host.class_facts(class).superclass);
        self.host.class(class).name.starts_with(PACKAGE.as_bytes())
            && ancestry.any(|class| self.host.class(class).name == BOX.as_bytes())
    }

    /// Whether the value may be a box that this code will have to allocate.
    pub(super) fn may_be_new_box(&self, value: Node) -> bool {
        !self.vector_api.classes.is_empty()
            && matches!(self.e.stamp(value), Stamp::Ref(stamp) if stamp.class.is_some_and(|it| self.is_box_class(it)))
    }

    fn exact_box_class(&self, value: Node) -> Option<ClassId> {
        let stamp = self.e.stamp(value);
        stamp.exact_class().filter(|&class| stamp.is_non_null() && self.is_box_class(class))
    }

    /// Whether a call would box a vector, or hide a species or an operator from the code that needs it.
    pub(super) fn passes_vectors(&self, invocation: &Invocation) -> bool {
        let descriptor = self.host.method(invocation.method).raw_descriptor;
        let is_known = |&argument: &Node| self.e.op(self.e.uncast(argument)).is_constant();
        let takes_them = descriptor.windows(PACKAGE.len()).any(|part| part == PACKAGE.as_bytes())
            || self.is_in_vector_api(invocation.method)
                && (invocation.arguments.iter().all(is_known) || self.may_be_new_box(invocation.arguments[0]));
        takes_them && self.at.realm != Realm::VectorFallback
    }

    /// For a final method of the API, whose call has no profile of its receivers.
    pub(super) fn guess_box_class(&mut self, method: MethodId, arguments: &mut Arguments) -> Option<()> {
        let is_open = !self.vector_api.classes.is_empty() && self.e.stamp(arguments[0]).exact_class().is_none();
        if is_open && self.is_in_vector_api(method) && !self.is_in_vector_api(self.at.method.id) {
            let bound = self.e.stamp(arguments[0]).reference().class;
            let bounds = [bound, Some(self.host.method(method).holder)];
            let fits = |&class: &ClassId| bounds.iter().flatten().all(|&bound| self.host.is_subtype(class, bound));
            let of_operands = arguments[1..].iter().filter_map(|&operand| self.exact_box_class(operand));
            let guess = of_operands.chain(self.vector_api.classes.iter().rev().copied()).find(fits);
            if let Some(class) = guess.filter(|_| self.may_guess(Reason::TypeProfile)) {
                arguments[0] = self.guard_class(arguments[0], class)?;
            }
        }
        Some(())
    }

    /// Before a loop: guesses that each slot has the class which an earlier build saw on the back edge.
    pub(super) fn guess_classes_on_entry(&mut self) {
        let known = self.vector_api.loop_classes.get(&(self.at.method.id, self.at.bci)).cloned();
        for (slot, class) in known.filter(|_| self.may_guess(Reason::TypeProfile)).unwrap_or_default() {
            let value = *self.at.frame.slot(slot);
            if self.may_have_class(self.refined(value), class) {
                self.guard_box_class(&self.at.frame.clone(), self.at.bci, value, class);
            }
        }
    }

    /// The stamp of a loop's phi that starts as `value`. A box is guessed to keep its class.
    pub(super) fn stamp_in_loop(&self, value: Node) -> Stamp {
        let class = self.exact_box_class(value).filter(|_| self.may_guess(Reason::TypeProfile));
        class.map_or(Stamp::of(self.e.ty(value)), Stamp::exactly)
    }

    /// On the back edge to the header at this position: checks the guesses of [`Self::stamp_in_loop`].
    pub(super) fn keep_box_classes(
        &mut self,
        header: Position,
        phis: &[(usize, Node)],
        frame: &mut Frame,
    ) -> Option<()> {
        let bci = self.e.position_data(header).bci;
        for &(slot, phi) in phis {
            let Stamp::Ref(guess) = self.e.stamp(phi) else { continue };
            let value = self.refined(*frame.slot(slot));
            if let Some(class) = guess.class {
                let position = std::mem::replace(&mut self.e.position, header);
                let check = self.guard_box_class(frame, bci, value, class);
                self.e.position = position;
                *frame.slot(slot) = check.map(|()| self.refined(value))?;
            } else if let Some(class) = self.exact_box_class(value).or_else(|| self.exact_box_class(self.refined(phi)))
            {
                self.vector_api.loop_classes.entry((self.at.method.id, bci)).or_default().push((slot, class));
            }
        }
        Some(())
    }

    /// For paths that are about to meet at `bci`: where one brings a box of a known class, guesses that the others do.
    pub(super) fn agree_on_box_classes(&mut self, paths: &mut Paths, bci: u32) {
        if self.vector_api.classes.is_empty() || paths.len() < 2 || !self.may_guess(Reason::TypeProfile) {
            return;
        }
        for slot in 0..paths[0].frame.slots().count() {
            let values: Vec<_> = paths.iter_mut().map(|path| *path.frame.slot(slot)).collect();
            let known = values.iter().find_map(|&value| self.exact_box_class(value));
            let Some(class) = known.filter(|&class| values.iter().all(|&value| self.may_have_class(value, class)))
            else {
                continue;
            };
            for (Path { flow, frame }, value) in std::mem::take(paths).into_iter().zip(values) {
                self.resume(flow);
                self.guard_box_class(&frame, bci, value, class);
                paths.extend(self.suspend().map(|flow| Path { flow, frame }));
            }
        }
    }

    /// The same for the results of a call.
    pub(super) fn agree_on_result_class(&mut self, results: Vec<Outcome>) -> Vec<Outcome> {
        if results.len() < 2 || !results.iter().any(|result| self.may_be_new_box(result.value)) {
            return results;
        }
        let after_call = |Outcome { flow, value }| {
            let mut frame = self.at.frame.clone();
            frame.stack.push(value);
            Path { flow, frame }
        };
        let mut paths = results.into_iter().map(after_call).collect();
        self.agree_on_box_classes(&mut paths, self.at.next_bci);
        paths
            .into_iter()
            .filter_map(|Path { flow, mut frame }| Some(Outcome { flow, value: frame.stack.pop()? }))
            .collect()
    }

    fn may_have_class(&self, value: Node, class: ClassId) -> bool {
        matches!(self.e.stamp(value), stamp @ Stamp::Ref(_) if Stamp::exactly(class).implies(stamp, self.e.oracle))
    }

    /// If the guess is wrong, a lower tier goes on at `bci` with this frame.
    fn guard_box_class(&mut self, frame: &Frame, bci: u32, value: Node, class: ClassId) -> Option<()> {
        let value = self.refined(value);
        if self.e.stamp(value) == Stamp::exactly(class) {
            return Some(());
        }
        let own_frame = std::mem::replace(&mut self.at.frame, frame.clone());
        let state = self.state_at(bci);
        self.at.frame = own_frame;
        let is_null = self.e.is_null(value);
        let check = self.guard_with(!is_null, Reason::TypeProfile, Action::Recompile, state)?;
        let value = self.refine(value, Stamp::NON_NULL, check);
        let has_class = self.has_class(value, class);
        self.guard_with(has_class, Reason::TypeProfile, Action::Recompile, state).map(drop)
    }
}
