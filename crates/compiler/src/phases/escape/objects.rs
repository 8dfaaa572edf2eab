//! What is known of the tracked objects at one point, and how one of them becomes real.

use std::rc::Rc;

use calix_code::ClassId;
use calix_ir::{Access, Block, Constant, Kind, Node, Op, Order, Place, ShapeId, Slot, Stamp};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Walk;

#[derive(Clone, Default)]
pub struct Objects {
    /// Sorted. Each fork copies it.
    by_name: Vec<(Node, Object)>,
    /// How many were left when the dead ones were last forgotten.
    survivors: usize,
    /// A state from which execution could be repeated up to here, with no visible difference.
    pub resume: Option<Node>,
    /// It changes whenever an object becomes real.
    pub epoch: u32,
    /// How many monitors were really entered, less those exited.
    pub real_locks: i32,
}

#[derive(Clone)]
pub enum Object {
    Virtual(Rc<Virtual>),
    Real(Node),
}

#[derive(Clone)]
pub struct Virtual {
    pub class: ClassId,
    /// For an array, the kind of its elements, all of which are in `values`.
    pub element: Option<Kind>,
    /// Fields that are `None`, or beyond the end, are zero.
    pub values: SmallVec<[Option<Value>; 4]>,
    pub locks: u32,
    /// While it is locked: the real locks under its first.
    pub locked_above: i32,
    /// For a box, which may turn out to be a shared one.
    pub boxed: Option<ShapeId>,
}

/// What a field, an element or a phi holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value {
    /// A node that is already rewritten.
    Plain(Node),
    Named(Node),
}

/// Objects that become real together.
#[derive(Default)]
struct Group {
    /// Those that wait for the objects which they hold.
    path: Vec<Node>,
    /// Stores of an object on the path, which must wait until it exists: the holder, the slot and the object.
    cyclic: Vec<(Node, Slot, Node)>,
    locked: Option<Node>,
}

impl Objects {
    pub fn names(&self) -> impl Iterator<Item = Node> {
        self.by_name.iter().map(|entry| entry.0)
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn get(&self, name: Node) -> Option<&Object> {
        Some(&self.by_name[self.search(name).ok()?].1)
    }

    pub fn get_virtual(&self, name: Node) -> Option<&Rc<Virtual>> {
        if let Some(Object::Virtual(object)) = self.get(name) { Some(object) } else { None }
    }

    pub fn get_virtual_mut(&mut self, name: Node) -> Option<&mut Virtual> {
        let index = self.search(name).ok()?;
        if let Object::Virtual(object) = &mut self.by_name[index].1 { Some(Rc::make_mut(object)) } else { None }
    }

    pub fn set(&mut self, name: Node, object: Object) {
        match self.search(name) {
            Ok(index) => self.by_name[index].1 = object,
            Err(index) => self.by_name.insert(index, (name, object)),
        }
    }

    fn search(&self, name: Node) -> Result<usize, usize> {
        self.by_name.binary_search_by_key(&name, |entry| entry.0)
    }

    /// Forgets the objects that no live one leads to, once there are enough new ones to pay for the search.
    pub fn forget_dead(&mut self, is_live: impl Fn(Node) -> bool) {
        const SLACK: usize = 16;

        if self.by_name.len() < 2 * self.survivors + SLACK {
            return;
        }
        let mut pending: Vec<Node> = self.names().filter(|&name| is_live(name)).collect();
        let mut reached = FxHashSet::from_iter(pending.iter().copied());
        while let Some(name) = pending.pop() {
            for value in self.get_virtual(name).into_iter().flat_map(|object| object.values.iter().flatten()) {
                if let Value::Named(held) = *value
                    && reached.insert(held)
                {
                    pending.push(held);
                }
            }
        }
        self.by_name.retain(|entry| reached.contains(&entry.0));
        self.survivors = self.by_name.len();
    }

    /// No objects, and the rest as here but for the state to resume from.
    pub fn emptied(&self) -> Self {
        Self { epoch: self.epoch, real_locks: self.real_locks, ..Self::default() }
    }

    /// The same value, but named only if it is virtual.
    pub fn settle(&self, value: Value) -> Value {
        match value {
            Value::Named(name) if let Some(&Object::Real(node)) = self.get(name) => Value::Plain(node),
            _ => value,
        }
    }
}

impl Virtual {
    pub fn set(&mut self, index: usize, value: Value) {
        self.values.resize(self.values.len().max(index + 1), None);
        self.values[index] = Some(value);
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.class, self.locks, self.locked_above, self.boxed)
            == (other.class, other.locks, other.locked_above, other.boxed)
            && (self.element.is_none() || self.values.len() == other.values.len())
    }
}

