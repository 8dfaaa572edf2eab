//! What Truffle's annotations say about the members of a class.

use std::sync::{Arc, Mutex};

use calix_classfile::{Annotation, Annotations, Constant, ConstantPool, ElementValue};
use calix_compiler::LoopExplosion;
use calix_runtime::{ClassRef, FieldRef, MethodRef};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// By the index of the field or method in its class.
#[derive(Default)]
pub(crate) struct Marks {
    fields: Vec<Option<u8>>,
    methods: Vec<MethodMarks>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MethodMarks {
    pub is_boundary: bool,
    pub explosion: Option<LoopExplosion>,
}

static BY_CLASS: Mutex<FxHashMap<ClassRef, Arc<Marks>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn forget_dead_classes() {
    BY_CLASS.lock().unwrap().retain(|class, _| !class.is_dead());
}

impl Marks {
    /// If the field is a constant to partial evaluation: to what depth the elements of its arrays are too.
    pub fn of_field(field: FieldRef) -> Option<u8> {
        *Marks::of(field.holder).fields.get(usize::from(field.index))?
    }

    pub fn of_method(method: MethodRef) -> MethodMarks {
        Marks::of(method.holder).methods.get(usize::from(method.index)).copied().unwrap_or_default()
    }

    fn of(class: ClassRef) -> Arc<Marks> {
        BY_CLASS.lock().unwrap().entry(class).or_insert_with(|| Arc::new(Marks::read(class))).clone()
    }

    fn read(class: ClassRef) -> Marks {
        if class.loader.is_boot() {
            return Marks::default();
        }
        let file = class.file();
        let fields = file.fields.iter().map(|field| constant_dimensions(&field.annotations, &file.pool)).collect();
        let methods = file.methods.iter().map(|method| method_marks(&method.annotations, &file.pool)).collect();
        Marks { fields, methods }
    }
}

fn constant_dimensions(annotations: &Annotations<'_>, pool: &ConstantPool<'_>) -> Option<u8> {
    annotations.iter(pool).find_map(|annotation| match name_in_truffle(&annotation)? {
        b"api/nodes/Node$Child;" => Some(0),
        b"api/nodes/Node$Children;" => Some(1),
        b"api/CompilerDirectives$CompilationFinal;" => Some(match annotation.element(b"dimensions") {
            Some(ElementValue::Constant(Constant::Integer(dimensions))) => u8::try_from(dimensions).unwrap_or(u8::MAX),
            _ => u8::MAX,
        }),
        _ => None,
    })
}

fn method_marks(annotations: &Annotations<'_>, pool: &ConstantPool<'_>) -> MethodMarks {
    let mut marks = MethodMarks::default();
    for annotation in annotations.iter(pool) {
        match name_in_truffle(&annotation).unwrap_or_default() {
            b"api/CompilerDirectives$TruffleBoundary;" | b"runtime/TruffleCallBoundary;" => marks.is_boundary = true,
            b"api/nodes/ExplodeLoop;" => {
                marks.explosion = Some(match annotation.element(b"kind") {
                    Some(ElementValue::Enum(b"FULL_UNROLL")) => LoopExplosion::Body,
                    Some(ElementValue::Enum(b"FULL_EXPLODE" | b"FULL_EXPLODE_UNTIL_RETURN")) => {
                        LoopExplosion::EveryPath
                    }
                    Some(ElementValue::Enum(b"MERGE_EXPLODE")) => LoopExplosion::Merge,
                    _ => LoopExplosion::UntilReturn,
                });
            }
            _ => {}
        }
    }
    marks
}

fn name_in_truffle<'a>(annotation: &Annotation<'a, '_>) -> Option<&'a [u8]> {
    annotation.descriptor.strip_prefix(b"Lcom/oracle/truffle/")
}
