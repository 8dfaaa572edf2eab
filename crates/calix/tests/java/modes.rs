//! The tiers and stress modes, and the proof from the VM's counters that each does what it says.

use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::programs::Program;
use crate::repository;

pub struct Mode {
    pub name: &'static str,
    pub options: &'static [&'static str],
    /// Counters that the probe must raise at least this far.
    at_least: &'static [(&'static str, u64)],
    /// Counters that must stay at zero.
    never: &'static [&'static str],
}

const STRICT: &str = "-XX:+AbortVMOnCompilationFailure";

pub const MODES: &[Mode] = &[
    Mode {
        name: "default",
        options: &[STRICT],
        at_least: &[("BaselineCompilations", 1), ("ClassesFromSnapshot", 1)],
        never: &["FailedCompilations", "HeapVerifications"],
    },
    Mode {
        name: "interpreter",
        options: &["-Xint", "-Xshare:off"],
        at_least: &[],
        never: &["BaselineCompilations", "OptimizedCompilations", "ClassesFromSnapshot"],
    },
    Mode {
        name: "baseline",
        options: &["-XX:TieredStopAtLevel=1"],
        at_least: &[("BaselineCompilations", 1)],
        never: &["OptimizedCompilations"],
    },
    Mode {
        name: "eager",
        options: &["-Xcomp", "-Xshare:off", STRICT],
        // The JDK's boot alone runs more methods than this.
        at_least: &[("OptimizedCompilations", 500)],
        never: &["FailedCompilations"],
    },
    Mode {
        name: "optimized",
        options: &["-Xbatch", "-XX:-TieredCompilation", STRICT],
        at_least: &[("OptimizedCompilations", 1), ("OsrEntries", 1)],
        never: &["BaselineCompilations", "FailedCompilations"],
    },
    Mode {
        name: "deoptimize",
        options: &["-XX:+DeoptimizeALot", "-Xbatch", STRICT],
        at_least: &[("OsrCompilations", 2), ("Deoptimizations", 100)],
        never: &["FailedCompilations"],
    },
    Mode {
        name: "collect",
        options: &["-XX:GCALotInterval=20000", "-XX:+VerifyAfterGC", "-XX:ParallelGCThreads=3", "-XX:+ParallelGCALot"],
        // The probe makes two million objects, nearly all in compiled code.
        at_least: &[
            ("YoungCollections", 95),
            ("FullCollections", 3),
            ("ParallelCollections", 98),
            ("HeapVerifications", 100),
        ],
        never: &[],
    },
];

static PROBE: LazyLock<Program> = LazyLock::new(|| Program::new(repository().join("tests/modes/Probe.java")));

pub fn trials() -> Vec<Trial> {
    let mut trials: Vec<_> =
        MODES.iter().map(|mode| Trial::test(format!("modes::{}", mode.name), || check(&PROBE, mode))).collect();
    trials.push(Trial::test("modes::collect_at_every_allocation", || {
        let hello = Program::new(repository().join("tests/modes/Hello.java"));
        let booting = Mode {
            name: "",
            options: &["-XX:GCALotInterval=1", "-XX:+VerifyAfterGC", "-Xshare:off"],
            at_least: &[("HeapVerifications", 5000)],
            never: &[],
        };
        let from_snapshot = Mode {
            options: &["-XX:GCALotInterval=1", "-XX:+VerifyAfterGC"],
            at_least: &[("HeapVerifications", 200), ("ClassesFromSnapshot", 1)],
            ..booting
        };
        check(&hello, &booting).and_then(|()| check(&hello, &from_snapshot))
    }));
    trials.push(Trial::test("modes::idle", || {
        let mode = Mode {
            name: "",
            options: &["-XX:IdleGCDelay=100", "-XX:+UseSerialGC", "-XX:+VerifyAfterGC"],
            at_least: &[("IdleCollections", 1)],
            never: &["ParallelCollections"],
        };
        check(&Program::new(repository().join("tests/modes/Idle.java")), &mode)
    }));
    trials
}

fn check(program: &Program, mode: &Mode) -> Result<(), Failed> {
    let report = program.run(&[mode.options, &["-XX:+PrintCounters", "-XX:-AutoCreateSharedArchive"]].concat())?.stderr;
    let counter = |name: &str| {
        let value = report
            .lines()
            .find_map(|line| line.trim().strip_prefix(name)?.trim_matches([' ', ':']).parse::<u64>().ok());
        value.unwrap_or_else(|| panic!("no counter {name} in\n{report}"))
    };
    for &(name, least) in mode.at_least {
        assert!(counter(name) >= least, "{name} is below {least} in\n{report}");
    }
    for name in mode.never {
        assert_eq!(counter(name), 0, "{name}");
    }
    Ok(())
}
