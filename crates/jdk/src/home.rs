//! Telling a JDK that Calix can run on from other folders.

use std::fs;
use std::path::{Path, PathBuf};

pub const VERSION: &str = "25";

/// The real path of `home`, if it is such a JDK.
pub fn accept(home: &Path) -> Option<PathBuf> {
    let version = release_property(home, "JAVA_VERSION")?;
    let is_usable = version.split(['.', '-', '+']).next() == Some(VERSION)
        && ["lib/modules", "lib/libjava.so"].iter().all(|file| home.join(file).exists());
    home.canonicalize().ok().filter(|_| is_usable)
}

/// A value from the JDK's `release` file.
pub fn release_property(home: &Path, key: &str) -> Option<String> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    let value = release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.trim().trim_matches('"').to_owned())
}
