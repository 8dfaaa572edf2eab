//! Where the root method starts: at its first instruction, or at a loop header with the slots of a running frame.

use calix_classfile::Kind;
use calix_classfile::analysis::{BlockId, Monitors, StackEffect};
use calix_classfile::bytecode::{Instruction, instructions};
use calix_code::{Action, Reason, Resume};
use calix_ir::{Node, Op, Stamp};

use super::Builder;
use super::analysis::Analysis;
use super::frame::Frame;
use super::types::value_type;
use crate::{Bailout, ClassName, Osr};

impl Builder<'_> {
    pub(super) fn enter_root(&mut self) {
        self.at.frequency = self.root_frequency();
        let (mut slot, mut arguments) = (0, Vec::new());
        for stamp in self.parameter_stamps() {
            arguments.push(self.e.append(Op::Parameter(slot), &[], None, stamp));
            slot += stamp.ty().slots() as u16;
        }
        if let Some(target) = self.guest_target() {
            self.at.owner = Some(std::mem::replace(&mut arguments[0], target));
        }
        self.bind_arguments(&arguments);
        let state = self.state(0, Resume::Entry, &[]);
        self.e.append(Op::EntryPoll, &[], Some(state), Stamp::VOID);
        if self.evaluation.is_some() {
            self.require_no_guest_work(state);
        }
        let info = self.at.method.info;
        if info.name == b"<init>" && self.host.class_facts(info.holder).is_root() {
            // Registering an object for finalization has no bytecode at which a frame could wait for it.
            let has_finalizer = self.has_finalizer(arguments[0]);
            self.guard_with(!has_finalizer, Reason::Unsupported, Action::Keep, state);
        }
        self.begin_method();
    }

    fn parameter_stamps(&self) -> Vec<Stamp> {
        let info = self.at.method.info;
        let receiver = (!info.access.is_static()).then(|| Stamp::instance(info.holder, self.e.oracle).non_null());
        let parameters = info.descriptor.parameters().map(|parameter| self.declared_stamp(info.holder, parameter));
        receiver.into_iter().chain(parameters).collect()
    }

    pub(super) fn enter_loop_of_root(&mut self, osr: &Osr) -> Result<(), Bailout> {
        self.at.frequency = self.root_frequency();
        let method = self.at.method.clone();
        let (header, pool) = (method.blocks.containing(osr.bci), self.host.descriptors(method.id));
        let malformed = || Bailout::Malformed(format!("no loop can be entered at bci {}", osr.bci));
        let kinds = kinds_at(&method, pool, header).filter(|_| method.blocks[header].start == osr.bci);
        let kinds = kinds.ok_or_else(malformed)?;
        let monitors = Monitors::compute(method.body, &method.blocks, pool).ok_or(Bailout::UnbalancedMonitors)?;
        let lock_count = monitors.depth_at_entry(header) + u16::from(method.info.access.is_synchronized());
        self.move_to(osr.bci, osr.bci);

        let (local_count, live) = (usize::from(method.body.max_locals), method.liveness.at_entry(header));
        let slots = kinds.iter().enumerate().map(|(slot, kind)| match kind {
            Some(kind) if slot >= local_count || live.contains(slot) => {
                self.e.append(Op::OsrValue(slot as u16), &[], None, Stamp::of(value_type(*kind)))
            }
            _ => self.undefined,
        });
        self.at.frame.locals = slots.collect();
        self.at.frame.stack = self.at.frame.locals.drain(local_count..).collect();
        for word in (kinds.len() as u16..).take(lock_count.into()) {
            self.at.frame.locks.push(self.e.append(Op::OsrValue(word), &[], None, Stamp::NON_NULL));
        }
        self.identify_monitors(&monitors, header);
        // A constructor may have written its final fields before the loop.
        self.at.wrote_final_field = method.info.name == b"<init>";
        if self.may_guess(Reason::OsrEntry) {
            self.guess_classes(osr, header);
        }
        self.go_to_block(header, self.at.frame.clone());
        Ok(())
    }

    /// Gives each inherited monitor the node by which the code knows its object, so that locking it again is seen to
    /// be nested.
    fn identify_monitors(&mut self, monitors: &Monitors, header: BlockId) {
        let method = self.at.method.clone();
        let (access, mut code) = (method.info.access, instructions(method.body.code).flatten());
        if access.is_synchronized() && access.is_static() {
            self.at.frame.locks[0] = self.mirror(method.info.holder);
        } else if access.is_synchronized()
            && !code.any(|decoded| matches!(decoded.instruction, Instruction::Store(_, 0)))
        {
            self.at.frame.locals[0] = self.at.frame.locks[0];
        }
        for level in 0..monitors.depth_at_entry(header) {
            let Frame { locals, locks, .. } = &mut self.at.frame;
            let object = locks[usize::from(level) + usize::from(access.is_synchronized())];
            monitors.locals_holding(header, level).for_each(|local| locals[local] = object);
        }
    }

    /// Guesses that each object which the loop holds on to, and each vector, has the class that it had when the loop became hot.
    fn guess_classes(&mut self, osr: &Osr, header: BlockId) -> Option<()> {
        let method = self.at.method.clone();
        let assigned = method.loops.assigned_locals(method.body, &method.blocks, header);
        let slots: Vec<Node> = self.at.frame.locals.clone();
        for (slot, (&value, &class)) in slots.iter().zip(&osr.classes).enumerate() {
            let stays = |&class: &_| !assigned.contains(slot) || self.is_box_class(class);
            let Some(class) = class.filter(|_| self.e.ty(value) == calix_ir::Type::Ref).filter(stays) else { continue };
            self.remark(format_args!("guessed the class {} for local {slot}", ClassName(self.host, class)));
            let is_null = self.e.is_null(value);
            self.guard(!is_null, Reason::OsrEntry)?;
            let has_class = self.has_class(self.refined(value), class);
            self.guard(has_class, Reason::OsrEntry)?;
        }
        Some(())
    }
}

