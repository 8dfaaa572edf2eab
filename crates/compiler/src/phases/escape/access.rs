//! What each fixed node does to the tracked objects.

use std::rc::Rc;

use calix_code::{Reason, Resume};
use calix_ir::{Access, Block, Inputs, Node, Op, Order, Place, Slot, Stamp};
use smallvec::smallvec;

use super::objects::{Object, Objects, Value, Virtual};
use super::{Meaning, Walk};

const MAX_ARRAY_LENGTH: i64 = 16;

impl Walk<'_, '_> {
    /// Does the node's work on a virtual object, if that can be done; the node then goes.
    pub fn virtualize(&mut self, objects: &mut Objects, block: Block, node: Node) -> bool {
        let done = match self.e.op(node) {
            op if op.is_allocation() && !self.lessons.kept.contains(&node) => self.create(objects, node),
            Op::Load(access) if !objects.is_empty() => self.load(objects, block, node, access),
            Op::Store { access, .. } if !objects.is_empty() => self.store(objects, node, access),
            Op::Guard { expects, .. } => self.pass_guard(objects, node, expects),
            Op::Checkpoint if self.e.settings.has_guest_frames => objects.resume.map(drop),
            // The object gets a freeze of its own where it is allocated.
            Op::Fence(Order::Freeze) => {
                let frozen = self.e.inputs(node).first().and_then(|&object| self.name_of(object));
                frozen.and_then(|name| objects.get_virtual(name)).map(drop)
            }
            op @ (Op::MonitorEnter | Op::MonitorExit) if self.e.settings.elides_locks => {
                self.lock(objects, node, op == Op::MonitorEnter)
            }
            _ => None,
        };
        done.is_some()
    }

    /// Plans the operands of a node that stays, and gives them.
    pub fn keep(&mut self, objects: &mut Objects, block: Block, node: Node) -> Inputs {
        let mut operands = Inputs::from_slice(self.e.operands(node));
        for (index, operand) in operands.iter_mut().enumerate() {
            let new = if let Op::State(_) = self.e.op(*operand) {
                self.state_of(objects, node, *operand)
            } else {
                let value = self.value(objects, *operand);
                self.materialize(objects, block, value)
            };
            if new != *operand {
                self.plan.operands.push((node, index, new));
                *operand = new;
            }
        }
        objects.real_locks +=
            i32::from(self.e.op(node) == Op::MonitorEnter) - i32::from(self.e.op(node) == Op::MonitorExit);
        match self.e.op(node) {
            op if op.offers_resumption() => self.resume_from(objects, operands.last().copied()),
            op if op.is_repeatable() => {}
            _ => objects.resume = None,
        }
        operands
    }

    /// The state for a node whose own is `own`.
    fn state_of(&mut self, objects: &Objects, node: Node, own: Node) -> Node {
        objects.resume.filter(|_| self.may_resume_earlier(self.e.op(node))).unwrap_or_else(|| self.state(objects, own))
    }

    /// A guest's states are many and deep, so the nodes between two effects share one. Some deoptimizations are there to
    /// have one instruction run, which the interpreter might not reach from further back.
    fn may_resume_earlier(&self, op: Op) -> bool {
        self.e.settings.has_guest_frames
            && match op {
                Op::Guard { reason, .. } | Op::Deoptimize { reason, .. } => {
                    !matches!(reason, Reason::Unresolved | Reason::Uninitialized)
                }
                _ => op.is_allocation(),
            }
    }

    fn pass_guard(&mut self, objects: &Objects, guard: Node, expects: bool) -> Option<()> {
        let condition = self.plain(objects, self.e.input(guard, 0));
        (self.e.op(condition) == Op::Truth(expects)).then(|| self.meaning[guard] = Meaning::Value(self.e.no_check()))
    }

    fn resume_from(&self, objects: &mut Objects, state: Option<Node>) {
        objects.resume =
            state.filter(|&state| matches!(self.e.op(state), Op::State(frame) if frame.resume == Resume::Reexecute));
    }

