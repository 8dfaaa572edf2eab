//! Heap dumps in the HPROF format, which Eclipse's Memory Analyzer, VisualVM and IDEs read.
//!
//! A file is a series of records, each a tag, a time and a length before its body. Names, classes and stack traces
//! come first. Then *segments* hold the roots and the objects, as entries that have a tag but no length. Numbers are
//! big-endian. Everything is known by an id of eight bytes: an object by its address, a class by that of its mirror,
//! and a name by that of its symbol.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Instant, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::inspection::Inspection;
use crate::metadata::Field;
use crate::{BasicType, ClassRef, JavaFrame, Obj, Symbol, Thread, World, engine, well_known};

const MAGIC: &[u8] = b"JAVA PROFILE 1.0.2\0";
const ID_SIZE: usize = 8;
/// The serial number of the trace without frames, at which everything is said to have been allocated.
const NO_TRACE: u32 = 1;
/// A segment ends at the first entry past this size, and a longer array is cut to it. Together they fit a length.
const SEGMENT_SIZE: u64 = (1 << 31) - 1024;

#[derive(Clone, Copy)]
enum Record {
    Name = 0x01,
    Class = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

#[derive(Clone, Copy)]
enum Entry {
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
    OtherRoot = 0xff,
}

impl Thread {
    /// Writes the reachable objects to a file that does not exist yet, and says how that went.
    pub fn dump_heap(&mut self, path: &Path) -> io::Result<String> {
        let start = Instant::now();
        // The heap holds the program's secrets.
        let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        let written = self.inspect_heap("Heap Dump Initiated GC", |heap| {
            let mut dump = Dump { file: BufWriter::new(&file), size: 0, segment: None, failure: Ok(()) };
            dump.write_all(heap);
            dump.failure.and(dump.file.flush()).map(|()| dump.size)
        });
        let size = written.ok_or_else(|| io::Error::other("the thread is in a JNI critical section"))??;
        Ok(format!("Heap dump file created [{size} bytes in {:.3} secs]", start.elapsed().as_secs_f64()))
    }
}

struct Dump<'f> {
    file: BufWriter<&'f File>,
    size: u64,
    /// Where the body of the unfinished segment starts.
    segment: Option<u64>,
    /// Nothing is written after the first.
    failure: io::Result<()>,
}