/// The kinds in the locals, then on the stack, at the start of a block. In verified code every path to it agrees on
/// the slots that are live, so one is enough.
fn kinds_at(
    method: &Analysis<'_>,
    pool: &dyn calix_classfile::analysis::Descriptors,
    goal: BlockId,
) -> Option<Vec<Option<Kind>>> {
    let local_count = usize::from(method.body.max_locals);
    let in_slots = |kind: Kind| [Some(kind), None].into_iter().take(kind.slots().into());
    let receiver = (!method.body.is_static).then_some(Kind::Reference);
    let parameters = method.info.descriptor.parameters().filter_map(|parameter| parameter.kind());
    let mut entry: Vec<_> = receiver.into_iter().chain(parameters).flat_map(in_slots).collect();
    entry.resize(local_count, None);

    let mut is_seen = vec![false; method.blocks.all().len()];
    let mut work = vec![(BlockId::ENTRY, entry)];
    while let Some((id, mut slots)) = work.pop() {
        if id == goal {
            return Some(slots);
        } else if std::mem::replace(&mut is_seen[id.index()], true) {
            continue;
        }
        let block = &method.blocks[id];
        let catching = [&slots[..local_count], &[Some(Kind::Reference)]].concat();
        work.extend(block.catches.iter().map(|catch| (catch.block, catching.clone())));
        for decoded in block.instructions(method.body.code) {
            let effect = StackEffect::of(&decoded.instruction, pool)?;
            let popped = slots.split_off(slots.len().checked_sub(effect.pops.into())?);
            match decoded.instruction {
                Instruction::Shuffle(shuffle) => slots.extend(shuffle.pattern().1.iter().map(|&index| popped[index])),
                Instruction::Store(kind, local) => slots[usize::from(local)] = Some(kind),
                _ => slots.extend(effect.result.into_iter().flat_map(in_slots)),
            }
        }
        work.extend(block.successors.iter().map(|&successor| (successor, slots.clone())));
    }
    None
}
