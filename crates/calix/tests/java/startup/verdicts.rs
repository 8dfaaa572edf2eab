//! A class that an earlier run has verified passes again only among classes that give the same answers.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use super::{COUNT, await_writers, faults};
use crate::{SCRATCH, calix_with_cache, javac, process, stock};

/// `Subject` needs a `Special` to be a `General`, and `shared` to be no protected member of another package.
const MAIN: &str = r#"
    public class Main extends ClassLoader {
        public static void main(String[] arguments) throws Exception {
            // Each loader's class is verified, and that many are worth a write.
            for (int count = 0; count < 100; count++) {
                try {
                    Class.forName("Subject", true, new Main());
                } catch (LinkageError error) {
                    System.out.println(error.getClass());
                    return;
                }
            }
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("java.")) return super.loadClass(name, resolve);
            System.out.println("loading " + name);
            try {
                byte[] bytes = java.nio.file.Files.readAllBytes(java.nio.file.Path.of(name.replace('.', '/') + ".class"));
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException absent) {
                throw new ClassNotFoundException(name);
            }
        }
    }

    class Subject extends other.Parent {
        static General use(other.Parent parent, Special special) {
            parent.shared++;
            return special;
        }
    }

    class General {}

    class Special extends General {}"#;
const PARENT: &str = "package other; public class Parent { public int shared; }";

/// A class and its new source, if any. Each breaks `Subject`.
const CHANGES: [(&str, Option<&str>); 3] = [
    ("Special", Some("class Special {}")),
    ("other/Parent", Some("package other; public class Parent { protected int shared; }")),
    ("Special", None),
];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("startup::verdicts", verdicts)]
}

fn verdicts() -> Result<(), Failed> {
    let ((cache, _), folder) = (faults::filled_cache()?, tempfile::tempdir_in(SCRATCH)?);
    let (cache, folder) = (cache.path(), folder.path());
    compile(folder, &[("Main", MAIN), ("other/Parent", PARENT)])?;
    assert!(check(cache, folder)?.contains("ClassesVerifiedEarlier: 0"));
    assert!(!check(cache, folder)?.contains("ClassesVerifiedEarlier: 0"));
    for (name, source) in CHANGES {
        let file = folder.join(name).with_extension("class");
        let original = fs::read(&file)?;
        fs::remove_file(&file)?;
        source.map(|source| compile(folder, &[(name, source)])).transpose()?;
        assert!(check(cache, folder)?.contains("Error\n"), "{name} has broken nothing");
        fs::write(&file, original)?;
    }
    Ok(())
}

/// Holds a run against the stock JVM's, and returns all that it has printed.
fn check(cache: &Path, folder: &Path) -> Result<String, Failed> {
    let expected = process::succeed(stock("java").arg("Main").current_dir(folder))?;
    let outcome = process::succeed(calix_with_cache(cache).args(["java", COUNT, "Main"]).current_dir(folder))?;
    process::compare(&expected.stdout, &outcome.stdout, || outcome.stderr.clone())?;
    await_writers(cache)?;
    Ok(outcome.stdout + &outcome.stderr)
}

fn compile(folder: &Path, sources: &[(&str, &str)]) -> Result<(), Failed> {
    let (scratch, mut javac) = (tempfile::tempdir_in(SCRATCH)?, javac());
    fs::create_dir(scratch.path().join("other"))?;
    for (name, source) in sources {
        let file = scratch.path().join(name).with_extension("java");
        fs::write(&file, source)?;
        javac.arg(file);
    }
    process::succeed(javac.arg("-d").arg(folder)).map(drop)
}
