//! `Unsafe`'s accesses to the heap. Those without an object may fault, which only the native method is ready for.

use calix_classfile::BasicType;
use calix_codegen::x86::abi::overflow_argument;
use calix_codegen::x86::*;

use super::unless_null;
use crate::x86::generator::load_value;

/// The arguments are the `Unsafe`, the object, the offset in two slots, and then the values.
const PLACE: Mem = Rsi.at(0).indexed(Rdx, 1);
const VALUE: Reg = R8;

#[derive(Clone, Copy)]
pub struct UnsafeAccess {
    operation: Operation,
    basic_type: BasicType,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Get,
    Put,
    PutVolatile,
    CompareAndSet,
    CompareAndExchange,
}

impl UnsafeAccess {
    /// What the native method with this name does.
    pub fn named(name: &str) -> Option<Self> {
        use Operation::*;
        let (name, put) = name.strip_suffix("Volatile").map_or((name, Put), |name| (name, PutVolatile));
        let prefixes =
            [("get", Get), ("put", put), ("compareAndSet", CompareAndSet), ("compareAndExchange", CompareAndExchange)];
        let (type_name, operation) =
            prefixes.into_iter().find_map(|(prefix, it)| Some((name.strip_prefix(prefix)?, it)))?;
        let primitive = BasicType::PRIMITIVES.into_iter().find(|it| it.name().eq_ignore_ascii_case(type_name));
        let basic_type = primitive.or((type_name == "Reference").then_some(BasicType::Reference))?;
        Some(Self { operation, basic_type })
    }

    pub fn emit(self, a: &mut Assembler, general: Label) {
        unless_null(a, Rsi, general);
        match self.operation {
            Operation::Get => self.get(a),
            Operation::Put | Operation::PutVolatile => self.put(a),
            Operation::CompareAndSet | Operation::CompareAndExchange => self.exchange(a),
        }
    }

    fn get(self, a: &mut Assembler) {
        load_value(a, self.basic_type, Rax, PLACE);
        if self.basic_type == BasicType::Boolean {
            a.test(S32, Rax, Rax);
            a.set(Cond::NotEqual, Rax);
        }
    }

    fn put(self, a: &mut Assembler) {
        match self.basic_type {
            BasicType::Reference => a.store_reference(PLACE, VALUE, R10),
            _ => a.mov(self.size(), PLACE, VALUE),
        }
        if self.operation == Operation::PutVolatile {
            a.full_fence();
        }
    }

    fn exchange(self, a: &mut Assembler) {
        let is_reference = self.basic_type == BasicType::Reference;
        if is_reference {
            a.compress(Rax, VALUE);
            a.compress(R9, R9);
        } else {
            a.mov(S64, Rax, VALUE);
        }
        if self.basic_type == BasicType::Long {
            a.mov(S64, R9, overflow_argument(6));
        }
        a.lock_cmpxchg(self.size(), PLACE, R9);
        if self.operation == Operation::CompareAndSet {
            a.set(Cond::Equal, Rax);
            a.movzx(S8, Rax, Rax);
        } else if is_reference {
            a.decompress(Rax, Rax);
        }
        if is_reference {
            a.mark_card(PLACE, R10);
        }
    }

    fn size(self) -> Size {
        Size::from_log2(self.basic_type.size_log2())
    }
}
