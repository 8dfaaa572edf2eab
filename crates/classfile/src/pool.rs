//! The constant pool.

/// The entries by their index in the file.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    pub(crate) entries: Vec<Constant<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant<'a> {
    /// Index zero, and the index after a `Long` or `Double`.
    Unusable,
    Utf8(&'a [u8]),
    Integer(i32),
    /// The value's bits.
    Float(u32),
    Long(i64),
    /// The value's bits.
    Double(u64),
    Class {
        name: u16,
    },
    String {
        utf8: u16,
    },
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: ReferenceKind,
        member: u16,
    },
    MethodType {
        descriptor: u16,
    },
    /// `bootstrap` is an index into the class's bootstrap methods.
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
}

/// What a method handle does with its member.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl Constant<'_> {
    /// The type of a member or of a loadable value.
    pub fn descriptor<'d>(self, of_name_and_type: impl FnOnce(u16) -> Option<&'d [u8]>) -> Option<&'d [u8]> {
        match self {
            Self::Field { name_and_type, .. }
            | Self::Method { name_and_type, .. }
            | Self::InterfaceMethod { name_and_type, .. }
            | Self::Dynamic { name_and_type, .. }
            | Self::InvokeDynamic { name_and_type, .. } => of_name_and_type(name_and_type),
            Self::Integer(_) => Some(b"I"),
            Self::Float(_) => Some(b"F"),
            Self::Long(_) => Some(b"J"),
            Self::Double(_) => Some(b"D"),
            Self::Class { .. } | Self::String { .. } | Self::MethodHandle { .. } | Self::MethodType { .. } => {
                Some(b"Ljava/lang/Object;")
            }
            Self::Unusable | Self::Utf8(_) | Self::NameAndType { .. } => None,
        }
    }
}

impl ReferenceKind {
    pub fn from_byte(byte: u8) -> Option<Self> {
        use ReferenceKind::*;
        const ALL: [ReferenceKind; 9] = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        ALL.get(usize::from(byte).wrapping_sub(1)).copied()
    }

    pub fn is_field(self) -> bool {
        self as u8 <= Self::PutStatic as u8
    }
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member<'a> {
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl<'a> ConstantPool<'a> {
    /// Every entry, from index zero on.
    pub fn entries(&self) -> &[Constant<'a>] {
        &self.entries
    }

    /// The entry, which is [`Constant::Unusable`] past the end.
    #[inline]
    pub fn get(&self, index: u16) -> Constant<'a> {
        self.entries.get(usize::from(index)).copied().unwrap_or(Constant::Unusable)
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Option<&'a [u8]> {
        let Constant::Utf8(bytes) = self.get(index) else { return None };
        Some(bytes)
    }

    pub fn class_name(&self, index: u16) -> Option<&'a [u8]> {
        let Constant::Class { name } = self.get(index) else { return None };
        self.utf8(name)
    }

    pub fn name_and_type(&self, index: u16) -> Option<(&'a [u8], &'a [u8])> {
        let Constant::NameAndType { name, descriptor } = self.get(index) else { return None };
        self.utf8(name).zip(self.utf8(descriptor))
    }

    pub fn member(&self, index: u16) -> Option<Member<'a>> {
        let (Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type }) = self.get(index)
        else {
            return None;
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(Member { class: self.class_name(class)?, name, descriptor })
    }
}

impl crate::analysis::Descriptors for ConstantPool<'_> {
    fn descriptor(&self, index: u16) -> Option<&[u8]> {
        self.get(index).descriptor(|index| Some(self.name_and_type(index)?.1))
    }
}

impl crate::analysis::Names for ConstantPool<'_> {
    fn utf8(&self, index: u16) -> Option<&[u8]> {
        self.utf8(index)
    }

    fn member(&self, index: u16) -> Option<Member<'_>> {
        self.member(index)
    }
}
