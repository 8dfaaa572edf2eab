//! The sequences of `docs/abi.md`, and Java's corners of arithmetic, for every tier.
//!
//! Any of them may change the flags. Temporaries must differ from each other and from the inputs, unless a comment
//! allows it. A class is a register or an immediate. A sequence that jumps to `slow` has changed only its outputs
//! and temporaries.

use std::mem::offset_of;

use calix_layout::class::SecondarySuper;
use calix_layout::{class, object, space, thread};

use super::abi::{self, METHOD};
use super::{Assembler, Cond, Cpu, Label, Mem, Operand, Precision, Rax, Rdx, Reg, Rsp, S8, S32, S64, Size, Xmm};

const SHIFT: u32 = space::REFERENCE_SHIFT;

/// References and barriers.
impl Assembler {
    /// The first instruction faults if the object is null. The registers may be the same.
    pub fn load_class(&mut self, class: Reg, object: Reg) {
        self.mov(S32, class, object.at(object::CLASS_WORD));
        self.and(S32, class, object::CLASS_MASK);
    }

    /// The registers may be the same.
    pub fn compress(&mut self, to: Reg, reference: Reg) {
        if to != reference && self.cpu() >= Cpu::V3 {
            // The bits that come around are zero, as objects are aligned.
            return self.rorx(S64, to, reference, SHIFT as u8);
        }
        if to != reference {
            self.mov(S64, to, reference);
        }
        self.shr(S64, to, SHIFT);
    }

    /// The upper half of `compressed` must be zero. The registers may be the same.
    pub fn decompress(&mut self, to: Reg, compressed: Reg) {
        if to == compressed {
            self.shl(S64, to, SHIFT);
        } else {
            self.lea(S64, to, Mem::absolute(0).indexed(compressed, 1 << SHIFT));
        }
    }

    /// Reads a field or an element, in the first instruction, and sets the zero flag if it is null.
    pub fn load_reference(&mut self, to: Reg, place: Mem) {
        self.mov(S32, to, place);
        self.shl(S64, to, SHIFT);
    }

    /// Writes a field or an element, with its barrier. `temp` may be `value`, but no part of `place`.
    pub fn store_reference(&mut self, place: Mem, value: Reg, temp: Reg) {
        debug_assert!(!place.uses(temp));
        self.compress(temp, value);
        self.mov(S32, place, temp);
        self.mark_card(place, temp);
    }

    /// The write barrier. `temp` may be part of `place`.
    pub fn mark_card(&mut self, place: Mem, temp: Reg) {
        self.lea(S64, temp, place);
        self.shr(S64, temp, space::CARD_SHIFT);
        self.dirty_card(temp);
    }

    /// Dirties the card with this number. One that is dirty is only read, so that processors can share its cache line.
    pub fn dirty_card(&mut self, number: Reg) {
        let card = number.at(space::CARDS.start as i32);
        self.cmp(S8, card, 0);
        self.rarely(Cond::Equal, |a| a.mov(S8, card, u32::from(space::CARD_DIRTY)));
    }
}

/// Allocation, polls and monitors.
impl Assembler {
    /// Makes an object of `size` bytes: an immediate, or a 64-bit register that may be `temp`.
    pub fn allocate(
        &mut self,
        object: Reg,
        class: impl Into<Operand>,
        size: impl Into<Operand>,
        temp: Reg,
        slow: Label,
    ) {
        self.mov(S64, object, abi::thread(thread::ALLOCATION_TOP));
        match size.into() {
            Operand::Imm(size) => self.lea(S64, temp, object.at(size.value)),
            Operand::Reg(size) => self.lea(S64, temp, object.at(0).indexed(size, 1)),
            Operand::Mem(size) => {
                self.mov(S32, temp, size);
                self.add(S64, temp, object);
            }
        }
        self.cmp(S64, temp, abi::thread(thread::ALLOCATION_END));
        self.jump_if(Cond::Above, slow);
        self.mov(S64, abi::thread(thread::ALLOCATION_TOP), temp);
        // The next buffer usually follows this one, and zeroing it then waits for no memory.
        self.prefetch(temp.at(space::LARGEST_BUFFER as i32));
        self.mov(S32, object.at(object::CLASS_WORD), class);
    }

