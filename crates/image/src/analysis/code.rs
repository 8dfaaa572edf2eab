//! What follows from the instructions of a method that can run.

use calix_classfile::bytecode::{Condition, Instruction, InvokeKind, instructions};
use calix_classfile::{Code, Constant, ConstantPool, Member, ReferenceKind};

use super::reflection::Clues;
use super::{Analysis, CALLED, Cause, Class, Fact, MemberId, Pattern, Text, can_override, rank};

/// A method whose instructions are being followed.
struct Scan<'p> {
    class: &'p Class,
    fact: Fact,
    clues: Clues<'p>,
    /// The dynamic constants that have been met. They may refer to each other in a circle.
    dynamic: Vec<u16>,
}

impl<'p> Analysis<'p> {
    pub(super) fn enter(&mut self, method: MemberId) {
        let (class, fact) = (self.program.holder(method), Fact::Runs(method));
        self.add(Fact::Declared(method), Cause::Because("", fact));
        self.apply_method_rules(method, false, fact);
        let Some(code) = &class.file.methods[usize::from(method.index)].code else { return self.enter_native(method) };
        let mut scan = Scan { class, fact, clues: Clues::default(), dynamic: Vec::new() };
        let (cuts, weights) = (self.cuts(method), rank::Weights::of(code.bytes));
        let (mut dead_until, mut tests_assertions) = (0, false);
        for decoded in instructions(code.bytes).flatten() {
            if decoded.bci < dead_until || cuts.iter().any(|cut| names(class, decoded.instruction, cut)) {
                // The verifier still reads it.
                self.mention_operand(&scan, decoded.instruction);
                // An assertion ends here. Its first jump may lead further, past an `else`.
                if decoded.instruction == Instruction::Throw {
                    dead_until = 0;
                }
                continue;
            }
            if let (true, Instruction::IfZero { condition: Condition::Ne, target, .. }) =
                (tests_assertions, decoded.instruction)
            {
                dead_until = target;
            }
            tests_assertions = matches!(decoded.instruction, Instruction::GetStatic(index)
                if class.is_jdk && !self.jdk_asserts
                    && class.file.pool.member(index).is_some_and(|field| field.name == b"$assertionsDisabled"));
            self.weight = weights.at(decoded.bci);
            self.follow(&mut scan, decoded.instruction);
        }
        self.mention_in_tables(&scan, code);
        if self.has_only_data(method) {
            scan.clues.strings.clear();
        }
        self.guess_reflection(method, &scan.clues);
    }

    fn follow(&mut self, scan: &mut Scan<'p>, instruction: Instruction) {
        use {Instruction::*, ReferenceKind as Use};
        match instruction {
            LoadConstant { index, .. } | InvokeDynamic { index, .. } => self.use_constant(scan, index),
            GetStatic(index) | PutStatic(index) => self.use_member(scan, Use::GetStatic, index),
            GetField(index) | PutField(index) => self.use_member(scan, Use::GetField, index),
            Invoke(InvokeKind::Static, index) => self.use_member(scan, Use::InvokeStatic, index),
            Invoke(InvokeKind::Special, index) => self.use_member(scan, Use::InvokeSpecial, index),
            Invoke(InvokeKind::Virtual | InvokeKind::Interface, index) => {
                self.use_member(scan, Use::InvokeVirtual, index)
            }
            New(index) => {
                if let Some(id) = scan.class.file.pool.class_name(index).and_then(|name| self.program.id(name)) {
                    self.add(Fact::Instantiated(id), Cause::Because("is instantiated by", scan.fact));
                }
            }
            _ => self.mention_operand(scan, instruction),
        }
    }

    fn mention_operand(&mut self, scan: &Scan<'p>, instruction: Instruction) {
        let Some(index) = crate::shrink::operand(instruction) else { return };
        let cause = Cause::Because("is named by", scan.fact);
        self.mention_constant(scan.class, index, cause);
        if let Some(member) = scan.class.file.pool.member(index) {
            self.mention_class(member.class, cause);
            self.mention_descriptor(member.descriptor, cause);
        }
    }

