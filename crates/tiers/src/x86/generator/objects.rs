//! Fields, arrays, allocation and type checks.

use calix_classfile::{BasicType, Kind};
use calix_codegen::x86::*;
use calix_layout::{class, object};
use calix_runtime::ClassRef;
use calix_runtime::metadata::{Class, ClassTraits};

use super::arithmetic::precision;
use super::stack::{Source, Value, local};
use super::{Generator, Tier, call_stub};
use crate::lower::program::{Dispatch, Link};
use crate::x86::offset;

/// Fields.
impl<T: Tier> Generator<'_, T> {
    pub(super) fn get_field(&mut self, basic_type: BasicType) {
        let link = self.link();
        let place = self.instance_field(link);
        self.push_loaded(basic_type, place);
    }

    pub(super) fn put_field(&mut self, basic_type: BasicType) {
        let link = self.link();
        let value = self.pop_to_store(basic_type);
        let place = self.instance_field(link);
        self.store_field(link, basic_type, place, value);
    }

    pub(super) fn get_static(&mut self, basic_type: BasicType) {
        let link = self.link();
        let place = self.static_field(link);
        self.push_loaded(basic_type, place);
    }

    pub(super) fn put_static(&mut self, basic_type: BasicType) {
        let link = self.link();
        let value = self.pop_to_store(basic_type);
        let place = self.static_field(link);
        self.store_field(link, basic_type, place, value);
    }

    fn instance_field(&mut self, link: Option<Link>) -> Mem {
        let object = self.pop_non_null();
        link.map(|link| object.at(link.low() as i32)).unwrap_or_else(|| {
            self.a.mov(S32, Rdx, Rax);
            object.at(0).indexed(Rdx, 1)
        })
    }

    fn static_field(&mut self, link: Option<Link>) -> Mem {
        if let Some(link) = link {
            self.a.mov(S64, Rdx, Mem::absolute(link.low()));
            return Rdx.at((link.high() & !Link::VOLATILE) as i32);
        }
        self.a.mov(S32, Rbx, Rax);
        self.a.mov(S64, Rdx, Rax);
        self.a.shr(S64, Rdx, 32);
        self.a.and(S32, Rdx, !Link::VOLATILE);
        self.a.add(S64, Rdx, Rbx.at(0));
        Rdx.at(0)
    }

    /// On this machine a volatile load is a plain one, and a volatile store needs a fence after it.
    fn store_field(&mut self, link: Option<Link>, basic_type: BasicType, place: Mem, value: Operand) {
        self.store_value(basic_type, place, value);
        match link {
            Some(link) if link.high() & Link::VOLATILE == 0 => {}
            Some(_) => self.a.full_fence(),
            None => {
                self.a.test(S64, Rax, Rax);
                self.a.rarely(Cond::Sign, Assembler::full_fence);
            }
        }
    }

    fn push_loaded(&mut self, basic_type: BasicType, place: Mem) {
        let kind = kind_of(basic_type);
        if let Some(precision) = precision(kind) {
            let register = self.take_float_register();
            self.a.load_float(precision, register, place);
            return self.push_as(kind, Value::Xmm(register));
        }
        let register = self.take_register();
        load_value(&mut self.a, basic_type, register, place);
        self.push_as(kind, Value::Reg(register));
    }

    /// Gives a register or an immediate.
    fn pop_to_store(&mut self, basic_type: BasicType) -> Operand {
        let mask = if basic_type == BasicType::Boolean { 1 } else { -1 };
        match self.pop(kind_of(basic_type)) {
            Source::Constant(bits) if i32::try_from(bits).is_ok() => (bits as i32 & mask).into(),
            other => {
                let register = self.in_register(other);
                if basic_type == BasicType::Boolean {
                    self.a.and(S32, register, mask);
                }
                register.into()
            }
        }
    }

    fn store_value(&mut self, basic_type: BasicType, place: Mem, value: Operand) {
        match value {
            Operand::Reg(reference) if basic_type == BasicType::Reference => {
                self.a.store_reference(place, reference, Rcx)
            }
            _ => self.a.mov(Size::from_log2(basic_type.size_log2()), place, value),
        }
    }
}

