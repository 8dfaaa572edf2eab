//! What the builder writes and the image reads. Both are the same build of Calix, so nothing here has a version.
//!
//! ```text
//! Calix, stripped | archive: launch, files, data, removals | archive: the prepared VM, and its code
//! ```

pub mod batches;
mod files;
mod plan;
mod removals;

use std::sync::atomic::AtomicU64;

use calix_archive::{Decoder, Encoder};

pub use files::{File, Files, Kind, Tree};
pub use plan::Plan;
pub use removals::{Digest, Removals, keep_pattern};

/// The folder under which an image shows its files to the JDK.
pub const ROOT: &str = "/.calix";
pub const JAVA_HOME: &str = "/.calix/jdk";
pub const JDK_LIBRARIES: &str = "/.calix/jdk/lib";
pub const MODULES: &str = "/.calix/jdk/lib/modules";
pub const APPLICATION: &str = "/.calix/app";
pub const APPLICATION_LIBRARIES: &str = "/.calix/lib";

/// The names of the sections.
pub const LAUNCH: &str = "launch";
pub const FILES: &str = "files";
pub const DATA: &str = "data";
pub const REMOVALS: &str = "removals";
pub const CODE: &str = "compiled code";
/// It is empty, and is there if a Truffle language has files to unpack.
pub const UNPACKS: &str = "unpacks";
/// In a closed world, the only sections of the second archive: the real one, and its size.
pub const COMPRESSED: [&str; 2] = ["compressed", "size"];
/// Why the second archive has no VM in it.
pub const EXCUSE: &str = "excuse";

/// Where the two archives start in the executable. The builder changes these words in its copy of Calix.
///
/// They are not zero, or the file would have no room for them.
pub static STARTS: [AtomicU64; 2] = [const { AtomicU64::new(ABSENT) }; 2];
pub const ABSENT: u64 = u64::MAX;
/// The second word of a draft, which has the job of writing the second archive.
pub const PREPARING: u64 = ABSENT - 1;

/// The `java` command that an image stands for, without the program's arguments.
#[derive(Clone)]
pub struct Launch {
    pub vm_options: Vec<Vec<u8>>,
    pub main: Main,
    /// The name of the class, jar file or module.
    pub name: Vec<u8>,
}

/// The numbers are those of `sun.launcher.LauncherHelper`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Main {
    Class = 1,
    Jar = 2,
    Module = 3,
}

impl Launch {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut out = Encoder::default();
        out.list(&self.vm_options, |out, option| out.bytes(option));
        out.size(self.main as usize);
        out.bytes(&self.name);
        out.finish()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Launch> {
        let mut from = Decoder::new(bytes);
        Some(Launch {
            vm_options: from.list(|from| Some(from.bytes()?.to_vec()))?,
            main: *[Main::Class, Main::Jar, Main::Module].get(from.size()?.checked_sub(1)?)?,
            name: from.bytes()?.to_vec(),
        })
    }
}
