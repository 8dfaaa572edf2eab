//! Downloads Temurin, by `curl` and `tar`. A client for HTTPS would grow this executable, and with it every image.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};

pub const MIRROR_VARIABLE: &str = "CALIX_JDK_MIRROR";

/// The release that Calix is tested with.
const RELEASE: &str = "https://github.com/adoptium/temurin25-binaries/releases/download/jdk-25.0.3%2B9";
const ARCHIVE: &str = "OpenJDK25U-jdk_x64_linux_hotspot_25.0.3_9.tar.gz";

/// The folder on the web that the user has chosen.
pub fn mirror() -> Option<OsString> {
    env::var_os(MIRROR_VARIABLE).filter(|mirror| !mirror.is_empty())
}

/// Puts the JDK at `home`, whole or not at all. The caller keeps other installers away.
pub fn temurin(home: &Path) -> io::Result<()> {
    let work = home.with_added_extension("partial");
    remove(&work)?;
    let outcome = fetch_and_unpack(&work).and_then(|()| remove(home)).and_then(|()| fs::rename(work.join("jdk"), home));
    outcome.and(remove(&work))
}

fn fetch_and_unpack(work: &Path) -> io::Result<()> {
    let (archive, checksum, unpacked) = (work.join(ARCHIVE), work.join("checksum"), work.join("jdk"));
    fs::create_dir_all(&unpacked)?;
    fetch(&format!("{ARCHIVE}.sha256.txt"), &checksum, "--silent")?;
    let expected =
        String::from_utf8_lossy(&fs::read(checksum)?).split_whitespace().next().unwrap_or_default().to_lowercase();
    if expected.len() != 2 * Sha256::output_size() || !expected.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(io::Error::other(format!("{ARCHIVE}.sha256.txt does not start with a SHA-256 checksum")));
    }
    fetch(ARCHIVE, &archive, "--progress-bar")?;
    let actual = sha256(&archive)?;
    if actual != expected {
        return Err(io::Error::other(format!("the checksum of {ARCHIVE} is {actual}, but should be {expected}")));
    }
    let mut tar = Command::new("tar");
    tar.args(["--extract", "--gzip", "--no-same-owner", "--strip-components=1", "--file"]).arg(archive);
    succeed(tar.arg("--directory").arg(&unpacked))?;
    calix_jdk::home::accept(&unpacked).map(drop).ok_or_else(|| io::Error::other(format!("{ARCHIVE} holds no JDK 25")))
}

fn fetch(name: &str, file: &Path, progress: &str) -> io::Result<()> {
    let mut url = mirror().unwrap_or_else(|| RELEASE.into());
    url.push(if url.as_encoded_bytes().ends_with(b"/") { "" } else { "/" });
    url.push(name);
    let mut curl = Command::new("curl");
    curl.args([progress, "--show-error", "--fail", "--location", "--globoff", "--proto-default", "https"]);
    // A server that falls silent must not hold up the start of a program for ever.
    curl.args(["--connect-timeout", "30", "--speed-limit", "1", "--speed-time", "60"]);
    succeed(curl.arg("--output").arg(file).arg("--url").arg(&url))
        .map_err(|error| io::Error::other(format!("{}: {error}", url.display())))
}

/// Standard input and output belong to the Java program that is waiting to start.
pub fn succeed(command: &mut Command) -> io::Result<()> {
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    let program = command.get_program().display();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(io::Error::other(format!("{program} ended with {status}"))),
        Err(error) => Err(io::Error::other(format!("{program} could not be started: {error}"))),
    }
}

fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
