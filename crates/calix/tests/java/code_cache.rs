//! A run starts from the code of the last, unless something that the code rests on has changed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use calix_archive::{Builder, Cache};
use libtest_mimic::{Failed, Trial};
use tempfile::TempDir;

use crate::process::{self, DEFAULT_TIMEOUT};
use crate::programs::Program;
use crate::{SCRATCH, cache, calix_explain, calix_java, javac, repository, stock};

type Test = fn(&Scene) -> Result<(), Failed>;

const SECTION: &str = "code and profiles";
/// Gives each method of `Warm` code of its own, at the same call in every run.
const SEPARATELY: [&str; 3] = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Warm::*"];
/// Programs of the general suite whose code rests on facts of every kind.
const RERUN: [&str; 5] = [
    "core/HandlesAndCallSites",
    "core/HiddenClassesAndProxies",
    "jit/DeoptVirtualObjects",
    "jit/InvalidateInlined",
    "jit/UnsettledFacts",
];
const SECRETS: [u64; 2] = [0x5ec2_e7c0_de9b_a5e1, 0x1bad_5eed_f00d_cafe];

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); 13] = [
        ("reuse", reuse),
        ("every_exit", every_exit),
        ("stale_class", stale_class),
        ("changed_superclass", changed_superclass),
        ("changed_constants_and_hierarchy", changed_constants_and_hierarchy),
        ("swapped_final", swapped_final),
        ("redefined", redefined),
        ("damage", damage),
        ("newer_processor", newer_processor),
        ("options", options),
        ("explained", explained),
        ("secrets_withheld", secrets_withheld),
        ("secrets_folded", secrets_folded),
    ];
    let trial = |(name, test): (&str, Test)| Trial::test(format!("code_cache::{name}"), move || test(&Scene::new()?));
    let rerun = |name| Trial::test(format!("code_cache::{name}"), move || rerun(name));
    tests.map(trial).into_iter().chain(RERUN.map(rerun)).collect()
}

fn rerun(name: &str) -> Result<(), Failed> {
    let program = Program::new(repository().join("tests/java").join(name).with_extension("java"));
    let options = ["-Xbatch", "-XX:CompileThreshold=1000", "-XX:+PrintCounters", "-XX:+AbortVMOnCompilationFailure"];
    program.run(&options)?;
    Cache::new(cache().to_owned(), u64::MAX).wait()?;
    let counters = program.run(&options)?.stderr;
    assert!(counters.contains("CacheHits: ") && !counters.contains("CacheHits: 0"), "{counters}");
    Ok(())
}

fn reuse(scene: &Scene) -> Result<(), Failed> {
    scene.cache().clear()?;
    let cold = scene.run(&[])?;
    assert!(cold.restored().is_empty() && cold.has("Warm::surprised", "made not entrant"), "{}", cold.0);
    let warm = scene.run(&[])?;
    for method in ["salted", "own", "bound", "step", "length", "sides", "aliased", "announced"] {
        assert!(warm.restored().contains(&&*format!("Warm::{method}")), "{method} in\n{}", warm.0);
    }
    assert_eq!(warm.restored().iter().filter(|&&method| method == "Warm$Plugin::applyAsInt").count(), 2);
    assert!(warm.has("Warm::surprised", "optimized") && !warm.has("Warm::surprised", "made not"), "{}", warm.0);

    let sizes = [(); 3].map(|()| scene.run(&[]).and_then(|_| Ok(fs::metadata(scene.entry()?)?.len())).ok());
    assert!(sizes[2].is_some() && sizes[2] <= sizes[1], "{sizes:?}");
    Ok(())
}

fn every_exit(scene: &Scene) -> Result<(), Failed> {
    for way in ["exit", "halt"] {
        scene.run_with(&[], |java| java.arg(way))?;
        fs::remove_file(scene.entry()?)?;
    }
    Ok(())
}

