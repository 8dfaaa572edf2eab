//! What the tests that were passed on the way to a point tell about values.
//!
//! Facts are added on the way down the dominator tree and forgotten on the way back. Those about integers are ranges
//! and bounds of the form `x <= y + k`, which hold over the mathematical integers: a sum is taken apart only if it
//! cannot wrap. A proof follows a few bounds and gives up.

use calix_ir::{Binary, Comparison, Editor, IntStamp, Node, Op, Stamp, Test, infer, sized_map};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// How many bounds a proof may chain, and how deep into an expression a range looks.
const DEPTH: u32 = 2;
/// How many of the newest facts about one node are consulted.
const BREADTH: usize = 12;

pub struct Facts {
    log: Vec<Entry>,
    /// For each node, one more than the index of the newest entry about it.
    newest: SecondaryMap<Node, u32>,
    /// One of the nodes for the length of each array, which differ only in the array's casts.
    lengths: FxHashMap<Node, Node>,
    /// Entries from this index on are not consulted.
    horizon: usize,
}

struct Entry {
    subject: Node,
    fact: Fact,
    previous: u32,
}

#[derive(Clone, Copy)]
enum Fact {
    /// The subject is a condition with this value, as `check` has established.
    Outcome {
        value: bool,
        check: Option<Node>,
    },
    Within {
        stamp: Stamp,
        check: Option<Node>,
    },
    /// The subject is at most this node plus this constant.
    AtMost(Node, i128),
}

/// The value of a condition, and the one guard that alone decides it, if there is one.
pub struct Proof {
    pub value: bool,
    pub check: Option<Node>,
}

impl Facts {
    pub fn new(e: &Editor) -> Self {
        Self {
            log: Vec::with_capacity(64),
            newest: sized_map(e.node_count()),
            lengths: FxHashMap::default(),
            horizon: usize::MAX,
        }
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for entry in self.log.drain(mark..).rev() {
            self.newest[entry.subject] = entry.previous;
        }
    }

    /// Records that a test passed, by the guard `check` or by a branch.
    pub fn assume(&mut self, e: &Editor, Test { condition, expects }: Test, check: Option<Node>) {
        self.add(condition, Fact::Outcome { value: expects, check });
        let x = e.input(condition, 0);
        let stamp = match (e.op(condition), expects) {
            (Op::IsNull, _) if e.ty(x) != calix_ir::Type::Ref => return,
            (Op::IsNull, true) => Stamp::NULL,
            (Op::IsNull, false) | (Op::InstanceOf { or_null: true, .. }, false) => Stamp::NON_NULL,
            (Op::InstanceOf { class, or_null: true }, true) => Stamp::instance(class, e.oracle),
            (Op::InstanceOf { class, or_null: false }, true) => Stamp::instance(class, e.oracle).non_null(),
            (Op::Compare(comparison), _) => {
                return self.assume_comparison(e, comparison, e.args(condition), expects, check);
            }
            _ => return,
        };
        self.add(e.uncast(x), Fact::Within { stamp, check });
    }

    fn assume_comparison(
        &mut self,
        e: &Editor,
        comparison: Comparison,
        [x, y]: [Node; 2],
        holds: bool,
        check: Option<Node>,
    ) {
        match (comparison, holds, e.op(x), e.op(y)) {
            (Comparison::Equal, true, Op::ClassOf, Op::Class(class)) => {
                self.add(e.uncast(e.input(x, 0)), Fact::Within { stamp: Stamp::exactly(class), check });
            }
            (Comparison::Equal, true, _, Op::Object(_)) => {
                self.add(e.uncast(x), Fact::Within { stamp: e.stamp(y), check })
            }
            _ if !e.ty(x).is_integer() => {}
            (Comparison::Less, true, ..) => self.assume_at_most(e, x, y, -1),
            (Comparison::Less, false, ..) => self.assume_at_most(e, y, x, 0),
            (Comparison::Below, true, ..) if self.range(e, y).min >= 0 => {
                self.assume_range(e, x, 0, i128::MAX);
                self.assume_at_most(e, x, y, -1);
            }
            (Comparison::Equal, true, ..) => {
                self.assume_at_most(e, x, y, 0);
                self.assume_at_most(e, y, x, 0);
            }
            (Comparison::Equal, false, ..) if self.is_at_most(e, x, y, 0) => self.assume_at_most(e, x, y, -1),
            (Comparison::Equal, false, ..) if self.is_at_most(e, y, x, 0) => self.assume_at_most(e, y, x, -1),
            _ => {}
        }
    }