    fn mention_in_tables(&mut self, scan: &Scan<'p>, code: &Code) {
        let cause = Cause::Because("is named by", scan.fact);
        let in_frames = possible_indices(code.stack_map.unwrap_or_default(), Some(OBJECT_IN_FRAME));
        for index in code.handlers.iter().map(|handler| handler.catch_type).chain(in_frames) {
            self.mention_constant(scan.class, index, cause);
        }
    }

    fn use_member(&mut self, scan: &mut Scan<'p>, kind: ReferenceKind, index: u16) {
        let Some(Member { class, name, descriptor }) = scan.class.file.pool.member(index) else { return };
        self.mention_class(class, Cause::Because("is named by", scan.fact));
        let Some(named) = self.program.find(if class.starts_with(b"[") { b"java/lang/Object" } else { class }) else {
            return self.mention_descriptor(descriptor, Cause::Because("is named by", scan.fact));
        };
        if kind.is_field() {
            let fields = self.program.resolve_field(named, (name, descriptor));
            return fields.into_iter().for_each(|it| self.reach_field(it, Cause::Because("is used by", scan.fact)));
        }
        scan.clues.note_call(named, name);
        let methods = self.program.resolve_method(named, (name, descriptor));
        if methods.is_empty() {
            // A signature-polymorphic call loads its types.
            self.mention_descriptor(descriptor, Cause::Because("is named by", scan.fact));
        }
        for method in methods {
            self.use_method(scan, kind, named, method);
        }
    }

    fn use_method(&mut self, scan: &Scan<'p>, kind: ReferenceKind, named: &'p Class, method: MemberId) {
        use ReferenceKind::*;
        let (cause, access) = (Cause::Because(CALLED, scan.fact), self.access_of(method));
        if !scan.class.is_jdk {
            self.apply_method_rules(method, true, scan.fact);
            if self.is_skipped(method) {
                self.add(Fact::Runs(method), cause);
            }
        }
        match kind {
            InvokeVirtual | InvokeInterface if can_override(access) => {
                return self.add(Fact::Dispatched(named.id, method), cause);
            }
            InvokeStatic => self.add(Fact::Initialized(method.class), Cause::Because("is used by", scan.fact)),
            NewInvokeSpecial => self.add(Fact::Instantiated(named.id), Cause::Because("is instantiated by", scan.fact)),
            _ => {}
        }
        self.call(method, cause);
        // `super.m()` means the nearest `m`, whichever superclass was named.
        let signature = self.program.holder(method).method_signature(method.index);
        if kind == InvokeSpecial && named.id != scan.class.id && !named.is_interface() && signature.0 != b"<init>" {
            let parent = scan.class.superclass.and_then(|id| self.program.class(id));
            let nearest = parent.map(|parent| self.program.select_method(parent, signature));
            nearest.into_iter().flatten().for_each(|method| self.call(method, cause));
        }
    }