fn stale_class(scene: &Scene) -> Result<(), Failed> {
    scene.run(&[])?;
    let path = scene.classes.path().join("Warm$Salt.class");
    let (mut bytes, time) = (fs::read(&path)?, fs::metadata(&path)?.modified()?);
    let literal = bytes.windows(4).position(|bytes| bytes == 0x123_4567_u32.to_be_bytes()).ok_or("no literal")?;
    bytes[literal] += 1;
    fs::write(&path, &bytes)?;
    File::open(&path)?.set_modified(time)?;
    let log = scene.run(&[])?;
    for method in ["Warm::salted", "Warm$Plugin::applyAsInt"] {
        assert!(log.has(method, "refused: Warm$Salt has changed"), "{method} in\n{}", log.0);
    }
    assert!(log.restored().contains(&"Warm::own") && scene.run(&[])?.restored().contains(&"Warm::salted"));

    // Only a parser that does not trust the file objects to this name.
    let name = bytes.windows(5).position(|bytes| bytes == b"value").ok_or("no name")?;
    bytes[name] = b';';
    fs::write(&path, bytes)?;
    let outcome = process::run(scene.launch(calix_java().args(SEPARATELY), "Warm"), DEFAULT_TIMEOUT)?;
    assert!(outcome.stderr.contains("ClassFormatError"), "{}", outcome.stderr);
    Ok(())
}

fn changed_superclass(scene: &Scene) -> Result<(), Failed> {
    scene.run(&[])?;
    process::succeed(javac().arg("-d").arg(scene.classes.path()).arg(sources().join("changed/Base.java")))?;
    let log = scene.run(&[])?;
    assert!(log.has("Warm::own", "refused: Warm$Derived has changed"), "{}", log.0);
    Ok(())
}

fn changed_constants_and_hierarchy(scene: &Scene) -> Result<(), Failed> {
    scene.run(&[])?;
    let log = scene.run_with(&[], |java| java.env("OTHER", "1"))?;
    for method in ["step", "length", "sides", "aliased", "nullable"] {
        assert!(log.has(&format!("Warm::{method}"), "refused"), "{method} in\n{}", log.0);
    }
    assert!(log.has("Warm::step", "Warm.STEP has another value") && !log.restored().contains(&"Warm::bound"));
    scene.run(&[]).map(drop)
}

fn redefined(scene: &Scene) -> Result<(), Failed> {
    let [manifest, jar] = ["manifest", "agent.jar"].map(|name| scene.cache.path().join(name));
    fs::write(&manifest, "Premain-Class: Rewriter\nCan-Redefine-Classes: true\n")?;
    process::succeed(stock("jar").arg("cfm").args([&jar, &manifest]))?;
    let agent = format!("-javaagent:{}", jar.display());
    for _ in 0..2 {
        scene.run_with(&[], |java| java.env("JAVA_TOOL_OPTIONS", &agent))?;
        scene.run(&[])?;
    }
    Ok(())
}

fn damage(scene: &Scene) -> Result<(), Failed> {
    scene.run(&[])?;
    let harms: [fn(&mut Vec<u8>); 2] = [|bytes| bytes[5000] ^= 1, |bytes| bytes.truncate(bytes.len() / 2)];
    for harm in harms {
        let (path, mut bytes) = (scene.entry()?, fs::read(scene.entry()?)?);
        harm(&mut bytes);
        fs::write(path, bytes)?;
        assert!(scene.run(&[])?.restored().is_empty());
    }
    assert!(!scene.run(&[])?.restored().is_empty());
    Ok(())
}

fn newer_processor(scene: &Scene) -> Result<(), Failed> {
    scene.run(&[])?;
    let archive = calix_archive::Archive::open(File::open(scene.entry()?)?, 0).map_err(|why| why.to_string())?;
    let mut store = archive.bytes(SECTION).map_err(|why| why.to_string())?.to_vec();
    store[0] += 1;
    let mut builder = Builder::new(archive.key().clone());
    builder.add(SECTION, store);
    scene.cache().claim(archive.key()).ok_or("the cache is busy")?.await_turn()?.store(&builder)?;
    assert!(scene.run(&[])?.restored().is_empty());
    Ok(())
}