    /// Records that `x <= y + k`.
    pub fn assume_at_most(&mut self, e: &Editor, x: Node, y: Node, k: i128) {
        let (low, high) = (self.range(e, x), self.range(e, y));
        self.assume_range(e, x, i128::MIN, i128::from(high.max) + k);
        self.assume_range(e, y, i128::from(low.min) - k, i128::MAX);
        if e.as_integer(x).is_none() && e.as_integer(y).is_none() {
            let ((x, m), (y, n)) = (self.linear(e, x), self.linear(e, y));
            self.add(x, Fact::AtMost(y, k + n - m));
        }
    }

    pub fn assume_range(&mut self, e: &Editor, x: Node, min: i128, max: i128) {
        let old = self.range(e, x);
        let Some(new) = old.within(min, max).filter(|&new| new != old) else { return };
        let subject = self.key(e, x);
        self.add(subject, Fact::Within { stamp: Stamp::Integer(new), check: None });
        // If taking the constant off again cannot wrap, then adding it did not.
        let (base, offset) = e.split_offset(subject);
        if offset != 0 && new.overflows(Binary::Sub, IntStamp::constant(new.ty, offset)) == Some(false) {
            self.assume_range(e, base, (new.min - offset).into(), (new.max - offset).into());
        }
    }

    pub fn decide(&mut self, e: &Editor, condition: Node) -> Option<Proof> {
        let known = self.about(condition).find_map(|fact| match fact {
            Fact::Outcome { value, check } => Some(Proof { value, check }),
            _ => None,
        });
        known.or_else(|| match (e.op(condition), e.inputs(condition)) {
            (Op::IsNull, &[x]) => {
                self.decide_by_stamp(e, x, |stamp| (stamp.is_null() || stamp.is_non_null()).then(|| stamp.is_null()))
            }
            (Op::InstanceOf { class, or_null }, &[x]) => self.decide_by_stamp(e, x, |stamp| {
                let if_object =
                    if stamp.is_null() { or_null } else { stamp.reference().is_instance(class, e.oracle)? };
                (if_object == or_null || stamp.is_non_null()).then_some(if_object)
            }),
            (Op::Compare(_), &[x, y]) if e.op(x) == Op::ClassOf => {
                let Op::Class(class) = e.op(y) else { return None };
                self.decide_by_stamp(e, e.input(x, 0), |stamp| stamp.exact_class().map(|exact| exact == class))
            }
            (Op::Compare(comparison), &[x, y]) if e.ty(x).is_integer() => {
                self.compare(e, comparison, x, y).map(|value| Proof { value, check: None })
            }
            (Op::Overflows(op), &[x, y]) => {
                self.range(e, x).overflows(op, self.range(e, y)).map(|value| Proof { value, check: None })
            }
            _ => None,
        })
    }

    pub fn is_non_null(&self, e: &Editor, x: Node) -> bool {
        self.about(e.uncast(x)).any(|fact| matches!(fact, Fact::Within { stamp, .. } if stamp.is_non_null()))
    }

    /// Whether the facts from before a mark are enough to show that a test passes.
    pub fn was_known_at(&mut self, e: &Editor, mark: usize, test: Test) -> bool {
        self.horizon = mark;
        let proof = self.decide(e, test.condition);
        self.horizon = usize::MAX;
        proof.is_some_and(|proof| proof.value == test.expects)
    }

    /// Tries each fact about a reference alone, then all together.
    fn decide_by_stamp(&self, e: &Editor, x: Node, decide: impl Fn(Stamp) -> Option<bool>) -> Option<Proof> {
        let mut all = e.stamp(x);
        for fact in self.about(e.uncast(x)) {
            let Fact::Within { stamp, check } = fact else { continue };
            if let Some(value) = e.stamp(x).intersect(stamp, e.oracle).and_then(&decide) {
                return Some(Proof { value, check });
            }
            all = all.intersect(stamp, e.oracle)?;
        }
        decide(all).map(|value| Proof { value, check: None })
    }

    fn compare(&mut self, e: &Editor, comparison: Comparison, x: Node, y: Node) -> Option<bool> {
        let (left, right) = (self.range(e, x), self.range(e, y));
        left.compare(comparison, right).or_else(|| match comparison {
            _ if e.as_integer(y).is_some() => None,
            Comparison::Equal => (self.is_at_most(e, x, y, -1) || self.is_at_most(e, y, x, -1)).then_some(false),
            Comparison::Below if left.min < 0 => None,
            _ if self.is_at_most(e, x, y, -1) => Some(true),
            Comparison::Less => self.is_at_most(e, y, x, 0).then_some(false),
            _ => None,
        })
    }

