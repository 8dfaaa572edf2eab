//! `calix explain`, and the flags that print remarks.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::explained::{self, SOURCE, classes, explain, line};
use crate::process::{self, DEFAULT_TIMEOUT, Outcome};
use crate::subject::{check_in_order, under};
use crate::{SCRATCH, calix_java, stock};

/// A claim, whether it holds, and what the report says.
const EXPECTATIONS: [(&str, bool, &str); 13] = [
    ("no-allocation Subject::pure", true, "holds"),
    ("no-allocation Subject::work", false, "escapes: stored into the static field `last`"),
    ("no-allocation Subject::indirectly", false, "in shop.Subject::work"),
    ("no-allocation Subject::rarely", false, "never compiled: 2 calls"),
    ("no-locks Subject::pure", true, "holds"),
    ("no-locks Subject::work", false, "Lock on `Object` is taken."),
    ("inlined Subject::pure", true, "holds"),
    ("inlined Subject::work", false, "`Subject.work` not inlined"),
    ("inlined Subject::main", false, "no optimized code calls the method"),
    ("inlined Subject::rarely", false, "never optimized"),
    ("no-deoptimization Subject::pure", true, "holds"),
    ("no-deoptimization Subject::work", false, "Deoptimized once: a branch that had never been taken."),
    ("no-locks Subject::wrok", false, "shop.Subject::work"),
];

pub fn trials() -> Vec<Trial> {
    type Test = fn() -> Result<(), Failed>;

    let tests: [(&str, Test); _] = [
        ("report", report),
        ("json", json),
        ("same_compilations", same_compilations),
        ("expectations", expectations),
        ("exit_status", exit_status),
        ("patterns", patterns),
        ("sources", sources),
        ("time_limit", time_limit),
        ("endless_wait", endless_wait),
        ("print_flags", print_flags),
    ];
    tests.into_iter().map(|(name, test)| Trial::test(format!("explain::{name}"), test)).collect()
}

fn run(options: &[&str], argument: &str) -> Result<Outcome, Failed> {
    process::run(&mut explain(options, classes(), argument), DEFAULT_TIMEOUT)
}

fn report() -> Result<(), Failed> {
    let outcome = run(&["--method", "work", "--source-path", &explained::folder().to_string_lossy()], "return")?;
    assert_eq!((outcome.status, &*outcome.stdout), (Some(0), "5400120000\n"), "{}", outcome.stderr);
    let expected = [
        "shop.Subject::work",
        &format!("{} | Point kept = new Point(x, 1);", line("escapes")),
        &format!("! `Subject$Point` escapes: stored into the static field `last`, at line {}.", line("stored")),
        "Point gone",
        "+ Allocation of `Subject$Point` removed.",
        "return x < 0",
        "! Deoptimized once",
    ];
    check_in_order(&outcome.stderr, &expected)?;
    check_in_order(&run(&[], "return")?.stderr, &[" of Java threads: ", "% shop.Subject::"])
}

fn json() -> Result<(), Failed> {
    let file = tempfile::NamedTempFile::new_in(SCRATCH)?;
    run(&["--json", &file.path().to_string_lossy(), "--method", "shop.*"], "return")?;
    let records: Vec<Value> = fs::read_to_string(&file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let find = |kind: &str, comment: &str| {
        let is_wanted = |it: &&Value| it["kind"] == kind && it["line"] == line(comment) && it["file"] == "Subject.java";
        records.iter().rfind(is_wanted).unwrap_or_else(|| panic!("no {kind} at {comment:?} in {records:#?}"))
    };
    assert_eq!(find("allocation-escapes", "escapes")["causes"][0]["line"], line("stored"));
    assert_eq!(find("allocation-removed", "removed")["inlining"], json!([]));
    assert_eq!(find("lock-kept", "locked")["method"], "shop.Subject::work");
    assert_eq!(find("deoptimized", "surprised")["count"], 1);
    assert_eq!(find("osr", "loop")["method"], "shop.Subject::main");
    let dispatch = find("not-inlined", "dispatched");
    assert_eq!(dispatch["inlining"][0]["method"], "shop.Subject::main");
    check_in_order(dispatch["message"].as_str().unwrap_or_default(), &["not inlined", "receivers, none above"])
}

/// Watching must not change what is compiled.
fn same_compilations() -> Result<(), Failed> {
    let page = tempfile::NamedTempFile::new_in(SCRATCH)?;
    let print = "-XX:+PrintCompilation";
    let sizes = |outcome: Outcome| -> Vec<String> {
        let own = outcome.stdout.lines().filter_map(|line| line.split_once("shop.Subject::")?.1.split_once(" of code"));
        own.map(|(text, _)| text.to_owned()).collect()
    };
    let plain = sizes(process::succeed(explained::program(calix_java().arg(print), classes(), "return"))?);
    assert!(plain.len() >= 4, "{plain:?}");
    assert_eq!(sizes(run(&["--html", &page.path().to_string_lossy(), print], "return")?), plain);
    Ok(())
}

fn expectations() -> Result<(), Failed> {
    let options: Vec<_> = EXPECTATIONS.iter().flat_map(|row| ["--expect", row.0]).collect();
    let outcome = run(&options, "return")?;
    assert_eq!(outcome.status, Some(1));
    EXPECTATIONS.iter().try_for_each(|&(claim, holds, reason)| {
        let verdict =
            outcome.stderr.split("\n\n").find(|text| text.contains(&format!("`{claim}`"))).unwrap_or_default();
        check_in_order(verdict, &[if holds { "ok: " } else { "error: " }, claim, reason])
    })
}

fn exit_status() -> Result<(), Failed> {
    let (holds, fails) = (EXPECTATIONS[0].0, EXPECTATIONS[1].0);
    for (claim, argument, status) in [(holds, "0", 0), (fails, "0", 1), (fails, "7", 7), (holds, "no number", 1)] {
        let outcome = run(&["--expect", claim], argument)?;
        assert_eq!(outcome.status, Some(status), "{}", outcome.stderr);
        check_in_order(&outcome.stderr, &["calix explain: ", claim])?;
    }
    let unwritable = run(&["--json", "no/such/folder.json"], "0")?;
    assert_eq!((unwritable.status, &*unwritable.stdout), (Some(1), ""));
    check_in_order(&unwritable.stderr, &["cannot write no/such/folder.json"])
}

fn patterns() -> Result<(), Failed> {
    let outcome = run(&["--method", "Subject.rarely", "--method", "Subjekt::dispatsh"], "return")?;
    assert!(!outcome.stderr.contains("Subject::work\n     Subject.java"), "{}", outcome.stderr);
    let nearest = "the nearest names are\n                shop.Subject::dispatch\n";
    check_in_order(
        &outcome.stderr,
        &["shop.Subject::rarely", "never compiled: 2 calls", "`Subjekt::dispatsh`", nearest],
    )
}

fn sources() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let path = |name: &str| folder.path().join(name);
    let jar = |name: &str, contents: &std::path::Path| {
        process::succeed(stock("jar").arg("cf").arg(path(name)).arg("-C").arg(contents).arg("."))
    };
    let report = |class_path: &std::ffi::OsStr| {
        process::succeed(&mut explain(&["--method", "work", "--method", "ArrayList::get"], class_path, "0"))
            .map(|it| it.stderr)
    };
    jar("shop.jar", classes())?;
    let without = report(path("shop.jar").as_ref())?;
    check_in_order(&without, &[&format!("{0} | Subject.java:{0}\n", line("escapes"))])?;
    if crate::java_home().join("lib/src.zip").exists() {
        check_in_order(&without, &["java.util.ArrayList::get", "Objects.checkIndex(index, size);"])?;
    }

    fs::create_dir_all(path("text/shop"))?;
    let foreign = SOURCE.replace("    ", "\t").replace('\n', "\r\n").replace("// escapes", "// \x1b[2Jé");
    fs::write(path("text/shop/Subject.java"), foreign)?;
    jar("shop-sources.jar", &path("text"))?;
    let expected = format!("{} | Point kept = new Point(x, 1); // \\u001b[2Jé\n", line("escapes"));
    for class_path in [path("shop.jar").into(), std::env::join_paths([classes(), &path("text")])?] {
        check_in_order(&report(&class_path)?, &[&expected])?;
    }
    Ok(())
}

