//! The encoding of a `.bgv` file. Numbers are big-endian, and whatever recurs is written once into a pool.

use rustc_hash::FxHashMap;

/// Version 7.0: later ones add nothing that is needed here.
const HEADER: &[u8] = b"BIGV\x07\x00";
pub const NO_NODE: u32 = u32::MAX;

const BEGIN_GROUP: u8 = 0;
const BEGIN_GRAPH: u8 = 1;
const END_GROUP: u8 = 2;
const POOL_NEW: u8 = 0;
const POOL_NULL: u8 = 5;

pub struct Stream<'h> {
    bytes: Vec<u8>,
    pool: FxHashMap<Pooled<'h>, u16>,
    next_index: u16,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Pooled<'h> {
    String(String),
    Input(Input),
    Class(String),
    InputClass,
    Method(Box<Method<'h>>),
    /// Its name, and its lists of inputs. Every class has one list of successors.
    NodeClass(String, Vec<Input>),
    /// The descriptors of the parameters and the result.
    Signature(Vec<String>, String),
    Position(Box<SourcePosition<'h>>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Method<'h> {
    pub holder: String,
    pub name: String,
    pub parameters: Vec<String>,
    pub result: String,
    pub modifiers: u16,
    pub code: &'h [u8],
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SourcePosition<'h> {
    pub method: Pooled<'h>,
    pub bci: u32,
    /// The file and the line.
    pub source: Option<(String, u16)>,
    pub caller: Option<Pooled<'h>>,
}

calix_code::named_enum! {
    /// The viewer colours edges by these names.
    pub enum Input {
        Value,
        State,
        Condition,
        Association,
    }
}

pub enum Property<'h> {
    Pooled(Pooled<'h>),
    Float(f32),
}

impl From<String> for Property<'_> {
    fn from(text: String) -> Self {
        Self::Pooled(Pooled::String(text))
    }
}

impl<'h> Stream<'h> {
    pub fn new() -> Self {
        Self { bytes: HEADER.to_vec(), pool: FxHashMap::default(), next_index: 0 }
    }

    pub fn begin_group(&mut self, name: &str, short_name: &str, method: Pooled<'h>) {
        self.bytes.push(BEGIN_GROUP);
        self.string(name);
        self.string(short_name);
        self.pooled(&method);
        let bci = 0;
        self.int(bci);
        self.properties(Vec::new());
    }

    pub fn end_group(mut self) -> Vec<u8> {
        self.bytes.push(END_GROUP);
        self.bytes
    }

    /// The count of nodes and the nodes must follow, then the same for the blocks.
    pub fn begin_graph(&mut self, number: u32, title: &str) {
        self.bytes.push(BEGIN_GRAPH);
        self.int(number);
        self.counted(title.as_bytes());
        let format_arguments = 0;
        self.count(format_arguments);
        self.properties(Vec::new());
    }

    /// The viewer shows the property `label`.
    pub fn node(
        &mut self,
        number: u32,
        class: &str,
        has_predecessor: bool,
        properties: Vec<(&str, Property<'h>)>,
        inputs: &[(Input, Vec<u32>)],
        successors: &[u32],
    ) {
        let inputs = inputs.iter().filter(|(_, nodes)| !nodes.is_empty());
        self.int(number);
        self.pooled(&Pooled::NodeClass(class.to_owned(), inputs.clone().map(|&(kind, _)| kind).collect()));
        self.bytes.push(has_predecessor.into());
        self.properties(properties);
        for list in inputs.map(|(_, nodes)| &nodes[..]).chain([successors]) {
            let list = &list[..list.len().min(u16::MAX.into())];
            self.short(list.len());
            list.iter().for_each(|&node| self.int(node));
        }
    }

    pub fn block(&mut self, number: u32, nodes: Vec<u32>, successors: Vec<u32>) {
        self.int(number);
        for list in [nodes, successors] {
            self.count(list.len());
            list.into_iter().for_each(|item| self.int(item));
        }
    }

    pub fn count(&mut self, count: usize) {
        self.int(count as u32);
    }

    fn properties(&mut self, properties: Vec<(&str, Property<'h>)>) {
        const POOLED: u8 = 0;
        const FLOAT: u8 = 4;
        self.short(properties.len());
        for (key, value) in properties {
            self.string(key);
            match value {
                Property::Pooled(value) => {
                    self.bytes.push(POOLED);
                    self.pooled(&value);
                }
                Property::Float(value) => {
                    self.bytes.push(FLOAT);
                    self.int(value.to_bits());
                }
            }
        }
    }

    fn pooled(&mut self, value: &Pooled<'h>) {
        let tag = match value {
            Pooled::String(_) => 1,
            Pooled::Input(_) => 2,
            Pooled::Class(_) | Pooled::InputClass => 3,
            Pooled::Method(_) => 4,
            Pooled::NodeClass(..) => 6,
            Pooled::Signature(..) => 8,
            Pooled::Position(_) => 9,
        };
        if let Some(&index) = self.pool.get(value) {
            self.bytes.push(tag);
            return self.short(index.into());
        }
        // A full pool starts again. The reader lets a new entry replace an old one.
        let index = self.next_index;
        self.next_index = index.wrapping_add(1);
        if index == 0 {
            self.pool.clear();
        }
        self.pool.insert(value.clone(), index);
        self.bytes.push(POOL_NEW);
        self.short(index.into());
        self.bytes.push(tag);
        self.define(value);
    }

    fn define(&mut self, value: &Pooled<'h>) {
        const PLAIN_CLASS: u8 = 0;
        const ENUM_CLASS: u8 = 1;
        const LIST: u8 = 1;
        match value {
            Pooled::String(text) => self.counted(text.as_bytes()),
            Pooled::Input(input) => {
                self.pooled(&Pooled::InputClass);
                self.int(*input as u32);
            }
            Pooled::Class(name) => {
                self.counted(name.as_bytes());
                self.bytes.push(PLAIN_CLASS);
            }
            Pooled::InputClass => {
                self.counted(b"calix.ir.InputType");
                self.bytes.push(ENUM_CLASS);
                self.count(Input::ALL.len());
                Input::ALL.iter().for_each(|input| self.string(input.name()));
            }
            Pooled::Method(method) => {
                self.pooled(&Pooled::Class(method.holder.clone()));
                self.string(&method.name);
                self.pooled(&Pooled::Signature(method.parameters.clone(), method.result.clone()));
                self.int(method.modifiers.into());
                self.counted(method.code);
            }
            Pooled::NodeClass(name, inputs) => {
                self.pooled(&Pooled::Class(format!("calix.ir.{name}Node")));
                self.counted(b"{p#label}");
                self.short(inputs.len());
                for &input in inputs {
                    self.bytes.push(LIST);
                    self.string(&input.name().to_lowercase());
                    self.pooled(&Pooled::Input(input));
                }
                self.short(1);
                self.bytes.push(LIST);
                self.string("next");
            }
            Pooled::Signature(parameters, result) => {
                self.short(parameters.len());
                parameters.iter().chain([result]).for_each(|descriptor| self.string(descriptor));
            }
            Pooled::Position(position) => {
                self.pooled(&position.method);
                self.int(position.bci);
                if let Some((file, line)) = &position.source {
                    const NO_OFFSET: u32 = u32::MAX;
                    self.string(file);
                    self.counted(b"Java");
                    [(*line).into(), NO_OFFSET, NO_OFFSET].into_iter().for_each(|number| self.int(number));
                }
                self.bytes.push(POOL_NULL);
                match &position.caller {
                    Some(caller) => self.pooled(caller),
                    None => self.bytes.push(POOL_NULL),
                }
            }
        }
    }

    fn string(&mut self, text: &str) {
        self.pooled(&Pooled::String(text.to_owned()));
    }

    fn counted(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.bytes.extend(bytes);
    }

    fn short(&mut self, number: usize) {
        self.bytes.extend((number as u16).to_be_bytes());
    }

    fn int(&mut self, number: u32) {
        self.bytes.extend(number.to_be_bytes());
    }
}
