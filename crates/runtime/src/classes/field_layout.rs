//! Where fields go.
//!
//! Fields are placed largest first, each in the first gap that fits, gaps in superclasses included. The collector reads
//! a bit map, so references need not be neighbours. Static fields follow the instance fields of the mirror.

use std::cmp::Reverse;
use std::sync::OnceLock;

use calix_classfile::{BasicType, VmAnnotations};
use calix_layout::class::{MirrorExtent, Shape, ShapeKind};
use calix_layout::object::{ALIGNMENT, HEADER_SIZE};

use super::build::{Blueprint, field_type};
use crate::metadata::Slice;
use crate::{Symbol, carried};

/// The fields that the VM adds to classes of the JDK. Java code cannot see them.
const INJECTED: &[(&str, &str, BasicType)] = &[
    ("java/lang/Class", MIRROR_EXTENT, BasicType::Long),
    ("java/lang/Class", "vm.class", BasicType::Int),
    ("java/lang/ClassLoader", "vm.loader", BasicType::Int),
    ("java/lang/Module", "vm.module", BasicType::Int),
    ("java/lang/invoke/MemberName", "vm.target", BasicType::Int),
    ("java/lang/invoke/MemberName", "vm.dispatch", BasicType::Int),
    ("java/lang/invoke/ResolvedMethodName", "vm.target", BasicType::Int),
    ("jdk/internal/vm/Continuation", "vm.id", BasicType::Long),
    ("jdk/internal/vm/Continuation", "vm.monitors", BasicType::Reference),
    ("jdk/internal/vm/Continuation", "vm.monitor", BasicType::Reference),
    ("jdk/internal/vm/Continuation", "vm.isInWait", BasicType::Boolean),
    ("jdk/internal/vm/Continuation", "vm.place", BasicType::Byte),
    ("jdk/internal/vm/Continuation", "vm.guestLocals", BasicType::Reference),
    ("jdk/internal/vm/Continuation", "vm.guestWork", BasicType::Boolean),
    ("jdk/internal/vm/StackChunk", "vm.words", BasicType::Reference),
    ("jdk/internal/vm/StackChunk", "vm.references", BasicType::Reference),
];

const MIRROR_EXTENT: &str = "vm.extent";

/// What `@Contended` keeps free on each side: two cache lines, because they are fetched in pairs.
const CONTENTION_PADDING: u32 = 128;

const REFERENCE_SIZE: u32 = 1 << calix_layout::object::REFERENCE_SIZE_LOG2;

carried! {
    /// The size of a `Class` without static fields. No class that is loaded before it has any.
    static MIRROR_SIZE: OnceLock<u32> = OnceLock::new();
}

pub(super) struct FieldLayout {
    /// By the field's position in the class file. Those of injected fields follow.
    pub offsets: Vec<u32>,
    pub injected: Slice<(Symbol, u32)>,
    pub shape: Shape,
    pub gaps: Slice<(u32, u32)>,
    pub mirror_extent: MirrorExtent,
}

struct Request {
    position: usize,
    basic_type: BasicType,
    is_static: bool,
    /// Fields with the same key are padded together.
    contention: Option<usize>,
}

pub(super) fn compute(blueprint: &Blueprint) -> FieldLayout {
    let Blueprint { file, name, loader, arena, superclass, .. } = *blueprint;
    let injected: Vec<_> = INJECTED.iter().filter(|(holder, ..)| loader.is_boot() && name == *holder).collect();
    let mut requests = requests(blueprint, injected.iter().map(|(.., basic_type)| *basic_type));
    let mut offsets = vec![0; requests.len()];
    requests.sort_by_key(|request| (request.contention, Reverse(request.basic_type.size_log2())));
    let (statics, instance): (Vec<_>, Vec<_>) = requests.into_iter().partition(|request| request.is_static);

    let mut space = superclass.map_or(Space::from(HEADER_SIZE as u32), |superclass| Space(superclass.gaps.to_vec()));
    place_instance_fields(&mut space, &instance, file.annotations.vm.contains(VmAnnotations::CONTENDED), &mut offsets);
    let injected = injected
        .iter()
        .zip(&offsets[file.fields.len()..])
        .map(|((_, name, _), &offset)| (Symbol::intern(name), offset));
    let injected = arena.collect(injected);

    let mut shape = inherited_shape(blueprint, &offsets, &injected);
    shape.size = space.aligned_end();
    let references = instance.iter().filter(|request| request.basic_type == BasicType::Reference);
    add_references(blueprint, &mut shape, references.map(|request| offsets[request.position]));
    if shape.kind == ShapeKind::Mirror {
        MIRROR_SIZE.get_or_init(|| shape.size);
    }
    let mirror_extent = place_static_fields(&statics, &mut offsets);
    FieldLayout { offsets, injected, shape, gaps: arena.copy(&space.0), mirror_extent }
}

fn requests(blueprint: &Blueprint, injected: impl Iterator<Item = BasicType>) -> Vec<Request> {
    let fields = &blueprint.file.fields;
    let declared = fields.iter().enumerate().map(|(position, field)| Request {
        position,
        basic_type: field_type(blueprint.pool, field),
        is_static: field.access.is_static(),
        contention: field.annotations.vm.contains(VmAnnotations::CONTENDED).then(|| {
            match field.annotations.contention_group {
                0 => position,
                group => fields.len() + usize::from(group),
            }
        }),
    });
    let injected = (fields.len()..).zip(injected);
    declared
        .chain(injected.map(|(position, basic_type)| Request {
            position,
            basic_type,
            is_static: false,
            contention: None,
        }))
        .collect()
}

