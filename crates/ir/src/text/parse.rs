use std::str::FromStr;

use calix_code::{Action, BoxCache, ClassId, FieldId, MethodId, ObjectId, Reason, Resume, Stub};
use rustc_hash::FxHashMap;

use super::PLAIN;
use crate::fold::bits;
use crate::{
    Access, Atomic, Binary, Block, Callee, Case, Comparison, Constant, Conversion, Division, Editor, Frame, Graph,
    IntStamp, Kind, LeafEffect, Node, Nullness, OnThrow, Op, Oracle, Order, Place, RefStamp, Shape, Slot, Stamp, Type,
    Unary, infer,
};

type Parsed<T> = Result<T, String>;

/// Reads a graph as it is written, simplifying nothing. The first block is the entry.
///
/// For brevity, a floating node's stamp, an access's order, a merge's predecessors and a branch's probabilities may be
/// left out, and `State[bci]` is a frame of `method0` that has only locals and executes its bytecode again.
pub fn parse<'a>(text: &str, oracle: &'a dyn Oracle) -> Result<Editor<'a>, String> {
    let editor = Editor::new(Graph::new(MethodId(0)), oracle);
    let mut parser =
        Parser { editor, blocks: FxHashMap::default(), nodes: FxHashMap::default(), floating: FxHashMap::default() };
    let (mut fixed, mut merges, mut current) = (Vec::new(), Vec::new(), None);
    for line in text.lines() {
        let mut words = Words::new(line);
        let in_line = |message| format!("{message} in `{}`", line.trim());
        if words.0.first() == Some(&":") {
            let block = parser.block(words.next()?);
            merges.push((
                block,
                words
                    .0
                    .iter()
                    .rev()
                    .filter(|word| word.starts_with('b'))
                    .map(|name| parser.block(name))
                    .collect::<Vec<_>>(),
            ));
            current = Some(block);
        } else if !words.0.is_empty() {
            let block = current.ok_or("a node precedes the first block")?;
            fixed.extend(parser.declare(block, words).map_err(in_line)?);
        }
    }
    for (block, predecessors) in merges.into_iter().filter(|(_, listed)| !listed.is_empty()) {
        parser.editor.block_mut(block).predecessors = predecessors.into();
    }
    for (node, expression) in fixed {
        let (inputs, state) = parser.operands(&expression)?;
        parser.editor.rewrite(node, expression.op, &inputs, state);
    }
    Ok(parser.editor)
}

struct Parser<'a, 't> {
    editor: Editor<'a>,
    blocks: FxHashMap<&'t str, Block>,
    nodes: FxHashMap<&'t str, Node>,
    /// Named floating nodes that nothing has used yet.
    floating: FxHashMap<&'t str, Expression<'t>>,
}

struct Expression<'t> {
    op: Op,
    inputs: Vec<Operand<'t>>,
    state: Option<Box<Operand<'t>>>,
    stamp: Option<Stamp>,
}