fn options(scene: &Scene) -> Result<(), Failed> {
    for off in ["-XX:-AutoCreateSharedArchive", "-Xshare:off"] {
        scene.run(&[off])?;
        assert!(scene.entry().is_err(), "{off}");
    }
    scene.run(&[])?;
    assert!(!scene.run(&["-Xmx100m", "-Dany=thing"])?.restored().is_empty());
    for other in ["-XX:-AutoCreateSharedArchive", "-XX:-Inline", "-XX:+DeoptimizeALot"] {
        assert!(scene.run(&[other])?.restored().is_empty(), "{other}");
    }
    Ok(())
}

fn explained(scene: &Scene) -> Result<(), Failed> {
    scene.run(&[])?;
    let mut explain = calix_explain(&["--method", "Warm.step", "--method", "Warm.salted"]);
    explain.args(SEPARATELY).env("OTHER", "1");
    let report = process::succeed(scene.launch(&mut explain, "Warm"))?.stderr;
    for wanted in ["comes from the cache", "refused: Warm.STEP has another value", "nlined `Warm$Salt.value`"] {
        assert!(report.contains(wanted), "no `{wanted}` in\n{report}");
    }
    Ok(())
}

/// The first run stores code that folds the field, and the second installs it before the write.
fn swapped_final(scene: &Scene) -> Result<(), Failed> {
    for arguments in [&[][..], &["swap"], &["swap"]] {
        let run = |java: &mut Command| process::succeed(scene.launch(java.arg("-Xbatch"), "Swapped").args(arguments));
        assert_eq!(run(&mut calix_java())?.stdout, run(&mut stock("java"))?.stdout);
        scene.cache().wait()?;
    }
    Ok(())
}

/// In the background, the optimizer first makes code that is right for any secret, and then the best.
fn secrets_withheld(scene: &Scene) -> Result<(), Failed> {
    for (secret, first_source) in SECRETS.into_iter().zip(["bytes of code in", "from the cache"]) {
        let mut java = calix_java();
        scene
            .launch(java.args(["-XX:+PrintCompilation", "-XX:CompileCommand=dontinline,Secrets::mix"]), "Secrets")
            .env("SECRET", secret.to_string());
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut compilations, mut result) = (Vec::new(), None);
        for line in BufReader::new(child.stdout.take().ok_or("no output")?).lines() {
            match line? {
                line if line.contains("Secrets::mix ") && line.contains("optimized") => compilations.push(line),
                line if line.starts_with("result") => result = Some(line + "\n"),
                _ => {}
            }
            child.stdin.take_if(|_| compilations.len() == 2);
        }
        assert!(child.wait()?.success() && compilations[0].contains(first_source), "{compilations:?}");
        assert_eq!(result, Some(scene.expected_of_secrets(secret)?));
        scene.search_for(secret)?;
    }
    Ok(())
}

/// Under `-Xbatch` it folds them at once.
fn secrets_folded(scene: &Scene) -> Result<(), Failed> {
    for secret in SECRETS {
        let mut java = calix_java();
        let outcome = process::succeed(scene.launch(java.arg("-Xbatch"), "Secrets").env("SECRET", secret.to_string()))?;
        assert_eq!(outcome.stdout, scene.expected_of_secrets(secret)?);
        scene.search_for(secret)?;
    }
    Ok(())
}

/// A copy of the classes, and a cache that has only the JDK's layer.
struct Scene {
    classes: TempDir,
    cache: TempDir,
}

/// What `-XX:+PrintCompilation` has printed.
struct Log(String);

