use std::fs;
use std::path::{Path, PathBuf};

use super::*;

#[test]
fn patterns() {
    let check = |pattern: &str, class: &str, member: &str, expected: bool| {
        let pattern = Pattern::new(pattern);
        let is_matched = pattern.matches_class(class.as_bytes()) && pattern.matches_member(member.as_bytes());
        assert_eq!(is_matched, expected, "{pattern:?} on {class}::{member}");
    };
    check("a.B", "a/B", "any", true);
    check("a.B", "a/B$C", "any", false);
    check("a.B.C", "a/B$C", "any", true);
    check("a.*", "a/b/C", "any", true);
    check("a.*", "ab/C", "any", false);
    check("*Impl::get*", "a/ImplImpl", "getter", true);
    check("*Impl::get*", "a/ImplBase", "getter", false);
    check("a.B::new", "a/B", "<init>", true);
    check("a.B::new", "a/B", "newer", false);
    check("a.B::lambda.main.0", "a/B", "lambda$main$0", true);
    check("a.Ü", "a/Ü", "any", true);
}

#[test]
fn classes_in_descriptors() {
    let names = |descriptor: &'static str| code::classes_in(descriptor.as_bytes()).collect::<Vec<_>>();
    assert_eq!(names("(IJ[[La/L;ZLList;)Lb/C;"), [&b"a/L"[..], b"List", b"b/C"]);
    assert!(names("([IJ)V").is_empty());
}

/// The VM ends with a crash report where it misses a method, so the rules must keep up with it.
#[test]
fn rules_name_what_the_vm_calls() {
    let rules = Rules::of_jdk();
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate has neighbours");
    let mut missing = Vec::new();
    for file in
        ["runtime/src", "tiers/src", "jdk/src/natives", "jdk/src/jni"].iter().flat_map(|it| sources(crates.join(it)))
    {
        let text = fs::read_to_string(&file).expect("the source is text");
        for call in [".call_static(", ".call_method(", ".method("].iter().flat_map(|start| text.split(start).skip(1)) {
            let literals = call.split(';').next().unwrap_or_default().split('"').skip(1).step_by(2);
            let name = literals.take_while(|text| !text.starts_with('(')).find(|text| !text.contains('/'));
            let is_named =
                |name: &&str| rules.patterns().any(|it| it.names_members() && it.matches_member(name.as_bytes()));
            missing.extend(name.filter(|name| !is_named(name)).map(|name| format!("{name} in {}", file.display())));
        }
    }
    assert!(missing.is_empty(), "rules.txt does not name: {missing:#?}");
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flatten().flat_map(|entry| sources(entry.path())).collect(),
        Err(_) => Vec::from_iter(Some(path).filter(|path| path.extension().is_some_and(|it| it == "rs"))),
    }
}
