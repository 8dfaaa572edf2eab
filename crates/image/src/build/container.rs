//! A jar file or a folder of the application.

use std::borrow::Cow;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{failure, map_file};
use crate::Result;
use crate::analysis::Text;
use crate::format::Tree;
use crate::zlib::Compressor;

pub const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";
pub const MODULE_INFO: &[u8] = b"module-info.class";
const VERSIONS: &[u8] = b"META-INF/versions/";
const FIRST_VERSIONED_RELEASE: u32 = 8;
const RELEASE: u32 = 25;

pub struct Container {
    /// The paths inside it. Those of folders end in a slash.
    pub entries: Vec<Text>,
    source: Source,
    manifest: String,
}

enum Source {
    Jar(Text, ZipArchive<Cursor<Text>>),
    Folder(PathBuf),
}

/// What becomes of an entry in a closed world.
pub enum Fate {
    Same,
    Replaced(Vec<u8>),
    Renamed(Vec<u8>),
    Removed,
}

impl Container {
    /// A folder's hidden files are left out, and so are those that are `unwanted`.
    pub fn open(path: &Path, unwanted: &dyn Fn(&Path) -> bool) -> Result<Container> {
        let mut entries = Vec::new();
        let source = if path.is_dir() {
            list(path, b"", unwanted, &mut Vec::new(), &mut entries)?;
            Source::Folder(path.to_owned())
        } else {
            let bytes = map_file(path)?;
            let mut jar = ZipArchive::new(Cursor::new(bytes)).map_err(failure("read the jar file", path))?;
            for index in 0..jar.len() {
                let entry = jar.by_index_raw(index).map_err(failure("read the jar file", path))?;
                entries.push(&*entry.name_raw().to_vec().leak());
            }
            Source::Jar(bytes, jar)
        };
        let mut container = Container { entries, source, manifest: String::new() };
        let manifest = container.entries.iter().position(|name| name.eq_ignore_ascii_case(MANIFEST));
        if let Some(text) = manifest.filter(|_| container.is_jar()).and_then(|entry| container.read(entry)) {
            // A line that starts with a space goes on with the one before, even in the middle of a character.
            let text: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'\r').collect();
            let lines = text.split(|&byte| byte == b'\n').take_while(|line| !line.is_empty());
            let joined = lines.flat_map(|line| line.strip_prefix(b" ").map_or([&b"\n"[..], line], |rest| [b"", rest]));
            container.manifest = String::from_utf8_lossy(&joined.collect::<Vec<_>>().concat()).into_owned();
        }
        Ok(container)
    }

    pub fn is_jar(&self) -> bool {
        matches!(self.source, Source::Jar(..))
    }

    /// From the main section of the manifest.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let attributes = self.manifest.lines().filter_map(|line| line.split_once(": "));
        attributes.rev().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub fn read(&self, entry: usize) -> Option<Vec<u8>> {
        match &self.source {
            Source::Folder(folder) => fs::read(folder.join(as_path(self.entries[entry]))).ok(),
            Source::Jar(_, jar) => {
                let mut bytes = Vec::new();
                jar.clone().by_index(entry).ok()?.read_to_end(&mut bytes).ok()?;
                Some(bytes)
            }
        }
    }

    /// The entries that a loader sees, each under the name that it has for the loader. Of two with the same name, the
    /// one for the later release of Java comes first.
    pub fn visible_entries(&self) -> Vec<(Text, usize)> {
        let is_versioned = self.attribute("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let versioned = |name: Text| {
            let mut parts = name.strip_prefix(VERSIONS).filter(|_| is_versioned)?.splitn(2, |&byte| byte == b'/');
            Some((str::from_utf8(parts.next()?).ok()?.parse::<u32>().ok()?, parts.next()?))
        };
        let all = self.entries.iter().enumerate().map(|(entry, &name)| (versioned(name).unwrap_or((0, name)), entry));
        let mut all: Vec<_> =
            all.filter(|((release, _), _)| matches!(release, 0 | FIRST_VERSIONED_RELEASE..=RELEASE)).collect();
        all.sort_by_key(|&((release, _), _)| std::cmp::Reverse(release));
        all.into_iter().map(|((_, name), entry)| (name, entry)).collect()
    }

    /// `fates` is empty if all entries stay as they are.
    pub fn pack(&self, place: &Path, fates: &[Fate], tree: &mut Tree, compressor: &mut Compressor) -> Result {
        match &self.source {
            Source::Jar(bytes, jar) => {
                let bytes = match fates.iter().all(|fate| matches!(fate, Fate::Same)) {
                    true => Cow::Borrowed(*bytes),
                    false => self.rewrite(jar.clone(), fates).map_err(failure("rewrite", place))?.into(),
                };
                // Most jars are compressed already, and then are opened faster as they are.
                let is_plain = jar.decompressed_size().is_some_and(|size| size < bytes.len() as u128 && size > 1 << 16);
                tree.add(place, &bytes, is_plain.then_some(compressor));
            }
            Source::Folder(folder) => {
                tree.add_folder(place);
                for (entry, &name) in self.entries.iter().enumerate() {
                    let path = as_path(name.strip_suffix(b"/").unwrap_or(name));
                    match fates.get(entry).unwrap_or(&Fate::Same) {
                        Fate::Removed => {}
                        _ if name.ends_with(b"/") => tree.add_folder(&place.join(path)),
                        Fate::Renamed(name) => tree.add(&place.join(as_path(name)), &[], None),
                        Fate::Replaced(bytes) => tree.add(&place.join(path), bytes, Some(compressor)),
                        Fate::Same => {
                            let file = folder.join(path);
                            tree.add(
                                &place.join(path),
                                &fs::read(&file).map_err(failure("read", &file))?,
                                Some(compressor),
                            );
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn rewrite(&self, mut jar: ZipArchive<Cursor<Text>>, fates: &[Fate]) -> zip::result::ZipResult<Vec<u8>> {
        let mut out = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        for (entry, fate) in fates.iter().enumerate() {
            match fate {
                Fate::Removed => {}
                Fate::Same => out.raw_copy_file(jar.by_index_raw(entry)?)?,
                Fate::Renamed(name) => out.start_file(String::from_utf8_lossy(name), options)?,
                Fate::Replaced(bytes) => {
                    out.start_file(String::from_utf8_lossy(self.entries[entry]), options)?;
                    out.write_all(bytes)?;
                }
            }
        }
        Ok(out.finish()?.into_inner())
    }
}

pub fn as_path(bytes: &[u8]) -> &Path {
    std::ffi::OsStr::from_bytes(bytes).as_ref()
}

/// The contents of a folder, in the order of their names.
pub fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(failure("list", folder))?;
    paths.sort();
    Ok(paths)
}

/// `above` has the folders that are being listed, so that a link to one of them ends the descent.
fn list(
    folder: &Path,
    prefix: &[u8],
    unwanted: &dyn Fn(&Path) -> bool,
    above: &mut Vec<PathBuf>,
    entries: &mut Vec<Text>,
) -> Result {
    let real = folder.canonicalize().map_err(failure("list", folder))?;
    if above.contains(&real) {
        return Ok(());
    }
    above.push(real);
    for path in children(folder)? {
        let name = path.file_name().unwrap_or_default().as_bytes();
        if name.starts_with(b".") || unwanted(&path) {
            continue;
        }
        if path.is_dir() {
            let name: Text = [prefix, name, b"/"].concat().leak();
            entries.push(name);
            list(&path, name, unwanted, above, entries)?;
        } else if path.is_file() {
            entries.push([prefix, name].concat().leak());
        }
    }
    above.pop();
    Ok(())
}
