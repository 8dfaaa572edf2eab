//! Argument files, manifests and sources as people save them. Each works as with `java`, or the cause is named.

use std::fs;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, Outcome, succeed};
use crate::{SCRATCH, calix_java, launcher, stock};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const SOURCE: &[u8] = b"void main() {\r\n IO.println(1);\r\n}\r\n";

struct Case {
    file: &'static str,
    text: &'static [u8],
    locale: &'static str,
    /// What the message must say, if the stock JVM fails too.
    cause: Option<&'static str>,
}

const fn works(file: &'static str, text: &'static [u8]) -> Case {
    Case { file, text, locale: "C.UTF-8", cause: None }
}

const fn fails(file: &'static str, text: &'static [u8], cause: &'static str) -> Case {
    Case { cause: Some(cause), ..works(file, text) }
}

const CASES: &[(&str, Case)] = &[
    ("arguments_crlf", works("my args", b"-ea\r\n-cp \"d\xc3\xa9j\xc3\xa0 vu\"\r\nShow\r\n")),
    ("arguments_mark", fails("args", b"\xef\xbb\xbf-cp classes Show", "args starts with a byte-order mark of UTF-8")),
    ("arguments_mark_in_comment", works("args", b"\xef\xbb\xbf# Options\n-cp classes Show")),
    ("arguments_utf16", fails("args", b"\xff\xfeS\0h\0o\0w\0", "UTF-16")),
    ("class_path_in_c", Case { locale: "C", ..fails("args", b"-cp 'd\xc3\xa9j\xc3\xa0 vu' Show", "LC_ALL=C.UTF-8") }),
    ("manifest_crlf", works(MANIFEST, b"Main-Class: Show\r\n")),
    ("manifest_mark", fails(MANIFEST, b"\xef\xbb\xbfMain-Class: Show\n", "byte-order mark")),
    ("manifest_unended", fails(MANIFEST, b"Main-Class: Show", "no line break")),
    ("manifest_gap", fails(MANIFEST, b"Manifest-Version: 1.0\n\nMain-Class: Show\n", "empty line")),
    ("manifest_colon", fails(MANIFEST, b"Main-Class:Show\n", "one space")),
    ("source_crlf", works("déjà vu/One.java", SOURCE)),
    ("source_in_capitals", works("One.JAVA", b"class One { void main() { IO.println(1); } }")),
    ("source_in_c", Case { locale: "C", ..fails("déjà vu/One.java", SOURCE, "LC_ALL=C.UTF-8") }),
    ("source_mark", fails("One.java", b"\xef\xbb\xbfvoid main() {}", "One.java starts with a byte-order mark")),
];

pub fn trials() -> Vec<Trial> {
    CASES.iter().map(|(name, case)| Trial::test(format!("saved_files::{name}"), || check(case))).collect()
}

fn check(case: &Case) -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    for name in ["classes", "déjà vu", "META-INF"] {
        fs::create_dir(folder.path().join(name))?;
        fs::copy(launcher::FOLDER.clone()?.join("classes/Show.class"), folder.path().join(name).join("Show.class"))?;
    }
    fs::write(folder.path().join(case.file), case.text)?;
    let arguments = match case.file {
        MANIFEST => {
            succeed(stock("jar").args(["cfM", "a.jar", MANIFEST, "-C", "classes", "."]).current_dir(&folder))?;
            vec!["-jar".into(), "a.jar".into()]
        }
        source if source.contains("One.") => vec![source.into()],
        file => vec![format!("@{file}")],
    };
    let run = |mut java: Command| -> Result<Outcome, Failed> {
        java.arg("-XX:TieredStopAtLevel=1").args(&arguments).env("LC_ALL", case.locale).current_dir(&folder);
        process::run(&mut java, DEFAULT_TIMEOUT)
    };
    let (expected, actual) = (run(stock("java"))?, run(calix_java())?);
    assert_eq!(expected.status == Some(0), case.cause.is_none(), "{}", expected.stderr);
    process::compare(&expected.transcript(), &actual.transcript(), || actual.stderr.clone())?;
    assert!(
        case.cause.map_or(actual.stderr == expected.stderr, |cause| actual.stderr.contains(cause)),
        "{}",
        actual.stderr
    );
    Ok(())
}