fn place_instance_fields(space: &mut Space, requests: &[Request], is_class_contended: bool, offsets: &mut [u32]) {
    if is_class_contended {
        space.pad();
    }
    let mut group = None;
    for request in requests {
        if request.contention != group {
            group = request.contention;
            space.pad();
        }
        offsets[request.position] = space.take(request.basic_type);
    }
    if is_class_contended || group.is_some() {
        space.pad();
    }
}

/// The size in the result leaves out the mirror's instance fields, which the first classes cannot know.
fn place_static_fields(requests: &[Request], offsets: &mut [u32]) -> MirrorExtent {
    if requests.is_empty() {
        return MirrorExtent { size: 0, static_references: 0 };
    }
    let start = *MIRROR_SIZE.get().expect("no class with static fields is loaded before Class");
    let mut space = Space::from(start);
    let (references, primitives): (Vec<_>, Vec<_>) =
        requests.iter().partition(|request| request.basic_type == BasicType::Reference);
    for request in references.iter().chain(&primitives) {
        offsets[request.position] = space.take(request.basic_type);
    }
    MirrorExtent { size: space.aligned_end() - start, static_references: references.len() as u32 }
}

/// The superclass's shape, adapted if this is one of the classes that the collector treats specially.
fn inherited_shape(blueprint: &Blueprint, offsets: &[u32], injected: &[(Symbol, u32)]) -> Shape {
    let mut shape = blueprint.superclass.map_or(empty_shape(ShapeKind::Instance), |superclass| superclass.shape);
    match blueprint.name.as_bytes() {
        _ if !blueprint.loader.is_boot() => {}
        b"java/lang/Class" => {
            shape.kind = ShapeKind::Mirror;
            shape.special_offset =
                injected.iter().find(|(name, _)| *name == MIRROR_EXTENT).expect("it is injected").1 as u16;
        }
        b"java/lang/ref/Reference" => {
            let referent =
                blueprint.file.fields.iter().position(|field| blueprint.pool.utf8(field.name) == b"referent");
            shape.special_offset = offsets[referent.expect("a Reference has a referent")] as u16;
        }
        b"java/lang/ref/SoftReference" => shape.kind = ShapeKind::SoftReference,
        b"java/lang/ref/WeakReference" => shape.kind = ShapeKind::WeakReference,
        b"java/lang/ref/FinalReference" => shape.kind = ShapeKind::FinalReference,
        b"java/lang/ref/PhantomReference" => shape.kind = ShapeKind::PhantomReference,
        _ => {}
    }
    shape
}

pub(super) fn empty_shape(kind: ShapeKind) -> Shape {
    Shape {
        kind,
        element_size_log2: 0,
        special_offset: 0,
        size: 0,
        near_references: 0,
        far_references: 0,
        far_reference_count: 0,
    }
}

fn add_references(blueprint: &Blueprint, shape: &mut Shape, offsets: impl Iterator<Item = u32>) {
    let mut far = Vec::new();
    let referent = u32::from(shape.special_offset);
    for offset in offsets.filter(|&offset| offset != referent) {
        match 1u64.checked_shl(offset / REFERENCE_SIZE) {
            Some(bit) => shape.near_references |= bit,
            None => far.push(offset),
        }
    }
    if far.is_empty() {
        return;
    }
    if shape.far_reference_count != 0 {
        let start = shape.far_references as usize as *const u32;
        // SAFETY: the superclass's shape describes a slice that the lines below allocated.
        far.extend(unsafe { std::slice::from_raw_parts(start, shape.far_reference_count as usize) });
    }
    far.sort_unstable();
    shape.far_references = blueprint.arena.copy(&far).address();
    shape.far_reference_count = far.len() as u32;
}

/// The free ranges of an object, in order. The last has no end.
struct Space(Vec<(u32, u32)>);

impl Space {
    fn from(start: u32) -> Space {
        Space(vec![(start, u32::MAX)])
    }

    fn take(&mut self, basic_type: BasicType) -> u32 {
        let size = 1 << basic_type.size_log2();
        let fits = |&(start, end): &(u32, u32)| start.next_multiple_of(size) + size <= end;
        let index = self.0.iter().position(fits).expect("the last range has no end");
        let (start, end) = self.0[index];
        let offset = start.next_multiple_of(size);
        self.0.splice(
            index..=index,
            [(start, offset), (offset + size, end)].into_iter().filter(|(start, end)| start < end),
        );
        offset
    }

    /// Keeps all later fields away from those placed so far.
    fn pad(&mut self) {
        *self = Space::from(self.aligned_end() + CONTENTION_PADDING);
    }

    fn aligned_end(&self) -> u32 {
        self.0[self.0.len() - 1].0.next_multiple_of(ALIGNMENT as u32)
    }
}

#[cfg(test)]
mod tests {
    use BasicType::*;

    use super::*;

    fn check(fields: &[BasicType], offsets: &[u32], size: u32) {
        let mut space = Space::from(HEADER_SIZE as u32);
        assert_eq!(fields.iter().map(|&field| space.take(field)).collect::<Vec<_>>(), offsets);
        assert_eq!(space.aligned_end(), size);
    }

    #[test]
    fn fields_fill_the_gaps_that_earlier_ones_left() {
        check(&[], &[], 8);
        check(&[Int, Reference], &[8, 12], 16);
        check(&[Byte, Long, Int, Short, Boolean], &[8, 16, 12, 10, 9], 24);
        check(&[Int, Double, Long, Char, Int], &[8, 16, 24, 12, 32], 40);
    }
}
