//! Starting from a JDK that has already booted. `docs/startup.md` has the design.
//!
//! The runtime and the tiers save and restore the VM. This module sees to the JDK's own state, of which nothing that
//! belongs to a process, a user or a machine may be saved.

mod fate;
mod layer;
mod resume;
mod save;
mod statics;
mod warm_up;

use std::sync::Mutex;

use calix_archive::Archive;

pub(crate) use self::fate::may_be_rewound;
pub use self::fate::take_baseline;
pub use self::layer::{WRITER_COMMAND, write_layer};
pub(crate) use self::resume::{Snapshot, resume_jdk};
pub use self::save::{PRIVATE, save};
pub use self::warm_up::warm_up;

/// Sections of lines: the properties that the saved classes may have read, and those that the boot has removed.
const PROPERTIES_READ: &str = "properties read";
const PROPERTIES_REMOVED: &str = "properties removed";
/// The properties that the saved VM was given, each as `key=value`. They end in zero bytes, since they may have lines.
const PROPERTIES_GIVEN: &str = "properties given";

/// Where the VM looks for a snapshot.
pub enum Source {
    /// The JDK's layer in the user's cache. If that is missing, this executable is run with [`WRITER_COMMAND`].
    Cache,
    /// One that this build of Calix has saved, with the same JDK. Its module path, if any, cannot have changed.
    Given(Archive),
    /// Nowhere: this VM boots, and will be saved.
    Draft,
}

static SOURCE: Mutex<Option<Source>> = Mutex::new(None);

/// It must be called before `JNI_CreateJavaVM`. Without it, or if the options rule the snapshot out, the JDK boots.
pub fn start_from(source: Source) {
    *SOURCE.lock().unwrap() = Some(source);
}

/// The snapshot that this process can start from. A refusal is noted.
pub(crate) fn find() -> Option<Snapshot> {
    let found = match SOURCE.lock().unwrap().take()? {
        Source::Cache => layer::load(),
        Source::Given(archive) => Snapshot::accept(archive),
        Source::Draft => {
            calix_tiers::snapshot::begin_draft();
            return None;
        }
    };
    found.map_err(|why| calix_archive::note_refusal("the JDK's layer", why)).ok()
}
