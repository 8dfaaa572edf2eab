//! Machine code as text, with what each instruction is for.

use std::fmt::{self, Display};

use calix_code::{CompiledMethod, SiteKind, Stub, Target};
use calix_compiler::{Host, Request};
use calix_ir::{Access, Callee, Graph, Node, Op, Order, Place, Position};
use rustc_hash::FxHashSet;

use crate::names::Names;
use crate::x86::{self, Instruction, Role};

pub struct Listing<'a> {
    pub lines: Vec<Line>,
    names: Names<'a>,
    request: &'a Request,
    graph: &'a Graph,
    code: &'a CompiledMethod,
}

/// One instruction.
#[derive(Clone, Debug)]
pub struct Line {
    pub offset: u32,
    /// What jumps to it call it.
    pub label: Option<String>,
    /// In Intel's syntax, with names for addresses.
    pub text: String,
    /// Such as `load Point.x, null check`; often empty.
    pub note: String,
    /// `None` in the prologue.
    pub node: Option<Node>,
}

impl<'a> Listing<'a> {
    /// `code` was generated from `graph` with its origins, and is not relocated yet.
    pub fn new(host: &'a dyn Host, request: &'a Request, graph: &'a Graph, code: &'a CompiledMethod) -> Self {
        let names = Names(host);
        let instructions = x86::decode(code, |target| match target {
            Target::Class(class) => format!("<{}>", names.class(class)),
            Target::Method(method) => format!("<{}>", names.method(method)),
            Target::Root(object) => format!("<{}>", names.object(object)),
            Target::Stub(stub) => stub.to_string(),
            Target::Code => "code".into(),
            Target::Address(address) => format!("{address:#x}"),
        });
        let node_of = |instruction: &Instruction| {
            let started = code.origins.partition_point(|&(offset, _)| offset <= instruction.offset);
            code.origins[..started].last().map(|&(_, node)| Node::from_u32(node))
        };
        let mut notes = Notes {
            names,
            graph,
            code,
            with_code: instructions.iter().filter_map(node_of).collect(),
            told: FxHashSet::default(),
        };
        let line = |instruction: Instruction| {
            let node = node_of(&instruction);
            let note = notes.of(&instruction, node);
            Line { offset: instruction.offset, label: instruction.label, text: instruction.text, note, node }
        };
        Self { lines: instructions.into_iter().map(line).collect(), names, request, graph, code }
    }

    /// A position and its callers, the compiled method first.
    fn places(&self, position: Position) -> Vec<String> {
        let at = self.graph.position_data(position);
        let mut places = at.caller.map_or_else(Vec::new, |caller| self.places(caller));
        places.push(self.names.place(at));
        places
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.names.compilation(self.request);
        writeln!(f, "Code of {method}: {} bytes, with a frame of {}", self.code.bytes.len(), self.code.frame_size)?;
        let mut shown = Vec::new();
        for Line { offset, label, text, note, node } in &self.lines {
            label.as_ref().map_or(Ok(()), |label| writeln!(f, "{label}:"))?;
            let places = self.places(node.map_or(Graph::START, |node| self.graph.position(node)));
            if places != shown {
                // The calls that lead here are shown only where they change.
                let same = places.iter().zip(&shown).take_while(|(new, old)| new == old).count();
                for (depth, place) in places.iter().enumerate().skip(same.min(places.len() - 1)) {
                    writeln!(f, "  ; {:indent$}{place}", "", indent = 2 * depth)?;
                }
                shown = places;
            }
            match note.is_empty() {
                true => writeln!(f, "  {offset:04x}  {text}")?,
                false => writeln!(f, "  {offset:04x}  {text:<44}  ; {note}")?,
            }
        }
        Ok(())
    }
}

/// Says what each node does once, at the instruction that does it.
struct Notes<'a> {
    names: Names<'a>,
    graph: &'a Graph,
    code: &'a CompiledMethod,
    with_code: FxHashSet<Node>,
    told: FxHashSet<Node>,
}