impl Dump<'_> {
    fn write_all(&mut self, heap: &Inspection<'_>) {
        self.bytes(MAGIC);
        self.u32(ID_SIZE as u32);
        self.u64(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64);

        let (world, t) = (heap.0, heap.0.caller());
        let mut classes = Vec::new();
        heap.for_each_object(|object| classes.extend(class_described_by(object)));
        let stacks: Vec<_> = world.java_threads().map(|(thread, _)| thread.java_stack().frames()).collect();
        self.names(&classes, &stacks);
        for (serial, &class) in (1..).zip(&classes) {
            self.record(Record::Class, 8 + 2 * ID_SIZE);
            self.u32(serial);
            self.object_id(Some(class.mirror_object(t)));
            self.u32(NO_TRACE);
            self.name_id(class.name);
        }
        self.traces(&stacks, &classes.iter().copied().zip(1..).collect());

        classes.iter().for_each(|&class| self.class(t, class));
        self.roots(world);
        heap.for_each_object(|object| match object.class().component {
            Some(component) => self.array(t, object, component.basic_type),
            None if class_described_by(object).is_none() => self.instance(t, object),
            None => {}
        });
        self.end_segment();
        self.record(Record::End, 0);
    }

    fn names(&mut self, classes: &[ClassRef], stacks: &[Vec<JavaFrame>]) {
        let of_classes = classes.iter().flat_map(|class| [Some(class.name), class.source_file()]).flatten();
        let of_fields = classes.iter().flat_map(|class| class.fields.as_slice()).map(|field| field.name);
        let of_methods = stacks.iter().flatten().flat_map(|frame| [frame.method.name, frame.method.descriptor]);
        let all = of_classes.chain(of_fields).chain(of_methods).chain(mirror_references().map(bracketed));
        for name in all.collect::<FxHashSet<_>>() {
            self.record(Record::Name, ID_SIZE + name.len());
            self.name_id(name);
            self.bytes(&name);
        }
    }

    /// A thread and its trace have the same serial number.
    fn traces(&mut self, stacks: &[Vec<JavaFrame>], class_serials: &FxHashMap<ClassRef, u32>) {
        const UNKNOWN_LINE: i32 = -1;
        const NATIVE_LINE: i32 = -3;
        let mut frame_ids = 1..1;
        for (serial, frames) in (NO_TRACE..).zip([Vec::new()].iter().chain(stacks)) {
            frame_ids = frame_ids.end..frame_ids.end + frames.len() as u64;
            for (id, &JavaFrame { method, bci, .. }) in frame_ids.clone().zip(frames) {
                self.record(Record::Frame, 8 + 4 * ID_SIZE);
                self.u64(id);
                self.name_id(method.name);
                self.name_id(method.descriptor);
                self.name_id(method.holder.source_file().unwrap_or(method.holder.name));
                self.u32(class_serials[&method.holder]);
                let line = if method.is_native() { Some(NATIVE_LINE) } else { method.line_number(bci).map(i32::from) };
                self.u32(line.unwrap_or(UNKNOWN_LINE) as u32);
            }
            self.record(Record::Trace, 12 + frames.len() * ID_SIZE);
            [serial, serial, frames.len() as u32].into_iter().for_each(|number| self.u32(number));
            frame_ids.clone().for_each(|id| self.u64(id));
        }
    }

    fn roots(&mut self, world: &World<'_>) {
        const UNKNOWN_FRAME: u32 = u32::MAX;
        let mut seen = FxHashSet::from_iter([0]);
        for (serial, (thread, java)) in (NO_TRACE + 1..).zip(world.java_threads()) {
            let mut root = |entry, address: usize, last| {
                self.entry(entry, address);
                self.u32(serial);
                self.u32(last);
                seen.insert(address);
            };
            root(Entry::ThreadRoot, java.0.address(), serial);
            if thread.last_java_sp() != 0 {
                engine().visit_frame_roots(thread, &mut |&mut address| {
                    if address != 0 {
                        root(Entry::FrameRoot, address, UNKNOWN_FRAME);
                    }
                });
            }
        }
        world.visit_strong_roots(false, &mut |&mut address| {
            if seen.insert(address) {
                // SAFETY: a root holds an object.
                let class = unsafe { Obj::from_address(world.caller(), address) }.and_then(class_described_by);
                self.entry(if class.is_some() { Entry::ClassRoot } else { Entry::OtherRoot }, address);
            }
        });
    }

    /// The format has no place for the mirror's own fields, so they pass as static ones with names in brackets.
    fn class(&mut self, t: &Thread, class: ClassRef) {
        let (mirror, known) = (class.mirror_object(t), well_known());
        self.entry(Entry::Class, mirror.address());
        self.u32(NO_TRACE);
        let superclass = class.superclass.or(class.is_interface().then_some(known.object));
        self.object_id(superclass.map(|superclass| superclass.mirror_object(t)));
        let [loader, domain] = [known.class_class_loader, known.class_protection_domain].map(|at| mirror.get_ref(at));
        // The signers and two reserved ids are null.
        [loader, None, domain, None, None].into_iter().for_each(|object| self.object_id(object));
        self.u32(size_of_values(class));
        let constants = 0;
        self.u16(constants);

        let statics = class.fields.as_slice().iter().filter(|field| field.is_static()).map(|field| (field.name, field));
        let own = mirror_references().filter(|field| mirror.get_ref(field.offset).is_some());
        let statics: Vec<_> = statics.chain(own.map(|field| (bracketed(field), field))).take(u16::MAX.into()).collect();
        self.u16(statics.len() as u16);
        for (name, field) in statics {
            self.name_id(name);
            self.bytes(&[type_code(field.basic_type)]);
            self.value(mirror, field);
        }
        self.u16(instance_fields(class).count() as u16);
        for field in instance_fields(class) {
            self.name_id(field.name);
            self.bytes(&[type_code(field.basic_type)]);
        }
    }

    fn instance(&mut self, t: &Thread, object: Obj<'_>) {
        let class = object.class();
        self.entry(Entry::Instance, object.address());
        self.u32(NO_TRACE);
        self.object_id(Some(class.mirror_object(t)));
        self.u32(size_of_values(class));
        class.ancestry().flat_map(instance_fields).for_each(|field| self.value(object, field));
    }

    fn array(&mut self, t: &Thread, array: Obj<'_>, element: BasicType) {
        let holds_objects = element == BasicType::Reference;
        let length = array.length().min(SEGMENT_SIZE as usize / size_of_value(element));
        self.entry(if holds_objects { Entry::ObjectArray } else { Entry::PrimitiveArray }, array.address());
        self.u32(NO_TRACE);
        self.u32(length as u32);
        if holds_objects {
            self.object_id(Some(array.class().mirror_object(t)));
            return (0..length).for_each(|index| self.object_id(array.element(index)));
        }
        self.bytes(&[type_code(element)]);
        match element.size_log2() {
            0 => array.elements()[..length].iter().for_each(|value| self.bytes(&[value.get()])),
            1 => array.elements()[..length].iter().for_each(|value| self.u16(value.get())),
            2 => array.elements()[..length].iter().for_each(|value| self.u32(value.get())),
            _ => array.elements()[..length].iter().for_each(|value| self.u64(value.get())),
        }
    }

    fn value(&mut self, object: Obj<'_>, &Field { basic_type, offset, .. }: &Field) {
        match basic_type.size_log2() {
            _ if basic_type == BasicType::Reference => self.object_id(object.get_ref(offset)),
            0 => self.bytes(&[object.get(offset)]),
            1 => self.u16(object.get(offset)),
            2 => self.u32(object.get(offset)),
            _ => self.u64(object.get(offset)),
        }
    }

    fn record(&mut self, record: Record, length: usize) {
        let microseconds = 0;
        self.bytes(&[record as u8]);
        self.u32(microseconds);
        self.u32(length as u32);
    }

    /// Each entry starts with the address of an object.
    fn entry(&mut self, entry: Entry, address: usize) {
        if self.segment.is_none_or(|start| self.size - start > SEGMENT_SIZE) {
            self.end_segment();
            self.record(Record::Segment, 0);
            self.segment = Some(self.size);
        }
        self.bytes(&[entry as u8]);
        self.u64(address as u64);
    }

    fn end_segment(&mut self) {
        if let Some(start) = self.segment.take().filter(|_| self.failure.is_ok()) {
            let length = ((self.size - start) as u32).to_be_bytes();
            let place = start - length.len() as u64;
            self.failure = self.file.flush().and_then(|()| self.file.get_ref().write_all_at(&length, place));
        }
    }

    fn object_id(&mut self, object: Option<Obj<'_>>) {
        self.u64(Obj::address_of(object) as u64);
    }

    fn name_id(&mut self, name: Symbol) {
        self.u64(name.address().into());
    }

    fn u16(&mut self, number: u16) {
        self.bytes(&number.to_be_bytes());
    }

    fn u32(&mut self, number: u32) {
        self.bytes(&number.to_be_bytes());
    }

    fn u64(&mut self, number: u64) {
        self.bytes(&number.to_be_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        if self.failure.is_ok() {
            self.failure = self.file.write_all(bytes);
        }
    }
}

/// To the format, the mirror of a primitive type is a plain instance.
fn class_described_by(object: Obj<'_>) -> Option<ClassRef> {
    (object.class() == well_known().class).then(|| ClassRef::of_mirror(object)).filter(|class| !class.is_primitive())
}

fn instance_fields(class: ClassRef) -> impl Iterator<Item = &'static Field> {
    class.fields.as_slice().iter().filter(|field| !field.is_static())
}

fn mirror_references() -> impl Iterator<Item = &'static Field> {
    instance_fields(well_known().class).filter(|field| field.basic_type == BasicType::Reference)
}

fn bracketed(field: &Field) -> Symbol {
    Symbol::intern(format!("<{}>", field.name))
}

fn size_of_values(class: ClassRef) -> u32 {
    class.ancestry().flat_map(instance_fields).map(|field| size_of_value(field.basic_type) as u32).sum()
}

fn size_of_value(basic_type: BasicType) -> usize {
    if basic_type == BasicType::Reference { ID_SIZE } else { 1 << basic_type.size_log2() }
}

/// Primitive types have the codes of `newarray`.
fn type_code(basic_type: BasicType) -> u8 {
    if basic_type == BasicType::Reference { 2 } else { basic_type as u8 }
}
