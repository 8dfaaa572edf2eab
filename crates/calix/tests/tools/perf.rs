//! From `perf record` to annotated code.

use libtest_mimic::{Failed, Trial};

use crate::subject::{self, check_in_order, line};
use crate::{SCRATCH, process, tool};

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("perf::annotate", annotate)]
}

fn annotate() -> Result<(), Failed> {
    const HOT: &str = "Subject::churn [optimized]";

    let folder = tempfile::tempdir_in(SCRATCH)?;
    let perf = |arguments: &[&str]| {
        let mut perf = tool("perf")?;
        perf.args(["--buildid-dir", "cache"]).args(arguments).current_dir(&folder);
        Ok::<_, Failed>(perf)
    };
    let options = ["-XX:JitDumpPath=.", "-XX:CompileCommand=dontinline,Subject::churn"];
    let mut record = perf(&["record", "--no-buildid", "-k", "mono", "-e", "cpu-clock:u", "-o", "raw"])?;
    process::succeed(subject::under(&mut record, &subject::command(folder.path(), &options, "churn")))?;
    process::succeed(&mut perf(&["inject", "--jit", "-i", "raw", "-o", "perf.data"])?)?;

    let report = process::succeed(&mut perf(&["report", "-i", "perf.data", "--stdio", "--sort=symbol"])?)?;
    check_in_order(&report.stdout, &[HOT])?;
    let annotated = process::succeed(&mut perf(&["annotate", "-i", "perf.data", "--stdio", "--print-line", HOT])?)?;
    check_in_order(&annotated.stdout, &[&line("hot line"), "idiv"])
}
