//! The tests, ahead of a loop, that no store meets another access in a way that vectors would change.

use calix_ir::{Binary, Comparison, Editor, Node, Test};

use super::Refusal;
use super::recipe::{Action, Recipe, Step, Stream};

const MAX_TESTS: usize = 16;

pub fn tests(e: &mut Editor, recipe: &Recipe, count: Node, lanes: u32) -> Result<Vec<Test>, Refusal> {
    let access = |step: &Step| match step.action {
        Action::Load(stream) => Some((stream, false)),
        Action::Store(stream) => Some((stream, true)),
        _ => None,
    };
    // The order matters only among streams that move.
    let overwritten = recipe.overwritten.iter().map(|&stream| (stream, true));
    let (accesses, mut tests) = (Vec::from_iter(recipe.steps.iter().filter_map(access).chain(overwritten)), Vec::new());
    for (index, &(later, writes)) in accesses.iter().enumerate() {
        for &(earlier, _) in accesses[..index].iter().filter(|other| writes || other.1) {
            let are_apart = !meet(e, earlier, later, count, lanes);
            match e.decided(are_apart) {
                Some(false) => return Err("an iteration depends on what one shortly before it did"),
                None if !tests.contains(&are_apart) => tests.push(are_apart),
                _ => {}
            }
        }
    }
    if tests.len() <= MAX_TESTS { Ok(tests) } else { Err("too many of its arrays could overlap") }
}

/// Whether vectors could change the order of two accesses to one place.
fn meet(e: &mut Editor, earlier: Stream, later: Stream, count: Node, lanes: u32) -> Test {
    if !earlier.access.alias().overlaps(later.access.alias()) {
        return e.truth(false);
    }
    let [x, y] = [earlier, later].map(|stream| stream.first_offset(e));
    let (distance, window) = if earlier.byte_step() == later.byte_step() && later.byte_step() != 0 {
        // They do if the one that comes later in the body runs ahead of the other, by less than a vector.
        let lead = if later.byte_step() > 0 { difference(e, y, x) } else { difference(e, x, y) };
        (e.binary_with(Binary::Add, lead, -1), e.long(i64::from(lanes) * later.size() - 1))
    } else {
        let [(x, x_size), (y, y_size)] =
            [(earlier, x), (later, y)].map(|(stream, first)| extent(e, stream, first, count));
        let (end, sizes) = (e.binary(Binary::Add, x, x_size), e.binary(Binary::Add, x_size, y_size));
        let reach = e.binary(Binary::Sub, end, y);
        (e.binary_with(Binary::Add, reach, -1), e.binary_with(Binary::Add, sizes, -1))
    };
    let (is_near, is_same) =
        (e.compare(Comparison::Below, distance, window), e.compare(Comparison::Equal, earlier.base, later.base));
    let (if_same, no) = (e.materialize(is_near), e.int(0));
    match (e.decided(is_same), e.decided(is_near)) {
        (_, Some(true)) => is_same,
        _ => {
            let both = e.select(is_same, if_same, no);
            !e.compare(Comparison::Equal, both, no)
        }
    }
}

/// The lowest offset that a stream touches, and how many bytes it spans.
fn extent(e: &mut Editor, stream: Stream, first: Node, count: Node) -> (Node, Node) {
    let steps = e.binary_with(Binary::Add, count, -1);
    let way = e.binary_with(Binary::Mul, steps, stream.byte_step().abs());
    let lowest = if stream.byte_step() < 0 { e.binary(Binary::Sub, first, way) } else { first };
    (lowest, e.binary_with(Binary::Add, way, stream.size()))
}

fn difference(e: &mut Editor, x: Node, y: Node) -> Node {
    match (e.split_offset(x), e.split_offset(y)) {
        ((base, offset), (other, other_offset)) if base == other => e.long(offset.wrapping_sub(other_offset)),
        _ => e.binary(Binary::Sub, x, y),
    }
}
