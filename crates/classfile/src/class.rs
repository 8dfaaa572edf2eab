//! A parsed class file. It borrows the file's bytes.
//!
//! A `u16` that names something is an index into the constant pool, or zero for "absent". The parser has checked that
//! each leads to an entry of the right kind.

use smallvec::SmallVec;

use crate::{AccessFlags, ConstantPool, Row, Table, VmAnnotations};

#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: ConstantPool<'a>,
    pub access: AccessFlags,
    /// The name that [`Self::this_class`] leads to.
    pub name: &'a [u8],
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Table<'a, u16>,
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,
    pub source_file: u16,
    pub source_debug_extension: Option<&'a [u8]>,
    pub signature: u16,
    pub annotations: Annotations<'a>,
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
    pub inner_classes: Table<'a, InnerClass>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub nest_host: u16,
    pub nest_members: Table<'a, u16>,
    /// Present if the class is sealed.
    pub permitted_subclasses: Option<Table<'a, u16>>,
    /// Present if the class has a `Record` attribute.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Field<'a> {
    pub access: AccessFlags,
    pub name: u16,
    pub descriptor: u16,
    /// The initial value of a static field.
    pub constant_value: u16,
    pub signature: u16,
    pub annotations: Annotations<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Method<'a> {
    pub access: AccessFlags,
    pub name: u16,
    pub descriptor: u16,
    /// Present unless the method is abstract or native.
    pub code: Option<Code<'a>>,
    /// The classes of the `throws` clause.
    pub exceptions: Table<'a, u16>,
    /// Not checked: reflection reports a malformed entry when it meets one.
    pub parameters: Option<Table<'a, MethodParameter>>,
    pub signature: u16,
    pub annotations: Annotations<'a>,
    /// The body of `RuntimeVisibleParameterAnnotations`.
    pub parameter_annotations: Option<&'a [u8]>,
    /// The body of `AnnotationDefault`.
    pub annotation_default: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    pub handlers: Table<'a, Handler>,
    /// The body of `StackMapTable`.
    pub stack_map: Option<&'a [u8]>,
    pub(crate) line_tables: SmallVec<[Table<'a, LineNumber>; 1]>,
    pub(crate) variable_tables: SmallVec<[Table<'a, LocalVariable>; 1]>,
}

impl Code<'_> {
    /// The rows of every `LineNumberTable`, in the file's order.
    pub fn line_numbers(&self) -> impl Iterator<Item = LineNumber> + Clone {
        self.line_tables.iter().flat_map(Table::iter)
    }

    /// The rows of every `LocalVariableTable`.
    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable> + Clone {
        self.variable_tables.iter().flat_map(Table::iter)
    }
}

/// The annotations of a class, field, method or record component.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations<'a> {
    /// The body of `RuntimeVisibleAnnotations`.
    pub visible: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
    pub visible_type: Option<&'a [u8]>,
    pub vm: VmAnnotations,
    /// The name of the group of a `@Contended` field; zero if the field is padded alone.
    pub contention_group: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    pub method_handle: u16,
    pub arguments: Table<'a, u16>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    pub signature: u16,
    pub annotations: Annotations<'a>,
}

/// Declares rows: plain data that can be copied into the VM's arenas.
macro_rules! rows {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $word:literal),* })*) => {$(
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: u16),*
        }

        impl Row for $name {
            const WORDS: usize = [$($word),*].len();
            fn from_words(word: impl Fn(usize) -> u16) -> Self {
                Self { $($field: word($word)),* }
            }
        }
    )*};
}

rows! {
    /// Code in `start..end` that throws a `catch_type`, or anything if that is zero, continues at `target`.
    Handler { start: 0, end: 1, target: 2, catch_type: 3 }
    LineNumber { start: 0, line: 1 }
    LocalVariable { start: 0, length: 1, name: 2, descriptor: 3, slot: 4 }
    InnerClass { inner: 0, outer: 1, name: 2, access: 3 }
    /// `method` is a `NameAndType`.
    EnclosingMethod { class: 0, method: 1 }
    MethodParameter { name: 0, access: 1 }
}

impl Handler {
    pub fn covers(&self, bci: u32) -> bool {
        (self.start.into()..self.end.into()).contains(&bci)
    }

    pub fn catches_all(&self) -> bool {
        self.catch_type == 0
    }
}

impl LineNumber {
    /// The line of the instruction at `bci`. The table need not be sorted.
    pub fn find(table: &[LineNumber], bci: u32) -> Option<u16> {
        let exact = table.iter().find(|row| u32::from(row.start) == bci);
        let nearest = || table.iter().filter(|row| u32::from(row.start) < bci).max_by_key(|row| row.start);
        exact.or_else(nearest).map(|row| row.line)
    }
}
