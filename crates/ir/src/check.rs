//! Checks the invariants that phases and the back end rely on.

use cranelift_entity::SecondaryMap;

use crate::{Atomic, Binary, Block, Comparison, Control, Graph, Kind, Lane, Node, Op, Order, Place, Slot, Type};

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Graph {
    /// Names the first broken invariant of the reachable part of the graph. Uses of replaced nodes are allowed.
    pub fn check(&self) -> Result<(), String> {
        let control = Control::compute(self);
        let mut checker = Checker { graph: self, control: &control, points: SecondaryMap::new() };
        for &block in &control.order {
            checker.check_skeleton(block)?;
        }
        for &block in &control.order {
            checker.check_uses(block)?;
        }
        Ok(())
    }
}

/// A place in the skeleton: after this many fixed nodes of a block.
type Point = (Block, usize);

struct Checker<'a> {
    graph: &'a Graph,
    control: &'a Control,
    /// From where on each node that was seen is available.
    points: SecondaryMap<Node, Option<Point>>,
}

impl Checker<'_> {
    fn check_skeleton(&mut self, block: Block) -> Result<(), String> {
        let (graph, data) = (self.graph, self.graph.block(block));
        require!(data.nodes.last().is_some_and(|&last| graph.op(last).is_terminator()), "{block} has no terminator");
        let successors = match graph.op(graph.terminator(block)) {
            Op::Jump => 1,
            Op::Branch | Op::Call { .. } => 2,
            Op::Switch(id) => {
                let needed = graph.cases(id).iter().map(|case| case.successor as usize + 1).max();
                needed.unwrap_or(1).max(data.successors.len())
            }
            _ => 0,
        };
        require!(data.successors.len() == successors, "{block} should have {successors} successors");
        for &next in &data.successors {
            let edges = graph.predecessors(next).iter().filter(|&&from| from == block).count();
            require!(edges == 1 && next != Graph::ENTRY, "the edge from {block} to {next} is broken");
            require!(successors == 1 || graph.predecessors(next).len() == 1, "{block} to {next} is a critical edge");
        }
        for &from in &data.predecessors {
            require!(graph.successors(from).contains(&block), "the edge from {from} to {block} is broken");
        }
        for (index, &node) in data.phis.iter().chain(&data.nodes).enumerate() {
            let (op, after) = (graph.op(node), (index + 1).saturating_sub(data.phis.len()));
            if op == Op::Forward {
                continue;
            }
            require!(graph.block_of(node) == Some(block) && self.points[node].is_none(), "{node} is astray in {block}");
            require!(!op.floats() && (op == Op::Phi) == (after == 0), "{node} is in the wrong list of {block}");
            require!(!op.is_terminator() || after == data.nodes.len(), "{node} ends {block} early");
            let is_call = op.is_terminator() && successors == 2;
            self.points[node] = Some(if is_call { (data.successors[0], 0) } else { (block, after) });
        }
        Ok(())
    }

    fn check_uses(&mut self, block: Block) -> Result<(), String> {
        let (graph, data) = (self.graph, self.graph.block(block));
        for &phi in data.phis.iter().filter(|&&phi| graph.op(phi) != Op::Forward) {
            require!(graph.inputs(phi).len() == data.predecessors.len(), "{phi} lacks an input for each predecessor");
            for (&input, &from) in graph.inputs(phi).iter().zip(&data.predecessors) {
                require!(graph.ty(input) == graph.ty(phi), "{phi} and its input {input} differ in type");
                if self.control.is_reachable(from) {
                    self.check_use(phi, input, (from, usize::MAX))?;
                }
            }
        }
        for (index, &node) in data.nodes.iter().enumerate().filter(|&(_, &node)| graph.op(node) != Op::Forward) {
            check_operands(graph, node)?;
            for &operand in graph.operands(node) {
                self.check_use(node, operand, (block, index))?;
            }
        }
        Ok(())
    }

    fn check_use(&mut self, user: Node, operand: Node, at: Point) -> Result<(), String> {
        let (block, after) = self.available(operand)?;
        let dominates = if block == at.0 { after <= at.1 } else { self.control.dominates(block, at.0) };
        require!(dominates, "{operand}, available in {block}, does not dominate its use by {user} in {}", at.0);
        Ok(())
    }

    fn available(&mut self, node: Node) -> Result<Point, String> {
        let node = self.graph.resolve(node);
        if let Some(point) = self.points[node] {
            return Ok(point);
        }
        require!(self.graph.op(node).floats(), "{node} is used, but is in no reachable block");
        check_operands(self.graph, node)?;
        let mut latest = (Graph::ENTRY, 0);
        for &operand in self.graph.operands(node) {
            let point = self.available(operand)?;
            latest = std::cmp::max_by_key(latest, point, |&(block, after)| (self.control.depth(block), after));
        }
        for &operand in self.graph.operands(node) {
            self.check_use(node, operand, latest)?;
        }
        self.points[node] = Some(latest);
        Ok(latest)
    }
}

