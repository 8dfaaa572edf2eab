//! Writes a class file without the members that the analysis has not reached.
//!
//! The constant pool keeps its numbering, so code and annotations are copied as they are. A constant that nothing
//! uses any more becomes an empty string, which compresses to nothing.
//!
//! A method that overrides one which stays must stay too, or a call that the analysis has missed would run the wrong
//! code without a word. Only its declaration is left: as a native method that the image binds to an error, or as an
//! abstract one in an interface.

mod pool;
pub mod reflection;

use calix_classfile::bytecode::{Instruction, instructions};
use calix_classfile::{AccessFlags, Annotations, Code, Method};

use self::pool::Pool;
use crate::analysis::{Analysis, Class, Fact, MemberId, Signature, can_override};

/// What is left of a method.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Remains {
    All,
    Declaration,
    Nothing,
}

pub struct Shrunk {
    pub bytes: Vec<u8>,
    /// The members that are gone, or cannot run.
    pub removed: Vec<Signature>,
}

/// A class that will not be verified needs no stack maps.
pub fn shrink(analysis: &Analysis, class: &Class, is_verified: bool) -> Shrunk {
    let file = &class.file;
    let mut writer = Writer { pool: Pool::new(file), out: Vec::new(), removed: Vec::new(), class, is_verified };
    writer.words([file.access.bits()]);
    writer.constants([file.this_class, file.super_class]);
    writer.counted(file.interfaces.iter(), |writer, index| writer.constants([index]));

    let (fields, gone): (Vec<_>, Vec<_>) = class.fields().partition(|&field| analysis.holds(Fact::Accessed(field)));
    writer.removed.extend(gone.iter().map(|field| class.field_signature(field.index)));
    writer.counted(fields, Writer::field);

    let (start, mut count) = (writer.start_count(), 0);
    for method in class.methods() {
        count += u16::from(writer.method(method, remains(analysis, class, method)));
    }
    count += u16::from(reflection::add_helper(&mut writer));
    writer.set_count(start, count);
    writer.class_attributes();

    let header = [0xCAFE, 0xBABE, file.minor_version, file.major_version].map(u16::to_be_bytes);
    Shrunk { bytes: [header.as_flattened(), &writer.pool.finish(), &writer.out].concat(), removed: writer.removed }
}

fn remains(analysis: &Analysis, class: &Class, method: MemberId) -> Remains {
    let (access, signature) =
        (class.file.methods[usize::from(method.index)].access, class.method_signature(method.index));
    let is_declared = |method| analysis.holds(Fact::Declared(method));
    let hides = || analysis.program.supertypes(class).filter_map(|it| it.method(signature)).any(is_declared);
    // Constructors, and the static and private methods of interfaces, can be neither native nor abstract.
    let needs_code = signature.0.starts_with(b"<") || class.is_interface() && !can_override(access);
    if analysis.holds(Fact::Runs(method)) || access.is_abstract() && is_declared(method) {
        Remains::All
    } else if !needs_code && hides() {
        Remains::Declaration
    } else {
        Remains::Nothing
    }
}

/// The index into the constant pool that an instruction has.
pub fn operand(instruction: Instruction) -> Option<u16> {
    use Instruction::*;
    match instruction {
        LoadConstant { index, .. } | InvokeDynamic { index, .. } | NewMultiArray { index, .. } => Some(index),
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => Some(index),
        New(index) | NewObjectArray(index) | CheckCast(index) | InstanceOf(index) => Some(index),
        _ => None,
    }
}

/// Writes all that follows the constant pool, and notes which constants that needs.
struct Writer<'a> {
    class: &'a Class,
    is_verified: bool,
    pool: Pool<'a>,
    out: Vec<u8>,
    removed: Vec<Signature>,
}

/// A table of attributes that is being written.
struct Attributes<'w, 'a> {
    writer: &'w mut Writer<'a>,
    count: u16,
}

impl<'a> Writer<'a> {
    fn field(&mut self, field: MemberId) {
        let field = &self.class.file.fields[usize::from(field.index)];
        self.words([field.access.bits()]);
        self.constants([field.name, field.descriptor]);
        self.attributes(|table| {
            table.constant("ConstantValue", field.constant_value);
            table.common(field.signature, &field.annotations);
        });
    }

    /// Returns whether it wrote one.
    fn method(&mut self, id: MemberId, remains: Remains) -> bool {
        let method = &self.class.file.methods[usize::from(id.index)];
        if remains != Remains::All && !(remains == Remains::Declaration && method.access.is_abstract()) {
            self.removed.push(self.class.method_signature(id.index));
        }
        let access = match remains {
            Remains::Nothing => return false,
            Remains::Declaration if self.class.is_interface() => {
                (method.access - AccessFlags::STRICT) | AccessFlags::ABSTRACT
            }
            Remains::Declaration if !method.access.is_abstract() => method.access | AccessFlags::NATIVE,
            Remains::All | Remains::Declaration => method.access,
        };
        self.words([access.bits()]);
        self.constants([method.name, method.descriptor]);
        self.attributes(|table| {
            if remains == Remains::All {
                table.of_method(method)
            }
        });
        true
    }

