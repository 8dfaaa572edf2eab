//! Just enough of a runtime to run one method. Whenever the code stops, every object moves and the old memory is
//! spoiled; whatever a callee may overwrite, it does.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use calix_code::{
    ClassId, CompiledMethod, Convention, FieldId, Location, MethodId, Reason, Site, SiteKind, Stub, Target, Value,
    VirtualObject,
};
use calix_codegen::x86::{self, abi, *};
use calix_ir::{Callee, Heap, Kind, Object, Oracle, Type};
use calix_layout::{class, object, space, thread};

use crate::world::{self, CLASS_COUNT, INTERFACE, KINDS, PARAMETERS, RESULTS, World};

const STUBS: usize = space::CODE.start;
const METHOD: usize = STUBS + 0x1_0000;
const METHODS: usize = space::METADATA.start + 0x1_0000;
const THREAD: usize = METHODS + 0x1000;
const LOCKS: usize = THREAD + 0x1000;
/// Where the stack pointer of [`Machine::run`] waits for a deoptimization.
const LOCKER: u32 = 7;
const ESCAPE: u32 = LOCKS as u32 + 0x1000;
/// Small, so that allocations often take the slow path.
const BUFFER: usize = 400;
/// The two halves of the heap; they lie high, where a compressed reference has its sign bit set.
const HALVES: [usize; 2] = [0x5_0000_0000, 0x5_0100_0000];
const HALF_SIZE: usize = 0x100_0000;
const GARBAGE: u64 = 0xdead_beef_dead_bee8;

static DEOPTIMIZE: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug)]
pub enum Ending {
    Returned(i64),
    Threw(i64),
    Deoptimized(Reason, u32, Vec<i64>),
}

pub struct Machine {
    code: CompiledMethod,
    stubs: Vec<u32>,
    enter: u32,
    /// The half in use.
    half: usize,
    /// What the callees have logged.
    log: Heap,
    deoptimized: Option<Ending>,
}

/// What a stub has pushed.
#[repr(C)]
struct Saved {
    general: [u64; 16],
    floating: [u64; 16],
    carry: u64,
    return_address: u64,
}

fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the address is in the machine's mappings or on its stack, unless the test is failing.
    unsafe { (address as *const T).read_unaligned() }
}

fn write<T>(address: usize, value: T) {
    // SAFETY: as in `read`.
    unsafe { (address as *mut T).write_unaligned(value) }
}

fn bytes(range: Range<usize>) -> &'static mut [u8] {
    // SAFETY: as in `read`; each slice is dropped before its memory is used otherwise.
    unsafe { std::slice::from_raw_parts_mut(range.start as *mut u8, range.len()) }
}

fn in_thread(offset: i32) -> usize {
    THREAD + offset as usize
}

fn class_address(class: ClassId) -> usize {
    space::METADATA.start + class.index() * class::ALIGNMENT
}

fn class_at(address: usize) -> ClassId {
    ClassId(((address as u32 & object::CLASS_MASK) - space::METADATA.start as u32) / class::ALIGNMENT as u32)
}

fn size_of_object(class: ClassId, length: usize) -> usize {
    let array = world::element_of(class).map(|kind| kind.array_base() as usize + (length << kind.size_log2()));
    array.unwrap_or(world::INSTANCE_SIZE as usize).next_multiple_of(object::ALIGNMENT)
}

/// The address and the kind of each field or element.
fn cells(address: usize) -> Vec<(usize, Kind)> {
    let Some(kind) = world::element_of(class_at(read(address))) else {
        return (0..KINDS.len()).map(|field| (address + world::field_offset(field) as usize, KINDS[field])).collect();
    };
    let length = read::<u32>(address + object::ARRAY_LENGTH as usize) as usize;
    (0..length).map(|index| (address + kind.array_base() as usize + (index << kind.size_log2()), kind)).collect()
}