impl Notes<'_> {
    fn of(&mut self, instruction: &Instruction, node: Option<Node>) -> String {
        let Some(node) = node else { return String::new() };
        let role = instruction.role;
        let mut notes = Vec::new();
        let folded = if role == Role::Reads { self.folded_load(node) } else { None };
        for node in folded.into_iter().chain([node]) {
            if !self.told.contains(&node)
                && let Some(note) = self.purpose(node, role)
            {
                self.told.insert(node);
                notes.push(note);
            }
        }
        if self.code.sites.at_fault(instruction.offset).is_some() {
            notes.push("null check".into());
        }
        match role {
            Role::Fence => notes.push("store-load fence".into()),
            Role::MarksCard => notes.push("write barrier".into()),
            Role::Calls(Some(Stub::Deoptimize)) => {
                if let Some(SiteKind::Guard(why)) = self.code.sites.at_return(instruction.end).map(|site| site.kind()) {
                    notes.push(format!("deoptimize: {}", why.reason));
                }
            }
            _ => {}
        }
        notes.join(", ")
    }

    /// What the node does, if an instruction in this role is where it does it.
    fn purpose(&self, node: Node, role: Role) -> Option<String> {
        let (names, is_start) = (self.names, role != Role::Spills && role != Role::Pads);
        Some(match (self.graph.op(node), role) {
            (Op::Load(access), Role::Reads) => self.access("load", access)?,
            (Op::Load(access), Role::Writes) => self.access("update", access)?,
            (Op::Store { access, .. }, Role::Writes) => self.access("store", access)?,
            (Op::Atomic(operation, access), Role::Writes) => self.access(&format!("atomic {operation} of"), access)?,
            (Op::VectorLoad(access), Role::Reads) => self.access("load lanes from", access.first)?,
            (Op::VectorStore(access), Role::Writes) => self.access("store lanes to", access.first)?,
            (Op::ArrayLength, Role::Reads) => "load length".into(),
            (Op::ClassOf, Role::Reads) => "load class".into(),
            (Op::Guard { reason, .. }, Role::Branches) => format!("guard: {reason}"),
            (Op::Call { callee, .. }, Role::Calls(_)) => match callee {
                Callee::Direct(method) => format!("call {}", names.method(method)),
                Callee::Virtual { method, .. } => format!("virtual call {}", names.method(method)),
                Callee::Interface { method, .. } => format!("interface call {}", names.method(method)),
                Callee::Indirect => "call through a method handle".into(),
                Callee::Stub(_) => return None,
            },
            (Op::New(class), _) if is_start => format!("allocate {}", names.class(class)),
            (Op::NewArray, _) if is_start => match self.graph.op(self.graph.input(node, 0)) {
                Op::Class(class) => format!("allocate {}", names.class(class)),
                _ => "allocate an array".into(),
            },
            (Op::MonitorEnter, _) if is_start => "lock".into(),
            (Op::MonitorExit, _) if is_start => "unlock".into(),
            (Op::Poll, Role::Branches) => "safepoint poll".into(),
            (Op::EntryPoll, Role::Branches) => "stack check and safepoint poll".into(),
            _ => return None,
        })
    }

    fn access(&self, verb: &str, access: Access) -> Option<String> {
        let place = match access.place {
            Place::Field { field, .. } => self.names.field(field),
            Place::Element | Place::InArray(_) => format!("{} element", access.kind.name().to_lowercase()),
            Place::Raw => "raw memory".into(),
            // The instruction names the thread's field.
            Place::Thread(_) => return None,
        };
        Some(match access.order {
            Order::Plain | Order::Immutable => format!("{verb} {place}"),
            order => format!("{verb} {place} ({})", order.name().to_lowercase()),
        })
    }

    /// A load without instructions of its own, whose memory the node's instruction reads itself.
    fn folded_load(&self, node: Node) -> Option<Node> {
        let is_load =
            |node| matches!(self.graph.op(node), Op::Load(_) | Op::VectorLoad(_) | Op::ArrayLength | Op::ClassOf);
        if is_load(node) {
            return None;
        }
        let inputs = self.graph.inputs(node).iter().map(|&input| self.graph.uncast(input));
        inputs.filter(|input| !self.with_code.contains(input)).find_map(|input| match is_load(input) {
            true => Some(input),
            false => self.graph.op(input).is_condition().then(|| self.folded_load(input))?,
        })
    }
}
