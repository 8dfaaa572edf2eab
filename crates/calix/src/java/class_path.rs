//! Wildcards in a class path, and the check of a `-jar` file.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;

use super::{Bytes, as_path, as_text};

/// Replaces each `*` or `folder/*` by the jar files there, in the folder's own order.
pub fn expand_wildcards(class_path: &[u8]) -> Bytes {
    let entries = class_path.split(|&byte| byte == b':').map(|entry| jars_for(entry).unwrap_or_else(|| entry.to_vec()));
    entries.collect::<Vec<_>>().join(&b':')
}

fn jars_for(entry: &[u8]) -> Option<Bytes> {
    let folder = entry.strip_suffix(b"*").filter(|folder| folder.is_empty() || folder.ends_with(b"/"))?;
    if as_path(entry).exists() {
        return None;
    }
    let names = fs::read_dir(as_path(if folder.is_empty() { b"." } else { folder })).ok()?;
    let jars: Vec<_> = (names.flatten().map(|file| file.file_name().into_vec()))
        .filter(|name| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':'))
        .map(|name| [folder, &name].concat())
        .collect();
    (!jars.is_empty()).then(|| jars.join(&b':'))
}

/// Fails as `java` does unless the file is a zip archive that lists a manifest. The JDK finds all other faults.
pub fn check_jar(name: &[u8]) -> Result<(), String> {
    let file = File::open(as_path(name)).map_err(|_| format!("Error: Unable to access jarfile {}", as_text(name)))?;
    match may_have_manifest(&file) {
        Ok(true) => Ok(()),
        _ => Err(format!("Error: Invalid or corrupt jarfile {}", as_text(name))),
    }
}

fn may_have_manifest(file: &File) -> io::Result<bool> {
    const END_SIGNATURE: &[u8] = b"PK\x05\x06";
    const END_SIZE: usize = 22;
    const DIRECTORY_SIZE_OFFSET: usize = 12;
    /// The comment may follow the end record, and the records of a 64-bit archive may precede it.
    const SLACK: usize = u16::MAX as usize;
    const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";

    let length = file.metadata()?.len();
    let read_tail = |size: usize| {
        let mut tail = vec![0; length.min(size as u64) as usize];
        let start = length - tail.len() as u64;
        file.read_exact_at(&mut tail, start).map(|()| tail)
    };
    let tail = read_tail(END_SIZE + SLACK)?;
    let Some(end) = tail.windows(END_SIZE).rfind(|record| record.starts_with(END_SIGNATURE)) else { return Ok(false) };
    let directory_size = u32::from_le_bytes(std::array::from_fn(|index| end[DIRECTORY_SIZE_OFFSET + index]));
    let directory = read_tail(directory_size as usize + END_SIZE + SLACK)?;
    Ok(directory.windows(MANIFEST.len()).any(|name| name.eq_ignore_ascii_case(MANIFEST)))
}
