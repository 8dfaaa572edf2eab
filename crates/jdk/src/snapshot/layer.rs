//! The JDK's layer of the cache: a snapshot that a background process makes after the first run.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::{Command, Stdio};

use calix_archive::{Builder, Cache, Key, Parent, Refusal, Writer};
use calix_runtime::flags;

use super::resume::{Snapshot, check_options, shapes_modules};
use super::save::PRIVATE;
use super::{Source, save, start_from, warm_up};
use crate::boot::{self, java_home};
use crate::jni;
use crate::options::options;

/// The first argument with which the executable must call [`write_layer`], passing it the others.
pub const WRITER_COMMAND: &str = "write-jdk-layer";

/// The only section of an entry that says why no layer can be made, so that no further run tries.
const EXCUSE: &str = "excuse";
/// The writer's exit status if trying again would not help.
const IMPOSSIBLE: i32 = 3;
/// More than a layer takes. With less room, each run would boot a second VM in vain.
const ROOM: u64 = 32 << 20;
const INTERPRET_AND_COUNT: [&str; 2] = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*::*"];

pub(super) fn load() -> Result<Snapshot, Refusal> {
    if !flags().use_archives {
        return Err(Refusal::Unfit("-Xshare:off was given".into()));
    }
    check_options(&[])?;
    let (cache, key) = (Cache::of_user()?, key()?);
    let loaded = cache.load(&key).and_then(|archive| match archive.bytes(EXCUSE) {
        Ok(excuse) => Err(Refusal::Unfit(String::from_utf8_lossy(excuse).into_owned())),
        Err(_) => Snapshot::accept(archive),
    });
    if loaded.as_ref().is_err_and(|why| !matches!(why, Refusal::Unfit(_)))
        && cache.has_room_for(ROOM)
        && let Some(claim) = cache.claim(&key)
    {
        // SAFETY: the VM has no other thread yet, and the launcher's only wait.
        unsafe { claim.detach(Parent::Continues, |writer| run_writer(writer, &cache, &key)) };
    }
    loaded
}

fn key() -> Result<Key, Refusal> {
    Ok(Key::for_vm("jdk", java_home())?.selecting("options", shaping_options().join(" ")))
}

/// The options that are built into a layer. Each set of them has its own.
fn shaping_options() -> Vec<String> {
    let properties = options().properties.iter().filter(|(key, _)| shapes_modules(key));
    let preview = flags().enable_preview.then(|| "--enable-preview".to_owned());
    properties.map(|(key, value)| format!("-D{key}={value}")).chain(preview).collect()
}

/// The layer is made by a new process, which is told nothing of the program or its environment.
fn run_writer(writer: &Writer, cache: &Cache, key: &Key) -> io::Result<()> {
    // A writer may have finished between this run's look and its claim.
    if cache.load(key).and_then(|archive| archive.check_all()).is_ok() {
        return Ok(());
    }
    let mut excuse = None;
    let stored = writer.store_with(key, |file| {
        let mut command = Command::new("/proc/self/exe");
        command.arg(WRITER_COMMAND).arg(java_home()).args(shaping_options()).env_clear().env("LC_ALL", "C.UTF-8");
        let ended = command.stdin(Stdio::null()).stdout(file.try_clone()?).output()?;
        let complaint = String::from_utf8_lossy(&ended.stderr).trim().to_owned();
        excuse = match ended.status.code() {
            Some(0) if complaint.is_empty() => return Ok(()),
            Some(0) => Some(format!("the JDK prints `{complaint}` while it boots")),
            Some(IMPOSSIBLE) => Some(complaint),
            _ => None,
        };
        Err(io::Error::other("no layer was made"))
    });
    let Some(excuse) = excuse else { return stored };
    let mut archive = Builder::new(key.clone());
    archive.add(EXCUSE, excuse.into_bytes());
    writer.store(&archive)
}

/// Boots the JDK that the first argument names, with the others as options, and writes its layer to standard output.
pub fn write_layer(arguments: Vec<OsString>) -> ! {
    let Some((home, given)) = arguments.split_first() else { give_up("no JDK was named".into()) };
    boot::set_java_home(home.into());
    start_from(Source::Draft);
    let private = ["user.name", "user.home", "user.dir", "java.class.path", "java.library.path", "sun.java.command"];
    let own = private.map(|key| format!("-D{key}=/{PRIVATE}")).into_iter().chain(INTERPRET_AND_COUNT.map(String::from));
    let all = own.chain(given.iter().map(|option| option.to_string_lossy().into_owned()));
    let Some(t) = boot::create_runtime(all.collect(), false) else { std::process::exit(1) };
    jni::invocation::boot(t);
    let archive = Builder::new(key().unwrap_or_else(|why| give_up(why.to_string())));
    // This may fail for want of a thread or a file, which the next writer may have.
    if let Err(why) = warm_up(t) {
        eprintln!("{why}");
        std::process::exit(1)
    }
    save(t, archive, |archive| {
        let mut out = BufWriter::new(io::stdout());
        let written = archive.unwrap_or_else(|why| give_up(why)).write_to(&mut out).and_then(|()| out.flush());
        written.is_err().into()
    })
}

fn give_up(why: String) -> ! {
    eprintln!("{why}");
    std::process::exit(IMPOSSIBLE)
}
