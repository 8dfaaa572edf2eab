//! Each example, with its optimization and without. A `// remark: kind` comment names the remarks of its line.

use std::collections::BTreeSet;
use std::fs;

use libtest_mimic::{Failed, Trial};

use super::listing::{self, Graph};
use crate::{SCRATCH, calix_explain, calix_java, process, repository, stock};

struct Example {
    class: &'static str,
    /// Each of these takes away all the remarks.
    switches: &'static [&'static str],
    /// How many nodes with each text the final graph of `work` has. A switch must change one of the counts.
    graph: &'static [(usize, &'static str)],
}

const fn example(
    class: &'static str,
    switches: &'static [&'static str],
    graph: &'static [(usize, &'static str)],
) -> Example {
    Example { class, switches, graph }
}

const EXAMPLES: &[Example] = &[
    example("ValueNumbering", &["-XX:-UseGVN"], &[(1, "= Mul"), (1, "= Add"), (1, "= Less")]),
    example("LoadsAndStores", &["-XX:-EliminateLoads"], &[(0, "Load["), (2, "Store[")]),
    example("DoubleLock", &["-XX:-EliminateLocks"], &[(1, "MonitorEnter"), (1, "Load["), (1, "= Add"), (1, "Store[")]),
    example("NestedLocks", &["-XX:-EliminateNestedLocks"], &[(2, "MonitorEnter"), (2, "MonitorExit")]),
    example("EscapeSummaries", &["-XX:-DoEscapeAnalysis"], &[(0, "Monitor")]),
    example("LockElision", &["-XX:-EliminateLocks"], &[(0, "Monitor")]),
    example("PartialEscape", &["-XX:-EliminateAllocations", "-XX:-DoEscapeAnalysis"], &[(1, "New[")]),
    example("PointerComparison", &["-XX:-OptimizePtrCompare"], &[(0, "= Equal"), (0, "New[")]),
    example("Hoisting", &["-XX:-UseLoopInvariantCodeMotion"], &[(0, "Load[ in loops"), (0, "Guard[ in loops")]),
    example("SpinningThread", &["-XX:-UseLoopInvariantCodeMotion"], &[(0, "Load[ in loops"), (1, "Poll in loops")]),
    example("Inlining", &["-XX:-Inline", "-XX:MaxInlineSize=0"], &[(0, "Call[")]),
    example("Loops", &["-XX:LoopUnrollLimit=0"], &[(0, "BoundsCheck in loops")]),
    example("OnStackReplacement", &["-XX:-UseOnStackReplacement"], &[(0, "MonitorEnter"), (1, "MonitorExit")]),
];

/// Its loop must be compiled before it starts, and what it prints depends on the time that it is given.
const SPINNER: &str = "SpinningThread";

pub fn trials() -> Vec<Trial> {
    EXAMPLES
        .iter()
        .map(|example| Trial::test(format!("optimizer::examples::{}", example.class), || example.check()))
        .collect()
}

type Counts = Vec<(usize, &'static str)>;
type Remarks = BTreeSet<(u64, String)>;

impl Example {
    fn check(&self) -> Result<(), Failed> {
        let (marked, heard) = (self.marked_remarks()?, self.remarks(None)?);
        if marked.is_empty() || !marked.is_subset(&heard) {
            return Err(format!("expected the remarks {marked:?} among {heard:?}").into());
        }
        let (counts, listing) = self.counts(None)?;
        if counts != self.graph {
            return Err(format!("expected {:?}, not {counts:?}, in\n{listing}", self.graph).into());
        }
        for &switch in self.switches {
            let left: Vec<_> = self.remarks(Some(switch))?.intersection(&marked).cloned().collect();
            if !left.is_empty() {
                return Err(format!("{switch} leaves the remarks {left:?}").into());
            } else if self.counts(Some(switch))?.0 == self.graph {
                return Err(format!("{switch} leaves the graph as it is\n{listing}").into());
            }
        }
        Ok(())
    }

    fn options(&self, switch: Option<&'static str>) -> Vec<&'static str> {
        let at_once = ["-Xcomp", "-XX:CompileOnly=SpinningThread::work"];
        at_once.into_iter().filter(|_| self.class == SPINNER).chain(switch).collect()
    }

    fn marked_remarks(&self) -> Result<Remarks, Failed> {
        let source = fs::read_to_string(repository().join(format!("examples/{}.java", self.class)))?;
        let marks =
            (1..).zip(source.lines()).filter_map(|(number, line)| Some((number, line.split_once("// remark: ")?.1)));
        Ok(marks.flat_map(|(number, kinds)| kinds.split(' ').map(move |kind| (number, kind.to_owned()))).collect())
    }

    /// The remarks about the example's own file. Its output must be the stock JVM's.
    fn remarks(&self, switch: Option<&'static str>) -> Result<Remarks, Failed> {
        let json = tempfile::NamedTempFile::new_in(SCRATCH)?;
        let mut explain = calix_explain(&["--json", &json.path().to_string_lossy()]);
        let outcome = process::succeed(explain.args(super::arguments(&self.options(switch), self.class)?))?;
        if self.class != SPINNER {
            let expected = process::succeed(stock("java").args(super::class_arguments(self.class)?))?;
            process::compare(&expected.stdout, &outcome.stdout, || format!("{explain:?}"))?;
        }
        let (mut remarks, file) = (Remarks::new(), format!("{}.java", self.class));
        for line in fs::read_to_string(json.path())?.lines() {
            let remark: serde_json::Value = serde_json::from_str(line)?;
            let place = remark["line"].as_u64().filter(|_| remark["file"] == file);
            remarks.extend(place.zip(remark["kind"].as_str().map(String::from)));
        }
        Ok(remarks)
    }

    /// There are no counts if `work` is never optimized.
    fn counts(&self, switch: Option<&'static str>) -> Result<(Counts, String), Failed> {
        let print = format!("-XX:CompileCommand=print,{}::work", self.class);
        let options = [&self.options(switch)[..], &[&print]].concat();
        let output = process::succeed(calix_java().args(super::arguments(&options, self.class)?))?.stdout;
        let Some((_, last)) = listing::compilations(&output, "work").pop() else { return Ok((Vec::new(), output)) };
        let graph = Graph::read(last);
        Ok((self.graph.iter().map(|&(_, text)| (graph.count(text), text)).collect(), last.to_owned()))
    }
}
