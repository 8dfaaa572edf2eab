//! The files that a `java` command names, and the places that they get in the image.
//!
//! They keep their positions relative to each other, below [`APPLICATION`]. So no manifest needs to change, and a
//! signed jar stays valid. A file that a manifest names by an absolute path is shown at that very path.

use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use super::container::{Container, as_path, children};
use super::{failure, report};
use crate::Result;
use crate::format::{APPLICATION, Launch, Main};

/// In the order in which loaders search them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It wins over the JDK's own classes.
    Patch,
    Upgrade,
    Boot,
    Module,
    ClassPath,
    Agent,
}

/// The options that name files. In those with `=` after the prefix, the files come before or after that sign.
const PATH_OPTIONS: [(&[u8], Role); 6] = [
    (b"--patch-module=", Role::Patch),
    (b"--upgrade-module-path=", Role::Upgrade),
    (b"-Xbootclasspath/a:", Role::Boot),
    (b"--module-path=", Role::Module),
    (b"-Djava.class.path=", Role::ClassPath),
    (b"-javaagent:", Role::Agent),
];

pub struct Application {
    /// With the paths of the image.
    pub launch: Launch,
    /// In the order in which loaders search them.
    pub parts: Vec<Part>,
    /// The folders of `java.library.path`.
    pub library_path: Vec<PathBuf>,
}

pub struct Part {
    pub role: Role,
    pub container: Container,
    /// The first is where it is stored; the others are further names of it.
    pub places: Vec<PathBuf>,
    real: PathBuf,
}

/// While the parts are gathered, their places are still paths of this machine.
struct Gatherer<'a> {
    parts: Vec<Part>,
    /// The places that must stay as they are.
    absolute: Vec<PathBuf>,
    unwanted: &'a dyn Fn(&Path) -> bool,
}

/// An option that names files, in pieces.
struct PathOption<'a> {
    role: Role,
    before: &'a [u8],
    paths: &'a [u8],
    after: &'a [u8],
}

impl Application {
    pub fn gather(launch: &Launch, unwanted: &dyn Fn(&Path) -> bool) -> Result<Application> {
        let mut gatherer = Gatherer { parts: Vec::new(), absolute: Vec::new(), unwanted };
        let mut options = Vec::new();
        for (index, option) in launch.vm_options.iter().enumerate() {
            let Some(named) = PathOption::parse(option) else {
                options.push((option, None));
                continue;
            };
            let is_replaced = matches!(named.role, Role::Upgrade | Role::Module | Role::ClassPath)
                && launch.vm_options[index + 1..].iter().any(|later| later.starts_with(named.before));
            if !is_replaced {
                let paths = named.paths.split(|&byte| byte == b':').map(|path| gatherer.add_named(path, named.role));
                let paths: Vec<PathBuf> = paths.filter_map(Result::transpose).collect::<Result<_>>()?;
                options.push((option, Some((named, paths))));
            }
        }

        let Gatherer { mut parts, absolute, .. } = gatherer;
        let is_moved = |place: &&PathBuf| !absolute.contains(place);
        let named = options.iter().filter_map(|(_, named)| named.as_ref()).flat_map(|(_, paths)| paths);
        let base = common_folder(parts.iter().flat_map(|part| &part.places).filter(is_moved).chain(named));
        let moved = |path: &Path| Path::new(APPLICATION).join(path.strip_prefix(&base).unwrap_or(path));
        let mut vm_options = Vec::new();
        let mut name = launch.name.clone();
        for (option, named) in &options {
            let Some((named, paths)) = named else {
                vm_options.push(option.to_vec());
                continue;
            };
            let mut paths: Vec<_> = paths.iter().map(|path| moved(path).into_os_string().into_vec()).collect();
            if paths.is_empty() {
                // An empty path would stand for the working directory.
                paths.push(format!("{APPLICATION}/.none").into());
            }
            if named.role == Role::ClassPath && launch.main == Main::Jar {
                name = paths[0].clone();
            }
            vm_options.push([named.before, &paths.join(&b':'), named.after].concat());
        }
        for part in &mut parts {
            let places = std::mem::take(&mut part.places);
            let fixed = places.iter().filter(|place| absolute.contains(place)).cloned();
            part.places =
                places.iter().filter(|place| place.starts_with(&base)).map(|it| moved(it)).chain(fixed).collect();
        }
        parts.sort_by_key(|part| part.role);
        let library_path =
            property(launch, "java.library.path").map(|path| std::env::split_paths(as_path(path)).collect());
        Ok(Application {
            launch: Launch { vm_options, name, ..*launch },
            parts,
            library_path: library_path.unwrap_or_default(),
        })
    }
}

