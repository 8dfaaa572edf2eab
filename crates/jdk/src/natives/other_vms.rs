//! `Perf.attach`, with which `jps` and its kin read the files that VMs list themselves in.

use std::os::fd::AsRawFd;

use calix_runtime::{Handle, Thread, Throws};

use super::Natives;
use crate::attach::listing;
use crate::jni::new_direct_buffer;

pub(super) const NATIVES: &[Natives] = &[natives!("jdk/internal/perf/Perf" { "attach0" => map, "detach" => unmap })];

/// Zero stands for this process.
fn map(t: &mut Thread, _: Handle, process: i32) -> Throws<Handle> {
    let process = if process == 0 { std::process::id() as i32 } else { process };
    let mapped = t.safe(|| {
        let file = listing::open(process)?;
        let size = i32::try_from(file.metadata().ok()?.len()).ok()?;
        let (anywhere, file) = (std::ptr::null_mut(), file.as_raw_fd());
        // SAFETY: a new mapping at an address of the kernel's choice. The stock VM goes on writing its counters there.
        let address = unsafe { libc::mmap(anywhere, size as usize, libc::PROT_READ, libc::MAP_SHARED, file, 0) };
        (address != libc::MAP_FAILED).then_some((address as i64, size))
    });
    let (address, size) = mapped.ok_or_else(|| t.throw("java/lang/IllegalArgumentException", "Process not found"))?;
    new_direct_buffer(t, address, size.into())
}

fn unmap(t: &mut Thread, _: Handle, buffer: Handle) {
    let (class, buffer) = (buffer.class(t), buffer.obj(t));
    let (address, size) =
        (buffer.get::<i64>(class.field_offset("address")), buffer.get::<i32>(class.field_offset("capacity")));
    // SAFETY: the JDK passes a buffer that `map` has made, once nothing can reach it.
    unsafe { libc::munmap(address as *mut _, size as usize) };
}
