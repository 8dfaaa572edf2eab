//! Finds the indices of constants in an attribute that holds annotations (JVMS 4.7.16 to 4.7.22).

use crate::ClassFile;

/// The body of such an attribute.
#[derive(Clone, Copy)]
pub enum AnnotationBytes<'a> {
    Plain(&'a [u8]),
    OfParameters(&'a [u8]),
    OfTypes(&'a [u8]),
    Default(&'a [u8]),
}

#[derive(Clone, Copy)]
enum Item {
    Annotations,
    Annotation,
    TypeAnnotation,
    Element,
    Value,
}

impl<'a> AnnotationBytes<'a> {
    /// Those of the class, its members and its record components.
    pub fn all_of(file: &ClassFile<'a>) -> impl Iterator<Item = AnnotationBytes<'a>> {
        let of_members =
            file.fields.iter().map(|it| it.annotations).chain(file.methods.iter().map(|it| it.annotations));
        let of_components = file.record_components.iter().flatten().map(|it| it.annotations);
        let common = of_members.chain(of_components).chain([file.annotations]);
        let common = common.flat_map(|it| [it.visible.map(Self::Plain), it.visible_type.map(Self::OfTypes)]);
        let of_methods = file.methods.iter().flat_map(|it| {
            [it.parameter_annotations.map(Self::OfParameters), it.annotation_default.map(Self::Default)]
        });
        common.chain(of_methods).flatten()
    }

    pub fn body(self) -> &'a [u8] {
        let (Self::Plain(body) | Self::OfParameters(body) | Self::OfTypes(body) | Self::Default(body)) = self;
        body
    }

    /// The offset and the value of each index, as far as the body is well formed.
    pub fn constants(self) -> Vec<(usize, u16)> {
        let mut scan = Scan { body: self.body(), at: 0, found: Vec::new() };
        let _malformed = scan.run(self);
        scan.found
    }
}

struct Scan<'a> {
    body: &'a [u8],
    at: usize,
    found: Vec<(usize, u16)>,
}

impl Scan<'_> {
    fn run(&mut self, kind: AnnotationBytes<'_>) -> Option<()> {
        // Values nest without limit, so the lists that are under way are kept here and not on the stack.
        let mut lists = vec![match kind {
            AnnotationBytes::Plain(_) => (Item::Annotations, 1),
            AnnotationBytes::OfParameters(_) => (Item::Annotations, self.u8()?.into()),
            AnnotationBytes::OfTypes(_) => (Item::TypeAnnotation, self.u16()?),
            AnnotationBytes::Default(_) => (Item::Value, 1),
        }];
        while let Some((item, count)) = lists.pop() {
            if count > 0 {
                lists.extend([(item, count - 1), self.head(item)?]);
            }
        }
        Some(())
    }

    /// Reads the start of an item, and gives the list with which it ends.
    fn head(&mut self, item: Item) -> Option<(Item, u16)> {
        const NOTHING: (Item, u16) = (Item::Value, 0);
        Some(match item {
            Item::Annotations => (Item::Annotation, self.u16()?),
            Item::Annotation => self.constant().and_then(|()| Some((Item::Element, self.u16()?)))?,
            Item::TypeAnnotation => self.skip_target().map(|()| (Item::Annotation, 1))?,
            Item::Element => self.constant().map(|()| (Item::Value, 1))?,
            Item::Value => match self.u8()? {
                b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => {
                    self.constant().map(|()| NOTHING)?
                }
                b'e' => self.constant().and_then(|()| self.constant()).map(|()| NOTHING)?,
                b'@' => (Item::Annotation, 1),
                b'[' => (Item::Value, self.u16()?),
                _ => return None,
            },
        })
    }

    fn skip_target(&mut self) -> Option<()> {
        self.at += match self.u8()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
            0x47..=0x4b => 3,
            0x40 | 0x41 => 6 * usize::from(self.u16()?),
            _ => return None,
        };
        let path_length = self.u8()?;
        self.at += 2 * usize::from(path_length);
        Some(())
    }

    fn constant(&mut self) -> Option<()> {
        let constant = (self.at, self.u16()?);
        self.found.push(constant);
        Some(())
    }

    fn u8(&mut self) -> Option<u8> {
        self.at += 1;
        self.body.get(self.at - 1).copied()
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes([self.u8()?, self.u8()?]))
    }
}
