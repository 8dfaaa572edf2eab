//! Finds a JDK 25, or installs one.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use calix_archive::Cache;
use calix_jdk::home::{VERSION, accept};

const SYSTEM_FOLDERS: [&str; 5] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt"];
const USER_FOLDERS: [&str; 4] =
    [".sdkman/candidates/java", ".jdks", ".asdf/installs/java", ".local/share/mise/installs/java"];
const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// The real path of a JDK's home folder, or advice on how to get one.
pub fn find_or_install() -> Result<PathBuf, String> {
    find().map_or_else(install, Ok)
}

/// Each place is looked at only if those before it have no JDK of the right version.
fn find() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path)
        .filter_map(|folder| Some(folder.join("java").canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let user_folders = env::home_dir().into_iter().flat_map(|home| USER_FOLDERS.map(|folder| home.join(folder)));
    let in_folders =
        SYSTEM_FOLDERS.map(PathBuf::from).into_iter().chain(user_folders).flat_map(|folder| children(&folder));
    let java_home = env::var_os("JAVA_HOME").map(PathBuf::from);
    let installed = Cache::of_user().ok().map(|cache| home_in(&prefix_in(&cache)));
    java_home.into_iter().chain(on_path).chain(installed).chain(in_folders).find_map(|home| accept(&home))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    children.sort();
    children
}

fn prefix_in(cache: &Cache) -> PathBuf {
    cache.folder().join(format!("jdk-{VERSION}"))
}

/// Where conda-forge's package puts the JDK.
fn home_in(prefix: &Path) -> PathBuf {
    prefix.join("lib/jvm")
}

fn install() -> Result<PathBuf, String> {
    let advice = format!(
        "Error: Calix needs a JDK {VERSION}, and found none in JAVA_HOME, on PATH or in the usual folders.\n\
         Install one (for example Temurin {VERSION} from adoptium.net, or your distribution's openjdk-{VERSION}-jdk) \
         and set JAVA_HOME to it."
    );
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = |name: &str| env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    let (Some(installer), Ok(cache)) = (INSTALLERS.into_iter().find_map(on_path), Cache::of_user()) else {
        return Err(format!("{advice}\nWith micromamba, mamba or conda on PATH, Calix installs one by itself."));
    };
    install_with(&installer, &cache)
        .map_err(|error| format!("{advice}\n{} could not install one: {error}", installer.display()))
}

fn install_with(installer: &Path, cache: &Cache) -> io::Result<PathBuf> {
    cache.create_folder()?;
    let lock = fs::File::create(cache.folder().join("jdk.lock"))?;
    lock.lock()?;
    let prefix = prefix_in(cache);
    if let Some(installed_meanwhile) = accept(&home_in(&prefix)) {
        return Ok(installed_meanwhile);
    }

    eprintln!("No JDK {VERSION} was found. Installing conda-forge's into {}.", prefix.display());
    let status = Command::new(installer)
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(&prefix)
        .arg(format!("openjdk={VERSION}"))
        .stdin(Stdio::null())
        .stdout(io::stderr())
        .status()?;
    accept(&home_in(&prefix)).filter(|_| status.success()).ok_or_else(|| {
        // Half an installation would pass for a whole one next time. There may be nothing to remove.
        let _ = fs::remove_dir_all(&prefix);
        io::Error::other(format!("it ended with {status}, and left no JDK"))
    })
}