    fn use_constant(&mut self, scan: &mut Scan<'p>, index: u16) {
        let (class, cause) = (scan.class, Cause::Because("is named by", scan.fact));
        match class.file.pool.get(index) {
            Constant::Class { name } => {
                self.mention_class(class.text(name), cause);
                scan.clues.classes.extend(self.program.find(class.text(name)));
            }
            Constant::String { utf8 } => scan.clues.strings.push(class.text(utf8)),
            Constant::MethodType { descriptor } => self.mention_descriptor(class.text(descriptor), cause),
            Constant::MethodHandle { kind, member } => self.use_member(scan, kind, member),
            Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type }
                if !scan.dynamic.contains(&index) =>
            {
                scan.dynamic.push(index);
                self.use_bootstrap(scan, bootstrap, name_and_type);
            }
            _ => {}
        }
    }

    fn use_bootstrap(&mut self, scan: &mut Scan<'p>, bootstrap: u16, name_and_type: u16) {
        let file = &scan.class.file;
        let Some(bootstrap) = file.bootstrap_methods.get(usize::from(bootstrap)) else { return };
        let Some((name, descriptor)) = file.pool.name_and_type(name_and_type) else { return };
        self.mention_descriptor(descriptor, Cause::Because("is named by", scan.fact));
        bootstrap.arguments.iter().chain([bootstrap.method_handle]).for_each(|index| self.use_constant(scan, index));
        let Constant::MethodHandle { member, .. } = file.pool.get(bootstrap.method_handle) else { return };
        let result = descriptor.rsplit(|&byte| byte == b')').next().and_then(|result| classes_in(result).next());
        let result = result.and_then(|name| self.program.find(name));
        if file.pool.member(member).is_some_and(|factory| factory.class == b"java/lang/invoke/LambdaMetafactory") {
            let markers =
                bootstrap.arguments.iter().filter_map(|index| self.program.find(file.pool.class_name(index)?));
            for interface in markers.chain(result).collect::<Vec<_>>() {
                self.add(Fact::Instantiated(interface.id), Cause::Because("is implemented by a lambda in", scan.fact));
            }
        } else {
            // Other bootstrap methods tend to look their name up, as `ConstantBootstraps` does.
            scan.clues.strings.push(name);
            scan.clues.classes.extend(result.filter(|_| !descriptor.starts_with(b"(")));
        }
    }

    /// A `Class` constant. Any other is ignored.
    pub(super) fn mention_constant(&mut self, class: &Class, index: u16, cause: Cause) {
        if let Some(name) = class.file.pool.class_name(index) {
            self.mention_class(name, cause);
        }
    }

    fn mention_class(&mut self, name: &[u8], cause: Cause) {
        match self.program.id(name) {
            Some(id) => self.add(Fact::Loaded(id), cause),
            None if name.starts_with(b"[") => self.mention_descriptor(name, cause),
            None => {}
        }
    }

    pub(super) fn mention_descriptor(&mut self, descriptor: &[u8], cause: Cause) {
        for id in classes_in(descriptor).filter_map(|name| self.program.id(name)) {
            self.add(Fact::Loaded(id), cause);
        }
    }

    /// The types of annotations, and the enums and classes among their values.
    pub(super) fn mention_annotations(&mut self, class: &'p Class, body: Option<&[u8]>, fact: Fact) {
        let cause = Cause::Because("is in an annotation of", fact);
        for descriptor in mentioned_in_annotations(&class.file.pool, body.unwrap_or_default()) {
            for named in classes_in(descriptor).filter_map(|name| self.program.find(name)) {
                let is_enum = named.file.access.contains(calix_classfile::AccessFlags::ENUM);
                self.add(if is_enum { Fact::Initialized(named.id) } else { Fact::Loaded(named.id) }, cause);
            }
        }
    }
}

/// Whether the operand is such a member, or such a class, be it in a string.
fn names(class: &Class, instruction: Instruction, pattern: &Pattern) -> bool {
    let pool = &class.file.pool;
    let Some(index) = crate::shrink::operand(instruction) else { return false };
    match (pool.member(index), pool.get(index)) {
        (Some(member), _) => pattern.matches_class(member.class) && pattern.matches_member(member.name),
        (_, Constant::Class { name } | Constant::String { utf8: name }) => {
            !pattern.names_members() && pattern.matches_class(class.text(name))
        }
        _ => false,
    }
}

/// The tag of a `verification_type_info` that names a class.
pub const OBJECT_IN_FRAME: u8 = 7;

/// Every two bytes of an attribute that could be an index into the pool, or only those that follow a tag.
///
/// Taking too many only keeps a constant that is not needed, and spares a parser for each kind of attribute.
pub fn possible_indices(body: &[u8], tag: Option<u8>) -> impl Iterator<Item = u16> {
    let is_tagged = move |&at: &usize| tag.is_none() || at.checked_sub(1).map(|before| body[before]) == tag;
    (0..body.len().saturating_sub(1)).filter(is_tagged).map(|at| u16::from_be_bytes([body[at], body[at + 1]]))
}

/// The descriptors that an attribute of annotations may refer to.
fn mentioned_in_annotations(pool: &ConstantPool<'static>, body: &[u8]) -> impl Iterator<Item = Text> {
    let texts = possible_indices(body, None).filter_map(|index| pool.utf8(index));
    texts.filter(|text| matches!(text, [b'L' | b'[', .., b';']))
}

/// The names of the classes in the descriptor of a field or method.
pub fn classes_in(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = descriptor.split(|&byte| byte == b';');
    parts.filter_map(|part| part.iter().position(|&byte| byte == b'L').map(|start| &part[start + 1..]))
}
