//! The static finals whose values can be read off their class file.
//!
//! One pass over the class's initializer follows literals on the operand stack, within straight code. Whatever comes
//! from a local, a field, a call or a merge is unknown. An answer also holds the field's actual value against the
//! literal, since `Unsafe` and JNI can write any field.

use calix_classfile::analysis::StackEffect;
use calix_classfile::bytecode::{Instruction, instructions};
use calix_ir::Constant;
use calix_runtime::linking::{self, FieldAccess};
use calix_runtime::{ClassRef, FieldRef, MethodRef};
use rustc_hash::FxHashSet;

/// The methods of either `Unsafe` that tell how objects are laid out.
const LAYOUT_QUERIES: [&str; 4] = ["objectFieldOffset", "staticFieldOffset", "arrayBaseOffset", "arrayIndexScale"];

/// Each store to a static field of one class.
pub(super) struct Literals(Vec<(FieldRef, Origin)>);

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Unknown,
    Literal(Constant),
    Layout,
    /// A new array with this literal length.
    Array(i32),
}

impl Literals {
    pub fn of(class: ClassRef) -> Self {
        let preset = class.fields.pointers().filter(|field| field.is_static() && field.constant_value != 0);
        let mut stores: Vec<_> = preset.map(|field| (field, pool_literal(class, field.constant_value))).collect();
        for initializer in class.methods.pointers().filter(|method| method.is_class_initializer()) {
            if scan(initializer, &mut stores).is_none() {
                stores.clear();
            }
        }
        Self(stores)
    }

    pub fn has_value(&self, field: FieldRef, value: Constant) -> bool {
        self.is_stored(field, |origin| origin == Origin::Literal(value) || origin == Origin::Layout)
    }

    pub fn has_length(&self, field: FieldRef, length: i32) -> bool {
        self.is_stored(field, |origin| origin == Origin::Array(length))
    }

    fn is_stored(&self, field: FieldRef, fits: impl Fn(Origin) -> bool) -> bool {
        let origins = || self.0.iter().filter(|store| store.0 == field).map(|store| store.1);
        origins().all(|origin| origin != Origin::Unknown) && origins().any(fits)
    }
}

fn scan(initializer: MethodRef, stores: &mut Vec<(FieldRef, Origin)>) -> Option<()> {
    let (body, class) = (initializer.bytecode()?, initializer.holder);
    let mut merges: FxHashSet<u32> = body.handlers.iter().map(|handler| handler.target.into()).collect();
    instructions(body.code).flatten().for_each(|it| it.instruction.for_each_target(|to| _ = merges.insert(to)));
    // The known top of the stack, by slots.
    let mut stack = Vec::new();
    for decoded in instructions(body.code) {
        let decoded = decoded.ok()?;
        if merges.contains(&decoded.bci) {
            stack.clear();
        }
        let effect = StackEffect::of(&decoded.instruction, &class.pool)?;
        let mut popped: Vec<_> = (0..effect.pops).map(|_| stack.pop().unwrap_or(Origin::Unknown)).collect();
        popped.reverse();
        match decoded.instruction {
            Instruction::Shuffle(shuffle) => stack.extend(shuffle.pattern().1.iter().map(|&index| popped[index])),
            Instruction::PutStatic(index) => {
                let field = linking::resolved_field(initializer, index, FieldAccess::PutStatic);
                stores.extend(field.zip(popped.first().copied()));
            }
            other => stack.extend(std::iter::repeat_n(result_of(class, other, &popped), effect.pushes.into())),
        }
    }
    Some(())
}

fn result_of(class: ClassRef, instruction: Instruction, operands: &[Origin]) -> Origin {
    match (instruction, operands) {
        (Instruction::Int(value), _) => Origin::Literal(Constant::Int(value)),
        (Instruction::Long(value), _) => Origin::Literal(Constant::Long(value)),
        (Instruction::Float(value), _) => Origin::Literal(Constant::Float(value)),
        (Instruction::Double(value), _) => Origin::Literal(Constant::Double(value)),
        (Instruction::LoadConstant { index, .. }, _) => pool_literal(class, index),
        (Instruction::NewPrimitiveArray(_) | Instruction::NewObjectArray(_), &[Origin::Literal(Constant::Int(n))]) => {
            Origin::Array(n)
        }
        (Instruction::Convert { .. }, [Origin::Layout, ..]) => Origin::Layout,
        (Instruction::Invoke(_, index), _) => {
            let (holder, (name, _)) =
                (class.pool.class_name(class.pool.member_class_index(index)), class.pool.name_and_descriptor(index));
            let is_unsafe = holder == "jdk/internal/misc/Unsafe" || holder == "sun/misc/Unsafe";
            if is_unsafe && LAYOUT_QUERIES.iter().any(|&query| name == query) {
                Origin::Layout
            } else {
                Origin::Unknown
            }
        }
        _ => Origin::Unknown,
    }
}

fn pool_literal(class: ClassRef, index: u16) -> Origin {
    use calix_classfile::Constant as Entry;
    Origin::Literal(match class.pool.get(index) {
        Entry::Integer(value) => Constant::Int(value),
        Entry::Long(value) => Constant::Long(value),
        Entry::Float(bits) => Constant::Float(f32::from_bits(bits)),
        Entry::Double(bits) => Constant::Double(f64::from_bits(bits)),
        _ => return Origin::Unknown,
    })
}