    /// Whether `x <= y + k` can be proved.
    pub fn is_at_most(&mut self, e: &Editor, x: Node, y: Node, k: i128) -> bool {
        self.prove(e, x, y, k, DEPTH)
    }

    fn prove(&mut self, e: &Editor, x: Node, y: Node, k: i128, depth: u32) -> bool {
        if i128::from(self.range(e, x).max) <= i128::from(self.range(e, y).min) + k {
            return true;
        }
        // A bound may have been recorded of the whole sum, before it was known not to wrap.
        let (whole, (x, m), (y_base, n)) = (self.key(e, x), self.linear(e, x), self.linear(e, y));
        if x == y_base {
            return m <= n + k;
        } else if depth == 0 {
            return false;
        }
        let mut bounds = smallvec::SmallVec::<[(Node, i128); 8]>::new();
        for (subject, offset) in [(x, m), (whole, 0)].into_iter().take(if whole == x { 1 } else { 2 }) {
            bounds.extend(self.about(subject).filter_map(|fact| match fact {
                Fact::AtMost(bound, slack) => Some((bound, slack + offset)),
                _ => None,
            }));
        }
        if let (Op::Binary(op), &[a, b]) = (e.op(x), e.inputs(x)) {
            let [a_is_natural, b_is_natural] = [a, b].map(|operand| self.range(e, operand).min >= 0);
            let is_bound = match op {
                Binary::Min => [true, true],
                Binary::And => [a_is_natural, b_is_natural],
                Binary::Shr | Binary::UShr => [a_is_natural, false],
                Binary::Sub => [a_is_natural && b_is_natural, false],
                _ => [false, false],
            };
            bounds.extend(
                [a, b].into_iter().zip(is_bound).filter(|&(_, is_bound)| is_bound).map(|(bound, _)| (bound, m)),
            );
        }
        bounds.into_iter().any(|(bound, slack)| self.prove(e, bound, y, k - slack, depth - 1))
    }

    /// The range of an integer here.
    pub fn range(&self, e: &Editor, x: Node) -> IntStamp {
        self.range_to_depth(e, x, DEPTH)
    }

    fn range_to_depth(&self, e: &Editor, x: Node, depth: u32) -> IntStamp {
        let (mut range, bare) = (e.range(x), e.uncast(x));
        let op = e.op(bare);
        let subject = if op == Op::ArrayLength {
            self.lengths.get(&e.uncast(e.input(bare, 0))).copied().unwrap_or(bare)
        } else {
            bare
        };
        let mut narrow = |stamp: Stamp| range = range.intersect(stamp.integer()).unwrap_or(range);
        if let Some(stamp) =
            self.about(subject).find_map(|fact| if let Fact::Within { stamp, .. } = fact { Some(stamp) } else { None })
        {
            narrow(stamp);
        }
        if depth > 0 && matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Divide(_) | Op::Convert(_)) {
            let stamp_of = |input| {
                if e.ty(input).is_integer() {
                    Stamp::Integer(self.range_to_depth(e, input, depth - 1))
                } else {
                    e.stamp(input)
                }
            };
            narrow(infer(op, e.inputs(bare), e.ty(bare), stamp_of, e.oracle));
        }
        range
    }

    /// `x` as a node plus a constant, with no wrapping.
    fn linear(&mut self, e: &Editor, x: Node) -> (Node, i128) {
        let (base, offset) = e.split_offset(e.uncast(x));
        let constant = IntStamp::constant(e.ty(x), offset);
        let is_exact = offset != 0 && self.range(e, base).overflows(Binary::Add, constant) == Some(false);
        if is_exact { (self.key(e, base), offset.into()) } else { (self.key(e, x), 0) }
    }

    fn key(&mut self, e: &Editor, x: Node) -> Node {
        let bare = e.uncast(x);
        if e.op(bare) == Op::ArrayLength {
            *self.lengths.entry(e.uncast(e.input(bare, 0))).or_insert(bare)
        } else {
            bare
        }
    }

    fn add(&mut self, subject: Node, fact: Fact) {
        self.log.push(Entry { subject, fact, previous: self.newest[subject] });
        self.newest[subject] = self.log.len() as u32;
    }

    /// The newest first.
    fn about(&self, subject: Node) -> impl Iterator<Item = Fact> {
        let index = |link: u32| (link as usize).checked_sub(1);
        let indices = std::iter::successors(index(self.newest[subject]), move |&newer| index(self.log[newer].previous));
        indices.take(BREADTH).filter(|&index| index < self.horizon).map(|index| self.log[index].fact)
    }
}
