//! Pairs each entry of a monitor with its exits, and with the frame states between.

use calix_ir::{Block, Editor, Frame, Graph, Inputs, Node, Op};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// The regions around a point, the outermost first, by their indices.
type Stack = SmallVec<[usize; 4]>;

pub struct Regions {
    pub all: Vec<Region>,
    /// Each node that has a state and lies in some region.
    sites: Vec<(Node, Stack)>,
}

/// The code that runs with one entry on the lock stack. Paths that meet while they hold it share a region.
#[derive(Default)]
pub struct Region {
    /// Empty if the region cannot be removed: an on-stack replacement starts in it, or it has become part of another.
    pub enters: Vec<Node>,
    exits: Vec<Node>,
}

impl Regions {
    /// Fails if a frame has more locks than a state can mark, or the states disagree with the nodes.
    pub fn find(graph: &Graph) -> Option<Self> {
        let order = graph.reverse_postorder();
        let mut nodes = order.iter().flat_map(|&block| &graph.block(block).nodes);
        let inherited = graph.lock_stack(nodes.find_map(|&node| graph.state(node))?).len();
        // Each entry gets a number. Numbers that meet are one region, which goes by the least of them.
        let mut region_of: Vec<usize> = (0..inherited).collect();
        let mut at_start: SecondaryMap<Block, Option<Stack>> = SecondaryMap::new();
        at_start[Graph::ENTRY] = Some((0..inherited).collect());
        let (mut operations, mut sites) = (Vec::new(), Vec::new());
        for &block in &order {
            let mut stack = at_start[block].clone()?;
            for &node in &graph.block(block).nodes {
                if let Some(state) = graph.state(node).filter(|_| !stack.is_empty()) {
                    let mut frames = std::iter::successors(Some(state), |&state| graph.state(state));
                    let fits = frames.all(|frame| graph.locks(frame).count() <= Frame::MAX_ELIDED);
                    (fits && graph.lock_stack(state).len() == stack.len()).then_some(())?;
                    sites.push((node, stack.clone()));
                }
                match graph.op(node) {
                    Op::MonitorEnter => {
                        operations.push((node, region_of.len()));
                        stack.push(region_of.len());
                        region_of.push(region_of.len());
                    }
                    Op::MonitorExit => operations.push((node, stack.pop()?)),
                    _ => {}
                }
            }
            for &successor in graph.successors(block) {
                let known = at_start[successor].get_or_insert_with(|| stack.clone());
                (known.len() == stack.len()).then_some(())?;
                known.iter().zip(&stack).for_each(|(&a, &b)| unite(&mut region_of, a, b));
            }
        }

        let mut all: Vec<Region> = region_of.iter().map(|_| Region::default()).collect();
        for (node, number) in operations.into_iter().filter(|&(_, number)| region_of[number] >= inherited) {
            let region = &mut all[region_of[number]];
            if graph.op(node) == Op::MonitorEnter { &mut region.enters } else { &mut region.exits }.push(node);
        }
        sites.iter_mut().flat_map(|(_, stack)| stack).for_each(|number| *number = region_of[*number]);
        Some(Self { all, sites })
    }

    /// Removes the exits of some regions, and marks their locks as elided. The caller sees to the entries.
    pub fn elide(&self, e: &mut Editor, chosen: &[usize]) {
        chosen.iter().flat_map(|&region| &self.all[region].exits).for_each(|&exit| super::remove(e, exit));
        for (node, stack) in self.sites.iter().filter(|(_, stack)| stack.iter().any(|region| chosen.contains(region))) {
            if let Some(state) = e.state(*node) {
                let marked = mark(e, state, &mut stack.iter().map(|region| chosen.contains(region)));
                super::set_state(e, *node, marked);
            }
        }
    }
}

fn unite(region_of: &mut [usize], a: usize, b: usize) {
    let (least, other) = (region_of[a].min(region_of[b]), region_of[a].max(region_of[b]));
    if least != other {
        region_of.iter_mut().filter(|region| **region == other).for_each(|region| *region = least);
    }
}

/// `goes` says for each entry of the lock stack, oldest first, whether it is elided from now on.
fn mark(e: &mut Editor, state: Node, goes: &mut dyn Iterator<Item = bool>) -> Node {
    let caller = e.state(state).map(|caller| mark(e, caller, goes));
    let mut frame = e.frame(state);
    for (index, (_, is_taken)) in e.locks(state).enumerate() {
        frame.elided |= u16::from(is_taken && goes.next() == Some(true)) << index;
    }
    let values = Inputs::from_slice(e.inputs(state));
    e.frame_state(frame, &values, caller)
}