impl Walk<'_, '_> {
    pub fn slot(&self, object: &Virtual, index: usize) -> Slot {
        match (object.element, object.boxed) {
            (Some(kind), _) => Slot::element(kind, index as i32),
            (_, Some(shape)) => self.e.shape(shape).slots[index],
            _ => self.lessons.fields[&object.class][index],
        }
    }

    /// The number of slots that are known for objects like this.
    pub fn slot_count(&self, object: &Virtual) -> usize {
        if object.element.is_some() || object.boxed.is_some() {
            object.values.len()
        } else {
            self.lessons.fields.get(&object.class).map_or(0, Vec::len)
        }
    }

    pub fn read(&mut self, object: &Virtual, index: usize) -> Value {
        let ty = self.slot(object, index).kind.ty();
        object.values.get(index).copied().flatten().unwrap_or_else(|| Value::Plain(self.e.zero(ty)))
    }

    /// The node for a value. A virtual object is allocated at the end of `block`, after those that it holds.
    pub fn materialize(&mut self, objects: &mut Objects, block: Block, value: Value) -> Node {
        let name = match objects.settle(value) {
            Value::Plain(node) => return node,
            Value::Named(name) => name,
        };
        let mut group = Group::default();
        let node = self.allocate(objects, block, name, &mut group);
        for (holder, slot, held) in group.cyclic {
            let [holder, held] = [holder, held].map(|name| self.materialize(objects, block, Value::Named(name)));
            self.initialize(block, holder, slot, held);
        }
        // Its constructor's freeze has passed already.
        let freeze = self.new_node(Op::Fence(Order::Freeze), &[], None, Stamp::VOID);
        self.plan.nodes[block].push(freeze);
        if let Some(locked) = group.locked {
            let enter = self.new_node(Op::MonitorEnter, &[locked], objects.resume.take(), Stamp::VOID);
            self.plan.nodes[block].push(enter);
            objects.real_locks += 1;
        }
        objects.epoch = self.new_epoch();
        node
    }

    fn allocate(&mut self, objects: &mut Objects, block: Block, name: Node, group: &mut Group) -> Node {
        let Some(object) = objects.get_virtual(name).cloned() else {
            self.give_up(name);
            return name;
        };
        // The one state serves one lock, and that must come out on top of the lock stack.
        let can_lock = object.locks == 1 && object.locked_above == objects.real_locks;
        if objects.resume.is_none() || object.locks > 0 && !can_lock {
            self.give_up(name);
        }
        group.path.push(name);
        let mut stores = SmallVec::<[(Slot, Node); 8]>::new();
        for (index, value) in object.values.iter().enumerate() {
            let slot = self.slot(&object, index);
            match value.map(|value| objects.settle(value)) {
                Some(Value::Plain(node)) if self.e.op(node) != Op::Const(0) => stores.push((slot, node)),
                Some(Value::Named(held)) if group.path.contains(&held) => group.cyclic.push((name, slot, held)),
                Some(Value::Named(held)) => stores.push((slot, self.allocate(objects, block, held, group))),
                _ => {}
            }
        }
        group.path.pop();

        self.e.position = self.e.position(name);
        let stamp = Stamp::exactly(object.class);
        let node = if let Some(shape) = object.boxed {
            let value =
                stores.pop().map_or_else(|| self.e.zero(self.e.shape(shape).slots[0].kind.ty()), |(_, value)| value);
            self.new_node(Op::Box(shape), &[value], objects.resume, stamp)
        } else if object.element.is_some() {
            let inputs = [self.e.constant(Constant::Class(object.class)), self.e.int(object.values.len() as i32)];
            self.new_node(Op::NewArray, &inputs, objects.resume, stamp)
        } else {
            self.new_node(Op::New(object.class), &[], objects.resume, stamp)
        };
        self.plan.nodes[block].push(node);
        stores.into_iter().for_each(|(slot, value)| self.initialize(block, node, slot, value));
        if object.locks > 0 && group.locked.replace(node).is_some() {
            self.give_up(name);
        }
        objects.set(name, Object::Real(node));
        node
    }

    fn initialize(&mut self, block: Block, object: Node, slot: Slot, value: Node) {
        let (place, inputs) = match slot.field {
            Some(field) => (Place::Field { field, offset: slot.offset }, &[object, value][..]),
            None => (Place::Element, &[object, self.e.int(slot.index()), object, value][..]),
        };
        let op = Op::Store { access: Access::plain(place, slot.kind), barrier: slot.kind == Kind::Ref };
        let store = self.new_node(op, inputs, None, Stamp::VOID);
        self.plan.nodes[block].push(store);
    }
}
