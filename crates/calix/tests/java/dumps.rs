//! Listings of machine code, and replays. What only outside tools can read is tested in `../tools`.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, Outcome};
use crate::subject::{self, check_in_order, files, line};
use crate::{CALIX, SCRATCH};

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("dumps::listing", listing),
        Trial::test("dumps::graph_files", graph_files),
        Trial::test("dumps::replay_gives_the_same_code", replay_gives_the_same_code),
        Trial::test("dumps::replay_of_changed_input", replay_of_changed_input),
    ]
}

fn listing() -> Result<(), Failed> {
    let options = ["-XX:CompileCommand=print,*Subject.every*", "-XX:CompileCommand=dontinline,Subject::apart"];
    let text = process::succeed(&mut subject::command(SCRATCH.as_ref(), &options, ""))?.stdout;
    assert_eq!(text.matches("Code of ").count(), 1, "{text}");
    let expected = [
        "Code of Subject.everything(I)I",
        &line("lock"),
        "[r15+poll_limit]",
        "; lock",
        &line("volatile store"),
        "; store Subject.version (volatile)",
        "; store-load fence",
        "; unlock",
        &line("allocation"),
        "; allocate Object",
        "<Subject.class>",
        "; store Subject.last",
        "; write barrier",
        &line("call"),
        "; load Subject.values",
        "null check",
        "; guard: BoundsCheck",
        "; call Subject.apart",
        "; load Subject.count",
        "; deoptimize: BoundsCheck",
    ];
    check_in_order(&text, &expected)
}

fn graph_files() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let run = |options: &[&str]| process::succeed(&mut subject::command(folder.path(), options, ""));
    run(&["-Djdk.graal.Dump=:2", "-Djdk.graal.MethodFilter=Subject.two*,apart(long)", "-Djdk.graal.DumpPath=a/b"])?;
    let dumps = files(&folder.path().join("a/b"), "bgv")?;
    assert!(matches!(&dumps[..], [only] if only.to_string_lossy().ends_with("[Subject.twoLocks].bgv")), "{dumps:?}");

    fs::write(folder.path().join("graal_dumps"), "a file is in the way")?;
    check_in_order(&run(&["-Dgraal.Dump", "-Dgraal.MethodFilter=twoLocks"])?.stderr, &["cannot write graal_dumps/"])
}

fn replay_gives_the_same_code() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let options = ["-XX:CompileCommand=DumpReplay,*.*", "-XX:+PrintAssembly"];
    let printed = process::succeed(&mut subject::command(folder.path(), &options, "library"))?.stdout;
    let recordings = files(folder.path(), "log")?;
    assert!(recordings.len() > 40, "{recordings:?}");
    assert_eq!(printed.matches("Code of ").count(), recordings.len());
    for recording in recordings {
        let replayed = replay(&[], &recording)?;
        assert!(replayed.stderr.starts_with("As recorded") && replayed.status == Some(0), "{}", replayed.stderr);
        let listing = &replayed.stdout[replayed.stdout.find("Code of ").expect("there is code")..];
        assert!(printed.contains(listing), "the VM has made other code than\n{listing}");
    }
    Ok(())
}

fn replay_of_changed_input() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    process::succeed(&mut subject::command(folder.path(), &["-XX:CompileCommand=DumpReplay,Subject::churn"], "churn"))?;
    let good = fs::read_to_string(&files(folder.path(), "log")?[0])?;
    let check = |options: &[&str], content: &[u8], status, message| {
        let file = folder.path().join("changed");
        fs::write(&file, content)?;
        let outcome = replay(options, file.as_ref())?;
        assert_eq!(outcome.status, Some(status), "{}", outcome.stderr);
        check_in_order(&outcome.stderr, &[message])
    };
    check(&["-XX:+VerifyCompiler"], good.replace('\n', "\r\n").as_bytes(), 0, "As recorded")?;
    check(&["-XX:DisablePhases=polls"], good.as_bytes(), 1, "Now:")?;
    check(&["-Xint"], good.as_bytes(), 2, "unknown option `-Xint`")?;
    check(&[], &good.as_bytes()[..good.len() / 2], 2, "damaged")?;
    check(&[], good.replacen("true", "false", 1).as_bytes(), 2, "damaged")?;
    check(&[], good.replacen("replay 1", "replay 99", 1).as_bytes(), 2, "version \"99\"")?;
    check(&[], b"\xca\xfe\xba\xbe", 2, "no recording")?;
    check(&[], b"", 2, "no recording")
}

fn replay(options: &[&str], file: &OsStr) -> Result<Outcome, Failed> {
    process::run(Command::new(CALIX).env_clear().arg("replay").args(options).arg(file), DEFAULT_TIMEOUT)
}