    fn code(&mut self, method: &Method, code: &Code) {
        let patched = reflection::patch(self, method, code.bytes);
        let bytes = patched.as_deref().unwrap_or(code.bytes);
        instructions(bytes).flatten().filter_map(|it| operand(it.instruction)).for_each(|index| self.pool.keep(index));
        self.words([code.max_stack + u16::from(patched.is_some()), code.max_locals]);
        self.out.extend((bytes.len() as u32).to_be_bytes());
        self.out.extend(bytes);
        self.counted(code.handlers.iter(), |writer, handler| {
            writer.words([handler.start, handler.end, handler.target]);
            writer.constants([handler.catch_type]);
        });
        self.attributes(|table| {
            if let Some(frames) = code.stack_map.filter(|_| table.writer.is_verified) {
                table.writer.pool.keep_for_frames(frames);
                table.add("StackMapTable", |writer| writer.out.extend(frames));
            }
            table.list("LineNumberTable", code.line_numbers(), |writer, row| writer.words([row.start, row.line]));
            // The messages of `NullPointerException` have the names of variables. The JDK's are a fifth of its size.
            let is_jdk = table.writer.class.is_jdk;
            table.list("LocalVariableTable", code.local_variables().filter(|_| !is_jdk), |writer, row| {
                writer.words([row.start, row.length]);
                writer.constants([row.name, row.descriptor]);
                writer.words([row.slot]);
            });
        });
    }

    fn class_attributes(&mut self) {
        let file = &self.class.file;
        let constant = |writer: &mut Writer, index| writer.constants([index]);
        self.attributes(|table| {
            table.constant("SourceFile", file.source_file);
            table.common(file.signature, &file.annotations);
            table.constant("NestHost", file.nest_host);
            table.list("NestMembers", file.nest_members.iter(), constant);
            if let Some(subclasses) = file.permitted_subclasses {
                table.add("PermittedSubclasses", |writer| writer.counted(subclasses.iter(), constant));
            }
            if let Some(enclosing) = file.enclosing_method {
                table.add("EnclosingMethod", |writer| writer.constants([enclosing.class, enclosing.method]));
            }
            // The rows of other classes are for compilers.
            let own = file
                .inner_classes
                .iter()
                .filter(|row| [row.inner, row.outer].contains(&file.this_class) || row.outer == 0);
            table.list("InnerClasses", own, |writer, row| {
                writer.constants([row.inner, row.outer, row.name]);
                writer.words([row.access]);
            });
            if let Some(components) = &file.record_components {
                table.add("Record", |writer| {
                    writer.counted(components, |writer, component| {
                        writer.constants([component.name, component.descriptor]);
                        writer.attributes(|table| table.common(component.signature, &component.annotations));
                    })
                });
            }
            table.list("BootstrapMethods", table.writer.pool.bootstrap_methods(), |writer, bootstrap| {
                writer.words([bootstrap.method_handle]);
                writer.counted(bootstrap.arguments.iter(), |writer, index| writer.words([index]));
            });
        });
    }

    fn words<const COUNT: usize>(&mut self, words: [u16; COUNT]) {
        self.out.extend(words.map(u16::to_be_bytes).as_flattened());
    }

    fn constants<const COUNT: usize>(&mut self, indices: [u16; COUNT]) {
        indices.into_iter().for_each(|index| self.pool.keep(index));
        self.words(indices);
    }

    fn counted<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        let start = self.start_count();
        let count = items.into_iter().map(|item| each(self, item)).count();
        self.set_count(start, count as u16);
    }

    fn attributes(&mut self, fill: impl FnOnce(&mut Attributes<'_, 'a>)) {
        let start = self.start_count();
        let mut table = Attributes { writer: self, count: 0 };
        fill(&mut table);
        let count = table.count;
        self.set_count(start, count);
    }

    fn start_count(&mut self) -> usize {
        self.words([0]);
        self.out.len() - 2
    }

    fn set_count(&mut self, at: usize, count: u16) {
        self.out[at..at + 2].copy_from_slice(&count.to_be_bytes());
    }
}

impl<'a> Attributes<'_, 'a> {
    fn of_method(&mut self, method: &Method) {
        if let Some(code) = &method.code {
            self.add("Code", |writer| writer.code(method, code));
        }
        self.list("Exceptions", method.exceptions.iter(), |writer, index| writer.constants([index]));
        self.common(method.signature, &method.annotations);
        self.annotations("RuntimeVisibleParameterAnnotations", method.parameter_annotations);
        self.annotations("AnnotationDefault", method.annotation_default);
        if let Some(parameters) = method.parameters {
            self.add("MethodParameters", |writer| {
                writer.out.push(parameters.len() as u8);
                for parameter in parameters.iter() {
                    writer.constants([parameter.name]);
                    writer.words([parameter.access]);
                }
            });
        }
    }

    fn common(&mut self, signature: u16, annotations: &Annotations) {
        self.constant("Signature", signature);
        self.annotations("RuntimeVisibleAnnotations", annotations.visible);
        self.annotations("RuntimeVisibleTypeAnnotations", annotations.visible_type);
    }

    fn annotations(&mut self, name: &'static str, body: Option<&[u8]>) {
        if let Some(body) = body {
            self.writer.pool.keep_for_annotations(body);
            self.add(name, |writer| writer.out.extend(body));
        }
    }

    fn constant(&mut self, name: &'static str, index: u16) {
        if index != 0 {
            self.add(name, |writer| writer.constants([index]));
        }
    }

    fn list<T>(
        &mut self,
        name: &'static str,
        items: impl IntoIterator<Item = T>,
        each: impl FnMut(&mut Writer<'a>, T),
    ) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.add(name, |writer| writer.counted(items, each));
        }
    }

    fn add(&mut self, name: &'static str, body: impl FnOnce(&mut Writer<'a>)) {
        let name = self.writer.pool.utf8(name.as_bytes());
        self.writer.words([name, 0, 0]);
        let start = self.writer.out.len();
        body(self.writer);
        let length = (self.writer.out.len() - start) as u32;
        self.writer.out[start - 4..start].copy_from_slice(&length.to_be_bytes());
        self.count += 1;
    }
}
