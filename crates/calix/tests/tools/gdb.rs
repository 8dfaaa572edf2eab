//! Backtraces through every kind of Java frame.

use libtest_mimic::{Failed, Trial};

use crate::subject::{self, check_in_order, line};
use crate::{SCRATCH, process, tool};

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("gdb::backtraces", backtraces)]
}

fn backtraces() -> Result<(), Failed> {
    const SCRIPT: [&str; 9] = [
        "handle SIGSEGV nostop noprint pass",
        "set breakpoint pending on",
        "break Java_sun_nio_fs_UnixNativeDispatcher_access0",
        "run",
        "backtrace",
        "continue",
        "echo second stop\\n",
        "backtrace",
        "continue",
    ];
    let options = ["-XX:CompileCommand=dontinline,Subject::dispatch", "-XX:CompileCommand=exclude,Subject::main"];
    let mut gdb = tool("gdb")?;
    gdb.args(["-batch", "-nx"]).args(SCRIPT.iter().flat_map(|command| ["-ex", command])).arg("--args");
    let output = process::succeed(subject::under(&mut gdb, &subject::command(SCRATCH.as_ref(), &options, "stop")))?;
    let expected = [
        "in native stub (class=",
        "\"sun/nio/fs/UnixNativeDispatcher\", method=",
        "\"access0\")",
        "in interpreter (class=",
        "\"stop\")",
        &format!("Subject.inlined () at {}", line("outgoing call")),
        &format!("Subject.optimized () at {}", line("inlined call")),
        "\"main\")",
        "in entry stub",
        "start_thread",
        "second stop",
        "\"stop\")",
        "in Doomed",
        &format!("Subject.doomed () at {}", line("doomed call")),
        "\"main\")",
        "start_thread",
        "exited normally",
    ];
    check_in_order(&output.stdout, &expected)?;
    assert!(!output.stdout.contains("?? ()"), "{}", output.stdout);

    let mut gdb = tool("gdb")?;
    gdb.args(["-batch", "-nx"]).args(SCRIPT[..5].iter().flat_map(|command| ["-ex", command])).arg("--args");
    let baseline = subject::command(SCRATCH.as_ref(), &["-XX:TieredStopAtLevel=1"], "stop");
    let calls = [("dispatch", "baseline call"), ("inlined", "outgoing call"), ("main", "first stop")];
    let [newest, middle, oldest] = calls.map(|(method, comment)| format!("Subject.{method} () at {}", line(comment)));
    check_in_order(
        &process::succeed(subject::under(&mut gdb, &baseline))?.stdout,
        &[&newest, &middle, &oldest, "start_thread"],
    )
}
