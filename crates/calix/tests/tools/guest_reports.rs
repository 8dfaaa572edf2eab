//! What Calix says of guest code: the reports of `calix explain`, and those of evaluations that do not end.

use std::fs;

use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::subject::check_in_order;
use crate::truffle::{COMPILE_EARLY, QUIET, class_path, compare};
use crate::{SCRATCH, calix_explain, process};

const PRINT_FAILURES: &str = "-Dpolyglot.engine.CompilationFailureAction=Print";

pub fn trials() -> Vec<Trial> {
    let endless = |name: &'static str, options: &'static [&str], parts: &'static [&str]| {
        Trial::test(format!("truffle::endless::{name}"), move || {
            check_in_order(
                &compare(&[options, &[PRINT_FAILURES]].concat(), &class_path()?, &["Endless", name])?.stderr,
                parts,
            )
        })
    };
    vec![
        endless(
            "Recursion",
            &[],
            &["nested too deeply", "at Endless$Recursion.descend(Endless.java:", "that frame 99"],
        ),
        endless("Unbounded", &[], &["no constant bound", "at Endless$Unbounded.run(Endless.java:"]),
        endless(
            "Vast",
            &["-Dpolyglot.compiler.CompilationTimeout=0"],
            &["more than 400000 nodes", "at Endless$Vast.run("],
        ),
        endless(
            "Slow",
            &["-Dpolyglot.compiler.CompilationTimeout=1"],
            &["1 s of processor time", "at Endless$Slow.idle("],
        ),
        Trial::test("truffle::explain::function", function),
        Trial::test("truffle::explain::failure", failure),
    ]
}

fn function() -> Result<(), Failed> {
    let [json, page] = ["json", "html"].map(|extension| format!("{SCRATCH}/guest.{extension}"));
    let text = explain(&["--method", "main", "--json", &json, "--html", &page], &["Watched"])?;
    check_in_order(
        &text,
        &[
            "In guest code:",
            "<b>tiny\\u001b.t:3: compiled",
            "the assumption `numbers are decimal` was invalidated (the user likes hex), by `Watched.switchToHex`",
            "2 | x / 2",
            "in the node `Watched$Halve` (Watched.java:",
            "4 | digits(",
            "Evaluation stops at `Watched$Digits.count`: it is a `@TruffleBoundary`",
            "5 | half(x))",
            "Inlined `half`",
        ],
    )?;

    let records: Vec<Value> = fs::read_to_string(json)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    for (kind, class, function, line) in [
        ("guest-not-inlined", "OptimizedDirectCallNode", "main", 5),
        ("guest-inlined", "OptimizedDirectCallNode", "main", 5),
        ("java-call", "Watched$Digits", "main", 4),
        ("deoptimized", "Watched$Halve", "half", 2),
    ] {
        let node = json!({ "class": class, "function": function, "source": "<b>tiny\u{1b}.t", "line": line });
        let fits = |it: &Value| it["kind"] == kind && it["node"] == node && it["guest"]["function"] == "main";
        assert!(records.iter().any(fits), "there is no {kind} in {node}");
    }

    let page = fs::read_to_string(page)?;
    assert!(!page.contains("<b>tiny"), "the name of a source is markup");
    check_in_order(&page, &["\"kind\":\"guest-inlined\"", "\"title\":\"main, \\u003cb>tiny"])
}

fn failure() -> Result<(), Failed> {
    let parts = ["In guest code:", "Recursion", "never compiled", "nested too deeply", "at Endless$Recursion.descend("];
    check_in_order(&explain(&[], &["Endless", "Recursion"])?, &parts)
}

fn explain(options: &[&str], arguments: &[&str]) -> Result<String, Failed> {
    let mut command = calix_explain(options);
    command.args([QUIET, COMPILE_EARLY].concat()).args(class_path()?).args(arguments);
    Ok(process::succeed(&mut command)?.stderr)
}
