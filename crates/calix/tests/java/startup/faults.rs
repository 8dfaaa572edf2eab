//! Whatever happens to the cache, the run is right.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use calix_archive::{Cache, Key};
use libtest_mimic::{Failed, Trial};
use tempfile::TempDir;

use super::{COUNT, await_writers, command, started_warm, with_probe};
use crate::subject::under;
use crate::{SCRATCH, process};

type Spoil = fn(&Path) -> io::Result<()>;

/// What is done to the layer's file, and what `calix explain` then says.
const SPOILT: &[(&str, Spoil, &str)] = &[
    ("absent", |layer| fs::remove_file(layer), "it has not been written yet"),
    ("empty", |layer| fs::write(layer, ""), "it is truncated"),
    ("truncated", |layer| open(layer)?.set_len(fs::metadata(layer)?.len() - 1), "it is truncated"),
    ("other_format", |layer| flip(layer, 8), "it is not an archive of this version"),
    ("damaged_key", |layer| flip(layer, 40), "it is damaged (table)"),
    ("damaged_middle", |layer| flip(layer, fs::metadata(layer)?.len() / 2), "it is damaged ("),
    ("damaged_end", |layer| flip(layer, fs::metadata(layer)?.len() - 1), "it is damaged ("),
    ("shared_file", |layer| share(layer, 0o666), "other users can write to"),
    ("shared_folder", |layer| share(layer.parent().unwrap(), 0o770), "other users can write to"),
    ("link", |layer| fs::remove_file(layer).and_then(|()| symlink(&*LAYER, layer)), "it cannot be opened"),
];

/// The only file of a cache that one run has filled. That run's secrets must not be in it.
static LAYER: LazyLock<PathBuf> = LazyLock::new(|| {
    const SECRET: &str = "hunter2";

    let cache = Path::new(SCRATCH).join("first-cache");
    process::succeed(command(&cache, "cache").arg("--clear")).unwrap();
    let mut java = command(&cache, "java");
    java.arg(format!("-Dpassword={SECRET}")).env("PROBE", SECRET).env("JAVA_TOOL_OPTIONS", format!("-Da={SECRET}"));
    assert!(!hello(&mut java).unwrap());
    await_writers(&cache).unwrap();
    let [layer] = &entries(&cache)[..] else { panic!("one run leaves one layer") };
    let text = String::from_utf8_lossy(&fs::read(layer).unwrap()).into_owned();
    assert!(!text.contains(SECRET) && !text.contains("Fresh.java"));
    assert_eq!([&cache, layer].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777), [0o700, 0o600]);
    layer.clone()
});

pub fn trials() -> Vec<Trial> {
    let spoilt = SPOILT
        .iter()
        .map(|&(name, spoil, reason)| Trial::test(format!("startup::fault::{name}"), move || check(spoil, reason)));
    let others = [
        Trial::test("startup::fault::read_only_home", read_only_home),
        Trial::test("startup::fault::full_disk", full_disk),
        Trial::test("startup::fault::killed_writer", killed_writer),
        Trial::test("startup::fault::twenty_at_once", twenty_at_once),
        Trial::test("startup::show_and_clear", show_and_clear),
    ];
    spoilt.chain(others).collect()
}

fn check(spoil: Spoil, reason: &str) -> Result<(), Failed> {
    let (cache, layer) = filled_cache()?;
    spoil(&layer)?;
    // With this limit no writer starts.
    let outcome =
        process::succeed(with_probe(command(cache.path(), "explain").env("CALIX_CACHE_LIMIT", "0"), "hello"))?;
    assert_eq!(outcome.stdout, "hello\n");
    assert!(outcome.stderr.contains(&format!("the JDK's layer was not used: {reason}")), "{}", outcome.stderr);
    Ok(())
}

/// Permissions do not bind the superuser, but nobody can make a folder in `/proc`.
fn read_only_home() -> Result<(), Failed> {
    let mut java = command(Path::new(""), "java");
    assert!(!hello(java.env("HOME", "/proc").env_remove("XDG_CACHE_HOME"))?);
    Ok(())
}

/// A limit on the size of files stands in for the disk. The tests of `calix-archive` have a write that fails midway.
fn full_disk() -> Result<(), Failed> {
    let cache = tempfile::tempdir_in(SCRATCH)?;
    let mut java = command(cache.path(), "java");
    let mut shell = Command::new("sh");
    assert!(!hello(under(shell.args(["-c", "ulimit -f 64; exec \"$@\"", "sh"]), java.current_dir(SCRATCH)))?);
    await_writers(cache.path())?;
    assert!(entries(cache.path()).is_empty());
    Ok(())
}