pub fn property<'a>(launch: &'a Launch, key: &str) -> Option<&'a [u8]> {
    launch.vm_options.iter().rev().find_map(|option| option.strip_prefix(format!("-D{key}=").as_bytes()))
}

impl<'a> PathOption<'a> {
    fn parse(option: &'a [u8]) -> Option<PathOption<'a>> {
        let &(prefix, role) = PATH_OPTIONS.iter().find(|(prefix, _)| option.starts_with(prefix))?;
        let sign = option[prefix.len()..].iter().position(|&byte| byte == b'=').map(|at| prefix.len() + at);
        let (start, end) = match role {
            Role::Patch => (sign? + 1, option.len()),
            Role::Agent => (prefix.len(), sign.unwrap_or(option.len())),
            _ => (prefix.len(), option.len()),
        };
        Some(PathOption { role, before: &option[..start], paths: &option[start..end], after: &option[end..] })
    }
}

impl Gatherer<'_> {
    /// Returns its place, unless it does not exist.
    fn add_named(&mut self, name: &[u8], role: Role) -> Result<Option<PathBuf>> {
        let path = as_path(if name.is_empty() { b"." } else { name });
        let Ok(real) = path.canonicalize() else {
            report::warn(format!("{} does not exist, and is left out", path.display()));
            return Ok(None);
        };
        if !matches!(role, Role::Module | Role::Upgrade) {
            return self.add(&real, role, false).map(|()| Some(real));
        }
        let is_module = |path: &Path| match path.is_dir() {
            true => path.join("module-info.class").exists(),
            false => path.extension().is_some_and(|extension| extension == "jar"),
        };
        if real.is_dir() && !is_module(&real) {
            children(&real)?.iter().filter(|path| is_module(path)).try_for_each(|path| self.add(path, role, false))?;
            return Ok(Some(real));
        }
        // An automatic module is named after its file, even if that is a link.
        let place =
            real.with_file_name(path.file_name().filter(|_| real.is_file()).or(real.file_name()).unwrap_or_default());
        self.add_at(&real, place.clone(), role, false).map(|()| Some(place))
    }

    fn add(&mut self, path: &Path, role: Role, is_absolute: bool) -> Result {
        self.add_at(&path.canonicalize().map_err(failure("read", path))?, path.to_owned(), role, is_absolute)
    }

    fn add_at(&mut self, real: &Path, place: PathBuf, role: Role, is_absolute: bool) -> Result {
        let is_new = |it: &Part| it.real != real || !it.places.contains(&place);
        let is_fixed_now = is_absolute && !self.absolute.contains(&place);
        if is_fixed_now {
            self.absolute.push(place.clone());
        } else if !self.parts.iter().all(is_new) {
            return Ok(());
        }
        let index = match self.parts.iter().position(|part| part.real == real) {
            Some(index) => index,
            None => {
                let container = Container::open(real, self.unwanted)?;
                self.parts.push(Part { role, container, places: Vec::new(), real: real.to_owned() });
                self.parts.len() - 1
            }
        };
        let part = &mut self.parts[index];
        part.places.push(place.clone());
        let references = part.container.attribute("Class-Path").filter(|_| role >= Role::ClassPath);
        for reference in references.unwrap_or_default().split_whitespace().map(decode_url).collect::<Vec<_>>() {
            let path = normalize(&place.with_file_name(&reference));
            // As for the JDK, only a name that ends in a slash is a folder's.
            if if reference.as_os_str().as_bytes().ends_with(b"/") { path.is_dir() } else { path.is_file() } {
                self.add(&path, role, is_absolute || reference.is_absolute())?;
            }
        }
        Ok(())
    }
}

/// The path in a URL that is relative or starts with `file:`.
fn decode_url(url: &str) -> PathBuf {
    let mut rest = url.strip_prefix("file://").or_else(|| url.strip_prefix("file:")).unwrap_or(url).as_bytes();
    let mut path = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        let escaped = rest.get(..2).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        let escaped = escaped.filter(|_| byte == b'%');
        rest = &rest[escaped.map_or(0, |_| 2)..];
        path.push(escaped.unwrap_or(byte));
    }
    as_path(&path).to_owned()
}

/// Resolves `..` by spelling, as URLs do.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

fn common_folder<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let folders = paths.map(|path| path.parent().unwrap_or(path));
    let common =
        |first: &'a Path, second: &'a Path| first.ancestors().find(|it| second.starts_with(it)).unwrap_or(first);
    folders.reduce(common).unwrap_or(Path::new("/")).to_owned()
}