/// Setting up.
impl Machine {
    pub fn new() -> Self {
        let metadata = space::METADATA.start..ESCAPE as usize + 0x1000;
        for range in [space::CODE, space::CARDS, space::ROOTS, metadata, HALVES[0]..HALVES[1] + HALF_SIZE] {
            let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
            // SAFETY: it replaces no mapping.
            let address = unsafe { libc::mmap(range.start as _, range.len(), protection, flags, -1, 0) };
            assert_eq!(address as usize, range.start);
        }
        (0..CLASS_COUNT).map(ClassId).for_each(write_class);

        let mut a = Assembler::new();
        let (enter, escape) = entry(&mut a);
        let callee = stub(&mut a, None, escape);
        let stubs: Vec<_> = Stub::ALL.iter().map(|&kind| stub(&mut a, Some(kind), escape)).collect();
        let mut code = a.finish();
        code.relocate(STUBS as u32);
        bytes(STUBS..STUBS + code.bytes.len()).copy_from_slice(&code.bytes);
        let address = |label| STUBS as u32 + code.offset_of(label);
        (0..RESULTS.len()).for_each(|method| write(METHODS + 16 * method, u64::from(address(callee))));
        let stubs: Vec<_> = stubs.into_iter().map(address).collect();
        DEOPTIMIZE.store(stubs[Stub::Deoptimize as usize] as usize, Ordering::Relaxed);
        // SAFETY: zeros are a valid action, and the handler has the signature that the flag asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO);
            libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
        }
        let (code, log) = Default::default();
        Self { code, stubs, enter: address(enter), half: 0, log, deoptimized: None }
    }

    pub fn install(&mut self, mut code: CompiledMethod) {
        code.relocate(METHOD as u32, |target| match target {
            Target::Class(class) => class_address(class) as u32,
            Target::Method(method) => (METHODS + 16 * method.index()) as u32,
            Target::Root(object) => (space::ROOTS.start + 8 * object.index()) as u32,
            Target::Stub(stub) => self.stubs[stub as usize],
            Target::Code | Target::Address(_) => panic!("{target:?} cannot be saved"),
        });
        bytes(METHOD..METHOD + code.bytes.len()).copy_from_slice(&code.bytes);
        self.code = code;
    }

    /// Bit 0 of `stress` makes polls stop, and bit 1 leaves no room on the lock stack.
    pub fn run(&mut self, heap: &Heap, arguments: &[i64], stress: u32) -> (Ending, Heap) {
        self.log = Heap::default();
        write(in_thread(thread::ALLOCATION_TOP), HALVES[self.half]);
        write(in_thread(thread::POLL_LIMIT), if stress & 1 == 0 { 0 } else { usize::MAX });
        write(in_thread(thread::LOCK_TOP), LOCKS + 8);
        write(in_thread(thread::LOCKER), LOCKER);
        write(in_thread(thread::LOCK_END), if stress & 2 == 0 { ESCAPE as usize } else { 0 });
        let objects: Vec<_> = heap.objects.iter().map(|object| self.allocate(object.class, 0)).collect();
        for (index, (&address, object)) in objects.iter().zip(&heap.objects).enumerate() {
            write(space::ROOTS.start + 8 * index, address);
            for (field, &value) in &object.fields {
                write(cells(address)[field.index()].0, (objects[value as usize - 1] >> space::REFERENCE_SHIFT) as u32);
            }
        }
        let mut slot = 0;
        for ty in PARAMETERS {
            let value = if ty == Type::Ref { objects[arguments[slot] as usize - 1] as i64 } else { arguments[slot] };
            write(in_thread(thread::ARGUMENTS) + 8 * slot, soil(ty, value));
            slot += ty.slots();
        }
        write(ESCAPE as usize + 8, &raw mut *self);
        // SAFETY: `entry` made a function of this type.
        let enter: extern "C" fn() -> u128 = unsafe { std::mem::transmute(self.enter as usize) };
        let outcome = enter();
        let ending = self.deoptimized.take().unwrap_or_else(|| match outcome >> 64 & 1 {
            0 => Ending::Returned(outcome as i64),
            _ => Ending::Threw(self.number_of(outcome as usize)),
        });
        (ending, self.heap())
    }
}

