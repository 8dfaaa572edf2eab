//! The page of `calix explain --html`, in Chromium.

use libtest_mimic::{Failed, Trial};

use crate::explained::{classes, explain, folder};
use crate::{SCRATCH, process, repository, tool};

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("page::browser", browser)]
}

fn browser() -> Result<(), Failed> {
    let (page, sources) = (format!("{SCRATCH}/page.html"), folder().display().to_string());
    let options = ["--html", &page, "--method", "Subject::*", "--source-path", &sources];
    process::succeed(&mut explain(&options, classes(), "return"))?;
    let mut node = tool("node")?;
    node.args(["--test", "browser.test.js"]).env("PAGE", &page).current_dir(repository().join("crates/explain/page"));
    process::succeed(&mut node).map(drop)
}
