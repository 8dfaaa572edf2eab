//! What the options ask to be printed or written of a compilation.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use calix_compiler::Host;
use calix_dumps::bgv::{self, MethodFilter};
use calix_dumps::replay::{self, Job, Transcript};
use calix_ir::Graph;
use calix_runtime::{MethodRef, flags};

use super::Request;
use crate::listener::short_method_name;

/// In one piece, so that the texts of two compilations do not mix.
pub(super) fn print(text: impl Display) {
    // A closed pipe is no reason to fail the compilation.
    let _ = io::stdout().write_all(text.to_string().as_bytes());
}

pub(super) fn wants_graphs(method: MethodRef) -> bool {
    let filter = MethodFilter(&flags().graph_dump_filter);
    flags().dump_graphs && filter.matches(&method.holder.name.dotted(), &method.name.to_string(), method.signature())
}

pub(super) fn dump_graphs(host: &dyn Host, request: &Request<'_>, graphs: &[(&'static str, Graph)]) {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let fresh = || Path::new("graal_dumps").join(format!("{seconds}-{}", std::process::id()));
        let folder = flags().graph_dump_folder.clone().unwrap_or_else(fresh);
        eprintln!("Dumping IGV graphs in {}", std::path::absolute(&folder).as_ref().unwrap_or(&folder).display());
        folder
    });

    let is_safe = |c: char| c.is_ascii_alphanumeric() || "._$".contains(c);
    let name: String =
        short_method_name(request.method).chars().take(150).map(|c| if is_safe(c) { c } else { '_' }).collect();
    let (id, osr) = (request.id.0, if request.osr.is_some() { "OSR" } else { "" });
    save(&FOLDER.join(format!("Calix{osr}Compilation-{id}[{name}].bgv")), &bgv::dump(host, id, graphs));
}

pub(super) fn record(transcript: &Transcript<'_>, request: &Request<'_>, job: Job) {
    let path = format!("replay_pid{}_compid{}.log", std::process::id(), request.id.0);
    if save(path.as_ref(), replay::record(transcript, job).as_bytes()) {
        eprintln!("Recorded the compilation of {} in {path}", short_method_name(request.method));
    }
}

fn save(path: &Path, bytes: &[u8]) -> bool {
    let outcome = calix_dumps::write_whole(path, bytes);
    outcome.inspect_err(|error| eprintln!("Warning: cannot write {}: {error}", path.display())).is_ok()
}
