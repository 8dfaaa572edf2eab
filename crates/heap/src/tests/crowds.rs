//! Graphs large and tangled enough for workers to race, under crews with more workers than processors.

use std::collections::BTreeSet;

use calix_layout::class::ShapeKind::{FinalReference, WeakReference};
use calix_layout::object::LOCKED;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::vm::{Kind, Vm, fields, has_its_bytes, hash, referent, store};
use super::{MB, graph};
use crate::Crew;
use crate::Effort::{self, Full, Young};
use crate::object::{Object, Slot, slots};

/// Enough for one round of [`grow`] without a collection.
const EDEN: usize = 48 * MB;
const ROOTS: usize = 64;

fn crews() -> [Crew; 5] {
    [Crew::new(1), Crew::new(4), Crew::stressed(2), Crew::stressed(7), Crew::stressed(Crew::MAX_SIZE)]
}

fn random(seed: u8) -> TestRng {
    TestRng::from_seed(RngAlgorithm::XorShift, &[seed + 1; 16])
}

/// All strongly reachable objects.
fn reachable(vm: &Vm) -> Vec<Object> {
    let (mut seen, mut work) = (BTreeSet::from([0]), vm.strong.clone());
    while let Some(address) = work.pop() {
        if seen.insert(address) {
            work.extend(fields(Object(address)).into_iter().map(|slot| slot.load().0).filter(|&target| target != 0));
        }
    }
    seen.into_iter().skip(1).map(Object).collect()
}

fn any_slot(object: Object, random: &mut TestRng) -> Option<Slot> {
    let elements = object.elements(object.header().shape());
    if elements.is_empty() {
        let fields = fields(object);
        return (!fields.is_empty()).then(|| fields[random.random_range(0..fields.len())]);
    }
    slots(elements.start + 4 * random.random_range(0..elements.len() / 4)..elements.end).next()
}

/// Adds objects of every kind, and links new and old ones at random. Some are wanted by many.
fn grow(vm: &mut Vm, count: usize, random: &mut TestRng) {
    let mut objects = reachable(vm);
    for _ in 0..count {
        let kind = match random.random_range(0..4000) {
            0 => Kind::Objects(70_000),
            1 => Kind::Bytes(300_000),
            2..10 => Kind::Bytes(random.random_range(0..250_000)),
            10..20 => Kind::Objects(random.random_range(0..9000)),
            20..600 => Kind::Objects(random.random_range(0..40)),
            600..900 => Kind::Bytes(random.random_range(0..100)),
            900..950 => Kind::Wide,
            950..1000 => Kind::Mirror(random.random_range(0..300)),
            1000..1200 => Kind::Reference(WeakReference),
            _ => Kind::Pair,
        };
        let object = vm.allocate(kind).unwrap();
        objects.push(object);
        if hash(object).is_multiple_of(5) {
            object.set_header(object.header().with(LOCKED.into()));
        }
        if let Kind::Reference(_) = kind {
            store(referent(object), objects[random.random_range(0..objects.len())]);
        }
        for _ in 0..(object.end() - object.0) / 2000 {
            let to = objects[random.random_range(0..objects.len())];
            any_slot(object, random).into_iter().for_each(|slot| store(slot, to));
        }
    }
    for link in 0..4 * count {
        let from = objects[random.random_range(0..objects.len())];
        let choices = if link % 8 == 0 { 50 } else { objects.len() };
        let to = objects[objects.len() - 1 - random.random_range(0..choices)];
        any_slot(from, random).into_iter().for_each(|slot| store(slot, to));
    }
    vm.strong.fill_with(|| objects[random.random_range(0..objects.len())].0);
}

