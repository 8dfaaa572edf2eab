//! The heap under a mock VM. The verifier runs after every collection.

mod crowds;
mod vm;

use std::collections::{BTreeMap, BTreeSet};

use calix_layout::class::ShapeKind::{self, FinalReference, PhantomReference, SoftReference, WeakReference};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::vm::{Kind, Vm, fields, has_its_bytes, hash, referent, set_flag, store};
use crate::Crew;
use crate::Effort::{self, Exhaustive, Full, Young};
use crate::object::Object;

const MB: usize = 1 << 20;
const ROOTS: usize = 8;

#[derive(Clone, Copy, Debug)]
enum Step {
    Allocate { root: usize, kind: Kind },
    Store { target: usize, field: usize, value: usize },
    Load { root: usize, source: usize, field: usize },
    Watch { root: usize },
    Collect(Effort),
}

fn step() -> impl Strategy<Value = Step> {
    let kind = prop_oneof![
        12 => Just(Kind::Pair),
        2 => Just(Kind::Wide),
        2 => (0..200u32).prop_map(Kind::Mirror),
        4 => (0..400u32).prop_map(Kind::Objects),
        2 => (0..9000u32).prop_map(Kind::Bytes),
        1 => (65_000..70_000u32).prop_map(Kind::Objects),
        1 => (250_000..400_000u32).prop_map(Kind::Bytes),
    ];
    prop_oneof![
        30 => (0..ROOTS, kind).prop_map(|(root, kind)| Step::Allocate { root, kind }),
        50 => (0..ROOTS, 0..70_000usize, 0..ROOTS).prop_map(|(target, field, value)| Step::Store { target, field, value }),
        5 => (0..ROOTS, 0..ROOTS, 0..2usize).prop_map(|(root, source, field)| Step::Load { root, source, field }),
        5 => (0..ROOTS).prop_map(|root| Step::Watch { root }),
        10 => Just(Step::Collect(Young)),
        1 => Just(Step::Collect(Full)),
    ]
}

/// The reachable graph by serial numbers: each object's references, with their indices.
fn graph(vm: &Vm) -> BTreeMap<u32, Vec<(usize, u32)>> {
    let mut graph = BTreeMap::from([(0, vm.strong.iter().map(|&root| hash(Object(root))).enumerate().collect())]);
    let mut work: Vec<_> = vm.strong.iter().map(|&root| Object(root)).collect();
    while let Some(object) = work.pop() {
        graph.entry(hash(object)).or_insert_with(|| {
            let targets = fields(object).into_iter().map(|slot| slot.load()).enumerate();
            targets
                .filter(|(_, target)| !target.is_null())
                .inspect(|&(_, target)| work.push(target))
                .map(|(index, target)| (index, hash(target)))
                .collect()
        });
    }
    graph
}