fn time_limit() -> Result<(), Failed> {
    let outcome = run(&["--for", "3"], "spin")?;
    assert_eq!((outcome.status, outcome.stdout.lines().last()), (Some(0), Some("saved")));
    check_in_order(&outcome.stderr, &["calix explain: "])
}

/// The thread dump marks the one thread that cannot see its flag, and the report on Ctrl-C leads with it.
fn endless_wait() -> Result<(), Failed> {
    // A shell starts background jobs with SIGINT ignored.
    let mut command = Command::new("env");
    under(command.arg("--default-signal=INT"), &explain(&["--for", "120"], classes(), "spin"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let id = child.id();
    let signal = |name: &str| process::succeed(Command::new("sh").arg("-c").arg(format!("kill -{name} {id}")));
    let mut lines = BufReader::new(child.stdout.take().ok_or("no output")?).lines().map_while(Result::ok);
    assert_eq!(lines.next().as_deref(), Some("spinning"));
    signal("QUIT")?;
    let first = lines.next();
    signal("INT")?;
    let dump = first.into_iter().chain(lines).collect::<Vec<_>>().join("\n");
    let output = child.wait_with_output()?;
    let (report, place) = (String::from_utf8(output.stderr)?, format!("Subject.java:{}", line("spins")));

    assert_eq!(output.status.code(), Some(130));
    check_in_order(&dump, &["Subject.spin(", "\n\t- endless wait", "`stop`", &place, "volatile"])?;
    check_in_order(
        &report,
        &["wait here forever", &place, "`stop`", "`volatile`", "calix explain: ", "% shop.Subject::spin"],
    )?;
    assert_eq!([dump.matches("endless wait").count(), report.matches("wait here forever").count()], [1, 1]);
    Ok(())
}

fn print_flags() -> Result<(), Failed> {
    const GRAAL: [&str; 4] = [
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+UnlockExperimentalVMOptions",
        "-XX:+EnableJVMCI",
        "-XX:+UseJVMCICompiler",
    ];
    const TOPICS: [(&str, &str, &str, &str); 5] = [
        ("Inlining", "removed", "Inlined `Subject$Point.<init>`", "Allocation of"),
        ("EscapeAnalysis", "escapes", "`Subject$Point` escapes", "Inlined `"),
        ("EliminateAllocations", "removed", "Allocation of `Subject$Point` removed.", "` escapes"),
        ("EliminateLocks", "locked", "Lock on `Object` is taken", "Allocation of"),
        ("OptimizePtrCompare", "compared", "== folded", "Allocation of"),
    ];
    TOPICS.iter().try_for_each(|&(topic, comment, expected, foreign)| {
        let mut java = calix_java();
        let output =
            process::succeed(explained::program(java.args(GRAAL).arg(format!("-XX:+Print{topic}")), classes(), "0"))?;
        assert!(!output.stdout.contains(foreign), "{}", output.stdout);
        check_in_order(&output.stdout, &["shop.Subject::", &format!("Subject.java:{}: {expected}", line(comment))])
    })
}
