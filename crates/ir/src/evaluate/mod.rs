//! Runs a graph, to give tests the meaning of one.
//!
//! It follows a [`Schedule`], and holds every value against its stamp. So it also catches a value that is placed above
//! its check, and a stamp that claims too much.

mod vectors;

use std::collections::BTreeMap;

use calix_code::{ClassId, FieldId, ObjectId, Reason};
use cranelift_entity::SecondaryMap;

use crate::fold::fold;
use crate::{
    Access, Atomic, Block, Callee, Constant, Graph, Kind, Node, Nullness, OnThrow, Op, Oracle, Place, Schedule, Shape,
    Stamp, Type,
};

/// An endless loop is reported after this many blocks.
const FUEL: usize = 1_000_000;

/// The objects of a run. Values are held as in [`Op::Const`]; a reference is an index here plus one, and a class or a
/// method its id plus one. The constant object `n` is at index `n`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heap {
    pub objects: Vec<Object>,
    pub thread: BTreeMap<i32, i64>,
    /// The monitors that are held, oldest first.
    pub locks: Vec<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub class: ClassId,
    pub fields: BTreeMap<FieldId, i64>,
    pub elements: Vec<i64>,
}

impl Heap {
    pub fn allocate(&mut self, class: ClassId, elements: Vec<i64>) -> i64 {
        self.objects.push(Object { class, fields: BTreeMap::new(), elements });
        self.objects.len() as i64
    }

