//! The file from which `perf inject --jit` makes an ELF object for each piece of generated code.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::{process, ptr};

use crate::{SourceMap, x86};

const MAGIC: u32 = u32::from_be_bytes(*b"JiTD");
const VERSION: u32 = 1;
const HEADER_SIZE: u32 = 40;
const CODE_LOAD: u32 = 0;
const CODE_DEBUG_INFO: u32 = 2;

pub struct Writer {
    file: File,
    /// How many pieces of code have been added.
    count: u64,
}

impl Writer {
    /// Makes `jit-PID.dump`, a name that `perf` insists on.
    pub fn create(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let path = folder.join(format!("jit-{}.dump", process::id()));
        let mut file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        let mut header = Vec::new();
        header.extend(
            [MAGIC, VERSION, HEADER_SIZE, x86::ELF_MACHINE.into(), 0, process::id()].map(u32::to_ne_bytes).concat(),
        );
        header.extend([now(), 0].map(u64::to_ne_bytes).concat());
        file.write_all(&header)?;

        // `perf record` learns of the file from an executable mapping of it.
        let protection = libc::PROT_READ | libc::PROT_EXEC;
        // SAFETY: the new mapping replaces none, and is never touched.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), 1, protection, libc::MAP_PRIVATE, file.as_raw_fd(), 0) };
        if mapping == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Self { file, count: 0 }) }
    }

    /// The code must not have run yet. It replaces any that had its address before.
    pub fn add(&mut self, name: &str, address: u64, code: &[u8], source: Option<&SourceMap>) -> io::Result<()> {
        let mut records = source.map_or_else(Vec::new, |source| lines(address, code.len() as u32, source));
        // SAFETY: the call has no preconditions.
        let thread = unsafe { libc::gettid() } as u32;
        let mut load = [process::id(), thread].map(u32::to_ne_bytes).concat();
        load.extend([address, address, code.len() as u64, self.count].map(u64::to_ne_bytes).concat());
        load.extend(crate::names::printable(name).bytes().chain([0]));
        load.extend(code);
        records.extend(record(CODE_LOAD, &load));
        self.count += 1;
        self.file.write_all(&records)
    }
}

fn lines(address: u64, size: u32, source: &SourceMap) -> Vec<u8> {
    // The line table that `perf` makes ends at its last entry.
    let end = source.rows.last().map(|&last| crate::source_map::Row { offset: size, ..last });
    let rows: Vec<_> = source.rows.iter().chain(&end).collect();
    let mut body = [address, rows.len() as u64].map(u64::to_ne_bytes).concat();
    for row in rows {
        body.extend((address + u64::from(row.offset)).to_ne_bytes());
        body.extend([row.line.into(), 0].map(u32::to_ne_bytes).concat());
        body.extend(source.scopes[row.scope].file.bytes().chain([0]));
    }
    record(CODE_DEBUG_INFO, &body)
}

fn record(kind: u32, body: &[u8]) -> Vec<u8> {
    let size = (body.len() + 16) as u32;
    [&kind.to_ne_bytes()[..], &size.to_ne_bytes(), &now().to_ne_bytes(), body].concat()
}

/// The clock of `perf record -k mono`.
fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