fn run(vm: &mut Vm, step: Step) {
    let slot = |vm: &Vm, root: usize, field: usize| {
        let fields = Some(vm.root(root)).filter(|object| !object.is_null()).map(fields)?;
        Some(fields[field.checked_rem(fields.len())?])
    };
    match step {
        Step::Allocate { root, kind } => _ = vm.make(root, kind),
        Step::Store { target, field, value } => _ = slot(vm, target, field).map(|slot| store(slot, vm.root(value))),
        Step::Load { root, source, field } => vm.strong[root] = slot(vm, source, field).map_or(0, |slot| slot.load().0),
        Step::Watch { root } => vm.weak[root] = vm.strong[root],
        Step::Collect(effort) => {
            let watched = |vm: &Vm| vm.weak.iter().map(|&root| hash(Object(root))).collect::<Vec<_>>();
            let (before, watched_before) = (graph(vm), watched(vm));
            vm.collect(effort);
            assert_eq!(graph(vm), before);
            for (was, is) in watched_before.into_iter().zip(watched(vm)) {
                let expected = if before.contains_key(&was) { was } else { 0 };
                assert!(is == expected || effort == Young && is == was, "weak root of {was} became {is}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn collections_preserve_the_graph(steps in prop::collection::vec(step(), 600), workers in 1..4usize) {
        let mut vm = Vm::new(64 * MB, ROOTS);
        vm.crew = Crew::stressed(workers);
        steps.into_iter().for_each(|step| run(&mut vm, step));
    }
}

/// Makes references of the given kinds to one unreachable object, and checks which of them each collection reports.
fn check_references(kinds: &[ShapeKind], object: Kind, collections: &[(Effort, &[ShapeKind])]) {
    let mut vm = Vm::new(16 * MB, kinds.len() + 1);
    let object = vm.allocate(object).unwrap();
    vm.weak[0] = object.0;
    for (root, &kind) in kinds.iter().enumerate() {
        let reference = vm.make(root, Kind::Reference(kind));
        store(referent(reference), object);
        if kind == SoftReference {
            set_flag(reference);
        }
    }
    for &(effort, expected) in collections {
        vm.collect(effort);
        let reported: BTreeSet<_> = vm.reported.drain(..).collect();
        for (root, kind) in kinds.iter().enumerate() {
            let reference = vm.root(root);
            if !reference.is_null() {
                let is_reported = reported.contains(&hash(reference));
                assert_eq!(is_reported, expected.contains(kind), "{kind:?} after {effort:?}");
                let expected_referent = if is_reported && *kind != FinalReference { 0 } else { 1 };
                assert_eq!(hash(referent(reference).load()), expected_referent, "{kind:?} after {effort:?}");
                vm.strong[root] = if is_reported { 0 } else { reference.0 };
            }
        }
    }
    vm.collect(Full);
    assert_eq!(vm.weak[0], 0);
}

#[test]
fn references_are_reported_in_order_of_strength() {
    for object in [Kind::Pair, Kind::Bytes(MB as u32)] {
        for effort in [Young, Full] {
            let both = [WeakReference, PhantomReference];
            check_references(&both, object, &[(effort, &both)]);
            check_references(
                &[PhantomReference, FinalReference, WeakReference],
                object,
                &[(effort, &[WeakReference, FinalReference]), (effort, &[PhantomReference])],
            );
            let both = [SoftReference, WeakReference];
            check_references(&both, object, &[(effort, &[]), (effort, &[]), (Exhaustive, &both)]);
        }
    }
}

#[test]
fn an_old_reference_follows_its_young_referent() {
    let mut vm = Vm::new(16 * MB, 2);
    vm.make(0, Kind::Reference(WeakReference));
    vm.collect(Full);
    let object = vm.make(1, Kind::Pair);
    store(referent(vm.root(0)), object);
    for _ in 0..3 {
        vm.collect(Young);
        assert_eq!(referent(vm.root(0)).load(), vm.root(1));
    }
    vm.strong[1] = 0;
    vm.collect(Young);
    assert_eq!(vm.reported, [hash(vm.root(0))]);
}

#[test]
fn a_full_heap_fails_at_its_limit_and_recovers() {
    for kind in [Kind::Pair, Kind::Objects(1000), Kind::Objects(100_000)] {
        let mut vm = Vm::new(8 * MB, 1);
        vm.crew = Crew::stressed(3);
        for _ in 0..2 {
            while let Some(link) = vm.allocate(kind) {
                store(fields(link)[0], vm.root(0));
                vm.strong[0] = link.0;
            }
            assert!(vm.heap.usage().used > 7 * MB + MB / 2, "{kind:?}");
            vm.strong[0] = 0;
            assert!(vm.allocate(Kind::Bytes(7 * MB as u32)).is_some());
        }
        assert!(vm.allocate(Kind::Bytes(8 * MB as u32)).is_none());
    }
}

#[test]
fn short_lived_large_objects_need_no_full_collection() {
    let mut vm = Vm::new(256 * MB, 1);
    for size in [1, 3, 2, 40, 1, 40, 40, 5] {
        vm.strong[0] = 0;
        vm.make(0, Kind::Bytes(size * MB as u32));
    }
    assert_eq!(vm.heap.statistics().full.count, 0);
}

#[test]
fn frozen_objects_live_on_in_a_heap_of_another_size() {
    let mut vm = Vm::new(64 * MB, 3);
    let (large, small) = (vm.make(0, Kind::Objects(100_000)), vm.make(1, Kind::Pair));
    store(fields(large)[99_999], small);
    store(fields(small)[0], large);
    vm.weak[0] = large.0;
    let before = graph(&vm);

    let mut vm = vm.reincarnate(16 * MB);
    assert_eq!((graph(&vm), vm.weak[0]), (before, vm.strong[0]));
    let young = vm.make(2, Kind::Pair);
    store(fields(vm.root(0))[50_000], young);
    vm.strong[2] = 0;
    let before = graph(&vm);
    for effort in [Young, Full] {
        vm.collect(effort);
        assert_eq!(graph(&vm), before);
    }
}

#[test]
fn a_shrunken_heap_holds_only_its_objects() {
    let mut vm = Vm::new(256 * MB, 2);
    vm.make(0, Kind::Objects(200));
    for slot in 0..200 {
        let array = vm.allocate(Kind::Bytes(if slot % 2 == 0 { 200_000 } else { 300_000 })).unwrap();
        store(fields(vm.root(0))[slot], array);
    }
    vm.collect(Full);
    vm.strong[0] = fields(vm.root(0))[0].load().0;
    vm.collect(Full);
    assert!(vm.heap.footprint() > 20 * MB);
    // SAFETY: a collection has just ended.
    unsafe { vm.heap.shrink() };
    assert!(vm.heap.footprint() <= 2 * MB && has_its_bytes(vm.root(0)));
    vm.make(1, Kind::Pair);
    vm.collect(Young);
}