/// Arrays.
impl<T: Tier> Generator<'_, T> {
    pub(super) fn array_length(&mut self) {
        let array = self.pop_non_null();
        self.a.mov(S32, array, array.at(object::ARRAY_LENGTH));
        self.push(Value::Reg(array));
    }

    pub(super) fn array_load(&mut self, element: BasicType) {
        let (_, place) = self.pop_element(element);
        self.push_loaded(element, place);
    }

    pub(super) fn array_store(&mut self, element: BasicType) {
        let mut value = self.pop_to_store(element);
        let (array, place) = self.pop_element(element);
        if element == BasicType::Reference {
            self.a.mov(S64, Rax, array);
            self.a.mov(S64, Rbx, value);
            call_stub(&mut self.a, &self.tier, self.stubs.check_store);
        } else if element == BasicType::Byte && value != 0.into() && value != 1.into() {
            self.a.mov(S32, Rbx, value);
            value = Rbx.into();
            self.a.load_class(Rax, array);
            self.a.mov(S32, Rax, Rax.at(class::COMPONENT));
            self.a.cmp(S8, Rax.at(offset!(Class, basic_type)), BasicType::Boolean as i32);
            self.a.rarely(Cond::Equal, |a| a.and(S32, Rbx, 1));
        }
        self.store_value(element, place, value);
    }

    /// Pops an index and an array, checks both, and gives the array and the element's place.
    fn pop_element(&mut self, element: BasicType) -> (Reg, Mem) {
        const NEAR: i64 = 1 << 24;
        let index = match self.pop(Kind::Int) {
            Source::Constant(index @ 0..NEAR) => Err(index as i32),
            Source::Mem(place) => {
                let index = self.take_register();
                self.a.mov(S32, index, place);
                Ok(index)
            }
            other => {
                let index = self.in_register(other);
                self.a.mov(S32, index, index);
                Ok(index)
            }
        };
        let array = self.pop_non_null();
        let (length, size_log2) = (array.at(object::ARRAY_LENGTH), element.size_log2());
        let operand = index.map_or_else(Operand::from, Operand::from);
        self.a.cmp(S32, length, operand);
        self.throw_if(Cond::BelowOrEqual, self.stubs.out_of_bounds, |a| {
            a.mov(S32, Rdx, operand);
            a.mov(S32, Rcx, length);
        });
        let first = array.at(object::ARRAY_BASE[usize::from(size_log2)]);
        (array, index.map_or_else(|known| first.plus(known << size_log2), |index| first.indexed(index, 1 << size_log2)))
    }
}

/// Allocation.
impl<T: Tier> Generator<'_, T> {
    pub(super) fn new_instance(&mut self) {
        let done = self.a.label();
        let slow = self.slow_path(self.stubs.new_instance, done);
        match self.known_class() {
            Some(class) => self.a.allocate(Rax, class.address(), class.shape.size, Rcx, slow),
            None => {
                self.load_linked_class(slow);
                self.a.allocate(Rax, Rbx, Rbx.at(class::SIZE), Rcx, slow);
            }
        }
        self.a.bind(done);
        self.push_copy(Kind::Reference, Rax);
    }

    pub(super) fn new_array(&mut self, element: BasicType) {
        let done = self.a.label();
        let slow = self.slow_path(self.stubs.new_array, done);
        let class = self.known_class().map(|class| class.address().into()).unwrap_or_else(|| {
            self.load_linked_class(slow);
            Operand::Reg(Rbx)
        });
        self.pop(Kind::Int).load(&mut self.a, Rdx);
        self.a.allocate_array(Rax, class, Rdx, element.size_log2(), Rcx, slow);
        self.a.bind(done);
        self.push_copy(Kind::Reference, Rax);
    }

    pub(super) fn new_multi_array(&mut self) {
        self.flush();
        call_stub(&mut self.a, &self.tier, self.stubs.new_multi_array);
        if let Some(site) = self.tier.site() {
            self.stack.reset(usize::from(site.depth - site.operand));
        }
        T::take_result(self);
    }

    pub(super) fn register_finalizer(&mut self) {
        let done = self.a.label();
        let slow = self.slow_path(self.stubs.register_finalizer, done);
        self.a.mov(S64, Rax, local(0));
        jump_if_finalizable(&mut self.a, Rax, slow);
        self.a.bind(done);
    }

    fn known_class(&self) -> Option<ClassRef> {
        // SAFETY: the sites that ask are linked to a class.
        self.known_link().map(|link| unsafe { ClassRef::from_address(link.low()) })
    }

    fn load_linked_class(&mut self, unlinked: Label) {
        self.a.mov(S32, Rbx, self.field(Link::OFFSET as i32));
        self.a.test(S32, Rbx, Rbx);
        self.a.jump_if(Cond::ZERO, unlinked);
    }
}

