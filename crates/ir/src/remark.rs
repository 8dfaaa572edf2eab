//! What the compiler decided, and why.

use std::fmt;

use calix_code::{ClassId, FieldId, MethodId, ObjectId};

use crate::{Editor, Graph, Node, Oracle, Place, Position};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The phase that decided.
    pub phase: &'static str,
    pub kind: RemarkKind,
    pub position: Position,
    /// A sentence without its capital and its full stop.
    pub text: String,
    /// The method that the remark is about, if it is about a call.
    pub callee: Option<MethodId>,
    /// The steps that led to the decision, such as those by which an object escapes.
    pub causes: Vec<(Position, String)>,
}

/// What tools can tell remarks apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RemarkKind {
    EndlessWait,
    AllocationEscapes,
    /// The object is allocated only on the paths where it escapes.
    AllocationDeferred,
    AllocationRemoved,
    LockKept,
    LockCoarsened,
    /// The object is private to the thread, or the code holds its monitor already.
    LockElided,
    /// A call of a Java method that a partial evaluation has left.
    JavaCall,
    GuestNotInlined,
    GuestInlined,
    NotInlined,
    Inlined,
    Intrinsic,
    ComparisonFolded,
    LoadHoisted,
    LoadRemoved,
    StoreRemoved,
    /// A value or a condition is known from an equal one.
    ValueNumbered,
    CheckHoisted,
    RangeCheckRemoved,
    LoopPeeled,
    LoopUnswitched,
    LoopUnrolled,
    LoopNotVectorized,
    LoopVectorized,
    /// An operation of the Vector API runs its Java code.
    VectorInJava,
    /// What a callee that is not inlined does with its arguments.
    EscapeSummary,
    /// Anything that only those who work on the compiler care about.
    Note,
}

impl RemarkKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::EndlessWait => "endless-wait",
            Self::AllocationEscapes => "allocation-escapes",
            Self::AllocationDeferred => "allocation-deferred",
            Self::AllocationRemoved => "allocation-removed",
            Self::LockKept => "lock-kept",
            Self::LockCoarsened => "lock-coarsened",
            Self::LockElided => "lock-elided",
            Self::JavaCall => "java-call",
            Self::GuestNotInlined => "guest-not-inlined",
            Self::GuestInlined => "guest-inlined",
            Self::NotInlined => "not-inlined",
            Self::Inlined => "inlined",
            Self::Intrinsic => "intrinsic",
            Self::ComparisonFolded => "comparison-folded",
            Self::LoadHoisted => "load-hoisted",
            Self::LoadRemoved => "load-removed",
            Self::StoreRemoved => "store-removed",
            Self::ValueNumbered => "value-numbered",
            Self::CheckHoisted => "check-hoisted",
            Self::RangeCheckRemoved => "range-check-removed",
            Self::LoopPeeled => "loop-peeled",
            Self::LoopUnswitched => "loop-unswitched",
            Self::LoopVectorized => "loop-vectorized",
            Self::LoopNotVectorized => "loop-not-vectorized",
            Self::VectorInJava => "vector-in-java",
            Self::LoopUnrolled => "loop-unrolled",
            Self::EscapeSummary => "escape-summary",
            Self::Note => "note",
        }
    }
}

/// The remarks of one compilation. Nothing is formatted unless someone listens.
#[derive(Default)]
pub struct Remarks {
    pub listening: bool,
    /// The phase that runs.
    pub phase: &'static str,
    pub heard: Vec<Remark>,
    /// The constant receivers of the methods that a partial evaluation has inlined, by the positions of their calls.
    pub receivers: Vec<(Position, ObjectId)>,
    /// If they are wanted: the name of each phase that has run, and the graph after it.
    pub graphs: Option<Vec<(&'static str, Graph)>>,
}

impl Remarks {
    /// Adds a [`RemarkKind::Note`].
    #[inline]
    pub fn add(&mut self, position: Position, text: fmt::Arguments<'_>) {
        self.add_as(RemarkKind::Note, position, text);
    }

    /// Gives the remark back if someone listens, so that a callee or causes can be added.
    #[inline]
    pub fn add_as(&mut self, kind: RemarkKind, position: Position, text: fmt::Arguments<'_>) -> Option<&mut Remark> {
        self.listening.then(|| self.push(kind, position, text))
    }

    #[cold]
    fn push(&mut self, kind: RemarkKind, position: Position, text: fmt::Arguments<'_>) -> &mut Remark {
        let text = text.to_string();
        self.heard.push_mut(Remark { phase: self.phase, kind, position, text, callee: None, causes: Vec::new() })
    }

    /// Notes the graph as the phase has left it.
    #[inline]
    pub fn end_phase(&mut self, graph: &Graph) {
        if let Some(graphs) = &mut self.graphs {
            graphs.push((self.phase, graph.clone()));
        }
    }
}

impl<'a> Editor<'a> {
    /// Leaves a remark that users will see, at the position of a node.
    #[inline]
    pub fn remark_as(&mut self, kind: RemarkKind, node: Node, text: fmt::Arguments<'_>) -> Option<&mut Remark> {
        self.remarks.add_as(kind, self.graph.position(node), text)
    }

    /// A class, method or field as a remark shows it. The name is looked up only if the remark is heard.
    pub fn named<S: Into<Subject>>(&self, subject: S) -> Named<'a> {
        Named(self.oracle, subject.into())
    }

    /// What an access reads or writes, as a remark shows it.
    pub fn named_place(&self, place: Place) -> impl fmt::Display + use<'a> {
        let oracle = self.oracle;
        fmt::from_fn(move |f| match place {
            Place::Field { field, .. } => write!(f, "{}", Named(oracle, field.into())),
            Place::Element | Place::InArray(_) => f.write_str("an array element"),
            Place::Raw => f.write_str("raw memory"),
            Place::Thread(_) => f.write_str("the thread's state"),
        })
    }
}

/// Something that has a name in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Class(ClassId),
    Method(MethodId),
    Field(FieldId),
}

impl From<ClassId> for Subject {
    #[inline]
    fn from(class: ClassId) -> Self {
        Self::Class(class)
    }
}

impl From<MethodId> for Subject {
    #[inline]
    fn from(method: MethodId) -> Self {
        Self::Method(method)
    }
}

impl From<FieldId> for Subject {
    #[inline]
    fn from(field: FieldId) -> Self {
        Self::Field(field)
    }
}

/// Shows a name in backquotes, without its package: `` `Point` ``, `` `Point.add` `` or `` `x` ``.
#[derive(Clone, Copy)]
pub struct Named<'a>(pub &'a dyn Oracle, pub Subject);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.name(self.1), self.1) {
            (Some(name), _) => write!(f, "`{name}`"),
            (None, Subject::Class(id)) => id.fmt(f),
            (None, Subject::Method(id)) => id.fmt(f),
            (None, Subject::Field(id)) => id.fmt(f),
        }
    }
}