/// Collects, and checks the graph, the headers, the arrays' bytes and the fate of each weak reference.
fn check_collection(vm: &mut Vm, effort: Effort) {
    let weak_references = |objects: &[Object]| {
        let references = objects.iter().filter(|object| object.header().shape().kind == WeakReference);
        references.map(|&it| (hash(it), hash(referent(it).load()))).collect::<BTreeSet<_>>()
    };
    let (before, referents) = (graph(vm), weak_references(&reachable(vm)));
    vm.reported.clear();
    vm.collect(effort);
    assert!(graph(vm) == before, "the graph has changed");
    let objects = reachable(vm);
    assert_eq!(objects.len() + 1, before.len(), "an object has two copies");
    for &object in &objects {
        assert_eq!(object.header().has(LOCKED.into()), hash(object).is_multiple_of(5));
        assert!(has_its_bytes(object));
    }
    let reported: BTreeSet<_> = vm.reported.iter().collect();
    assert_eq!(reported.len(), vm.reported.len(), "a reference is reported twice");
    for ((reference, was), (_, is)) in referents.into_iter().zip(weak_references(&objects)) {
        let expected = if before.contains_key(&was) { was } else { 0 };
        assert!(is == expected || effort == Young && is == was, "the referent {was} became {is}");
        assert_eq!(reported.contains(&reference), is != was);
    }
}

#[test]
fn any_crew_preserves_a_tangled_graph() {
    for (seed, crew) in (0..).zip(crews()) {
        let (mut vm, mut random) = (Vm::with_eden(512 * MB, EDEN, ROOTS, crew), random(seed));
        for effort in [Young, Young, Full, Young, Young, Young, Full] {
            grow(&mut vm, 12_000, &mut random);
            check_collection(&mut vm, effort);
        }
        assert!(vm.threads <= vm.crew.size() && (seed < 2 || vm.threads > 1));
    }
}

/// With a little garbage at the start, each region must move to where the one before it lies.
#[test]
fn a_dense_heap_slides_by_a_little() {
    for crew in crews() {
        let mut vm = Vm::with_eden(512 * MB, EDEN, 3, crew);
        vm.make(0, Kind::Pair);
        vm.make(1, Kind::Bytes(100_000));
        for index in 0..60_000 {
            let link = vm.allocate(Kind::Objects(if index % 9000 == 0 { 60_000 } else { 30 })).unwrap();
            store(fields(link)[0], vm.root(2));
            vm.strong[2] = link.0;
        }
        for dying in 0..2 {
            vm.collect(Full);
            vm.strong[dying] = 0;
            let (before, used) = (graph(&vm), vm.heap.usage().used);
            vm.collect(Full);
            assert!(graph(&vm) == before && vm.heap.usage().used < used);
        }
    }
}

/// Puts an array of `count` pairs into a root, each of which leads to another pair.
fn make_bush(vm: &mut Vm, root: usize, count: u32) -> Object {
    let array = vm.make(root, Kind::Objects(count));
    for slot in fields(array) {
        let [first, second] = [(); 2].map(|()| vm.allocate(Kind::Pair).unwrap());
        store(fields(first)[0], second);
        store(slot, first);
    }
    array
}

#[test]
fn a_crew_revives_what_a_finalizable_object_holds() {
    for (crew, effort) in [Young, Full].into_iter().flat_map(|effort| crews().map(|crew| (crew, effort))) {
        let mut vm = Vm::with_eden(512 * MB, EDEN, 2, crew);
        let bush = make_bush(&mut vm, 0, 20_000);
        let reference = vm.make(1, Kind::Reference(FinalReference));
        store(referent(reference), bush);
        let before = graph(&vm);
        vm.strong[0] = 0;
        vm.collect(effort);
        vm.strong[0] = referent(vm.root(1)).load().0;
        assert_eq!(vm.reported, [hash(vm.root(1))]);
        assert!(graph(&vm) == before);
    }
}

/// The mock's first weak root stands for a class, which implies the second.
#[test]
fn a_crew_marks_what_a_live_class_implies() {
    for crew in crews() {
        let mut vm = Vm::with_eden(512 * MB, EDEN, 2, crew);
        vm.weak = vec![vm.make(0, Kind::Pair).0, make_bush(&mut vm, 1, 20_000).0];
        vm.implies = true;
        let before = graph(&vm);
        vm.strong[1] = 0;
        vm.collect(Full);
        vm.strong[1] = vm.weak[1];
        assert!(graph(&vm) == before);
        vm.strong.fill(0);
        vm.collect(Full);
        assert_eq!((vm.weak.clone(), vm.heap.usage().used), (vec![0, 0], 0));
    }
}