/// Spoils the upper half of a 32-bit value.
fn soil(ty: Type, value: i64) -> u64 {
    if matches!(ty, Type::Int | Type::Float) { GARBAGE << 32 | u64::from(value as u32) } else { value as u64 }
}

/// The secondary table has two entries, and the interface is in the one that is probed last.
fn write_class(id: ClassId) {
    let record = class_address(id);
    let at = |offset: i32| record + offset as usize;
    let (element, table) = (world::element_of(id), at(class::VTABLE + 128));
    write(at(class::SIZE), element.map_or(world::INSTANCE_SIZE, Kind::array_base));
    write(at(class::ELEMENT_SIZE_LOG2), element.map_or(0, Kind::size_log2));
    write(at(class::LOCKERS), [LOCKER, class::SHARED, class::CROWDED, 0][id.index() % 4]);
    write(at(class::DEPTH), world::depth(id));
    write(at(class::COMPONENT), World.class_facts(id).component.map_or(0, class_address) as u32);
    for supertype in std::iter::successors(Some(id), |&class| World.class_facts(class).superclass) {
        write(at(class::SUPERS + 4 * i32::from(world::depth(supertype))), class_address(supertype) as u32);
    }
    (0..RESULTS.len()).for_each(|method| write(at(class::VTABLE) + 4 * method, (METHODS + 16 * method) as u32));
    write(at(class::SECONDARY_TABLE), [table as u32, 8, 8]);
    write(table, [0, 0, u32::MAX, 0]);
    if World.is_subtype(id, INTERFACE) {
        write(table, [class_address(INTERFACE) as u32, at(class::VTABLE) as u32]);
    }
}

/// A C function that calls the method, and gives its result and the carry flag; and a way out of it from any depth.
fn entry(a: &mut Assembler) -> (Label, Label) {
    let enter = a.here();
    abi::C_CALLEE_SAVED.into_iter().for_each(|register| a.push(register));
    a.push(Rax);
    a.mov(S64, Mem::absolute(ESCAPE), Rsp);
    a.mov(S32, abi::THREAD, THREAD as u32);
    (0..).zip(abi::ARGUMENTS).for_each(|(slot, register)| a.mov(S64, register, abi::overflow_argument(slot)));
    a.call(METHOD as u32);
    a.set(Cond::CARRY, Rdx);
    let escape = a.here();
    a.mov(S64, Rsp, Mem::absolute(ESCAPE));
    a.pop(Rcx);
    abi::C_CALLEE_SAVED.into_iter().rev().for_each(|register| a.pop(register));
    a.ret();
    (enter, escape)
}

