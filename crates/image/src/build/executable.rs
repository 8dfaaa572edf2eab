//! The file that is being written. It has a name of its own until it is complete.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{io, mem};

use calix_archive::{Builder, PAGE};

use super::{failure, map_file};
use crate::Result;
use crate::elf::Elf;
use crate::format::{PREPARING, STARTS};
use crate::running::EXECUTABLE;

pub struct Executable {
    output: PathBuf,
    draft: PathBuf,
    /// Where the draft writes the prepared VM.
    prepared: PathBuf,
    /// The offset of [`STARTS`] in the file.
    starts: u64,
    pub runtime_size: usize,
}

impl Executable {
    /// Begins with a copy of the running Calix.
    pub fn create(output: &Path) -> Result<Executable> {
        if output.file_name().is_none() || output.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(failure("write", output)("it is not a plain file"));
        }
        let elf = Elf::parse(map_file(EXECUTABLE.as_ref())?);
        let copy = elf.and_then(|elf| elf.stripped().zip(elf.offset_of(address_in_file(&STARTS))));
        let (mut runtime, starts) = copy.ok_or("This build of Calix cannot copy itself")?;
        runtime.resize(runtime.len().next_multiple_of(PAGE), 0);
        let beside = |ending: &str| {
            std::path::absolute(output.with_file_name(format!(".calix-image-{}{ending}", process::id())))
        };
        let (draft, prepared) = beside("").and_then(|it| Ok((it, beside(".vm")?))).map_err(failure("write", output))?;
        let mut file =
            File::options().write(true).create_new(true).mode(0o777).open(&draft).map_err(failure("write", output))?;
        let executable = Executable {
            output: output.to_owned(),
            draft,
            prepared,
            starts: starts as u64,
            runtime_size: runtime.len(),
        };
        file.write_all(&runtime).map_err(failure("write", output))?;
        Ok(executable)
    }

    /// Returns the size that the archive takes.
    pub fn add_files(&self, archive: &Builder) -> Result<usize> {
        self.append(0, |out| archive.write_to(out))?;
        let end = self.open().and_then(|file| self.set_start(&file, 1, PREPARING).and_then(|()| file.metadata()));
        Ok(end.map_err(failure("write", &self.output))?.len() as usize - self.runtime_size)
    }

    /// Runs the draft, which boots, gets ready for the program, and saves itself. Returns what it has saved.
    pub fn prepare(&self) -> Result<File> {
        let mut draft = Command::new(&self.draft);
        draft.arg(&self.prepared).stdin(Stdio::null()).stdout(io::stderr());
        let status = draft.env_remove("JAVA_TOOL_OPTIONS").env_remove("_JAVA_OPTIONS").status();
        let status = status.map_err(failure("run a draft of", &self.output))?;
        let saved = File::open(&self.prepared).ok().filter(|_| status.success());
        let mut saved = saved.ok_or_else(|| format!("The image's VM could not be prepared ({status})"))?;
        self.append(1, |out| io::copy(&mut saved, out).map(drop))?;
        Ok(saved)
    }

    pub fn finish(self) -> Result {
        fs::rename(&self.draft, &self.output).map_err(failure("write", &self.output))
    }

    fn append(&self, archive: usize, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result {
        let appended = self.open().and_then(|mut file| {
            let start = file.seek(SeekFrom::End(0))?;
            let mut out = BufWriter::new(&file);
            write(&mut out).and_then(|()| out.flush())?;
            self.set_start(&file, archive, start)
        });
        appended.map_err(failure("write", &self.output))
    }

    /// It is closed between the steps, because the kernel runs no file that is open for writing.
    fn open(&self) -> io::Result<File> {
        File::options().write(true).open(&self.draft)
    }

    fn set_start(&self, file: &File, archive: usize, start: u64) -> io::Result<()> {
        file.write_all_at(&start.to_ne_bytes(), self.starts + (archive * size_of::<u64>()) as u64)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // After a success, or an early failure, there is nothing to remove.
        let _ = (fs::remove_file(&self.draft), fs::remove_file(&self.prepared));
    }
}

/// Whether a file is an image, or Calix itself.
pub fn is_calix(path: &Path) -> bool {
    let is_executable = |it: fs::Metadata| it.is_file() && std::os::unix::fs::MetadataExt::mode(&it) & 0o111 != 0;
    let bytes = path.metadata().is_ok_and(is_executable).then(|| map_file(path).ok()).flatten();
    bytes.and_then(Elf::parse).is_some_and(|elf| elf.soname() == Some(c"libjvm.so"))
}

/// The address that the linker gave to a static.
fn address_in_file<T>(value: &'static T) -> usize {
    // SAFETY: the record is plain data, and `dladdr` fills it for any address in the executable.
    let base = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        libc::dladdr(std::ptr::from_ref(value).cast(), &raw mut found);
        found.dli_fbase
    };
    std::ptr::from_ref(value).addr() - base.addr()
}
