//! One iteration of a loop as straight code: each phi of a merge becomes selects, for the iterations that do not leave.

use calix_ir::{Block, Editor, Kind, Node, Op, Place, Substitution, Test, Type};
use rustc_hash::FxHashMap;

use super::Refusal;
use crate::phases::loops::Entry;

const MAX_BLOCKS: usize = 32;

pub struct Body {
    /// In the order of the blocks.
    pub events: Vec<(Block, Event)>,
    /// Each phi of the header, with the value that it has next.
    pub carried: Vec<(Node, Node)>,
    /// The test that leads to a block, where the other side of its branch is in the loop too.
    pub forks: FxHashMap<Block, Test>,
}

pub enum Event {
    /// A load or a store, with its inputs.
    Access(Node, calix_ir::Inputs),
    /// The iteration leaves the loop, or deoptimizes, unless the test passes.
    Requires(Test),
}

/// Whether it is a load or a store of a number that is no field.
pub fn is_on_numbers(op: Op) -> bool {
    matches!(op, Op::Load(access) | Op::Store { access, .. }
        if matches!(access.place, Place::Element | Place::InArray(_) | Place::Raw)
            && !matches!(access.kind, Kind::Ref | Kind::Meta))
}

impl Body {
    pub fn of(e: &mut Editor, entry: &Entry) -> Result<Self, Refusal> {
        let blocks = entry.control.body(entry.id);
        if let Some(why) = entry.nodes(e).find_map(|node| obstacle(e, node)) {
            return Err(why);
        } else if blocks.len() > MAX_BLOCKS {
            return Err("it has too many branches");
        }
        let mut body = Self { events: Vec::new(), carried: Vec::new(), forks: FxHashMap::default() };
        let mut straight = Substitution::default();
        for &block in blocks {
            for phi in e.block(block).phis.clone().into_iter().filter(|_| block != entry.header) {
                let value = body.merged(e, entry, &mut straight, phi, entry.control.dominator(block));
                // What the phi's stamp promises may rest on tests in the loop, and must not float out of it.
                let stamp = e.stamp(phi);
                straight.insert(phi, e.cast_in(block, value, stamp));
            }
            for node in e.block(block).nodes.clone() {
                body.add(e, entry, &mut straight, block, node);
            }
        }
        for phi in e.block(entry.header).phis.clone() {
            let next = body.merged(e, entry, &mut straight, phi, entry.header);
            body.carried.push((phi, next));
        }
        Ok(body)
    }

    fn add(&mut self, e: &mut Editor, entry: &Entry, straight: &mut Substitution, block: Block, node: Node) {
        let mut test = |e: &mut Editor, expects| straight.test(e, Test { condition: e.input(node, 0), expects });
        match e.op(node) {
            Op::Guard { expects, .. } => self.events.push((block, Event::Requires(test(e, expects)))),
            Op::Branch => {
                let (taken, sides) = (test(e, true), [0, 1].map(|side| e.successors(block)[side]));
                match sides.map(|side| entry.control.contains(entry.id, side)) {
                    [true, true] => self.forks.extend([(sides[0], taken), (sides[1], !taken)]),
                    [stays, _] => self.events.push((block, Event::Requires(if stays { taken } else { !taken }))),
                }
            }
            Op::Load(_) | Op::Store { .. } => {
                let mut inputs = calix_ir::Inputs::from_slice(e.inputs(node));
                inputs.iter_mut().for_each(|input| *input = straight.value(e, *input));
                self.events.push((block, Event::Access(node, inputs)));
            }
            _ => {}
        }
    }

    /// The value that a phi gets, by the tests on the way from `start`. It goes back through the blocks, and notes for
    /// each what the phi would get from there.
    fn merged(&self, e: &mut Editor, entry: &Entry, straight: &mut Substitution, phi: Node, start: Block) -> Node {
        let (merge, blocks) = (e.block_of(phi).expect("a phi has a block"), entry.control.body(entry.id));
        let before = blocks.split(|&block| block == merge && merge != entry.header).next().unwrap_or(blocks);
        let mut values = FxHashMap::<Block, Node>::default();
        for &block in before.iter().rev().filter(|&&block| entry.control.dominates(start, block)) {
            let successors = e.block(block).successors.clone();
            let value = match Vec::from_iter(successors.iter().filter_map(|next| values.get(next).copied()))[..] {
                _ if successors[..] == [merge] => {
                    let input = straight.value(e, e.input(phi, e.predecessor_index(merge, block)));
                    e.uncast(input)
                }
                [only] => only,
                [x, y] => e.select(self.forks[&successors[0]], x, y),
                _ => continue,
            };
            values.insert(block, value);
        }
        values[&start]
    }
}

fn obstacle(e: &Editor, node: Node) -> Option<Refusal> {
    let op = e.op(node);
    Some(match op {
        Op::Load(access) | Op::Store { access, .. } if access.order.is_ordered() => "it has an ordered access",
        _ if is_on_numbers(op) => return None,
        Op::Anchor | Op::Forward | Op::Jump | Op::Branch | Op::Guard { .. } | Op::Poll => return None,
        Op::KeepAlive if e.ty(e.input(node, 0)) == Type::Ref => return None,
        Op::KeepAlive => "it gives a value to a blackhole",
        Op::Load(access) | Op::Store { access, .. } if matches!(access.kind, Kind::Ref | Kind::Meta) => {
            "it loads or stores a reference"
        }
        Op::Store { access, .. } if matches!(access.place, Place::Field { .. }) => return None,
        Op::Load(_) | Op::Store { .. } => "it loads a field in each iteration",
        Op::VectorLoad(_) | Op::VectorStore(_) => "it has vectors already",
        Op::Call { .. } | Op::Leaf { .. } => "it has a call",
        Op::Switch(_) => "it has a switch",
        _ if op.is_allocation() => "it allocates",
        _ => "it synchronizes",
    })
}
