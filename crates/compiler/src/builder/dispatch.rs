//! Finds the methods that a virtual or interface call can run: from the receiver's stamp, the class hierarchy or the
//! profile, in that order. What is left goes through the receiver's table.

use calix_code::{Action, ClassId, Dependency, MethodId, Reason};
use calix_ir::{Callee, Comparison, Constant, Kind, Node, Op, Stamp, Test, Type};
use calix_layout::class::VTABLE;
use smallvec::SmallVec;

use super::Builder;
use super::calls::{Arguments, Invocation};
use crate::{Call, ClassName, Dispatch, MethodName};

/// A method that is rarer than this is not tested for, unless that makes the table call needless.
const MIN_SHARE_TO_INLINE: f32 = 0.08;
/// A test and a direct call beat the table only for a method that is this common.
const MIN_SHARE_TO_CALL: f32 = 0.6;
/// A rarer call is not worth the code for several tests.
const MIN_FREQUENCY_TO_TEST: f32 = 0.002;

/// A method that the profile has seen selected.
struct Choice {
    method: MethodId,
    classes: SmallVec<[ClassId; 2]>,
    share: f32,
}

impl Builder<'_> {
    /// Ends the current path by turning it into targets and results of the call. A receiver is not null.
    pub(super) fn dispatch(&mut self, call: Call, arguments: Arguments, share: f32) {
        let invocation = Invocation { method: call.method, arguments, share };
        if call.dispatch == Dispatch::Direct {
            if self.check_receiver(call, &invocation).is_some() {
                self.add_target(invocation);
            }
            return;
        }
        let stamp = self.e.stamp(invocation.arguments[0]);
        if let Some(method) = stamp.exact_class().and_then(|class| self.selection(call, class)) {
            return self.add_target(Invocation { method, ..invocation });
        }
        let holder = self.host.method(call.method).holder;
        let context = stamp.reference().class.filter(|&class| self.host.is_subtype(class, holder)).unwrap_or(holder);
        let (choices, is_complete) = self.profiled_choices(call, invocation.arguments[0]);
        // A guess at the class costs less than the check of an interface, which the hierarchy does not spare.
        let prefers_profile = is_complete && choices.len() == 1 && self.host.class_facts(context).is_interface;
        if !prefers_profile && let Some(method) = self.host.unique_method(context, call.method) {
            self.bind_by_hierarchy(call, context, Invocation { method, ..invocation });
        } else {
            self.dispatch_by_profile(call, invocation, choices, is_complete);
        }
    }

    /// What the call runs on an instance of exactly `class`, unless it throws.
    fn selection(&self, call: Call, class: ClassId) -> Option<MethodId> {
        let is_accepted = call.receiver_check.is_none_or(|interface| self.host.is_subtype(class, interface));
        self.host.select(class, call.method).filter(|_| is_accepted)
    }

    /// The verifier lets any object pass for an interface. The lower tiers throw for one that is none.
    fn check_receiver(&mut self, call: Call, invocation: &Invocation) -> Option<Node> {
        let Some(class) = call.receiver_check else { return Some(self.e.no_check()) };
        let test = self.e.test(Op::InstanceOf { class, or_null: false }, &invocation.arguments[..1]);
        self.guard_for(test, Reason::Unsupported, Action::Keep)
    }

    fn bind_by_hierarchy(&mut self, call: Call, context: ClassId, mut invocation: Invocation) {
        let Some(check) = self.check_receiver(call, &invocation) else { return };
        let (method, host) = (invocation.method, self.host);
        self.remark(format_args!("bound {}: the only one in {}", MethodName(host, method), ClassName(host, context)));
        self.depend_on(Dependency::UniqueMethod { context, method });
        self.narrow_receiver(&mut invocation, check);
        self.add_target(invocation);
    }

    /// Records that the receiver is an instance of the class that declares the method.
    fn narrow_receiver(&mut self, invocation: &mut Invocation, check: Node) {
        let stamp = Stamp::instance(self.host.method(invocation.method).holder, self.e.oracle).non_null();
        invocation.arguments[0] = self.refine(invocation.arguments[0], stamp, check);
    }

    /// The likeliest first, and whether it may be guessed that there are no others.
    fn profiled_choices(&self, call: Call, receiver: Node) -> (Vec<Choice>, bool) {
        let Some(profile) = self.type_profile(receiver) else { return (Vec::new(), false) };
        let total = profile.rows.iter().map(|row| row.1 as f32).sum::<f32>() + profile.others as f32;
        let mut is_complete = profile.others == 0 && self.may_guess(reason_for(profile.rows.len()));
        let mut choices = Vec::<Choice>::new();
        for &(class, count) in &profile.rows {
            let Some(method) = self.selection(call, class) else {
                is_complete = false;
                continue;
            };
            let index = choices.iter().position(|choice| choice.method == method).unwrap_or_else(|| {
                choices.push(Choice { method, classes: SmallVec::new(), share: 0.0 });
                choices.len() - 1
            });
            choices[index].classes.push(class);
            choices[index].share += count as f32 / total;
        }
        choices.sort_by(|a, b| b.share.total_cmp(&a.share));
        (choices, is_complete)
    }

    fn dispatch_by_profile(&mut self, call: Call, site: Invocation, mut choices: Vec<Choice>, mut is_complete: bool) {
        let class_count = choices.iter().map(|choice| choice.classes.len()).sum();
        let invocation_of =
            |choice: &Choice| Invocation { method: choice.method, share: site.share * choice.share, ..site.clone() };
        if self.site_frequency() * site.share < MIN_FREQUENCY_TO_TEST && !(is_complete && class_count == 1) {
            choices.clear();
        } else if !is_complete || choices.len() > 2 {
            let seen = choices.len();
            let min_share = if is_complete { 0.0 } else { MIN_SHARE_TO_INLINE };
            choices.retain(|choice| {
                choice.share >= MIN_SHARE_TO_CALL
                    || choice.share >= min_share && self.would_expand(&invocation_of(choice))
            });
            is_complete &= choices.len() == seen;
        }
        let mut remaining = 1.0;
        for (index, choice) in choices.iter().enumerate() {
            let guess = (is_complete && index + 1 == choices.len()).then(|| reason_for(class_count));
            let mut invocation = invocation_of(choice);
            let matched = self.test_for(call, choice, invocation.arguments[0], choice.share / remaining, guess);
            remaining = (remaining - choice.share).max(1e-4);
            self.aside(matched, |builder| {
                let check = builder.e.anchor_here();
                invocation.arguments[0] = builder.refined(invocation.arguments[0]);
                builder.narrow_receiver(&mut invocation, check);
                builder.add_target(invocation);
            });
            if self.e.current().is_none() {
                return;
            }
        }
        self.remark_dispatch(call.method, site.arguments[0], choices.len());
        self.call_through_table(call, &site);
    }

    /// Gives the paths on which the receiver selects the choice, and goes on with the rest. With a guess there is none.
    fn test_for(
        &mut self,
        call: Call,
        choice: &Choice,
        receiver: Node,
        probability: f32,
        guess: Option<Reason>,
    ) -> Vec<super::flow::Flow> {
        let name = MethodName(self.host, choice.method);
        self.remark(format_args!("tested for {name}: {:.0}% of the receivers", choice.share * 100.0));
        let tests: SmallVec<[Test; 2]> = match self.selects(call, choice, receiver) {
            Some(test) => SmallVec::from_elem(test, 1),
            None => choice.classes.iter().map(|&class| self.has_class(receiver, class)).collect(),
        };
        let mut matched = Vec::new();
        for (index, &test) in tests.iter().enumerate() {
            if self.e.current().is_none() {
                break;
            }
            let tests_left = tests.len() - index;
            match guess.filter(|_| tests_left == 1) {
                Some(reason) => matched.extend(self.guard(test, reason).and_then(|_| self.suspend())),
                None => matched.extend(self.split_off(!test, 1.0 - probability.min(0.999) / tests_left as f32)),
            }
        }
        matched
    }

    /// One look into the virtual table serves for several classes, those that were never seen among them.
    fn selects(&mut self, call: Call, choice: &Choice, receiver: Node) -> Option<Test> {
        if choice.classes.len() == 1 || call.dispatch != Dispatch::Virtual || call.receiver_check.is_some() {
            return None;
        }
        let offset = VTABLE + 4 * self.host.method(call.method).dispatch_index as i32;
        let inputs = [self.e.class_of(receiver), self.e.anchor_here()];
        let entry = self.e.pure(Op::Metadata { offset, kind: Kind::Meta }, &inputs, Type::Meta);
        let expected = self.e.constant(Constant::Method(choice.method));
        Some(self.e.compare(Comparison::Equal, entry, expected))
    }

    fn call_through_table(&mut self, call: Call, invocation: &Invocation) {
        let (method, info) = (call.method, self.host.method(call.method));
        // The search for the selections of an interface is a check for it too.
        let is_searched =
            |interface| call.dispatch == Dispatch::Interface && self.host.is_subtype(info.holder, interface);
        let call = Call { receiver_check: call.receiver_check.filter(|&interface| !is_searched(interface)), ..call };
        if self.check_receiver(call, invocation).is_some() {
            let callee = match call.dispatch {
                Dispatch::Interface => Callee::Interface { method, interface: info.holder, index: info.dispatch_index },
                _ => Callee::Virtual { method, index: info.dispatch_index },
            };
            self.call(callee, invocation);
        }
    }
}

/// A site that has outgrown its one class may still be guessed to stay with the few that it has now.
fn reason_for(class_count: usize) -> Reason {
    if class_count == 1 { Reason::TypeProfile } else { Reason::TypeSwitch }
}
