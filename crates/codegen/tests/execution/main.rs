//! Runs the code of random graphs on a small runtime, and holds it against the graphs' own meaning.
//!
//! `CALIX_SEEDS=FROM..TO` chooses other graphs.

mod machine;
mod programs;
mod routines;
mod world;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use calix_codegen::{Cpu, Options, generate, x86};
use calix_ir::{Graph, Outcome, Schedule, evaluate};

use machine::Machine;
use programs::Random;
use world::World;

#[test]
fn code_does_what_its_graph_means() {
    let mut machine = Machine::new();
    let mut endings = [0; 3];
    for seed in seeds() {
        let mut random = Random::new(seed);
        let graph = programs::generate(&mut random);
        let options =
            Options { cpu: if seed % 3 == 0 { Cpu::V2 } else { Cpu::host() }, verify: true, ..Options::default() };
        let mut listing = String::new();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let code = generate(&graph, &Schedule::compute(&graph), &World, options);
            let lines = x86::disassemble(&code.bytes[..code.instructions_size as usize], 0);
            listing = lines.iter().map(|(offset, text)| format!("{offset:5x}  {text}\n")).collect();
            machine.install(code);
            (0..4).for_each(|_| endings[check(&mut machine, &graph, &mut random)] += 1);
        }));
        assert!(outcome.is_ok(), "{graph}\n{listing}\nseed {seed} fails");
    }
    assert!(endings.iter().all(|&count| count > 0), "returns, throws and deoptimizations: {endings:?}");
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
