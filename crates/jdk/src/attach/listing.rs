//! The file `/tmp/hsperfdata_USER/PID`, by which `jps`, `jcmd` and profilers find running VMs.
//!
//! The stock VM keeps its counters there. Calix writes it once, with only the texts that describe the VM.

use std::ffi::CStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::options::options;
use crate::properties;

const PARENT: &str = "/tmp";
const FOLDER_PREFIX: &str = "hsperfdata_";

static OWN_FILE: OnceLock<PathBuf> = OnceLock::new();

/// Lists this VM, unless the options forbid it. An image leaves nothing on the machine.
pub(crate) fn publish() {
    let tools = &options().tools;
    if !tools.no_counters && !tools.private_counters && calix_runtime::bundle::installed().is_none() {
        let _stays_unlisted = write_own_file();
    }
}

pub(crate) fn withdraw() {
    OWN_FILE.get().inspect(|path| _ = fs::remove_file(path));
}

/// The file of another VM, whichever user runs it.
pub(crate) fn open(process: i32) -> Option<File> {
    let folders = fs::read_dir(PARENT).ok()?.flatten();
    let mut folders = folders.filter(|it| it.file_name().as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    folders.find_map(|folder| open_plain_file(&folder.path().join(process.to_string())).ok())
}

fn write_own_file() -> io::Result<()> {
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    let folder = Path::new(PARENT).join(format!("{FOLDER_PREFIX}{}", user_name(user).ok_or(io::ErrorKind::NotFound)?));
    let _usually_there = DirBuilder::new().mode(0o755).create(&folder);
    // Anyone may have made something of that name in `/tmp`.
    let found = fs::symlink_metadata(&folder)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    remove_leftovers(&folder)?;
    let path = folder.join(std::process::id().to_string());
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
    OWN_FILE.get_or_init(|| path);
    file.write_all(&encode(&texts()))
}

/// A VM that is killed leaves its file. A stock VM in another container, whose process is not seen here, locks its own.
fn remove_leftovers(folder: &Path) -> io::Result<()> {
    let has_ended = |process: u32| process == std::process::id() || !Path::new(&format!("/proc/{process}")).exists();
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_str().and_then(|name| name.parse().ok()).is_some_and(has_ended)
            && open_plain_file(&entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _another_was_quicker = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

fn open_plain_file(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

fn user_name(user: libc::uid_t) -> Option<String> {
    let (mut texts, mut found) = ([0; 4096], std::ptr::null_mut());
    // SAFETY: all zeros are a valid record, and its name lies in `texts` if one was found.
    unsafe {
        let mut record: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(user, &mut record, texts.as_mut_ptr(), texts.len(), &mut found);
        (!found.is_null()).then(|| CStr::from_ptr(record.pw_name).to_string_lossy().into_owned())
    }
}

fn texts() -> Vec<(String, String)> {
    let properties = properties::all();
    let property = |name| properties.iter().rfind(|(key, _)| key == name).map_or("", |(_, value)| value).to_owned();
    let can_attach = !options().tools.refuse_attaching && !options().reduce_signals;
    let own = [
        ("sun.rt.javaCommand", property("sun.java.command")),
        ("sun.rt.jvmCapabilities", format!("{}0", u8::from(can_attach))),
        ("java.rt.vmArgs", options().input_arguments.join(" ")),
        ("java.rt.vmFlags", String::new()),
    ];
    let shown = ["java.home", "java.vm.info", "java.vm.name", "java.vm.vendor", "java.vm.version"];
    let shown = shown.map(|name| (format!("java.property.{name}"), property(name)));
    own.map(|(name, text)| (name.to_owned(), text)).into_iter().chain(shown).collect()
}

/// Version 2.0 of the format that `sun.jvmstat.perfdata.monitor` reads.
fn encode(texts: &[(String, String)]) -> Vec<u8> {
    /// The magic number; little-endian; the version; and that the file is ready.
    const START: [u8; 8] = [0xca, 0xfe, 0xc0, 0xc0, 1, 2, 0, 1];
    const PROLOGUE_SIZE: usize = 32;
    const HEADER_SIZE: usize = 20;
    /// Bytes; supported; a string; constant.
    const KIND: [u8; 4] = [b'B', 1, 5, 1];

    let words = |words: &[usize]| words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect::<Vec<_>>();
    let mut entries = Vec::new();
    for (name, text) in texts {
        let text_offset = HEADER_SIZE + name.len() + 1;
        let (start, size) = (entries.len(), (text_offset + text.len() + 1).next_multiple_of(8));
        entries
            .extend(words(&[size, HEADER_SIZE, text.len() + 1]).into_iter().chain(KIND).chain(words(&[text_offset])));
        entries.extend(name.bytes().chain([0]).chain(text.bytes()));
        entries.resize(start + size, 0);
    }
    // The size in use, no overflow, no time of a change, then where the entries are and how many.
    let prologue = words(&[PROLOGUE_SIZE + entries.len(), 0, 0, 0, PROLOGUE_SIZE, texts.len()]);
    let mut bytes = [&START[..], &prologue, &entries].concat();
    // The stock VM's reader wants whole pages.
    bytes.resize(bytes.len().next_multiple_of(calix_layout::space::PAGE), 0);
    bytes
}
