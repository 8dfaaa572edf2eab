//! The file that is being written. It lies in memory until it is complete, so a build that is killed leaves nothing.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{io, mem};

use calix_archive::{Builder, Key};
use calix_layout::space::PAGE;

use super::{failure, map_file};
use crate::Result;
use crate::elf::Elf;
use crate::format::{COMPRESSED, PREPARING, Plan, STARTS};
use crate::running::{EXECUTABLE, memory_file};
use crate::zlib::Compressor;

pub struct Executable {
    output: PathBuf,
    draft: File,
    /// The offset of [`STARTS`] in the file.
    starts: usize,
    pub runtime_size: usize,
}

impl Executable {
    /// Begins with a copy of the running Calix.
    pub fn create(output: &Path) -> Result<Executable> {
        if output.file_name().is_none() || output.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(failure("write", output)("it is not a plain file"));
        }
        // Better to fail now than after the work.
        create_beside(output).and_then(|(path, _)| fs::remove_file(path)).map_err(failure("write", output))?;
        let elf = Elf::parse(map_file(EXECUTABLE.as_ref())?);
        let copy = elf.and_then(|elf| elf.stripped().zip(elf.offset_of(address_in_file(&STARTS))));
        let (mut runtime, starts) = copy.ok_or("This build of Calix cannot copy itself")?;
        runtime.resize(runtime.len().next_multiple_of(PAGE), 0);
        let draft = memory_file(c"draft").and_then(|mut draft| draft.write_all(&runtime).map(|()| draft));
        let draft = draft.map_err(failure("write", output))?;
        Ok(Executable { output: output.to_owned(), draft, starts, runtime_size: runtime.len() })
    }

    /// Returns the size that the archive takes.
    pub fn add_files(&self, archive: &Builder) -> Result<usize> {
        self.append(0, |out| archive.write_to(out))
    }

    /// Runs the draft, which boots, gets ready for the program, and saves itself. Returns what it has saved.
    pub fn prepare(&self, plan: &Plan) -> Result<File> {
        let path = |file: &File| format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd());
        let ended = memory_file(c"prepared").and_then(|saved| {
            self.set_start(1, PREPARING)?;
            let mut draft = Command::new(path(&self.draft));
            // What the draft sees may get into the image. Only the user's own initializers have a right to that.
            if plan.initialized.is_empty() {
                draft.env_clear();
            }
            draft.env_remove("JAVA_TOOL_OPTIONS").env_remove("_JAVA_OPTIONS").env("LC_ALL", "C.UTF-8");
            let mut child = draft.arg(path(&saved)).stdin(Stdio::piped()).stdout(io::stderr()).spawn()?;
            child.stdin.take().expect("it is piped").write_all(&plan.encode())?;
            Ok((child.wait()?, saved))
        });
        let (status, saved) = ended.map_err(failure("run a draft of", &self.output))?;
        if !status.success() || saved.metadata().is_ok_and(|it| it.len() == 0) {
            return Err(format!("The image's VM could not be prepared ({status})"));
        }
        Ok(saved)
    }

    /// Returns the size that it takes.
    pub fn add_prepared(&self, mut saved: &File, compresses: bool) -> Result<usize> {
        self.append(1, |out| {
            let mut bytes = Vec::new();
            saved.read_to_end(&mut bytes)?;
            let Some(packed) = compresses.then(|| Compressor::thorough().compress(&bytes, PAGE)).flatten() else {
                return out.write_all(&bytes);
            };
            let mut wrapper = Builder::new(Key::new("image"));
            wrapper.add(COMPRESSED[0], packed);
            wrapper.add(COMPRESSED[1], bytes.len().to_ne_bytes().to_vec());
            wrapper.write_to(out)
        })
    }

    /// An older file may be running, so it is replaced and not overwritten.
    pub fn finish(mut self) -> Result {
        let written = create_beside(&self.output).and_then(|(path, mut file)| {
            let copied = self.draft.rewind().and_then(|()| copy_in_pieces(&self.draft, &mut file));
            drop(file);
            copied.and_then(|()| fs::rename(&path, &self.output)).inspect_err(|_| _ = fs::remove_file(&path))
        });
        written.map_err(failure("write", &self.output))
    }

    fn append(&self, archive: usize, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<usize> {
        let mut out = BufWriter::new(&self.draft);
        let appended = out.stream_position().and_then(|start| {
            write(&mut out)?;
            self.set_start(archive, start)?;
            Ok((out.stream_position()? - start) as usize)
        });
        appended.map_err(failure("write", &self.output))
    }

    fn set_start(&self, archive: usize, start: u64) -> io::Result<()> {
        self.draft.write_all_at(&start.to_ne_bytes(), (self.starts + archive * size_of::<u64>()) as u64)
    }
}

/// The kernel caches a file in pieces as large as it was written in, and a fault maps a whole piece.
fn copy_in_pieces(mut from: &File, to: &mut File) -> io::Result<()> {
    let mut piece = [0; 4 * PAGE];
    loop {
        match from.read(&mut piece)? {
            0 => return Ok(()),
            length => to.write_all(&piece[..length])?,
        }
    }
}

fn create_beside(output: &Path) -> io::Result<(PathBuf, File)> {
    let path = output.with_file_name(format!(".calix-image-{}", process::id()));
    File::options().write(true).create_new(true).mode(0o777).open(&path).map(|file| (path, file))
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
