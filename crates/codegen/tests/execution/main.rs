//! Runs the code of random graphs on a small runtime, and holds it against the graphs' own meaning.
//!
//! `CALIX_SEEDS=FROM..TO` chooses other graphs.

mod lanes;
mod machine;
mod programs;
mod routines;
mod vectors;
mod world;

use std::fmt::Arguments;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Mutex, PoisonError};

use calix_codegen::{Cpu, Options, generate, x86};
use calix_ir::{Graph, Outcome, Schedule, evaluate};

use machine::Machine;
use programs::Random;
use world::World;

/// The machine lies at fixed addresses, so there is only one.
static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(|| Mutex::new(Machine::new()));

#[test]
fn code_does_what_its_graph_means() {
    let mut endings = [0; 3];
    for (seed, cpu) in seeds().map(|seed| (seed, Cpu::ALL[seed as usize % Cpu::ALL.len()].min(Cpu::host()))) {
        let mut random = Random::new(seed);
        let graph = programs::generate(&mut random, cpu);
        with_code(&graph, cpu, format_args!("seed {seed}"), |machine| {
            (0..4).for_each(|_| endings[check(machine, &graph, &mut random)] += 1);
        });
    }
    assert!(endings.iter().all(|&count| count > 0), "returns, throws and deoptimizations: {endings:?}");
}

#[test]
fn each_operation_on_vectors() {
    let mut random = Random::new(seeds().start);
    let mut faults = Vec::new();
    for (cpu, species) in processors().flat_map(|cpu| vectors::species(cpu).map(move |species| (cpu, species))) {
        let (graph, labels) = vectors::generate(cpu, species, &mut random);
        let (mut heap, arguments) = programs::input(&mut random);
        with_code(&graph, cpu, format_args!("{species} on {cpu:?}"), |machine| {
            let (given, found) = (heap.objects.len(), world::canonical_heap(machine.run(&heap, &arguments, 0).1));
            evaluate(&graph, &World, &mut heap, &mut world::call, &arguments).unwrap();
            let arrays = world::canonical_heap(heap).objects.into_iter().zip(found.objects).skip(given);
            for ((expected, found), label) in arrays.zip(&labels).filter(|(pair, _)| pair.0 != pair.1) {
                faults.push(format!(
                    "{species} on {cpu:?}, {label}: {:x?}, not {:x?}",
                    found.elements, expected.elements
                ));
            }
        });
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn processors() -> impl Iterator<Item = Cpu> {
    Cpu::ALL.into_iter().filter(|&cpu| cpu <= Cpu::host())
}

/// Shows the graph and its code if `run` panics.
fn with_code(graph: &Graph, cpu: Cpu, name: Arguments, run: impl FnOnce(&mut Machine)) {
    let (mut machine, mut bytes) = (MACHINE.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        graph.check().unwrap();
        let code =
            generate(graph, &Schedule::compute(graph), &World, Options { cpu, verify: true, ..Options::default() });
        bytes = code.bytes[..code.instructions_size as usize].to_vec();
        machine.install(code);
        run(&mut machine);
    }));
    let listing =
        || String::from_iter(x86::disassemble(&bytes, 0).iter().map(|(at, text)| format!("{at:5x}  {text}\n")));
    assert!(outcome.is_ok(), "{graph}\n{}\n{name} fails", listing());
}

/// Gives the kind of ending.
fn check(machine: &mut Machine, graph: &Graph, random: &mut Random) -> usize {
    let (mut heap, arguments) = programs::input(random);
    let (found, found_heap) = machine.run(&heap, &arguments, random.below(4) as u32);
    let expected = evaluate(graph, &World, &mut heap, &mut world::call, &arguments).unwrap();
    assert_eq!(world::canonical_heap(found_heap), world::canonical_heap(heap));
    match (expected, found) {
        (Outcome::Returned(Some((_, expected))), machine::Ending::Returned(found)) => {
            assert_eq!(found, expected);
            0
        }
        (Outcome::Threw(expected), machine::Ending::Threw(found)) => {
            assert_eq!(found, expected);
            1
        }
        (Outcome::Deoptimized { reason, bci, values }, machine::Ending::Deoptimized(why, place, found)) => {
            assert_eq!((why, place, found.len()), (reason, bci, values.len()));
            for (&(ty, expected), found) in values.iter().zip(found) {
                assert_eq!(world::canonical(ty, found), world::canonical(ty, expected));
            }
            2
        }
        (expected, found) => panic!("expected {expected:?}, found {found:?}"),
    }
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("CALIX_SEEDS") else { return 0..300 };
    let (from, to) = text.split_once("..").expect("a range");
    from.parse().unwrap()..to.parse().unwrap()
}
