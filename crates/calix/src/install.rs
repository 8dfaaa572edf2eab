//! Installs a JDK into the cache: conda-forge's if there is a conda, and otherwise Temurin.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use calix_archive::Cache;
use calix_jdk::home::{VERSION, accept};

use crate::download::{self, MIRROR_VARIABLE};

const CONDAS: [&str; 3] = ["micromamba", "mamba", "conda"];

pub enum Installer {
    Conda(PathBuf),
    Download,
}

/// Where the installers put their JDKs.
pub fn homes(cache: &Cache) -> [PathBuf; 2] {
    [temurin_home(cache), conda_prefix(cache).join("lib/jvm")]
}

fn temurin_home(cache: &Cache) -> PathBuf {
    cache.folder().join(format!("temurin-{VERSION}"))
}

fn conda_prefix(cache: &Cache) -> PathBuf {
    cache.folder().join(format!("jdk-{VERSION}"))
}

impl Installer {
    /// Whoever names a mirror wants it used.
    pub fn choose() -> Installer {
        let path = env::var_os("PATH").unwrap_or_default();
        let on_path = |name: &str| env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
        let conda = CONDAS.into_iter().find_map(on_path).filter(|_| download::mirror().is_none());
        conda.map_or(Installer::Download, Installer::Conda)
    }

    /// The real path of the JDK's home folder, or advice on how to get one.
    pub fn install(&self) -> Result<PathBuf, String> {
        let cache = Cache::of_user().map_err(|why| io::Error::other(why.to_string()));
        cache.and_then(|cache| self.install_in(&cache)).map_err(|error| {
            format!(
                "Error: Could not install a JDK {VERSION}: {error}\n\
                 Install one (for example Temurin {VERSION} from adoptium.net, or your distribution's \
                 openjdk-{VERSION}-jdk) and set JAVA_HOME to it, or set {MIRROR_VARIABLE} to a server that has Temurin."
            )
        })
    }

    fn install_in(&self, cache: &Cache) -> io::Result<PathBuf> {
        cache.create_folder()?;
        let lock = fs::File::create(cache.folder().join("jdk.lock"))?;
        lock.lock()?;
        let [temurin, of_conda] = homes(cache);
        let home = if matches!(self, Installer::Download) { temurin } else { of_conda };
        if let Some(installed_meanwhile) = accept(&home) {
            return Ok(installed_meanwhile);
        }
        match self {
            Installer::Download => {
                eprintln!("Calix needs a JDK {VERSION}. Downloading Temurin into {}.", home.display());
                download::temurin(&home)?;
            }
            Installer::Conda(conda) => create_environment(conda, &conda_prefix(cache))?,
        }
        accept(&home).ok_or_else(|| io::Error::other(format!("{} holds none", home.display())))
    }
}

fn create_environment(conda: &Path, prefix: &Path) -> io::Result<()> {
    eprintln!("Calix needs a JDK {VERSION}. Installing conda-forge's into {}.", prefix.display());
    let mut command = Command::new(conda);
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    // Half an installation would pass for a whole one next time. There may be nothing to remove.
    download::succeed(command.arg(prefix).arg(format!("openjdk={VERSION}")))
        .inspect_err(|_| _ = fs::remove_dir_all(prefix))
}
