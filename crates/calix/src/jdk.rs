//! `calix jdk`, and finding a JDK 25.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use calix_archive::Cache;
use calix_jdk::home::accept;

use crate::install::{self, Installer};
use crate::{help, home};

pub const USAGE: &str = "\
Usage: calix jdk              Print the folder of the JDK that Calix uses, and install one if there is none
       calix jdk --download   Download Temurin into the cache, even if there is another JDK, and print its folder

CALIX_JDK_MIRROR names a folder on the web that has Temurin's archive and its .sha256.txt.";

const SYSTEM_FOLDERS: [&str; 5] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt"];
const USER_FOLDERS: [&str; 4] =
    [".sdkman/candidates/java", ".jdks", ".asdf/installs/java", ".local/share/mise/installs/java"];

pub fn run(arguments: &[OsString]) -> ExitCode {
    match arguments {
        [] => help::print_path(find_or_install().map(home::jdk_of)),
        [option] if option == "--download" => help::print_path(Installer::Download.install()),
        _ => help::help_or_refuse(USAGE, arguments),
    }
}

/// The real path of a JDK's home folder, or advice on how to get one. It may be a home of Calix.
pub fn find_or_install() -> Result<PathBuf, String> {
    find().map_or_else(|| Installer::choose().install(), Ok)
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
    let installed = Cache::of_user().into_iter().flat_map(|cache| install::homes(&cache));
    java_home.into_iter().chain(on_path).chain(installed).chain(in_folders).find_map(|home| accept(&home))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    children.sort();
    children
}