fn check_operands(graph: &Graph, node: Node) -> Result<(), String> {
    use Type::*;
    let (op, ty) = (graph.op(node), graph.ty(node));
    let types: Vec<Type> = graph.inputs(node).iter().map(|&input| graph.ty(input)).collect();
    let is_value = |ty: &Type| !matches!(ty, Void | Condition);
    let fits = match (op, &types[..]) {
        (Op::Unary(_), &[x]) => x == ty || (x, ty) == (Long, Int),
        (Op::Binary(Binary::Shl | Binary::Shr | Binary::UShr | Binary::RotateLeft), &[x, Int]) => x == ty,
        (Op::Binary(Binary::Div), &[x, y]) => x == ty && y == ty && ty.is_floating(),
        (Op::Binary(_), &[x, y]) | (Op::Divide(_), &[x, y, _]) | (Op::Select, &[Condition, x, y]) => x == ty && y == ty,
        (Op::FusedMultiplyAdd, &[x, y, z]) => [x, y, z] == [ty; 3],
        (Op::Compare(Comparison::Equal), [x, y]) => x == y && is_value(x),
        (Op::Compare(_) | Op::ThreeWay { .. } | Op::Overflows(_), [x, y]) => {
            x == y && (x.is_integer() || x.is_floating())
        }
        (Op::Cast, &[x, _]) => x == ty,
        (Op::Convert(_) | Op::KeepAlive | Op::Return, [x]) => is_value(x),
        (Op::State(frame), _) => types.len() >= usize::from(frame.locals + frame.stack) && !types.contains(&Condition),
        (Op::Virtual { shape, .. }, values) => {
            let slots = &graph.shape(shape).slots;
            let fits = |(slot, &value): (&Slot, _)| match value {
                Vector(species) => slot.field.is_none() && Lane::of(slot.kind) == Some(species.lane),
                Mask(_) => slot.field.is_none() && slot.kind == Kind::Boolean,
                _ => slot.kind.ty() == value,
            };
            slots.len() == values.len() && slots.iter().zip(values).all(fits)
        }
        (Op::Vector(op), inputs) => op.fits(inputs, ty),
        (Op::VectorLoad(access) | Op::VectorStore(access), inputs) => {
            access.fits(inputs, ty) && fits_place(access.first.place, access.split(inputs).address)
        }
        (Op::Box(shape), &[value]) => graph.shape(shape).slots[0].kind.ty() == value,
        (Op::Pack(_), [Vector(_) | Mask(_), Meta]) => ty == Ref,
        (Op::Unpack(_), [Ref]) => ty.species().is_some(),
        (Op::VirtualAgain(_) | Op::Checkpoint, []) => true,
        (Op::Load(access), address) => fits_place(access.place, address) && ty == access.kind.ty(),
        (Op::Atomic(Atomic::CompareAndSet | Atomic::CompareAndExchange, access), [address @ .., expected, value]) => {
            fits_place(access.place, address) && expected == value && *value == access.kind.ty()
        }
        (Op::Store { access, .. } | Op::Atomic(_, access), [address @ .., value]) => {
            fits_place(access.place, address) && *value == access.kind.ty()
        }
        (Op::Call { .. } | Op::Leaf { .. }, arguments) => arguments.iter().all(is_value),
        (
            Op::ArrayLength | Op::ClassOf | Op::InstanceOf { .. } | Op::MonitorEnter | Op::MonitorExit | Op::Unwind,
            [Ref],
        )
        | (Op::Fence(Order::Freeze), [Ref])
        | (Op::IsNull, [Ref | Meta])
        | (Op::Metadata { .. }, [Meta, _])
        | (Op::AddressOf | Op::AddressBits, [Ref, Long])
        | (Op::IsSubtype, [Meta, Meta])
        | (Op::CanStore, [Ref, Ref])
        | (Op::NewArray, [Meta, Int])
        | (Op::Guard { .. } | Op::Branch, [Condition])
        | (Op::Switch(_), [Int])
        | (
            Op::Parameter(_) | Op::OsrValue(_) | Op::Anchor | Op::Fence(_) | Op::New(_) | Op::Poll | Op::EntryPoll,
            [],
        )
        | (Op::Exception | Op::SpinWait | Op::Jump | Op::Return | Op::Deoptimize { .. } | Op::Unreachable, []) => true,
        (_, inputs) => op.is_constant() && inputs.is_empty(),
    };
    require!(fits, "{node}, {op:?} of type {ty}, cannot take {types:?}");

    let has_virtual =
        graph.inputs(node).iter().any(|&input| matches!(graph.op(input), Op::Virtual { .. } | Op::VirtualAgain(_)));
    require!(!has_virtual || matches!(op, Op::State(_) | Op::Virtual { .. }), "{node} uses a virtual object");

    let needs_state = op.is_safepoint() || matches!(op, Op::Guard { .. } | Op::Deoptimize { .. } | Op::Pack(_));
    match graph.state(node) {
        Some(state) => require!(matches!(graph.op(graph.resolve(state)), Op::State(_)), "{node} has a bad frame state"),
        None => require!(!needs_state, "{node} lacks a frame state"),
    }
    let dereferences = match op {
        Op::Load(access) => matches!(access.place, Place::Field { .. } | Place::Element),
        _ => matches!(op, Op::ArrayLength | Op::ClassOf | Op::Unpack(_)),
    };
    require!(!dereferences || graph.stamp(graph.input(node, 0)).is_non_null(), "{node} may read through null");
    Ok(())
}

fn fits_place(place: Place, address: &[Type]) -> bool {
    use Type::*;
    matches!(
        (place, address),
        (Place::Thread(_), [])
            | (Place::Field { .. }, [Ref])
            | (Place::Element, [Ref, Int, _])
            | (Place::InArray(_), [Ref, Long])
            | (Place::Raw, [Ref | Meta, Long])
    )
}
