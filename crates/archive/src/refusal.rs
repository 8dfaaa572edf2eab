//! Why a run did without something that it could have taken from the cache.

use std::path::PathBuf;
use std::sync::Mutex;
use std::{fmt, io};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Absent,
    NoFolder,
    NotPrivate(PathBuf),
    Unreadable(String),
    OtherFormat,
    Truncated,
    /// The named part is missing, or does not match its checksum.
    Damaged(String),
    /// The named field of the key differs.
    Stale(String),
    /// A reason of the layer's own, as a sentence without its full stop.
    Unfit(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::Absent => write!(f, "it has not been written yet"),
            Refusal::NoFolder => write!(f, "none of CALIX_CACHE, XDG_CACHE_HOME and HOME names a folder"),
            Refusal::NotPrivate(path) => write!(f, "other users can write to {}", path.display()),
            Refusal::Unreadable(error) => write!(f, "it cannot be opened: {error}"),
            Refusal::OtherFormat => write!(f, "it is not an archive of this version of the format"),
            Refusal::Truncated => write!(f, "it is truncated"),
            Refusal::Damaged(part) => write!(f, "it is damaged ({part})"),
            Refusal::Stale(field) => write!(f, "the {field} has changed since it was written"),
            Refusal::Unfit(reason) => write!(f, "{reason}"),
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        match error.kind() {
            io::ErrorKind::NotFound => Refusal::Absent,
            io::ErrorKind::UnexpectedEof => Refusal::Truncated,
            _ => Refusal::Unreadable(error.to_string()),
        }
    }
}

static NOTED: Mutex<Vec<(String, Refusal)>> = Mutex::new(Vec::new());

/// Keeps a refusal for `calix explain`. `what` is a phrase such as "the JDK's layer".
pub fn note_refusal(what: impl Into<String>, why: Refusal) {
    NOTED.lock().unwrap().push((what.into(), why));
}

/// All that this process has noted, in order.
pub fn refusals() -> Vec<(String, Refusal)> {
    NOTED.lock().unwrap().clone()
}
