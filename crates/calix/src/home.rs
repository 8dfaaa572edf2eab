//! `calix home`: a folder that works as `JAVA_HOME`.
//!
//! It is made of symbolic links. Each command in `bin` leads to this executable, which looks at the name that it was
//! started by. All else leads into the JDK, except the stock JVM, which is left out.

use std::ffi::{CStr, OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use calix_archive::Cache;

use crate::java::tools::Tool;
use crate::{help, jdk};

pub const USAGE: &str = "\
Usage: calix home [folder]

Prints a folder that works as JAVA_HOME. Its java, javac, jar, jshell and other tools run on Calix, and so do the JVMs
that programs start from java.home. The folder is in Calix's cache, unless one is named.

Examples:
  export JAVA_HOME=$(calix home); mvn verify
  calix home ~/.jdks/calix        For an IDE, or wherever caches get cleaned";

/// The link that marks such a folder, and leads to its JDK.
const JDK_LINK: &str = "calix-jdk";

pub fn run(arguments: &[OsString]) -> ExitCode {
    let folder = match arguments {
        [] => None,
        [folder] if !folder.as_bytes().starts_with(b"-") => Some(Path::new(folder)),
        _ => return help::help_or_refuse(USAGE, arguments),
    };
    help::print_path(jdk::find_or_install().and_then(|found| {
        create(&jdk_of(found), folder).map_err(|error| format!("Error: Could not make a home for Calix: {error}"))
    }))
}

/// The JDK itself, given a JDK or a home of Calix.
pub fn jdk_of(home: PathBuf) -> PathBuf {
    fs::read_link(home.join(JDK_LINK)).unwrap_or(home)
}

/// The path that this process was started by. Unlike the first argument, it has its folder if it was found on `PATH`.
pub fn started_by() -> &'static Path {
    // SAFETY: the kernel gives every process this entry, a C string on its first stack.
    let path = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _) };
    OsStr::from_bytes(path.to_bytes()).as_ref()
}

/// The home that has this command in its `bin`, perhaps behind more links.
pub fn containing(command: &Path) -> Option<PathBuf> {
    let links =
        std::iter::successors(Some(command.to_owned()), |link| Some(link.with_file_name(fs::read_link(link).ok()?)));
    let mut homes = links.map(|link| link.with_file_name(".."));
    homes.find(|home| home.join(JDK_LINK).exists())?.canonicalize().ok()
}

/// Makes the home, or brings it up to date. Several processes may do so at once.
fn create(jdk: &Path, folder: Option<&Path>) -> io::Result<PathBuf> {
    let calix = env::current_exe()?;
    let home = folder.map_or_else(|| place_in_cache(jdk, &calix), |folder| Ok(folder.to_owned()))?;
    let in_home = |error: io::Error| io::Error::other(format!("{}: {error}", home.display()));
    claim(&home, jdk).and_then(|()| fill(&home, jdk, &calix)).and_then(|()| home.canonicalize()).map_err(in_home)
}

fn place_in_cache(jdk: &Path, calix: &Path) -> io::Result<PathBuf> {
    let cache = Cache::of_user().map_err(|why| io::Error::other(why.to_string()))?;
    cache.create_folder()?;
    // Others could replace the commands in a folder that they can write.
    cache.check_folder().map_err(|why| io::Error::other(why.to_string()))?;
    let mut hasher = DefaultHasher::new();
    (jdk, calix).hash(&mut hasher);
    Ok(cache.folder().join(format!("home-{:08x}", hasher.finish() as u32)))
}

/// Marks a folder as a home, unless it holds something else.
fn claim(home: &Path, jdk: &Path) -> io::Result<()> {
    fs::create_dir_all(home)?;
    let is_empty = fs::read_dir(home)?.next().is_none();
    let marking = if is_empty { symlink(jdk, home.join(JDK_LINK)) } else { Ok(()) };
    match fs::read_link(home.join(JDK_LINK)) {
        Ok(linked) if linked == jdk => Ok(()),
        Ok(other) => Err(io::Error::other(format!("it is the home for another JDK, {}", other.display()))),
        Err(_) => marking.and(Err(io::Error::other("the folder is not empty"))),
    }
}

fn fill(home: &Path, jdk: &Path, calix: &Path) -> io::Result<()> {
    let names_in = |folder: &str| -> io::Result<Vec<OsString>> {
        fs::create_dir_all(home.join(folder))?;
        fs::read_dir(jdk.join(folder))?.map(|entry| Ok(entry?.file_name())).collect()
    };
    for name in names_in("bin")?.iter().filter(|&name| name == "java" || Tool::named(name).is_some()) {
        link(calix, &home.join("bin").join(name))?;
    }
    for name in names_in("lib")?.iter().filter(|&name| name != "server" && name != "client") {
        link(&jdk.join("lib").join(name), &home.join("lib").join(name))?;
    }
    for name in names_in("")?.iter().filter(|&name| name != "bin" && name != "lib") {
        link(&jdk.join(name), &home.join(name))?;
    }
    // Cargo puts the library beside the executable, and the release in `lib`.
    let libraries = ["libjvm.so", "../lib/libjvm.so"].map(|path| calix.with_file_name(path));
    if let Some(library) = libraries.iter().find(|library| library.exists()) {
        fs::create_dir_all(home.join("lib/server"))?;
        link(library, &home.join("lib/server/libjvm.so"))?;
    }
    Ok(())
}

/// Whoever uses the home meanwhile sees the old link or the new one.
fn link(target: &Path, place: &Path) -> io::Result<()> {
    if fs::read_link(place).is_ok_and(|linked| linked == target) {
        return Ok(());
    }
    let draft = place.with_file_name(format!(".link-{}", std::process::id()));
    symlink(target, &draft)?;
    fs::rename(draft, place)
}
