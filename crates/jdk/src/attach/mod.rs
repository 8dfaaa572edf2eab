//! The socket through which `jcmd`, `jstack` and the attach API reach a running VM.
//!
//! A tool makes the file `.attach_pidN` and sends `SIGQUIT`. The VM then listens on `/tmp/.java_pidN`, and serves only
//! its own user and root. A request is five strings that end in zero: the protocol's version, a command and three
//! arguments. The reply is a status on a line of its own, then text.

pub(crate) mod listing;
mod operations;

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use calix_runtime::Thread;

use crate::boot;
use crate::options::options;

const PROTOCOL_VERSION: &str = "1";
const WRONG_VERSION: i32 = 101;
const MAX_REQUEST_SIZE: u64 = 64 << 10;
/// A tool that stalls must not keep the next one out.
const PATIENCE: Duration = Duration::from_secs(10);

static IS_LISTENING: AtomicBool = AtomicBool::new(false);

/// Starts to listen if a tool has asked for it, and tells whether one has.
pub(crate) fn answer_signal() -> bool {
    let name = format!(".attach_pid{}", std::process::id());
    let is_request = |path: &String| fs::symlink_metadata(path).is_ok_and(|file| is_trusted(file.uid()));
    let is_asked = !options().tools.refuse_attaching && [format!("/tmp/{name}"), name].iter().any(is_request);
    // Something that tidies `/tmp` may have removed an earlier socket.
    let is_reachable = IS_LISTENING.load(SeqCst) && fs::exists(socket_path()).unwrap_or(false);
    if is_asked
        && !is_reachable
        && let Err(error) = listen()
    {
        eprintln!("Calix warning: cannot listen on {}: {error}", socket_path());
    }
    is_asked
}

pub(crate) fn remove_socket() {
    if IS_LISTENING.load(SeqCst) {
        let _already_gone = fs::remove_file(socket_path());
    }
}

fn socket_path() -> String {
    format!("/tmp/.java_pid{}", std::process::id())
}

fn listen() -> io::Result<()> {
    // Tools wait for the final name, and refuse a socket that others may use.
    let draft = format!("{}.tmp", socket_path());
    let _seldom_there = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
    boot::spawn_daemon("Attach Listener", move |t| {
        while let Ok((stream, _)) = t.safe(|| listener.accept()) {
            let _tool_has_left = t.scope(|t| serve(t, stream));
        }
    })?;
    IS_LISTENING.store(true, SeqCst);
    fs::rename(draft, socket_path())
}

fn serve(t: &mut Thread, mut stream: UnixStream) -> io::Result<()> {
    if !peer_user(&stream).is_some_and(is_trusted) {
        return Ok(());
    }
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (status, text) = match t.safe(|| read_request(&stream))? {
        None => (WRONG_VERSION, Vec::new()),
        Some([command, arguments @ ..]) => match operations::run(t, &command, &arguments) {
            Ok(text) => (0, text),
            Err(reason) => (-1, format!("{reason}\n").into_bytes()),
        },
    };
    t.safe(|| stream.write_all(&[format!("{status}\n").as_bytes(), &text].concat()))
}

/// `None` for another version of the protocol.
fn read_request(stream: &UnixStream) -> io::Result<Option<[String; 4]>> {
    let mut words = BufReader::new(stream.take(MAX_REQUEST_SIZE)).split(0);
    let mut next = || -> io::Result<String> {
        Ok(String::from_utf8_lossy(&words.next().ok_or(io::ErrorKind::UnexpectedEof)??).into_owned())
    };
    if next()? != PROTOCOL_VERSION {
        return Ok(None);
    }
    Ok(Some([next()?, next()?, next()?, next()?]))
}

fn peer_user(stream: &UnixStream) -> Option<libc::uid_t> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    let (socket, record) = (stream.as_raw_fd(), (&raw mut peer).cast());
    // SAFETY: the socket is open, and the record has that size.
    (unsafe { libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, record, &mut size) } == 0)
        .then_some(peer.uid)
}

fn is_trusted(user: libc::uid_t) -> bool {
    // SAFETY: `geteuid` has no preconditions.
    user == 0 || user == unsafe { libc::geteuid() }
}
