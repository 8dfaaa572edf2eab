//! `--closed-world`: decides what becomes of each file.

use calix_classfile::{ClassFile, ParseOptions};
use rustc_hash::FxHashSet;

use super::application::{Part, Role};
use super::container::Fate;
use super::jdk::{Jdk, is_batched, is_named};
use super::world::class_name;
use crate::analysis::{Analysis, ClassId, Fact, Origin, Text};
use crate::format::Removals;
use crate::jimage::Resource;
use crate::shrink::shrink;

/// The JDK takes a module's packages from the names of its class files, so an empty one holds a package's place.
const PLACEHOLDER: &[u8] = b"package-is-empty.class";

pub struct Closure<'a> {
    analysis: &'a Analysis<'a>,
    digests: Vec<crate::format::Digest>,
}

impl<'a> Closure<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Closure<'a> {
        Closure { analysis, digests: Vec::new() }
    }

    /// The table of all that has been removed.
    pub fn finish(self) -> Vec<u8> {
        Removals::table(self.digests)
    }

    /// One for each resource.
    pub fn of_jdk(&mut self, jdk: &Jdk, verifies_all: bool) -> Vec<Fate> {
        let (analysis, program) = (self.analysis, self.analysis.program);
        let running = analysis.facts().iter().filter_map(|fact| match *fact {
            Fact::Initialized(id) => Some(program.origin(id)),
            _ => None,
        });
        let in_use: FxHashSet<(Text, Text)> = running
            .filter_map(
                |origin| if let Origin::Jdk { resource } = origin { Some(&jdk.resources[resource]) } else { None },
            )
            .flat_map(|file| [(file.module, file.folder), (file.module, &b"META-INF"[..])])
            // Its one resource is large, and is named outright.
            .filter(|&(_, package)| package != b"java/lang")
            .collect();
        let lies_in_use = |file: &Resource<'static>| {
            let parent = |folder: &Text| Some(&folder[..folder.iter().rposition(|&byte| byte == b'/')?]);
            std::iter::successors(Some(file.folder), parent).any(|folder| in_use.contains(&(file.module, folder)))
        };
        let file_system = program.id(b"jdk/internal/jrtfs/JrtFileSystem");
        let lists_folders = file_system.is_some_and(|class| analysis.holds(Fact::Instantiated(class)));
        let fates = jdk.resources.iter().enumerate().map(|(resource, file)| {
            let class = (!file.is_folder() && file.extension == b"class").then(|| program.id(&file.stem())).flatten();
            let stays = match class {
                Some(id) => {
                    return self.of_class(id, Origin::Jdk { resource }, verifies_all || !is_batched(file));
                }
                None if file.is_folder() => lists_folders,
                None if file.base == b"module-info" => true,
                None => lies_in_use(file) || is_named(analysis, &file.file_name()),
            };
            if stays { Fate::Same } else { Fate::Removed }
        });
        fates.collect()
    }

    /// One for each entry.
    pub fn of_part(&mut self, container: usize, part: &Part) -> Vec<Fate> {
        let entries = &part.container.entries;
        let is_signature = |name: Text| {
            let name = name.to_ascii_uppercase();
            name.starts_with(b"META-INF/")
                && [&b".SF"[..], b".RSA", b".DSA", b".EC"].iter().any(|it| name.ends_with(it))
        };
        let is_for_other_release = |name: Text| {
            name.starts_with(b"META-INF/versions/")
                && class_name(name.rsplit(|&it| it == b'/').next().unwrap_or(name)).is_some()
        };
        let unlisted =
            |&name: &Text| if is_signature(name) || is_for_other_release(name) { Fate::Removed } else { Fate::Same };
        let mut fates: Vec<_> = entries.iter().map(unlisted).collect();
        let mut packages = FxHashSet::default();
        for (file, entry) in part.container.visible_entries() {
            let Some(id) = class_name(file).and_then(|name| self.analysis.program.id(name)) else { continue };
            let is_class_file = || {
                let (bytes, options) = (
                    part.container.read(entry),
                    ParseOptions { trusted: true, enable_preview: true, ..Default::default() },
                );
                bytes.is_some_and(|bytes| {
                    ClassFile::parse(&bytes, options).is_ok_and(|it| Some(it.name) == class_name(file))
                })
            };
            // A class file in another folder than its package's is some other loader's business.
            if !self.analysis.holds(Fact::Loaded(id)) && !is_class_file() {
                continue;
            }
            let folder = &file[..file.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)];
            fates[entry] = match self.of_class(id, Origin::Application { container, entry }, true) {
                Fate::Removed if part.role <= Role::Module && packages.insert(folder) => {
                    Fate::Renamed([folder, PLACEHOLDER].concat())
                }
                fate => fate,
            };
        }
        fates
    }

    /// Of the file at `origin`, which may be hidden by another of its name.
    fn of_class(&mut self, id: ClassId, origin: Origin, is_verified: bool) -> Fate {
        let program = self.analysis.program;
        let name = program.name(id);
        match program.origin(id) {
            // The VM replaces it when the loader has read it.
            Origin::Vm { .. } => return Fate::Same,
            visible if visible != origin => return Fate::Removed,
            _ => {}
        }
        if !self.analysis.holds(Fact::Loaded(id)) {
            self.digests.push(Removals::digest(name, None));
            return Fate::Removed;
        }
        let Some(class) = program.class(id) else { return Fate::Same };
        let shrunk = shrink(self.analysis, class, is_verified);
        self.digests.extend(shrunk.removed.into_iter().map(|member| Removals::digest(name, Some(member))));
        Fate::Replaced(shrunk.bytes)
    }
}