/// `None` is the entry of every method.
fn stub(a: &mut Assembler, kind: Option<Stub>, escape: Label) -> Label {
    extern "C" fn multiply_add_floats(x: f32, y: f32, z: f32) -> f32 {
        x.mul_add(y, z)
    }
    extern "C" fn multiply_add_doubles(x: f64, y: f64, z: f64) -> f64 {
        x.mul_add(y, z)
    }
    let start = a.here();
    if kind.is_some_and(|kind| kind.convention() == Convention::Leaf) {
        let function = match kind {
            Some(Stub::FloatMultiplyAdd) => multiply_add_floats as *const (),
            Some(Stub::DoubleMultiplyAdd) => multiply_add_doubles as *const (),
            _ => world::remainder as *const (),
        };
        a.mov_constant(Rax, function as i64);
        a.push(Rax);
        a.call(Rax);
        a.pop(Rax);
        let lost = Reg::ALL.into_iter().filter(|register| *register != Rsp && !abi::C_CALLEE_SAVED.contains(register));
        lost.for_each(|register| a.mov_constant(register, GARBAGE as i64));
        (1..16).for_each(|number| a.bits_to_xmm(S64, Xmm(number), Rax));
        spoil_vectors(a);
        a.ret();
        return start;
    }
    let size = std::mem::offset_of!(Saved, return_address) as i32;
    let places = || (0..16).map(|n| (Reg::ALL[n], Rsp.at(8 * n as i32), Xmm(n as u8), Rsp.at(128 + 8 * n as i32)));
    a.sub(S64, Rsp, size);
    for (general, general_place, floating, floating_place) in places() {
        a.mov(S64, general_place, general);
        a.store_float(x86::Precision::Double, floating_place, floating);
    }
    a.mov(S64, Rdi, Mem::absolute(ESCAPE + 8));
    a.mov(S64, Rsi, Rsp);
    a.mov(S32, Rdx, kind.map_or(-1, |kind| kind as i32));
    a.mov_constant(Rax, on_stop as *const () as i64);
    a.call(Rax);
    if kind == Some(Stub::Deoptimize) {
        a.jump(escape);
    }
    for (general, general_place, floating, floating_place) in places() {
        a.mov(S64, general, general_place);
        a.load_float(x86::Precision::Double, floating, floating_place);
    }
    spoil_vectors(a);
    a.bt(S32, Rsp.at(256), 0);
    a.lea(S64, Rsp, Rsp.at(size));
    a.ret();
    start
}

/// Overwrites the registers that only vectors and masks use.
fn spoil_vectors(a: &mut Assembler) {
    if a.cpu() == Cpu::V4 {
        let garbage = a.vector_constant(&[0xdb; 64]);
        (16..32).for_each(|number| a.load_vector(Width::V512, Xmm(number), garbage));
        (0..8).for_each(|number| a.vector_unary(VectorOp::KMOVQ, Width::V128, Xmm(number), garbage));
    }
}

/// Makes the fault look like a call that returns to one past the faulting instruction's start.
extern "C" fn on_fault(_: i32, _: *mut libc::siginfo_t, context: &mut libc::ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    let pc = registers[libc::REG_RIP as usize];
    assert!(space::CODE.contains(&(pc as usize)), "the test itself faults");
    registers[libc::REG_RSP as usize] -= 8;
    write(registers[libc::REG_RSP as usize] as usize, pc + 1);
    registers[libc::REG_RIP as usize] = DEOPTIMIZE.load(Ordering::Relaxed) as i64;
}

extern "C" fn on_stop(machine: &mut Machine, saved: &mut Saved, stub: i32) {
    saved.carry = 0;
    machine.stop(saved, Stub::ALL.get(stub as usize).copied());
}

impl Saved {
    fn address_of(&mut self, location: Location) -> usize {
        match location {
            Location::Register(number) => &raw mut self.general[usize::from(number)] as usize,
            Location::FloatRegister(number) => &raw mut self.floating[usize::from(number)] as usize,
            Location::Slot(slot) => &raw mut *self as usize + size_of::<Self>() + 8 * slot as usize,
        }
    }
}

/// Running.
impl Machine {
    fn stop(&mut self, saved: &mut Saved, stub: Option<Stub>) {
        let argument = |index: usize| read::<usize>(in_thread(thread::STUB_ARGUMENTS) + 8 * index);
        match stub {
            Some(Stub::Deoptimize) => self.deoptimized = Some(self.frames(saved)),
            Some(Stub::Poll | Stub::EntryPoll) => self.collect(saved),
            Some(Stub::NewInstance | Stub::NewArray) => {
                self.collect(saved);
                let object = self.allocate(class_at(argument(0)), argument(1) as u32 as usize);
                write(in_thread(thread::STUB_RESULT), object);
            }
            Some(Stub::MonitorEnter) => {
                let (object, top) = (argument(0), read::<usize>(in_thread(thread::LOCK_TOP)));
                write(top, object | (read::<u32>(object) & object::LOCKED) as usize);
                write(object, read::<u32>(object) | object::LOCKED);
                write(in_thread(thread::LOCK_TOP), top + 8);
                self.collect(saved);
            }
            Some(other) => panic!("nothing should call {other}"),
            None => self.call(saved),
        }
    }