enum Operand<'t> {
    Word(&'t str),
    Nested(Expression<'t>),
}

impl<'t> Parser<'_, 't> {
    fn block(&mut self, name: &'t str) -> Block {
        let is_first = self.blocks.is_empty();
        *self.blocks.entry(name).or_insert_with(|| if is_first { Graph::ENTRY } else { self.editor.new_block() })
    }

    /// Reads a line. A fixed node is made at once, and returned with the operands that it still lacks.
    fn declare(&mut self, block: Block, mut words: Words<'t>) -> Parsed<Option<(Node, Expression<'t>)>> {
        let name = words.take(|word| word.starts_with('%').then_some(word));
        words.eat("=");
        let expression = self.expression(&mut words)?;
        while words.eat("->") || words.eat(",") {
            let next = self.block(words.next()?);
            self.editor.link(block, next);
            self.editor.block_mut(next).probability =
                words.number().unwrap_or(if expression.op == Op::Jump { 1.0 } else { 0.5 });
        }
        if let Ok(word) = words.next() {
            return Err(format!("unexpected `{word}`"));
        } else if expression.op.floats() {
            self.floating.insert(name.ok_or("a floating node needs a name")?, expression);
            return Ok(None);
        }
        let stamp = expression.stamp.unwrap_or(match expression.op {
            Op::Load(access) => Stamp::of_kind(access.kind),
            Op::New(class) => Stamp::exactly(class),
            Op::Box(shape) | Op::Pack(shape) => Stamp::exactly(self.editor.shape(shape).class),
            _ => Stamp::VOID,
        });
        let node = self.editor.new_node(expression.op, &[], None, stamp, Graph::START);
        if expression.op == Op::Phi {
            self.editor.push_phi(block, node)
        } else {
            self.editor.push(block, node)
        }
        self.nodes.extend(name.map(|name| (name, node)));
        Ok(Some((node, expression)))
    }

    fn expression(&mut self, words: &mut Words<'t>) -> Parsed<Expression<'t>> {
        let name = words.next()?;
        words.eat("[");
        let mut op = self.op(name, words).ok_or_else(|| format!("bad operation `{name}`"))?;
        words.eat("]");
        let mut inputs = Vec::new();
        if words.0.last().is_some_and(|word| !matches!(*word, "@" | ":" | "->" | ")")) {
            inputs.push(self.operand(words)?);
            while words.eat(",") {
                inputs.push(self.operand(words)?);
            }
        }
        if let Op::State(frame) = &mut op {
            frame.locals = frame.locals.min(inputs.len() as u16);
        }
        let state = if words.eat("@") { Some(Box::new(self.operand(words)?)) } else { None };
        let stamp = if words.eat(":") { Some(words.stamp().ok_or("bad stamp")?) } else { None };
        Ok(Expression { op, inputs, state, stamp })
    }

    fn operand(&mut self, words: &mut Words<'t>) -> Parsed<Operand<'t>> {
        if !words.eat("(") {
            return words.next().map(Operand::Word);
        }
        let nested = self.expression(words)?;
        if words.eat(")") && nested.op.floats() { Ok(Operand::Nested(nested)) } else { Err("bad parentheses".into()) }
    }

    fn op(&mut self, name: &str, w: &mut Words<'t>) -> Option<Op> {
        Some(match name {
            "Convert" => Op::Convert(w.take(Conversion::from_name)?),
            "ThreeWay" => Op::ThreeWay { unordered: w.number()? },
            "Metadata" => Op::Metadata { kind: w.take(Kind::from_name)?, offset: w.number()? },
            "Overflows" => Op::Overflows(w.take(Binary::from_name)?),
            "InstanceOf" => Op::InstanceOf { class: ClassId(w.id("class")?), or_null: w.eat("or_null") },
            "State" => Op::State(Frame {
                bci: w.number()?,
                method: MethodId(w.id("method").unwrap_or(0)),
                resume: w.take(Resume::from_name).unwrap_or(Resume::Reexecute),
                locals: w.number().unwrap_or(u16::MAX),
                stack: w.number().unwrap_or(0),
                elided: if w.eat("elided") { w.number()? } else { 0 },
                surplus: if w.eat("surplus") { w.number()? } else { 0 },
            }),
            "Virtual" => Op::Virtual { number: w.number()?, shape: self.editor.intern_shape(w.shape()?) },
            "Box" => Op::Box(self.editor.intern_shape(w.shape()?)),
            "Pack" => Op::Pack(self.editor.intern_shape(w.shape()?)),
            "Unpack" => Op::Unpack(self.editor.intern_shape(w.shape()?)),
            "VirtualAgain" => Op::VirtualAgain(w.number()?),
            "Parameter" => Op::Parameter(w.number()?),
            "OsrValue" => Op::OsrValue(w.number()?),
            "Guard" => Op::Guard { expects: w.number()?, reason: w.take(Reason::from_name)?, action: w.action() },
            "Deoptimize" => Op::Deoptimize { reason: w.take(Reason::from_name)?, action: w.action() },
            "Load" => Op::Load(w.access()?),
            "Store" => Op::Store { access: w.access()?, barrier: w.eat("barrier") },
            "Atomic" => Op::Atomic(w.take(Atomic::from_name)?, w.access()?),
            "Fence" => Op::Fence(w.take(Order::from_name)?),
            "New" => Op::New(ClassId(w.id("class")?)),
            "Call" => Op::Call { on_throw: w.take(OnThrow::from_name)?, callee: w.callee()? },
            "Leaf" => Op::Leaf { stub: w.take(Stub::from_name)?, effect: w.effect()? },
            "Lanes" => Op::Lanes(self.editor.intern_lanes(std::iter::from_fn(|| w.number()).collect())),
            "Vector" => Op::Vector(w.vector()?),
            "VectorLoad" => Op::VectorLoad(w.vector_access()?),
            "VectorStore" => Op::VectorStore(w.vector_access()?),
            "Switch" => {
                let cases = std::iter::from_fn(|| Some(Case { key: w.number()?, successor: w.number()? }));
                Op::Switch(self.editor.new_switch(&cases.collect::<Vec<_>>()))
            }
            _ => (PLAIN.iter().find(|&&(_, plain)| plain == name).map(|&(op, _)| op))
                .or(Unary::from_name(name).map(Op::Unary))
                .or(Binary::from_name(name).map(Op::Binary))
                .or(Division::from_name(name).map(Op::Divide))
                .or(Comparison::from_name(name).map(Op::Compare))?,
        })
    }

    fn operands(&mut self, expression: &Expression<'t>) -> Parsed<(Vec<Node>, Option<Node>)> {
        let inputs = expression.inputs.iter().map(|input| self.node(input)).collect::<Parsed<_>>()?;
        Ok((inputs, expression.state.as_ref().map(|state| self.node(state)).transpose()?))
    }

    fn node(&mut self, operand: &Operand<'t>) -> Parsed<Node> {
        let word = match operand {
            Operand::Nested(expression) => return self.make_floating(expression),
            Operand::Word(word) => *word,
        };
        if let Some(expression) = self.floating.remove(word) {
            let node = self.make_floating(&expression)?;
            self.nodes.insert(word, node);
        }
        self.nodes.get(word).copied().or_else(|| self.constant(word)).ok_or_else(|| format!("`{word}` is not defined"))
    }

    fn make_floating(&mut self, expression: &Expression<'t>) -> Parsed<Node> {
        let (op, (inputs, state)) = (expression.op, self.operands(expression)?);
        let e = &mut self.editor;
        let stamp = expression.stamp.unwrap_or_else(|| {
            let ty = match op {
                _ if op.is_condition() => Type::Condition,
                Op::State(_) => Type::Void,
                Op::ArrayLength | Op::ThreeWay { .. } => Type::Int,
                Op::ClassOf => Type::Meta,
                _ => inputs.get(usize::from(op == Op::Select)).map_or(Type::Void, |&input| e.ty(input)),
            };
            infer(op, &inputs, ty, |input| e.stamp(input), e.oracle)
        });
        let node = e.intern(op, &inputs, state, stamp);
        e.set_unsettled(node, true);
        Ok(node)
    }

    fn constant(&mut self, word: &str) -> Option<Node> {
        let id = |prefix| word.strip_prefix(prefix)?.parse().ok();
        let floating = |suffix, ty| match word.strip_suffix(suffix)? {
            number if number.starts_with('#') => Some((u64::from_str_radix(&number[1..], 16).ok()? as i64, ty)),
            number => Some((bits(ty, number.parse().ok()?), ty)),
        };
        if let Some((bits, ty)) = floating('F', Type::Float).or(floating('D', Type::Double)) {
            return Some(self.editor.intern(Op::Const(bits), &[], None, Stamp::of(ty)));
        }
        let constant = match word {
            "_" => return Some(self.editor.undefined()),
            "null" => Constant::Null,
            "none" => Constant::NoMetadata,
            _ => (word.parse().ok().map(Constant::Int))
                .or(word.strip_suffix('L').and_then(|number| number.parse().ok()).map(Constant::Long))
                .or(id("object").map(ObjectId).map(Constant::Object))
                .or(id("class").map(ClassId).map(Constant::Class))
                .or(id("method").map(MethodId).map(Constant::Method))?,
        };
        Some(self.editor.constant(constant))
    }
}

/// The words and signs of a line that are left, last first.
pub(super) struct Words<'t>(Vec<&'t str>);

impl<'t> Words<'t> {
    fn new(line: &'t str) -> Self {
        let is_sign = |c| "[](),@:=".contains(c);
        let pieces =
            line.split(';').next().unwrap_or("").split_whitespace().flat_map(|word| word.split_inclusive(is_sign));
        let words = pieces.flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches(is_sign).len())));
        Self(words.filter(|word| !word.is_empty()).rev().collect())
    }

    fn next(&mut self) -> Parsed<&'t str> {
        self.0.pop().ok_or_else(|| "the line ends early".into())
    }

    /// Consumes the next word if `read` understands it.
    pub(super) fn take<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let value = read(self.0.last()?)?;
        self.0.pop();
        Some(value)
    }

    pub(super) fn eat(&mut self, expected: &str) -> bool {
        self.0.pop_if(|word| *word == expected).is_some()
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Option<T> {
        self.take(|word| word.parse().ok())
    }

    fn id(&mut self, prefix: &str) -> Option<u32> {
        self.take(|word| word.strip_prefix(prefix)?.parse().ok())
    }

    fn action(&mut self) -> Action {
        self.take(Action::from_name).unwrap_or(Action::Recompile)
    }

    pub(super) fn access(&mut self) -> Option<Access> {
        let kind = self.take(Kind::from_name)?;
        let place = match self.id("field") {
            Some(field) => {
                Place::Field { field: FieldId(field), offset: self.number().unwrap_or(8 + 8 * field as i32) }
            }
            None => match self.0.pop()? {
                "Element" => Place::Element,
                "InArray" => Place::InArray(self.take(Kind::from_name)?),
                "Raw" => Place::Raw,
                "Thread" => Place::Thread(self.number()?),
                _ => return None,
            },
        };
        let order = self.take(Order::from_name).unwrap_or(Order::Plain);
        Some(Access { place, kind, order, property: crate::Property(self.id("property").unwrap_or(0) as u16) })
    }

    fn shape(&mut self) -> Option<Shape> {
        let (class, length) = (ClassId(self.id("class")?), self.number());
        let cache = self.id("object").and_then(|array| Some(BoxCache { array: ObjectId(array), low: self.number()? }));
        let slot = || {
            Some(Slot {
                kind: self.take(Kind::from_name)?,
                offset: self.number()?,
                field: self.id("field").map(FieldId),
            })
        };
        Some(Shape { class, length, cache, slots: std::iter::from_fn(slot).collect() })
    }

    fn callee(&mut self) -> Option<Callee> {
        if let Some(method) = self.id("method") {
            return Some(Callee::Direct(MethodId(method)));
        }
        Some(match self.0.pop()? {
            "Virtual" => Callee::Virtual { method: MethodId(self.id("method")?), index: self.number()? },
            "Interface" => Callee::Interface {
                method: MethodId(self.id("method")?),
                interface: ClassId(self.id("class")?),
                index: self.number()?,
            },
            "Indirect" => Callee::Indirect,
            stub => Callee::Stub(Stub::from_name(stub)?),
        })
    }

    fn effect(&mut self) -> Option<LeafEffect> {
        Some(match self.0.pop()? {
            "Pure" => LeafEffect::Pure,
            "Reads" => LeafEffect::Reads,
            "Writes" => LeafEffect::Writes(self.take(Kind::from_name)?),
            "Any" => LeafEffect::Any,
            _ => return None,
        })
    }

    fn stamp(&mut self) -> Option<Stamp> {
        Some(match self.take(Type::from_name)? {
            Type::Ref => Stamp::Ref(RefStamp {
                class: self.id("class").map(ClassId),
                exact: self.eat("exact"),
                nullness: self.take(Nullness::from_name).unwrap_or(Nullness::Maybe),
            }),
            ty if self.eat("from") => {
                let (min, _, max) = (self.number()?, self.eat("to"), self.number()?);
                let mut stamp = IntStamp::full(ty).within(min, max)?;
                if self.eat("bits") {
                    let mut hex = || self.take(|word| u64::from_str_radix(word, 16).ok()).map(|bits| bits as i64);
                    (stamp.ones, stamp.maybe) = (hex()?, hex()?);
                }
                Stamp::Integer(stamp)
            }
            ty => Stamp::of(ty),
        })
    }
}