    pub fn object(&mut self, reference: i64) -> Result<&mut Object, String> {
        self.objects.get_mut((reference as usize).wrapping_sub(1)).ok_or_else(|| "a read through null".into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Returned(Option<(Type, i64)>),
    Threw(i64),
    /// The values are those of the innermost frame, then of its callers; a dead slot is zero.
    Deoptimized {
        reason: Reason,
        bci: u32,
        values: Vec<(Type, i64)>,
    },
}

/// What a call does: it returns a value, or throws one.
pub type Callees<'a> = &'a mut dyn FnMut(&mut Heap, Callee, &[i64]) -> Result<i64, i64>;

/// Runs a graph whose parameter `n` is `arguments[n]`. An error is a fault of the graph, or an access to raw memory.
pub fn evaluate(
    graph: &Graph,
    oracle: &dyn Oracle,
    heap: &mut Heap,
    callees: Callees,
    arguments: &[i64],
) -> Result<Outcome, String> {
    let schedule = Schedule::compute(graph);
    let mut run =
        Run { graph, oracle, heap, callees, arguments, values: SecondaryMap::new(), vectors: Vec::new(), exception: 0 };
    let mut block = Graph::ENTRY;
    for _ in 0..FUEL {
        for &node in &schedule.blocks[block].nodes {
            match run.execute(node).map_err(|fault| format!("{node}: {fault}"))? {
                Step::Next => {}
                Step::Leave(outcome) => return Ok(outcome),
                Step::Go(successor) => block = run.cross(block, graph.successors(block)[successor])?,
            }
        }
    }
    Err("the run does not end".into())
}

enum Step {
    Next,
    Go(usize),
    Leave(Outcome),
}

struct Run<'a, 'c> {
    graph: &'a Graph,
    oracle: &'a dyn Oracle,
    heap: &'a mut Heap,
    callees: Callees<'c>,
    arguments: &'a [i64],
    values: SecondaryMap<Node, Option<i64>>,
    vectors: Vec<Vec<i64>>,
    exception: i64,
}

impl Run<'_, '_> {
    fn cross(&mut self, from: Block, to: Block) -> Result<Block, String> {
        let (graph, edge) = (self.graph, self.graph.predecessor_index(to, from));
        let values: Result<Vec<_>, _> =
            graph.block(to).phis.iter().map(|&phi| self.value(graph.input(phi, edge))).collect();
        graph.block(to).phis.iter().zip(values?).try_for_each(|(&phi, value)| self.define(phi, value))?;
        Ok(to)
    }

    fn execute(&mut self, node: Node) -> Result<Step, String> {
        self.check_locks(node)?;
        let inputs = self.inputs(node)?;
        let value = match (self.graph.op(node), &inputs[..]) {
            (Op::Jump, _) => return Ok(Step::Go(0)),
            (Op::Branch, &[condition]) => return Ok(Step::Go(usize::from(condition == 0))),
            (Op::Switch(id), &[key]) => return Ok(Step::Go(self.graph.switch_successor(id, key as i32))),
            (Op::Return, value) => {
                let typed = value.first().map(|&value| (self.graph.ty(self.graph.input(node, 0)), value));
                return Ok(Step::Leave(Outcome::Returned(typed)));
            }
            (Op::Unwind, &[exception]) => return Ok(Step::Leave(Outcome::Threw(exception))),
            (Op::Guard { expects, .. }, &[condition]) if (condition != 0) == expects => 0,
            (Op::Guard { reason, .. } | Op::Deoptimize { reason, .. }, _) => return self.deoptimize(node, reason),
            (Op::Call { callee, on_throw }, arguments) => return self.call(node, callee, on_throw, arguments),
            (Op::Leaf { stub, .. }, arguments) => {
                return self.call(node, Callee::Stub(stub), OnThrow::Unwind, arguments);
            }
            (Op::Parameter(slot) | Op::OsrValue(slot), _) => {
                *self.arguments.get(usize::from(slot)).ok_or("no such argument")?
            }
            (Op::VectorLoad(access) | Op::VectorStore(access), inputs) => self.access_vector(node, access, inputs)?,
            (Op::Exception, _) => self.exception,
            (Op::Load(access), address) => *self.cell(access, address)?,
            (Op::Store { access, .. }, [address @ .., value]) => {
                *self.cell(access, address)? = truncate(access.kind, *value);
                0
            }
            (Op::Atomic(op, access), inputs) => self.atomic(op, access, inputs)?,
            (Op::Box(shape), &[value]) => match self.cached_box(self.graph.shape(shape), value)? {
                Some(cached) => cached,
                None => {
                    let shape = self.graph.shape(shape);
                    let object = self.heap.allocate(shape.class, Vec::new());
                    self.heap.object(object)?.fields.extend(shape.slots[0].field.map(|field| (field, value)));
                    object
                }
            },
            (Op::New(class), _) => self.heap.allocate(class, Vec::new()),
            (Op::NewArray, &[class, length]) => self.heap.allocate(class_at(class), vec![0; length as usize]),
            (Op::MonitorEnter, &[object]) => {
                self.heap.locks.push(object);
                0
            }
            (Op::MonitorExit, &[object]) => {
                self.heap.locks.pop_if(|last| *last == object).ok_or("an unbalanced exit")?
            }
            (Op::Fence(_) | Op::Checkpoint | Op::Poll | Op::EntryPoll | Op::KeepAlive | Op::SpinWait, _) => 0,
            _ => self.compute(node, &inputs)?,
        };
        self.define(node, value).map(|()| Step::Next)
    }

    /// A state must list the locks that are held, and none may be held when the method is left.
    fn check_locks(&mut self, node: Node) -> Result<(), String> {
        let graph = self.graph;
        let listed = match (graph.op(node), graph.state(node)) {
            (Op::Return | Op::Unwind, _) => Vec::new(),
            (Op::Call { .. }, Some(state)) if graph.frame(state).surplus > 0 => return Err("a surplus lock".into()),
            (op, Some(state)) if !op.floats() => {
                graph.lock_stack(state).iter().map(|&object| self.value(object)).collect::<Result<_, _>>()?
            }
            _ => return Ok(()),
        };
        if listed == self.heap.locks { Ok(()) } else { Err(format!("{:?} are held, not {listed:?}", self.heap.locks)) }
    }

    fn call(&mut self, node: Node, callee: Callee, on_throw: OnThrow, arguments: &[i64]) -> Result<Step, String> {
        match ((self.callees)(self.heap, callee, arguments), on_throw) {
            (Ok(value), _) => {
                self.define(node, value).map(|()| if on_throw == OnThrow::Edge { Step::Go(0) } else { Step::Next })
            }
            (Err(exception), OnThrow::Unwind) => Ok(Step::Leave(Outcome::Threw(exception))),
            (Err(_), OnThrow::Deoptimize) => self.deoptimize(node, Reason::UnexpectedException),
            (Err(exception), OnThrow::Edge) => {
                self.exception = exception;
                Ok(Step::Go(1))
            }
        }
    }

    fn atomic(&mut self, op: Atomic, access: Access, inputs: &[i64]) -> Result<i64, String> {
        let (address, operands) = inputs.split_at(access.place.arity());
        let cell = self.cell(access, address)?;
        let old = *cell;
        *cell = truncate(
            access.kind,
            match *operands {
                [expected, new] if old == expected => new,
                [addend] if op == Atomic::Add => old.wrapping_add(addend),
                [new] => new,
                _ => old,
            },
        );
        Ok(if op == Atomic::CompareAndSet { (old == operands[0]).into() } else { old })
    }

    fn deoptimize(&mut self, node: Node, reason: Reason) -> Result<Step, String> {
        let graph = self.graph;
        let state = graph.state(node).ok_or("no state")?;
        let Op::State(frame) = graph.op(state) else { return Err("a bad state".into()) };
        let (mut values, mut rebuilt) = (Vec::new(), BTreeMap::new());
        for state in std::iter::successors(Some(state), |&state| graph.state(state)) {
            let inputs = graph.inputs(state);
            for &input in &inputs[..inputs.len() - usize::from(graph.frame(state).surplus)] {
                values.push(self.rebuild(input, &mut rebuilt)?);
            }
        }
        Ok(Step::Leave(Outcome::Deoptimized { reason, bci: frame.bci, values }))
    }

    /// The value of a state's input. A virtual object is allocated when its number is first met.
    fn rebuild(&mut self, node: Node, rebuilt: &mut BTreeMap<u32, i64>) -> Result<(Type, i64), String> {
        let graph = self.graph;
        let (Op::Virtual { number, .. } | Op::VirtualAgain(number)) = graph.op(node) else {
            return Ok((graph.ty(node), self.value(node)?));
        };
        if let Op::Virtual { shape, .. } = graph.op(node)
            && graph.shape(shape).cache.is_some()
        {
            let value = self.inputs(node)?.pop().unwrap_or(0);
            if let Some(cached) = self.cached_box(graph.shape(shape), value)? {
                return Ok((Type::Ref, *rebuilt.entry(number).or_insert(cached)));
            }
        }
        let reference = *rebuilt.entry(number).or_insert_with(|| self.heap.allocate(ClassId(0), Vec::new()));
        if let Op::Virtual { shape, .. } = graph.op(node) {
            let shape = graph.shape(shape);
            let mut object = Object {
                class: shape.class,
                fields: BTreeMap::new(),
                elements: vec![0; shape.length.unwrap_or(0) as usize],
            };
            for (slot, &input) in shape.slots.iter().zip(graph.inputs(node)) {
                let (ty, value) = self.rebuild(input, rebuilt)?;
                let values = if ty.species().is_some() { &self.vectors[value as usize][..] } else { &[value] };
                for (lane, &value) in values.iter().enumerate() {
                    let value = if ty.is_mask() { -value } else { truncate(slot.kind, value) };
                    match slot.field {
                        Some(field) => drop(object.fields.insert(field, value)),
                        None => object.elements[slot.index() as usize + lane] = value,
                    }
                }
            }
            *self.heap.object(reference)? = object;
        }
        Ok((Type::Ref, reference))
    }

    fn cached_box(&mut self, shape: &Shape, value: i64) -> Result<Option<i64>, String> {
        let cache = shape.cache.ok_or("a box has no cache")?;
        let boxes = &self.heap.object(i64::from(cache.array.0) + 1)?.elements;
        Ok(boxes.get(value.wrapping_sub(cache.low.into()) as usize).copied())
    }

    fn cell(&mut self, access: Access, address: &[i64]) -> Result<&mut i64, String> {
        match (access.place, address) {
            (Place::Field { field, .. }, &[object]) => Ok(self.heap.object(object)?.fields.entry(field).or_default()),
            (Place::Element, &[array, index, _]) => self
                .heap
                .object(array)?
                .elements
                .get_mut(index as usize)
                .ok_or_else(|| "an access out of bounds".into()),
            (Place::InArray(kind), &[array, offset])
                if kind == access.kind && offset % (1 << kind.size_log2()) == 0 =>
            {
                let index = (offset - i64::from(kind.array_base())) >> kind.size_log2();
                self.cell(Access { place: Place::Element, ..access }, &[array, index, 0])
            }
            (Place::Thread(offset), _) => Ok(self.heap.thread.entry(offset).or_default()),
            _ => Err("raw memory is not modelled".into()),
        }
    }

    fn inputs(&mut self, node: Node) -> Result<Vec<i64>, String> {
        self.graph.inputs(node).iter().map(|&input| self.value(input)).collect()
    }

    fn value(&mut self, node: Node) -> Result<i64, String> {
        let op = self.graph.op(node);
        if self.graph.ty(node) == Type::Void {
            Ok(0)
        } else if op.is_constant() || op.is_condition() || op == Op::Cast {
            let inputs = self.inputs(node)?;
            let value = self.compute(node, &inputs)?;
            self.define(node, value).map(|()| value)
        } else {
            self.values[node].ok_or_else(|| format!("{node} is used before it is computed"))
        }
    }

    fn compute(&mut self, node: Node, inputs: &[i64]) -> Result<i64, String> {
        let (graph, oracle, op) = (self.graph, self.oracle, self.graph.op(node));
        Ok(match (op, inputs) {
            (Op::Const(bits), _) | (Op::Cast, &[bits, _]) => bits,
            (Op::Object(ObjectId(id)) | Op::Class(ClassId(id)) | Op::Method(calix_code::MethodId(id)), _) => {
                i64::from(id) + 1
            }
            (Op::Truth(value), _) => value.into(),
            (Op::Lanes(id), _) => self.new_vector(graph.lanes_of(id).to_vec()),
            (Op::Vector(op), _) => self.compute_vector(node, op, inputs)?,
            (Op::Select, &[condition, x, y]) => [y, x][condition as usize],
            (Op::AddressBits, &[object, offset]) => Type::Int.wrap(8 * object + offset),
            (Op::IsNull, &[x]) => (x == 0).into(),
            (Op::ArrayLength, &[array]) => self.heap.object(array)?.elements.len() as i64,
            (Op::ClassOf, &[object]) => i64::from(self.heap.object(object)?.class.0) + 1,
            (Op::InstanceOf { or_null, .. }, [0]) => or_null.into(),
            (Op::InstanceOf { class, .. }, &[object]) => {
                oracle.is_subtype(self.heap.object(object)?.class, class).into()
            }
            (Op::IsSubtype, &[class, supertype]) => oracle.is_subtype(class_at(class), class_at(supertype)).into(),
            (Op::CanStore, [_, 0]) => 1,
            (Op::CanStore, &[array, value]) => {
                let component =
                    oracle.class_facts(self.heap.object(array)?.class).component.ok_or("no array of objects")?;
                oracle.is_subtype(self.heap.object(value)?.class, component).into()
            }
            (Op::Metadata { offset, kind }, &[class, _]) => {
                match oracle.constant_metadata(class_at(class), offset, kind) {
                    Some(Constant::Int(value)) => value.into(),
                    Some(Constant::Class(ClassId(id)) | Constant::Object(ObjectId(id))) => i64::from(id) + 1,
                    _ => 0,
                }
            }
            (_, [_, ..]) => {
                fold(op, graph.ty(graph.input(node, 0)), graph.ty(node), inputs).ok_or(format!("{op:?} fails"))?
            }
            _ => return Err(format!("{op:?} was reached")),
        })
    }

    fn define(&mut self, node: Node, value: i64) -> Result<(), String> {
        let stamp = self.graph.stamp(node);
        let fits = match stamp {
            Stamp::Integer(range) => range.contains(value),
            Stamp::Ref(reference) if value == 0 => reference.nullness != Nullness::Never,
            Stamp::Ref(_) => Stamp::exactly(self.heap.object(value)?.class).implies(stamp, self.oracle),
            Stamp::Other(_) => true,
        };
        self.values[node] = Some(value);
        if fits { Ok(()) } else { Err(format!("{node} is {value}, which is not in {stamp}")) }
    }
}

fn class_at(pointer: i64) -> ClassId {
    ClassId(pointer as u32 - 1)
}

fn truncate(kind: Kind, value: i64) -> i64 {
    match kind {
        Kind::Boolean => (value as u8).into(),
        Kind::Byte => (value as i8).into(),
        Kind::Char => (value as u16).into(),
        Kind::Short => (value as i16).into(),
        Kind::Int => (value as i32).into(),
        _ => value,
    }
}