    fn call(&mut self, saved: &mut Saved) {
        let method = MethodId((saved.general[abi::METHOD as usize] as usize - METHODS) as u32 / 16);
        let mut slot = 0;
        let arguments = PARAMETERS.map(|ty| {
            let in_register = abi::ARGUMENTS.get(slot).map(|&register| saved.general[register as usize]);
            let bits = in_register.unwrap_or_else(|| read(in_thread(thread::ARGUMENTS) + 8 * slot));
            slot += ty.slots();
            if ty == Type::Ref { self.number_of(bits as usize) } else { bits as i64 }
        });
        for register in Reg::ALL.into_iter().filter(|&register| register != Rsp && register != abi::THREAD) {
            saved.general[register as usize] = GARBAGE;
        }
        saved.floating = [GARBAGE; 16];
        self.collect(saved);
        let outcome = world::call(&mut self.log, Callee::Direct(method), &arguments);
        saved.carry = outcome.is_err().into();
        saved.general[abi::RESULT as usize] = match (outcome, RESULTS[method.index()]) {
            (Ok(0), Type::Ref) => 0,
            (Err(number), _) | (Ok(number), Type::Ref) => self.objects()[number as usize - 1] as u64,
            (Ok(value), ty) => soil(ty, value),
        };
    }

    fn site(&self, saved: &Saved) -> Site<'_> {
        let (sites, offset) = (&self.code.sites, saved.return_address as u32 - METHOD as u32);
        sites.at_return(offset).or(sites.at_fault(offset - 1)).unwrap_or_else(|| panic!("no site is at {offset:x}"))
    }

    fn frames(&mut self, saved: &mut Saved) -> Ending {
        let site = self.site(saved);
        let SiteKind::Guard(why) = site.kind() else { panic!("the site is no guard") };
        let frames = site.frames().map(|frame| frame.values());
        let values =
            frames.flat_map(|frame| frame.locals.into_iter().chain(frame.locks.into_iter().map(|lock| lock.object)));
        let (values, objects, bci) =
            (Vec::from_iter(values), site.virtual_objects(), site.frames().next().unwrap().bci);
        let values = values.into_iter().map(|value| self.value(saved, &objects, value));
        Ending::Deoptimized(why.reason, bci, values.collect())
    }

    /// The virtual objects are arrays of primitives, and no two values name one.
    fn value(&mut self, saved: &mut Saved, objects: &[VirtualObject], value: Value) -> i64 {
        match value {
            Value::Dead | Value::Null => 0,
            Value::Constant(bits) => bits,
            Value::Lanes { slot, first, count } => {
                read::<i64>(saved.address_of(Location::Slot(slot))) >> first & (u64::MAX >> (64 - count)) as i64
            }
            Value::Object(object) => i64::from(object.0) + 1,
            Value::Primitive(location) => read(saved.address_of(location)),
            Value::Reference(location) => self.number_of(read(saved.address_of(location))),
            Value::Compressed(location) => {
                self.number_of(read::<usize>(saved.address_of(location)) << space::REFERENCE_SHIFT)
            }
            Value::Virtual(index) => {
                let object = &objects[index as usize];
                let array = self.allocate(object.class, object.length.unwrap() as usize);
                for field in &object.fields {
                    let (start, size) = (array + field.offset as usize, field.size.into());
                    let bits = self.value(saved, objects, field.value);
                    bytes(start..start + size).copy_from_slice(&bits.to_le_bytes()[..size]);
                }
                self.number_of(array)
            }
        }
    }

    fn allocate(&mut self, class: ClassId, length: usize) -> usize {
        let address = self.top();
        let top = address + size_of_object(class, length);
        self.start_buffer(address, top);
        write(address, class_address(class));
        if world::element_of(class).is_some() {
            write(address + object::ARRAY_LENGTH as usize, length as u32);
        }
        address
    }

    fn start_buffer(&mut self, clear_from: usize, top: usize) {
        bytes(clear_from..top + BUFFER).fill(0);
        write(in_thread(thread::ALLOCATION_TOP), [top, top + BUFFER]);
    }

    /// Moves all objects, dead ones too, to the other half.
    fn collect(&mut self, saved: &mut Saved) {
        let (from, to) = (HALVES[self.half]..self.top(), HALVES[1 - self.half]);
        let moved = |address: usize| match address {
            0 => 0,
            _ if from.contains(&address) => address - from.start + to,
            _ => panic!("{address:x} is no object"),
        };
        let update = |place: usize| write(place, moved(read(place)));
        let update_compressed = |place: usize| {
            write(
                place,
                (moved((read::<u32>(place) as usize) << space::REFERENCE_SHIFT) >> space::REFERENCE_SHIFT) as u32,
            );
        };
        for reference in self.site(saved).references() {
            let place = saved.address_of(reference.location);
            if reference.compressed { update_compressed(place) } else { update(place) }
        }
        (0..3).map(|root| space::ROOTS.start + 8 * root).chain(self.locks()).for_each(update);
        let cells = self.objects().into_iter().flat_map(cells);
        cells.filter(|cell| cell.1 == Kind::Ref).for_each(|cell| update_compressed(cell.0));
        bytes(to..to + from.len()).copy_from_slice(bytes(from.clone()));
        bytes(from.clone()).fill(0xee);
        self.half = 1 - self.half;
        self.start_buffer(to + from.len(), to + from.len());
    }

    fn top(&self) -> usize {
        read(in_thread(thread::ALLOCATION_TOP))
    }

    fn locks(&self) -> impl Iterator<Item = usize> + use<> {
        (LOCKS + 8..read(in_thread(thread::LOCK_TOP))).step_by(8)
    }

    /// In the order of allocation.
    fn objects(&self) -> Vec<usize> {
        let next = |&address: &usize| {
            let length = read::<u32>(address + object::ARRAY_LENGTH as usize) as usize;
            Some(address + size_of_object(class_at(read(address)), length)).filter(|&next| next < self.top())
        };
        std::iter::successors(Some(HALVES[self.half]), next).collect()
    }

    /// A reference as the evaluator holds it; a bad one gives -1.
    fn number_of(&self, address: usize) -> i64 {
        if address == 0 { 0 } else { self.objects().binary_search(&address).map_or(-1, |index| index as i64 + 1) }
    }

    fn heap(&self) -> Heap {
        let value = |(place, kind): (usize, Kind)| match kind {
            Kind::Boolean => read::<u8>(place).into(),
            Kind::Byte => read::<i8>(place).into(),
            Kind::Char => read::<u16>(place).into(),
            Kind::Short => read::<i16>(place).into(),
            Kind::Ref => self.number_of((read::<u32>(place) as usize) << space::REFERENCE_SHIFT),
            Kind::Long | Kind::Double => read(place),
            _ => read::<i32>(place).into(),
        };
        let object = |address| {
            let (class, values) = (class_at(read(address)), cells(address).into_iter().map(value));
            let is_locked = self.locks().any(|entry| read::<usize>(entry) == address);
            assert_eq!(read::<u32>(address) & object::LOCKED != 0, is_locked);
            match world::element_of(class) {
                Some(_) => Object { class, fields: BTreeMap::new(), elements: values.collect() },
                None => Object { class, fields: (0..).map(FieldId).zip(values).collect(), elements: Vec::new() },
            }
        };
        let locks = self.locks().map(|entry| self.number_of(read::<usize>(entry) & !thread::LOCK_REENTERED)).collect();
        Heap { objects: self.objects().into_iter().map(object).collect(), thread: self.log.thread.clone(), locks }
    }
}
