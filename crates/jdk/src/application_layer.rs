//! The cache's entry for the application that runs: its compiled code, its profiles, and which of its classes are valid.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use calix_archive::{Builder, Cache, Key, Parent, Refusal, note_refusal};
use calix_layout::space::{CARDS, CODE, HEAP};
use calix_runtime::linking::verdicts;
use calix_runtime::{Thread, flags};
use calix_tiers::cache::{self, Harvest};

use crate::boot::java_home;
use crate::options::options;

const SECTION: &str = "code and profiles";
const VERDICTS: &str = "verified classes";
const COMMAND: &str = "sun.java.command";

static ENTRY: OnceLock<(Cache, Key)> = OnceLock::new();

/// Starts from what the application's earlier runs have left. The JDK has booted.
pub(crate) fn open() {
    // A program that embeds the VM names no command, and would not expect to be forked.
    if !(flags().archive_application && flags().compile && flags().optimize) || property(COMMAND).is_empty() {
        return;
    }
    // An image stands alone, and leaves nothing on the machine.
    if calix_runtime::bundle::installed().is_some() {
        return;
    }
    let refuse = |why| note_refusal("the application's layer", why);
    let Ok(entry) = Cache::of_user().and_then(|cache| Ok((cache, key()?))).map_err(refuse) else { return };
    let (cache, key) = ENTRY.get_or_init(|| entry);
    let archive = cache.load(key);
    let verified = archive.as_ref().ok().and_then(|archive| archive.bytes(VERDICTS).map_err(refuse).ok());
    verdicts::resume(verified.unwrap_or_default());
    match archive.and_then(|archive| archive.bytes(SECTION)) {
        Ok(earlier) => cache::resume(Some(earlier)),
        // Nothing could be written there either.
        Err(why @ Refusal::NotPrivate(_)) if cache.check_folder().is_err() => refuse(why),
        Err(why) => {
            refuse(why);
            cache::resume(None);
        }
    }
}

/// Starts a writer, if this run has learned something. The thread is not safe, so no class is unloaded meanwhile.
pub(crate) fn leave(_: &Thread) {
    let verified = verdicts::Harvest::gather();
    let Some(((cache, key), harvest)) = ENTRY.get().zip(Harvest::gather(verified.is_worthwhile())) else { return };
    let Some(claim) = cache.claim(key) else { return };
    for unneeded in [CODE, CARDS, HEAP] {
        // SAFETY: this changes only what a forked process inherits. The JDK starts its processes without `fork`, or
        // lets them run no Java code. Where the range has gaps, the rest of it is advised.
        unsafe { libc::madvise(unneeded.start as *mut _, unneeded.len(), libc::MADV_DONTFORK) };
    }
    let write = |writer: &calix_archive::Writer| {
        let mut archive = Builder::new(key.clone());
        archive.add(SECTION, harvest.encode());
        archive.add(VERDICTS, verified.encode());
        writer.store(&archive)
    };
    // SAFETY: a harvest takes no lock, and reads only metadata, which is consistent at any moment.
    unsafe { claim.detach(Parent::Exits, write) };
}

/// A key is stored as it is, so the program's arguments and properties stay out of it.
fn key() -> Result<Key, Refusal> {
    let mut paths = DefaultHasher::new();
    let entries = ["java.class.path", "jdk.module.path"].into_iter().flat_map(|name| property(name).split(':'));
    entries.for_each(|entry| std::path::absolute(entry).ok().hash(&mut paths));
    Ok(Key::for_vm("app", java_home())?
        .selecting("program", property(COMMAND).split(' ').next().unwrap_or_default())
        .selecting("class path", format_args!("{:016x}", paths.finish()))
        .selecting("options", format_args!("{:016x}", cache::options_key())))
}

fn property(name: &str) -> &'static str {
    options().properties.iter().rfind(|(other, _)| other == name).map_or("", |(_, value)| value)
}
