//! The source lines of machine code, as debuggers and profilers want them.

use calix_code::{CompiledMethod, MethodId};
use calix_compiler::Host;
use calix_ir::{Graph, Node, Position};
use rustc_hash::FxHashMap;

use crate::names;

#[derive(Debug)]
pub struct SourceMap {
    /// The compiled method first. A caller comes before what was inlined into it.
    pub(crate) scopes: Vec<Scope>,
    /// By ascending offset, from zero.
    pub(crate) rows: Vec<Row>,
}

/// The compiled method, or one inlined call.
#[derive(Debug)]
pub struct Scope {
    pub(crate) method: String,
    pub(crate) file: String,
    pub(crate) call: Option<Place>,
}

/// A scope, and a line in it.
type Place = (usize, u16);

/// It holds up to the next row. Line 0 is unknown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub offset: u32,
    pub scope: usize,
    pub line: u16,
}

impl Scope {
    /// The names are those of the class file.
    pub fn new(class: &[u8], method: &[u8], source_file: Option<&[u8]>) -> Self {
        let file = source_file.and_then(|file| names::source_path(class, file));
        Self {
            method: format!("{}.{}", names::text(class).replace('/', "."), names::text(method)),
            file: file.unwrap_or_else(|| names::text(class) + ".class"),
            call: None,
        }
    }
}

impl SourceMap {
    /// For code with nothing inlined, from ascending offsets and their lines.
    pub fn flat(method: Scope, lines: impl IntoIterator<Item = (u32, u16)>) -> Self {
        let mut map = Self { scopes: vec![method], rows: Vec::new() };
        lines.into_iter().for_each(|(offset, line)| map.add(Row { offset, scope: 0, line }));
        map
    }

    /// For code that was generated with its origins.
    pub fn of(host: &dyn Host, graph: &Graph, code: &CompiledMethod) -> Self {
        let mut map = Self { scopes: Vec::new(), rows: Vec::new() };
        let mut scopes = FxHashMap::default();
        let positions = code.origins.iter().map(|&(offset, node)| (offset, graph.position(Node::from_u32(node))));
        for (offset, position) in [(0, Graph::START)].into_iter().chain(positions) {
            let (scope, line) = map.locate(host, graph, position, &mut scopes);
            map.add(Row { offset, scope, line });
        }
        map
    }

    /// `known` finds a scope by its call and its method.
    fn locate(
        &mut self,
        host: &dyn Host,
        graph: &Graph,
        position: Position,
        known: &mut FxHashMap<(Option<Place>, MethodId), usize>,
    ) -> Place {
        let at = graph.position_data(position);
        let call = at.caller.map(|caller| self.locate(host, graph, caller, known));
        let scope = *known.entry((call, at.method)).or_insert_with(|| {
            let method = host.method(at.method);
            let scope = Scope::new(host.class(method.holder).name, method.name, host.source_file(method.holder));
            self.scopes.push(Scope { call, ..scope });
            self.scopes.len() - 1
        });
        (scope, host.line_number(at.method, at.bci).unwrap_or(0))
    }

    fn add(&mut self, mut row: Row) {
        self.rows.pop_if(|last| last.offset == row.offset);
        match self.rows.last() {
            Some(last) if (last.scope, last.line) == (row.scope, row.line) => return,
            Some(_) => {}
            None => row.offset = 0,
        }
        self.rows.push(row);
    }
}
