//! The types that the constant pool names. Each class name and descriptor is read once.

use std::ops::{Index, Range};

use super::types::{Name, Type};
use super::{Classes, Refusal, Result, invalid};
use crate::{ClassFile, Constant, FieldType, MethodDescriptor};

pub(super) struct Constants<'a, 'v> {
    file: &'v ClassFile<'a>,
    /// For each entry, where its types are. The range is empty until it has been read.
    spans: Vec<(u32, u32)>,
    types: Vec<Type>,
}

pub(super) struct Signature {
    /// Indices into the [`Constants`].
    pub parameters: Range<usize>,
    pub result: Option<Type>,
}

impl<'a, 'v> Constants<'a, 'v> {
    pub fn new(file: &'v ClassFile<'a>) -> Self {
        let count = file.pool.entries().len();
        Self { file, spans: vec![(0, 0); count], types: Vec::with_capacity(count / 2) }
    }

    /// The type that a `Class` entry names.
    pub fn class(&mut self, classes: &mut Classes<'a, '_>, index: u16) -> Result<Type> {
        let name = self.file.pool.class_name(index).ok_or_else(|| wrong_kind(index, "a class"))?;
        let is_own = index == self.file.this_class;
        let span = self.read(index, |types| {
            types.push(match name {
                _ if is_own => classes.this(),
                [b'[', ..] => of_descriptor(classes, FieldType::new(name)?)?,
                _ => Type::class(classes.intern(name)),
            });
            Some(())
        })?;
        Ok(self.types[span.start])
    }

    /// The class that a field or method entry names.
    pub fn holder(&mut self, classes: &mut Classes<'a, '_>, index: u16) -> Result<Type> {
        match self.file.pool.get(index) {
            Constant::Field { class, .. }
            | Constant::Method { class, .. }
            | Constant::InterfaceMethod { class, .. } => self.class(classes, class),
            _ => Err(wrong_kind(index, "a field or method")),
        }
    }

    /// The type of a field or a loadable constant.
    pub fn value(&mut self, classes: &mut Classes<'a, '_>, index: u16) -> Result<Type> {
        let class: &[u8] = match self.file.pool.get(index) {
            Constant::Integer(_) => return Ok(Type::Int),
            Constant::Float(_) => return Ok(Type::Float),
            Constant::Long(_) => return Ok(Type::Long),
            Constant::Double(_) => return Ok(Type::Double),
            Constant::String { .. } => b"java/lang/String",
            Constant::Class { .. } => b"java/lang/Class",
            Constant::MethodHandle { .. } => b"java/lang/invoke/MethodHandle",
            Constant::MethodType { .. } => b"java/lang/invoke/MethodType",
            _ => {
                let descriptor = self.descriptor_of(index)?;
                let text = self.file.pool.utf8(descriptor);
                let span = self.read(descriptor, |types| {
                    types.push(of_descriptor(classes, FieldType::new(text?)?)?);
                    Some(())
                })?;
                return Ok(self.types[span.start]);
            }
        };
        Ok(Type::class(classes.intern(class)))
    }

    /// The signature of a method or call-site entry.
    pub fn signature(&mut self, classes: &mut Classes<'a, '_>, index: u16) -> Result<Signature> {
        self.method_descriptor(classes, self.descriptor_of(index)?)
    }

    pub fn method_descriptor(&mut self, classes: &mut Classes<'a, '_>, index: u16) -> Result<Signature> {
        let text = self.file.pool.utf8(index);
        let span = self.read(index, |types| {
            let descriptor = MethodDescriptor::new(text?)?;
            for parameter in descriptor.parameters() {
                types.push(of_descriptor(classes, parameter)?);
            }
            let result = descriptor.result();
            types.push(if result.kind().is_some() { of_descriptor(classes, result)? } else { Type::Top });
            Some(())
        })?;
        let last = span.end - 1;
        Ok(Signature { parameters: span.start..last, result: Some(self.types[last]).filter(|&it| it != Type::Top) })
    }

    fn descriptor_of(&self, index: u16) -> Result<u16> {
        if let Constant::Field { name_and_type, .. }
        | Constant::Method { name_and_type, .. }
        | Constant::InterfaceMethod { name_and_type, .. }
        | Constant::Dynamic { name_and_type, .. }
        | Constant::InvokeDynamic { name_and_type, .. } = self.file.pool.get(index)
            && let Constant::NameAndType { descriptor, .. } = self.file.pool.get(name_and_type)
        {
            return Ok(descriptor);
        }
        Err(wrong_kind(index, "a member"))
    }

    /// The types of an entry. `parse` appends at least one, or fails.
    #[inline]
    fn read(&mut self, index: u16, parse: impl FnOnce(&mut Vec<Type>) -> Option<()>) -> Result<Range<usize>> {
        let span = self.spans.get_mut(usize::from(index)).ok_or_else(|| wrong_kind(index, "in the pool"))?;
        if span.1 == 0 {
            let start = self.types.len() as u32;
            parse(&mut self.types).ok_or_else(|| wrong_kind(index, "a fitting descriptor"))?;
            *span = (start, self.types.len() as u32);
        }
        Ok(span.0 as usize..span.1 as usize)
    }
}

impl Index<usize> for Constants<'_, '_> {
    type Output = Type;

    fn index(&self, position: usize) -> &Type {
        &self.types[position]
    }
}

fn of_descriptor<'a>(classes: &mut Classes<'a, '_>, descriptor: FieldType<'a>) -> Option<Type> {
    if descriptor.class_name().is_none() {
        return descriptor.kind().map(Type::of_kind);
    }
    let (dimensions, element) = descriptor.element();
    let element = element.class_name().map_or(Name::of_primitive(element.basic_type()), |name| classes.intern(name));
    Some(Type::Reference { dimensions: dimensions.try_into().ok()?, element })
}

#[cold]
pub(super) fn wrong_kind(index: u16, wanted: &str) -> Refusal {
    invalid(format_args!("constant {index} is not {wanted}"))
}