impl Scene {
    fn new() -> Result<Self, Failed> {
        static CLASSES: LazyLock<Result<PathBuf, Failed>> = LazyLock::new(|| {
            let folder = Path::new(SCRATCH).join("code-cache-classes");
            let files = ["Warm", "Base", "Secrets", "Rewriter", "Swapped"]
                .map(|name| sources().join(name).with_extension("java"));
            process::succeed(javac().arg("-d").arg(&folder).args(files)).map(|_| folder)
        });
        let scene = Self { classes: tempfile::tempdir_in(SCRATCH)?, cache: tempfile::tempdir_in(SCRATCH)? };
        for file in fs::read_dir(CLASSES.clone()?)?.flatten() {
            fs::copy(file.path(), scene.classes.path().join(file.file_name()))?;
        }
        scene.cache().create_folder()?;
        for layer in Cache::new(cache().to_owned(), u64::MAX).entries().iter().filter(|it| !is_application(&it.path)) {
            fs::hard_link(&layer.path, scene.cache().folder().join(layer.path.file_name().unwrap_or_default()))?;
        }
        Ok(scene)
    }

    fn run(&self, options: &[&str]) -> Result<Log, Failed> {
        self.run_with(options, |java| java)
    }

    /// Runs `Warm`, holds it against the stock JVM, and waits for the writer.
    fn run_with(&self, options: &[&str], adapt: impl Fn(&mut Command) -> &mut Command) -> Result<Log, Failed> {
        let run = |java: &mut Command| process::run(adapt(self.launch(java, "Warm")), DEFAULT_TIMEOUT);
        let mut outcome = run(calix_java().args(SEPARATELY).arg("-XX:+PrintCompilation").args(options))?;
        let lines = outcome.stdout.split_inclusive('\n');
        let (log, output): (String, String) = lines.partition(|line| line.contains(" bytes)"));
        outcome.stdout = output;
        process::compare(&run(&mut stock("java"))?.transcript(), &outcome.transcript(), || outcome.stderr.clone())?;
        self.cache().wait()?;
        Ok(Log(log))
    }

    fn launch<'c>(&self, java: &'c mut Command, main: &str) -> &'c mut Command {
        java.env("CALIX_CACHE", self.cache().folder()).arg("-cp").arg(self.classes.path()).arg(main)
    }

    fn cache(&self) -> Cache {
        Cache::new(self.cache.path().join("cache"), u64::MAX)
    }

    fn entry(&self) -> Result<PathBuf, Failed> {
        Ok(self
            .cache()
            .entries()
            .into_iter()
            .map(|entry| entry.path)
            .find(|path| is_application(path))
            .ok_or("no entry")?)
    }

    fn expected_of_secrets(&self, secret: u64) -> Result<String, Failed> {
        Ok(process::succeed(self.launch(&mut stock("java"), "Secrets").env("SECRET", secret.to_string()))?.stdout)
    }

    /// Fails if the application's entry has the secret, or a number that `Secrets` derives from it, in any form.
    fn search_for(&self, secret: u64) -> Result<(), Failed> {
        self.cache().wait()?;
        let text = secret.to_string();
        let hash = text.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let mut forms = vec![text.into_bytes()];
        for number in [secret as u32, (secret >> 32) as u32, secret as u32 & 0xff_ffff, hash] {
            forms.push(number.to_le_bytes().into());
            // As a number by itself, as a fact, and as a constant in a frame.
            for shift in [0, 3, 1] {
                let mut out = calix_archive::Encoder::default();
                out.number(u64::from(number) << shift | if shift == 3 { 4 } else { 0 });
                forms.push(out.finish());
            }
        }
        let bytes = fs::read(self.entry()?)?;
        let found = forms.iter().find(|form| bytes.windows(form.len()).any(|window| window == *form));
        found.map_or(Ok(()), |form| Err(format!("the cache holds {form:02x?}").into()))
    }
}

impl Log {
    fn has(&self, method: &str, note: &str) -> bool {
        self.0.lines().any(|line| line.contains(&format!(" {method} (")) && line.contains(note))
    }

    /// The methods whose code came from the cache.
    fn restored(&self) -> Vec<&str> {
        let lines = self.0.lines().filter(|line| line.ends_with("from the cache"));
        lines.filter_map(|line| line.split_whitespace().nth(3)).collect()
    }
}

fn is_application(entry: &Path) -> bool {
    entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"app"))
}

fn sources() -> PathBuf {
    repository().join("tests/cache")
}
