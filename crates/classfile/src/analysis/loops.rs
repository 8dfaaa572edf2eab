//! The order of blocks, and their loops.
//!
//! A depth-first search finds the headers: the targets of edges from their own descendants. A header's loop is every
//! descendant that leads back to it through descendants. An edge into the loop from any other block is a side entry,
//! which makes the method irreducible; the forest is well formed all the same. Sorting each loop's members by reverse
//! postorder, with an inner loop standing where its header does, leaves only edges to headers pointing backward.

use smallvec::SmallVec;

use super::{BlockId, Blocks, Body, SlotSet};
use crate::bytecode::Instruction;

/// The order and loops of the blocks that an entry reaches by [`Block::edges`](super::Block::edges).
#[derive(Clone, Debug)]
pub struct Loops {
    order: Vec<BlockId>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    position: Option<u32>,
    /// The innermost loop around the block, other than its own.
    outer: Option<BlockId>,
    /// The number of blocks in this header's loop; zero for other blocks.
    loop_size: u32,
    has_side_entry: bool,
}

impl Loops {
    /// `entry` is the first block, or the loop header of an on-stack replacement.
    pub fn compute(blocks: &Blocks, entry: BlockId) -> Self {
        let search = Search::run(blocks, entry);
        let mut places = vec![Place::default(); blocks.all().len()];
        // Outer headers come first, so the last loop to claim a block is the innermost.
        for &header in search.postorder.iter().rev() {
            let inside = |block: &BlockId| search.descends(*block, header);
            let mut work: Vec<_> = search.predecessors[header.index()].iter().copied().filter(inside).collect();
            places[header.index()].loop_size = (!work.is_empty()).into();
            while let Some(block) = work.pop() {
                if block != header && places[block.index()].outer.replace(header) != Some(header) {
                    let predecessors = &search.predecessors[block.index()];
                    places[header.index()].loop_size += 1;
                    places[header.index()].has_side_entry |= !predecessors.iter().all(inside);
                    work.extend(predecessors.iter().copied().filter(inside));
                }
            }
        }

        let mut order = vec![entry; search.postorder.len()];
        let (mut next_outside, mut next_in_loop) = (0, vec![0; places.len()]);
        for &block in search.postorder.iter().rev() {
            let place = &mut places[block.index()];
            let next = place.outer.map_or(&mut next_outside, |header| &mut next_in_loop[header.index()]);
            let position = *next;
            *next += place.loop_size.max(1);
            next_in_loop[block.index()] = position + 1;
            place.position = Some(position);
            order[position as usize] = block;
        }
        Self { order, places }
    }

    /// A reverse postorder in which each loop's blocks are contiguous, header first.
    ///
    /// Every backward edge goes to the header of a loop that holds its source.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// Where the block stands in the order, if it is reachable.
    pub fn position(&self, block: BlockId) -> Option<usize> {
        self.places[block.index()].position.map(|position| position as usize)
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.places[block.index()].loop_size > 0
    }

    /// The blocks of the header's loop in order, inner loops included.
    pub fn body(&self, header: BlockId) -> &[BlockId] {
        &self.order[self.position(header).unwrap_or(0)..][..self.places[header.index()].loop_size as usize]
    }

    /// The header of the innermost loop around the block. A header is in its own loop.
    pub fn innermost(&self, block: BlockId) -> Option<BlockId> {
        if self.is_header(block) { Some(block) } else { self.parent(block) }
    }

    /// The header of the loop around this header's.
    pub fn parent(&self, header: BlockId) -> Option<BlockId> {
        self.places[header.index()].outer
    }

    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        let distance = self.position(block).zip(self.position(header)).and_then(|(at, start)| at.checked_sub(start));
        distance.is_some_and(|distance| distance < self.body(header).len())
    }

    /// Whether the loop can be entered other than through its header.
    pub fn has_side_entry(&self, header: BlockId) -> bool {
        self.places[header.index()].has_side_entry
    }

    pub fn is_irreducible(&self) -> bool {
        self.places.iter().any(|place| place.has_side_entry)
    }

    /// The locals that the loop stores to. A `long` or `double` counts with both slots.
    pub fn assigned_locals(&self, body: Body, blocks: &Blocks, header: BlockId) -> SlotSet {
        let mut assigned = SlotSet::new(body.max_locals.into());
        for decoded in self.body(header).iter().flat_map(|&block| blocks[block].instructions(body.code)) {
            let (local, slots) = match decoded.instruction {
                Instruction::Store(kind, local) => (local, kind.slots()),
                Instruction::Increment { local, .. } => (local, 1),
                _ => continue,
            };
            (0..slots).for_each(|half| assigned.set(usize::from(local) + usize::from(half), true));
        }
        assigned
    }
}

struct Search {
    postorder: Vec<BlockId>,
    /// The numbers in postorder of a block's first descendant and of the block itself.
    spans: Vec<(usize, usize)>,
    predecessors: Vec<SmallVec<[BlockId; 4]>>,
}

impl Search {
    fn run(blocks: &Blocks, entry: BlockId) -> Self {
        let count = blocks.all().len();
        let mut search =
            Self { postorder: Vec::new(), spans: vec![(0, 0); count], predecessors: vec![SmallVec::new(); count] };
        let mut visited = vec![false; count];
        visited[entry.index()] = true;
        let mut path = vec![(entry, blocks[entry].edges())];
        while let Some((block, edges)) = path.last_mut() {
            let block = *block;
            // What is searched last comes first in reverse postorder, so this keeps close to the bytecode's order.
            let Some(next) = edges.next_back() else {
                search.spans[block.index()].1 = search.postorder.len();
                search.postorder.push(block);
                path.pop();
                continue;
            };
            search.predecessors[next.index()].push(block);
            if !std::mem::replace(&mut visited[next.index()], true) {
                search.spans[next.index()].0 = search.postorder.len();
                path.push((next, blocks[next].edges()));
            }
        }
        search
    }

    fn descends(&self, block: BlockId, ancestor: BlockId) -> bool {
        let (first, last) = self.spans[ancestor.index()];
        (first..=last).contains(&self.spans[block.index()].1)
    }
}