    /// Makes an array of a 32-bit length. A negative length takes the slow path, as one above 2 GB does.
    pub fn allocate_array(
        &mut self,
        array: Reg,
        class: impl Into<Operand>,
        length: Reg,
        element_size_log2: u8,
        temp: Reg,
        slow: Label,
    ) {
        const SLACK: i32 = object::ALIGNMENT as i32 - 1;
        let base = object::ARRAY_BASE[usize::from(element_size_log2)];
        self.cmp(S32, length, (i32::MAX - base - SLACK) >> element_size_log2);
        self.jump_if(Cond::Above, slow);
        self.lea(S32, temp, Mem::of(base + SLACK).indexed(length, 1 << element_size_log2));
        self.and(S32, temp, !SLACK);
        self.allocate(array, class, temp, temp, slow);
        self.mov(S32, array.at(object::ARRAY_LENGTH), length);
    }

    /// Jumps if the thread is asked to stop or its stack is full.
    pub fn poll(&mut self, slow: Label) {
        self.cmp(S64, Rsp, abi::thread(thread::POLL_LIMIT));
        self.jump_if(Cond::Below, slow);
    }

    /// The object is not null. Its class says whether this and the exit need [atomic instructions](class::LOCKERS).
    pub fn enter_monitor(&mut self, object: Reg, [top, entry]: [Reg; 2], slow: Label) {
        const REENTERED: i32 = thread::LOCK_REENTERED as i32;
        let (header, taken, push) = (object.at(object::CLASS_WORD), self.label(), self.label());
        self.mov(S64, top, abi::thread(thread::LOCK_TOP));
        self.cmp(S64, top, abi::thread(thread::LOCK_END));
        self.jump_if(Cond::AboveOrEqual, slow);
        self.mov(S64, entry, top.at(-8));
        self.xor(S64, entry, object);
        self.cmp(S64, entry, REENTERED);
        self.lea(S64, entry, object.at(REENTERED));
        self.jump_if(Cond::BelowOrEqual, push);
        self.load_class(entry, object);
        self.mov(S32, entry, entry.at(class::LOCKERS));
        self.cmp(S32, entry, abi::thread(thread::LOCKER));
        let atomically = self.cold(|a| {
            a.cmp(S32, entry, class::SHARED as i32);
            a.jump_if(Cond::Below, slow);
            a.lock();
            a.bts(S32, header, object::LOCKED.trailing_zeros());
            a.jump_if(Cond::NO_CARRY, taken);
            a.jump(slow);
        });
        self.jump_if(Cond::NotEqual, atomically);
        self.mov(S32, entry, header);
        self.bts(S32, entry, object::LOCKED.trailing_zeros());
        self.jump_if(Cond::CARRY, slow);
        self.mov(S32, header, entry);
        self.bind(taken);
        self.mov(S64, entry, object);
        self.bind(push);
        self.mov(S64, top.at(0), entry);
        self.add(S64, top, 8);
        self.mov(S64, abi::thread(thread::LOCK_TOP), top);
    }

    /// The object is not null. `rax` is a temporary too.
    pub fn exit_monitor(&mut self, object: Reg, temp: Reg, slow: Label) {
        let (header, pop) = (object.at(object::CLASS_WORD), self.label());
        self.mov(S64, Rax, abi::thread(thread::LOCK_TOP));
        self.mov(S64, Rax, Rax.at(-8));
        self.xor(S64, Rax, object);
        self.cmp(S64, Rax, thread::LOCK_REENTERED as i32);
        self.jump_if(Cond::Above, slow);
        self.jump_if(Cond::Equal, pop);
        self.mov(S32, Rax, header);
        self.test(S8, Rax, object::CONTENDED);
        self.jump_if(!Cond::ZERO, slow);
        self.mov(S32, temp, Rax);
        self.and(S32, temp, object::CLASS_MASK);
        self.cmp(S32, temp.at(class::LOCKERS), class::CROWDED as i32);
        self.lea(S32, temp, Rax.at(-(object::LOCKED as i32)));
        let atomically = self.cold(|a| {
            a.lock_cmpxchg(S32, header, temp);
            a.jump_if(Cond::Equal, pop);
            a.jump(slow);
        });
        self.jump_if(Cond::Equal, atomically);
        self.mov(S32, header, temp);
        self.bind(pop);
        self.sub(S64, abi::thread(thread::LOCK_TOP), 8);
    }
}

/// Types and dispatch.
impl Assembler {
    /// Finds the address of the entry for `supertype` in the secondary table of `class`, or jumps to `missing`.
    pub fn find_secondary(&mut self, entry: Reg, class: Reg, supertype: impl Into<Operand>, missing: Label) {
        let supertype = supertype.into();
        let (table, mask) = (class.at(class::SECONDARY_TABLE), class.at(class::SECONDARY_MASK));
        let found = entry.at(offset_of!(SecondarySuper, class) as i32);
        self.mov(S32, entry, supertype.at(class::SECONDARY_HASH));
        let probe = self.here();
        self.and(S32, entry, mask);
        self.add(S32, entry, table);
        self.cmp(S32, found, supertype);
        let collision = self.cold(|a| {
            a.cmp(S32, found, 0);
            a.jump_if(Cond::Equal, missing);
            a.sub(S32, entry, table);
            a.add(S32, entry, size_of::<SecondarySuper>() as i32);
            a.jump(probe);
        });
        self.jump_if(Cond::NotEqual, collision);
    }

