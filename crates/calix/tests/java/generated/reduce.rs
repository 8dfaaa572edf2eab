//! Shrinks a failing program by taking statements out for as long as it still fails.

use libtest_mimic::Failed;

/// The indentation of the statements of a method.
const BODY: usize = 8;

/// `fails` is also asked about sources that do not compile, and says no to those.
pub(super) fn reduce(source: &str, fails: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<&str> = source.lines().collect();
    let mut start = 0;
    while start < lines.len() {
        let smaller = statement_end(&lines, start).map(|end| [&lines[..start], &lines[end..]].concat());
        match smaller.filter(|smaller| fails(&smaller.join("\n"))) {
            Some(smaller) => lines = smaller,
            None => start += 1,
        }
    }
    lines.join("\n")
}

/// The line after the statement that starts at line `start`, if one does.
fn statement_end(lines: &[&str], start: usize) -> Option<usize> {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let closes = |line: &str| line.trim_start().starts_with('}');
    let own = indentation(lines[start]);
    let belongs = |line: &&&str| indentation(line) > own || indentation(line) == own && closes(line);
    (own >= BODY && !closes(lines[start])).then(|| start + 1 + lines[start + 1..].iter().take_while(belongs).count())
}

pub(super) fn check_itself() -> Result<(), Failed> {
    let source = "    m() {\n        a;\n        if (b) {\n            c;\n        } else {\n            bug;\n        }\n\
                  \x20       while (d) {\n            e;\n        }\n    }";
    let reduced = reduce(source, |source| source.contains("bug"));
    assert_eq!(reduced, "    m() {\n        if (b) {\n        } else {\n            bug;\n        }\n    }");
    Ok(())
}