/// Type checks.
impl<T: Tier> Generator<'_, T> {
    pub(super) fn check_cast(&mut self) {
        let done = self.a.label();
        self.check_type(done);
        self.throw_if(Cond::ZERO, self.stubs.class_cast, |a| a.mov(S32, Rdx, Rax));
        self.a.bind(done);
    }

    pub(super) fn instance_of(&mut self) {
        // Null is its own answer.
        let (object, done) = (self.peek_register(), self.a.label());
        self.check_type(done);
        self.a.mov(S32, object, Rbx);
        self.a.bind(done);
    }

    /// Goes to `null` if the top of the stack is null. Else leaves its class in `rax`, and the answer in `rbx` and the flags.
    fn check_type(&mut self, null: Label) {
        let nulls = self.field(offset!(Dispatch, types.nulls));
        let count_null = |a: &mut Assembler| {
            a.inc(S32, nulls);
            a.jump(null);
        };
        let null = if self.profiles { self.a.cold(count_null) } else { null };
        let object = self.peek();
        object.load(&mut self.a, Rax);
        self.a.test(S64, Rax, Rax);
        self.a.jump_if(Cond::ZERO, null);
        if self.link().is_none() {
            object.load(&mut self.a, Rax);
        }
        let decided = self.a.label();
        let miss = self.miss(self.stubs.check_type, decided);
        self.probe_cache(Rax, miss);
        self.a.bind(decided);
        self.a.shr(S64, Rbx, 32);
    }

    /// Loads the object's class into `rax` and the site's cache into `rbx`, and goes to `miss` unless they agree.
    pub(super) fn probe_cache(&mut self, object: Reg, miss: Label) {
        self.a.load_class(Rax, object);
        self.a.mov(S64, Rbx, self.field(offset!(Dispatch, cache)));
        self.a.cmp(S32, Rbx, Rax);
        self.a.jump_if(Cond::NotEqual, miss);
        self.count(offset!(Dispatch, types.counts));
    }
}

/// Reads a field or an element as a slot holds it.
pub fn load_value(a: &mut Assembler, basic_type: BasicType, to: Reg, place: Mem) {
    let size = Size::from_log2(basic_type.size_log2());
    match basic_type {
        BasicType::Reference => a.load_reference(to, place),
        BasicType::Byte | BasicType::Short => a.movsx(S32, size, to, place),
        _ => a.movzx(size, to, place),
    }
}

/// `rax` is lost.
pub fn jump_if_finalizable(a: &mut Assembler, object: Reg, target: Label) {
    a.load_class(Rax, object);
    a.test(S32, Rax.at(offset!(Class, traits)), u32::from(ClassTraits::FINALIZER.bits()));
    a.jump_if(Cond::NOT_ZERO, target);
}

fn kind_of(basic_type: BasicType) -> Kind {
    basic_type.kind().expect("no field or element is void")
}
