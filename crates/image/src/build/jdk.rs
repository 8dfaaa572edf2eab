//! The JDK's share of an image: its modules, its native libraries and its data.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use super::container::{Container, Fate, as_path};
use super::{failure, map_file};
use crate::Result;
use crate::analysis::{Analysis, Fact, Text};
use crate::elf::Elf;
use crate::format::{JAVA_HOME, Tree, batches};
use crate::jimage::{self, Content, Jimage, Resource};
use crate::zlib::Compressor;

/// What only HotSpot, the JDK's launcher and its packaging tools use, and what the Vector API can do without.
const UNUSED: [&str; 10] = [
    "modules",
    "src.zip",
    "server",
    "client",
    "classlist",
    "jexec",
    "jvm.cfg",
    "libjsvml.so",
    "libsimdsort.so",
    "libsaproc.so",
];

/// Nearly every program loads these as it starts, so only a closed world compresses them.
const CORE_LIBRARIES: [&[u8]; 5] = [b"libjava.so", b"libnio.so", b"libnet.so", b"libzip.so", b"libjimage.so"];

pub struct Jdk {
    home: PathBuf,
    pub modules: Jimage<'static>,
    pub resources: Vec<Resource<'static>>,
    /// The paths of its files, from its home.
    files: Vec<Text>,
}

impl Jdk {
    pub fn open(home: &Path) -> Result<Jdk> {
        let path = home.join("lib/modules");
        let modules =
            Jimage::parse(map_file(&path)?).ok_or_else(|| failure("read", &path)("it has an unknown format"))?;
        let is_unused =
            |path: &Path| UNUSED.iter().any(|name| path.strip_prefix(home.join("lib")) == Ok(name.as_ref()));
        let mut files = vec![&b"release"[..]];
        for folder in ["conf", "lib"] {
            let names = Container::open(&home.join(folder), &is_unused)?.entries.into_iter();
            let names = names.filter(|name| !name.ends_with(b"/"));
            files.extend(names.map(|name| &*[folder.as_bytes(), b"/", name].concat().leak()));
        }
        Ok(Jdk { home: home.to_owned(), modules, resources: modules.resources(), files })
    }

    pub fn read(&self, resource: usize) -> Option<Cow<'static, [u8]>> {
        self.modules.read(&self.resources[resource])
    }

    /// Their file names and contents.
    pub fn libraries(&self) -> Result<Vec<(Text, Text)>> {
        let paths = self.files.iter().filter(|path| path.ends_with(b".so"));
        paths.map(|&path| Ok((file_name(path), map_file(&self.home.join(as_path(path)))?))).collect()
    }

    /// Writes most classes to the tree, and returns a `lib/modules` with the rest.
    pub fn pack_closed(&self, mut fates: Vec<Fate>, tree: &mut Tree) -> Result<Vec<u8>> {
        let of_base = self.resources.iter().zip(&mut fates).filter(|(file, _)| is_batched(file));
        let classes = of_base.filter_map(|(file, fate)| {
            let Fate::Replaced(bytes) = fate else { return None };
            let bytes = std::mem::take(bytes);
            *fate = Fate::Removed;
            Some(([&file.stem(), &b".class"[..]].concat(), bytes))
        });
        batches::write(classes.collect(), tree);
        self.pack_modules(Some(fates))
    }

    /// Writes `lib/modules`. Without `fates`, all resources stay as they are.
    pub fn pack_modules(&self, fates: Option<Vec<Fate>>) -> Result<Vec<u8>> {
        const BATCH: usize = 256;

        let next = AtomicUsize::new(0);
        let work = || {
            let mut compressor = if fates.is_some() { Compressor::thorough() } else { Compressor::quick() };
            let starts = std::iter::repeat_with(|| next.fetch_add(BATCH, Relaxed));
            let indices = starts.flat_map(|start| start..start + BATCH).take_while(|&it| it < self.resources.len());
            let mut pack = |index| {
                let bytes = match fates.as_ref().map_or(&Fate::Same, |fates| &fates[index]) {
                    Fate::Removed | Fate::Renamed(_) => return None,
                    Fate::Replaced(bytes) => Some(bytes.into()),
                    Fate::Same => self.read(index),
                };
                Some(bytes.map(|bytes| match self.resources[index].is_folder() {
                    true => (index, Content::plain(bytes)),
                    false => (index, Content::compressed(bytes, &mut compressor)),
                }))
            };
            indices.filter_map(&mut pack).collect::<Option<Vec<_>>>()
        };
        let packed: Option<Vec<_>> = thread::scope(|scope| {
            let workers: Vec<_> =
                (0..thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)).collect();
            workers.into_iter().map(|worker| worker.join().expect("compression does not fail")).collect()
        });
        let why = "it is damaged, or compressed in another way than zip";
        let packed = packed.ok_or_else(|| failure("read", &self.home.join("lib/modules"))(why))?;
        let mut packed: Vec<_> = packed.into_iter().flatten().collect();
        packed.sort_unstable_by_key(|&(index, _)| index);
        Ok(jimage::write(&self.modules, packed.into_iter().map(|(index, it)| (self.resources[index], it)).collect()))
    }

    /// All but `lib/modules`.
    pub fn pack_files(&self, analysis: &Analysis, is_closed: bool, tree: &mut Tree) -> Result {
        let mut compressor = if is_closed { Compressor::thorough() } else { Compressor::quick() };
        let has_compiler = analysis.program.id(b"com/sun/tools/javac/platform/JDKPlatformProvider");
        for &path in &self.files {
            let name = file_name(path);
            let is_wanted = match name {
                // It is large, and only `javac --release` reads it.
                b"ct.sym" => has_compiler.is_some_and(|class| analysis.holds(Fact::Instantiated(class))),
                _ if !is_closed || !path.starts_with(b"lib/") => true,
                _ if name.ends_with(b".so") => analysis.libraries.is_loaded(name),
                _ => is_named(analysis, name),
            };
            if is_wanted {
                let bytes = map_file(&self.home.join(as_path(path)))?;
                let stripped = Elf::parse(bytes).and_then(|elf| elf.stripped());
                let compressor = (is_closed || !CORE_LIBRARIES.contains(&name)).then_some(&mut compressor);
                tree.add(&Path::new(JAVA_HOME).join(as_path(path)), stripped.as_deref().unwrap_or(bytes), compressor);
            }
        }
        Ok(())
    }
}

/// Whether a closed world's class is for the boot loader alone. The JDK defines one in another loader, from its file.
pub fn is_batched(file: &Resource) -> bool {
    file.module == batches::MODULE && file.base != b"Trampoline"
}

/// Whether reachable code has a string that ends with the name of a file.
pub fn is_named(analysis: &Analysis, file: &[u8]) -> bool {
    analysis.strings.iter().any(|text| text.ends_with(file))
}

fn file_name(path: Text) -> Text {
    as_path(path).file_name().unwrap_or_default().as_bytes()
}
