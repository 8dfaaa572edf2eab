//! Tells `perf` and `gdb` of generated code, so that they can name its frames.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::mem::offset_of;
use std::sync::{Mutex, OnceLock};

use calix_dumps::debugger::{self, Kind};
use calix_dumps::{SourceMap, jitdump};
use calix_runtime::metadata::{Class, Method};
use calix_runtime::{Symbol, flags};

use crate::code_space::{Blob, BlobKind};
use crate::lower::frame;
use crate::lower::program::Program;
use crate::native;

/// Unset if no tool is to be told.
static TOOLS: OnceLock<Tools> = OnceLock::new();

struct Tools {
    perf_map: Option<File>,
    jitdump: Option<Mutex<jitdump::Writer>>,
    has_debugger: bool,
}

/// No code may have been installed yet.
pub fn initialize() {
    let perf_map = flags().perf_map.then(|| format!("/tmp/perf-{}.map", std::process::id()));
    let tools = Tools {
        perf_map: perf_map.and_then(|path| or_warn(File::create(&path), &path)),
        jitdump: flags().jitdump_folder.as_ref().and_then(|folder| {
            or_warn(jitdump::Writer::create(folder), format_args!("a jitdump file in {}", folder.display()))
                .map(Mutex::new)
        }),
        has_debugger: flags().debugger_symbols.unwrap_or_else(debugger::is_listening),
    };
    if tools.perf_map.is_some() || tools.jitdump.is_some() || tools.has_debugger {
        TOOLS.get_or_init(|| tools);
    }
}

fn or_warn<T>(created: io::Result<T>, what: impl Display) -> Option<T> {
    created.inspect_err(|error| eprintln!("Warning: cannot create {what}: {error}")).ok()
}

/// Whether compiled methods should be announced with their source lines.
pub fn want_sources() -> bool {
    TOOLS.get().is_some_and(|tools| tools.jitdump.is_some() || tools.has_debugger)
}

/// The code is in place and has not run yet.
pub fn announce(blob: &Blob, bytes: &[u8], name: impl Display, source: Option<&SourceMap>) {
    let Some(tools) = TOOLS.get() else { return };
    let (name, address) = (name.to_string(), blob.start() as u64);
    // A failed write only leaves frames without names.
    if let Some(mut file) = tools.perf_map.as_ref() {
        let _ = file.write_all(format!("{address:x} {:x} {name}\n", bytes.len()).as_bytes());
    }
    if let Some(jitdump) = &tools.jitdump {
        let _ = jitdump.lock().unwrap().add(&name, address, bytes, source);
    }
    if tools.has_debugger {
        const PROGRAM: usize = frame::PROGRAM as usize;
        let (kind, method): (_, &[usize]) = match blob.kind {
            BlobKind::Interpreter => (Kind::Method, &[PROGRAM, offset_of!(Program, method)]),
            BlobKind::Baseline(_) | BlobKind::Optimized(_) => (Kind::Method, &[]),
            BlobKind::Native => (Kind::Stubs, &[native::METHOD as usize]),
            BlobKind::Stub | BlobKind::Entry | BlobKind::Mount => (Kind::Stubs, &[]),
            BlobKind::Displaced => (Kind::Detour, &[]),
        };
        let class = [method, &[offset_of!(Method, holder), offset_of!(Class, name), Symbol::TEXT_OFFSET]].concat();
        let own = [method, &[offset_of!(Method, name), Symbol::TEXT_OFFSET]].concat();
        let arguments = if method.is_empty() { &[][..] } else { &[("class", &class[..]), ("method", &own[..])] };
        let frame_size = &[PROGRAM, offset_of!(Program, frame_size)];
        debugger::register(&debugger::Code { name: &name, address, bytes, kind, source, frame_size, arguments });
    }
}

pub fn forget(blob: &Blob) {
    if TOOLS.get().is_some_and(|tools| tools.has_debugger) {
        debugger::unregister(blob.start() as u64);
    }
}