    fn create(&mut self, objects: &mut Objects, node: Node) -> Option<()> {
        let object = if let Op::New(class) = self.e.op(node) {
            Virtual { class, element: None, values: smallvec![], locks: 0, locked_above: 0, boxed: None }
        } else if let Op::Box(shape) = self.e.op(node) {
            let values = smallvec![Some(self.value(objects, self.e.input(node, 0)))];
            Virtual {
                class: self.e.shape(shape).class,
                element: None,
                values,
                locks: 0,
                locked_above: 0,
                boxed: Some(shape),
            }
        } else {
            let [class, length] = self.e.args(node).map(|input| self.plain(objects, input));
            let Op::Class(class) = self.e.op(class) else { return None };
            let length = self
                .e
                .as_integer(length)
                .filter(|length| (0..=MAX_ARRAY_LENGTH * super::effort(self.e) as i64).contains(length))?;
            let element = Some(self.e.oracle.class_facts(class).element?);
            Virtual { class, element, values: smallvec![None; length as usize], locks: 0, locked_above: 0, boxed: None }
        };
        let state = self.e.state(node).map(|state| self.state_of(objects, node, state));
        self.resume_from(objects, state);
        objects.set(node, Object::Virtual(Rc::new(object)));
        self.meaning[node] = Meaning::Object(node);
        self.plan.removed.push(node);
        Some(())
    }

    /// The virtual object and the index of the slot that an access reaches.
    fn locate(&mut self, objects: &Objects, node: Node, access: Access) -> Option<(Node, usize)> {
        let base = *self.e.inputs(node).first()?;
        let name = self.name_of(base)?;
        let object = objects.get_virtual(name)?;
        // Code that cannot run may take the object for one of another class.
        if !Stamp::exactly(object.class).implies(self.e.stamp(base), self.e.oracle) {
            return None;
        }
        let index = match (access.place, object.element) {
            (Place::Field { field, .. }, None) if object.boxed.is_some() => {
                (matches!(self.e.op(node), Op::Load(_)) && self.slot(object, 0).field == Some(field)).then_some(0)?
            }
            (Place::Field { field, offset }, None) => {
                self.lessons.field_index(object.class, Slot { offset, kind: access.kind, field: Some(field) })
            }
            (Place::Element, Some(kind))
                if (kind.ty(), kind.size_log2()) == (access.kind.ty(), access.kind.size_log2()) =>
            {
                let index = self.plain(objects, self.e.input(node, 1));
                usize::try_from(self.e.as_integer(index)?).ok().filter(|&index| index < object.values.len())?
            }
            _ => return None,
        };
        Some((name, index))
    }

    fn load(&mut self, objects: &Objects, block: Block, node: Node, access: Access) -> Option<()> {
        let (name, index) = self.locate(objects, node, access)?;
        match self.read(objects.get_virtual(name)?, index) {
            Value::Named(held) => self.alias(node, held),
            Value::Plain(stored) => {
                let (mut value, stamp) = (self.e.narrow(access.kind, stored), self.e.stamp(node));
                if !self.e.stamp(value).implies(stamp, self.e.oracle) {
                    let anchor = self.new_node(Op::Anchor, &[], None, Stamp::VOID);
                    self.plan.nodes[block].push(anchor);
                    value = self.e.cast(value, stamp, anchor);
                }
                self.meaning[node] = Meaning::Value(value);
            }
        }
        Some(())
    }

    fn store(&mut self, objects: &mut Objects, node: Node, access: Access) -> Option<()> {
        let (name, index) = self.locate(objects, node, access)?;
        let value = self.value(objects, self.e.input(node, access.place.arity()));
        objects.get_virtual_mut(name)?.set(index, value);
        Some(())
    }

    fn lock(&mut self, objects: &mut Objects, node: Node, enters: bool) -> Option<()> {
        let real_locks = objects.real_locks;
        let object =
            objects.get_virtual_mut(self.name_of(self.e.input(node, 0))?).filter(|object| object.boxed.is_none())?;
        object.locks = object.locks.checked_add_signed(if enters { 1 } else { -1 })?;
        match (object.locks, enters) {
            (1, true) => object.locked_above = real_locks,
            (0, _) => object.locked_above = 0,
            _ => {}
        }
        Some(())
    }
}