    /// Jumps to `no` unless `class` is a subtype of `supertype`, of which nothing need be known.
    pub fn check_subtype(&mut self, class: Reg, supertype: impl Into<Operand>, temp: Reg, no: Label) {
        let supertype = supertype.into();
        let (secondary, yes) = (self.label(), self.label());
        self.cmp(S32, class, supertype);
        self.jump_if(Cond::Equal, yes);
        self.movzx(S8, temp, supertype.at(class::DEPTH));
        self.cmp(S32, temp, u32::from(class::NOT_IN_SUPERS));
        self.jump_if(Cond::Equal, secondary);
        self.cmp(S32, class.at(class::SUPERS).indexed(temp, 4), supertype);
        self.jump_if(Cond::Equal, yes);
        self.jump(no);
        self.bind(secondary);
        self.find_secondary(temp, class, supertype, no);
        self.bind(yes);
    }

    /// Puts the method at an index of the virtual method table into [`METHOD`]. `class` may be that register.
    pub fn select_virtual(&mut self, class: Reg, index: impl Into<Operand>) {
        self.mov(S32, METHOD, element(class.at(class::VTABLE), index.into()));
    }

    /// Puts the method that `class` selects for an interface's method into [`METHOD`], which is no input.
    pub fn select_interface(
        &mut self,
        class: Reg,
        interface: impl Into<Operand>,
        index: impl Into<Operand>,
        missing: Label,
    ) {
        self.find_secondary(METHOD, class, interface, missing);
        self.mov(S32, METHOD, METHOD.at(offset_of!(SecondarySuper, methods) as i32));
        self.mov(S32, METHOD, element(METHOD.at(0), index.into()));
    }

    /// Calls the method in [`METHOD`].
    pub fn call_method(&mut self) {
        self.call(METHOD.at(calix_layout::method::ENTRY));
    }
}

/// An element of a table of 32-bit addresses.
fn element(table: Mem, index: Operand) -> Mem {
    match index {
        Operand::Imm(index) => table.plus(4 * index.value),
        Operand::Reg(index) => table.indexed(index, 4),
        Operand::Mem(_) => panic!("an index in memory must be loaded first"),
    }
}

/// Arithmetic.
impl Assembler {
    /// Divides `rax` by a divisor that is not zero, nor in `rax` or `rdx`. The quotient is left in `rax` and the
    /// remainder in `rdx`; the least integer divided by -1 wraps.
    pub fn divide(&mut self, size: Size, divisor: impl Into<Operand>) {
        let (divisor, done) = (divisor.into(), self.label());
        let negate = self.cold(|a| {
            a.neg(size, Rax);
            a.zero(Rdx);
            a.jump(done);
        });
        self.cmp(size, divisor, -1);
        self.jump_if(Cond::Equal, negate);
        self.extend_sign_into_rdx(size);
        self.idiv(size, divisor);
        self.bind(done);
    }

    /// Java's conversion, which saturates and turns NaN into zero.
    pub fn float_to_int(&mut self, size: Size, precision: Precision, to: Reg, from: Xmm) {
        self.truncate_float(size, precision, to, from);
        self.cmp(size, to, 1);
        self.rarely(Cond::Overflow, |a| {
            let done = a.label();
            a.zero(to);
            a.compare_floats(precision, from, from);
            a.jump_if(Cond::Parity, done);
            a.float_sign(precision, to, from);
            a.dec(size, to);
            a.btc(size, to, i32::from(size.bits() - 1));
            a.bind(done);
        });
    }

    /// `fcmpl` and its kin: -1, 0 or 1 as an `int`, and for a NaN 1 if `nan_is_greater` or else -1.
    pub fn order_floats(&mut self, precision: Precision, to: Reg, left: Xmm, right: Xmm, nan_is_greater: bool) {
        let (first, second) = if nan_is_greater { (right, left) } else { (left, right) };
        self.zero(to);
        self.compare_floats(precision, first, second);
        self.set(Cond::Above, to);
        self.sbb(S32, to, 0);
        if nan_is_greater {
            self.neg(S32, to);
        }
    }
}
