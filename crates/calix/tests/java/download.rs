//! Downloading Temurin, from a mirror on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, Outcome, succeed};
use crate::{CALIX, SCRATCH, java_home, without_java_variables};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Damaged,
    CutOff,
    Absent,
    LoginPage,
    NoJdk,
}

const FAULTS: &[(&str, Fault, &str)] = &[
    ("damaged", Fault::Damaged, "but should be"),
    ("cut_off", Fault::CutOff, "curl ended with"),
    ("absent", Fault::Absent, "404"),
    ("login_page", Fault::LoginPage, "does not start with a SHA-256 checksum"),
    ("no_jdk", Fault::NoJdk, "holds no JDK 25"),
];

pub fn trials() -> Vec<Trial> {
    let faults = FAULTS
        .iter()
        .map(|&(name, fault, message)| Trial::test(format!("download::{name}"), move || refuses(fault, message)));
    faults.chain([Trial::test("download::installs", installs)]).collect()
}

fn installs() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let outcome = download(folder.path(), Fault::None)?;
    let home = folder.path().canonicalize()?.join("cache/temurin-25");
    assert_eq!(Path::new(outcome.stdout.trim_end()), home, "{}", outcome.stderr);
    assert!(outcome.stderr.contains("100.0%"), "{}", outcome.stderr);

    // From now on it is found, before those in the system's folders.
    let mut calix = Command::new(CALIX);
    calix.env_clear().env("CALIX_CACHE", folder.path().join("cache"));
    let settings = succeed(calix.args(["java", "-Xshare:off", "-XshowSettings:properties", "-version"]))?.stderr;
    assert!(settings.contains(&format!("java.home = {}", home.display())), "{settings}");
    Ok(())
}

fn refuses(fault: Fault, message: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let outcome = download(folder.path(), fault)?;
    assert!(outcome.status == Some(1) && outcome.stderr.contains(message), "{}", outcome.stderr);
    let left: Vec<_> = fs::read_dir(folder.path().join("cache"))?.flatten().map(|entry| entry.file_name()).collect();
    assert_eq!(left, ["jdk.lock"]);
    Ok(())
}

fn download(folder: &Path, fault: Fault) -> Result<Outcome, Failed> {
    // Links to the real JDK keep the archive small.
    fs::create_dir(folder.join("jdk-25"))?;
    for name in ["release", "conf", "lib"].into_iter().filter(|&name| fault != Fault::NoJdk || name != "lib") {
        symlink(java_home().join(name), folder.join("jdk-25").join(name))?;
    }
    succeed(Command::new("tar").args(["czf", "archive", "jdk-25"]).current_dir(folder))?;
    let checksum = succeed(Command::new("sha256sum").arg("archive").current_dir(folder))?.stdout;
    let mirror = serve(fs::read(folder.join("archive"))?, checksum, fault)?;

    let mut calix = without_java_variables(Command::new(CALIX));
    calix.env("CALIX_CACHE", folder.join("cache")).env("CALIX_JDK_MIRROR", mirror).env("no_proxy", "127.0.0.1");
    process::run(calix.args(["jdk", "--download"]), DEFAULT_TIMEOUT)
}

/// Starts a server that lives as long as the tests, and gives its address.
fn serve(mut archive: Vec<u8>, checksum: String, fault: Fault) -> Result<String, Failed> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = format!("http://{}/temurin", listener.local_addr()?);
    archive[0] ^= u8::from(fault == Fault::Damaged);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (status, body) =
                match request[0].split(' ').nth(1).filter(|path| path.starts_with("/temurin/OpenJDK25U")) {
                    _ if fault == Fault::LoginPage => (200, &b"<html>Please log in</html>"[..]),
                    Some(path) if path.ends_with(".tar.gz.sha256.txt") => (200, checksum.as_bytes()),
                    Some(path) if path.ends_with(".tar.gz") && fault != Fault::Absent => (200, &archive[..]),
                    _ => (404, &[][..]),
                };
            let length = body.len() + usize::from(fault == Fault::CutOff && body == archive);
            let head = format!("HTTP/1.1 {status} Status\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
            stream.write_all(&[head.as_bytes(), body].concat()).expect("curl reads the reply");
        }
    });
    Ok(address)
}