/// The test holds the writers' turn, so that it finds the writer alive.
fn killed_writer() -> Result<(), Failed> {
    let (cache, layer) = filled_cache()?;
    flip(&layer, 40)?;
    let claim = Cache::new(cache.path().to_owned(), 0).claim(&Key::new("test")).ok_or("no claim")?;
    let turn = claim.await_turn()?;
    // This reads pipes to their end, so it returns only if the writer holds none of them.
    assert_eq!(with_probe(&mut command(cache.path(), "java"), "hello").output()?.stdout, b"hello\n");
    let mut waiting = command(cache.path(), "cache").arg("--wait").spawn()?;

    let writer = writer_of(cache.path()).ok_or("no writer waits for its turn")?;
    assert!(waiting.try_wait()?.is_none());
    process::succeed(Command::new("sh").args(["-c", "kill -9 $0", &writer]))?;
    fs::write(cache.path().join("unfinished"), &fs::read(&*LAYER)?[..100_000])?;
    drop(turn);
    assert!(waiting.wait()?.success());

    assert!(!hello(&mut command(cache.path(), "java"))?);
    await_writers(cache.path())?;
    assert!(hello(&mut command(cache.path(), "java"))?);
    assert!(!cache.path().join("unfinished").exists());
    Ok(())
}

/// The id of the process that has this cache's lock open, once it has lowered its priority.
fn writer_of(cache: &Path) -> Option<String> {
    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_writer = |process: &PathBuf| {
        let status = fs::read_to_string(process.join("stat")).unwrap_or_default();
        let nice = status.split_once("(calix-writer) ").and_then(|(_, rest)| rest.split(' ').nth(16));
        nice == Some("19")
            && children(&process.join("fd")).any(|fd| fs::read_link(fd).is_ok_and(|it| it.starts_with(cache)))
    };
    let found = (0..1000).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        children(Path::new("/proc")).find(is_writer)
    });
    Some(found?.file_name()?.to_str()?.to_owned())
}

fn twenty_at_once() -> Result<(), Failed> {
    let home = tempfile::tempdir_in(SCRATCH)?;
    let cache = home.path().join("new");
    let start = |_| with_probe(&mut command(&cache, "java"), "hello").stdout(Stdio::piped()).spawn();
    for run in (0..20).map(start).collect::<Result<Vec<_>, _>>()? {
        let output = run.wait_with_output()?;
        assert!(output.status.success() && output.stdout == b"hello\n");
    }
    await_writers(&cache)?;
    assert_eq!(entries(&cache).len(), 1);
    assert!(hello(&mut command(&cache, "java"))?);
    Ok(())
}

fn show_and_clear() -> Result<(), Failed> {
    let (cache, layer) = filled_cache()?;
    let show = || process::succeed(&mut command(cache.path(), "cache")).map(|outcome| outcome.stdout);
    assert!(show()?.contains(": 1 entry, ") && show()?.contains("JDK's folder: "));
    flip(&layer, 40)?;
    assert!(show()?.contains("It is not used, because it is damaged"));
    process::succeed(command(cache.path(), "cache").arg("--clear"))?;
    assert!(!hello(command(cache.path(), "java").arg("-Xshare:off"))?);
    await_writers(cache.path())?;
    assert!(show()?.contains(": 0 entries, "));
    Ok(())
}

/// Runs the probe, and tells whether it started from the layer.
fn hello(java: &mut Command) -> Result<bool, Failed> {
    let outcome = process::succeed(with_probe(java.arg(COUNT), "hello"))?;
    assert_eq!(outcome.stdout, "hello\n");
    Ok(started_warm(&outcome))
}

pub(super) fn filled_cache() -> io::Result<(TempDir, PathBuf)> {
    let cache = tempfile::tempdir_in(SCRATCH)?;
    share(cache.path(), 0o700)?;
    let layer = cache.path().join(LAYER.file_name().expect("it is a file"));
    fs::copy(&*LAYER, &layer)?;
    Ok((cache, layer))
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    Cache::new(cache.to_owned(), 0).entries().into_iter().map(|entry| entry.path).collect()
}

fn open(file: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(file)
}

/// Changes one bit, and hides that from the file's time.
fn flip(file: &Path, offset: u64) -> io::Result<()> {
    let (file, mut byte) = (open(file)?, [0]);
    let time = file.metadata()?.modified()?;
    file.read_exact_at(&mut byte, offset)?;
    file.write_all_at(&[byte[0] ^ 1], offset)?;
    file.set_modified(time)
}

fn share(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}
