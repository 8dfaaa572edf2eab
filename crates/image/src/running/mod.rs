//! The image from the inside: it finds what follows its code, and serves that to the VM and the JDK.

mod draft;
mod libraries;
mod natives;
mod redirect;

use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use calix_archive::{Archive, Refusal};
use calix_classfile::{MethodDescriptor, mutf8};
use calix_jdk::snapshot::{self, Source};
use calix_runtime::bundle::{self, Bundle};
use calix_runtime::{MethodRef, NativeFn};

pub use self::draft::Draft;
pub use self::redirect::memory_file;
use crate::Result;
use crate::format::{self, File, Files, Kind, Launch, Removals, batches};
use crate::jimage::Jimage;

pub const EXECUTABLE: &str = "/proc/self/exe";

pub struct Image {
    launch: Launch,
    files: Files<'static>,
    /// `lib/modules`, as bytes and as a table.
    modules: (&'static [u8], Jimage<'static>),
    removals: Removals<'static>,
}

static IMAGE: OnceLock<Image> = OnceLock::new();

impl Image {
    /// Whether this executable is an image, and not Calix itself.
    pub fn is_running() -> bool {
        start_of(0) != format::ABSENT
    }

    /// Makes the VM of this process take its JDK from the image.
    pub fn install() -> Result<&'static Image> {
        let unreadable = |why| format!("This executable cannot read itself at {EXECUTABLE}: {why}");
        let image = Image::open().map_err(unreadable)?;
        let image = IMAGE.get_or_init(|| image);
        bundle::install(image);
        if start_of(1) < format::PREPARING {
            let prepared = archive(1).and_then(expanded).map_err(unreadable)?;
            calix_tiers::cache::add_store(prepared.bytes(format::CODE).map_err(unreadable)?);
            if prepared.bytes(format::EXCUSE).is_err() {
                snapshot::start_from(Source::Given(prepared));
            }
        }
        Ok(image)
    }

    /// Present if this executable must prepare the VM for its builder, and not run the program.
    pub fn draft(&'static self) -> Result<Option<Draft>> {
        (start_of(1) == format::PREPARING).then(|| Draft::new(&self.launch)).transpose()
    }

    pub fn launch(&self) -> &Launch {
        &self.launch
    }

    fn open() -> std::result::Result<Image, Refusal> {
        let archive = archive(0)?;
        let damaged = |part: &str| Refusal::Damaged(part.to_owned());
        let files = Files::new(archive.bytes(format::FILES)?, archive.bytes(format::DATA)?);
        let files = files.ok_or_else(|| damaged(format::FILES))?;
        let modules = match files.find(format::MODULES.as_bytes()).and_then(|file| file.read()) {
            Some(Cow::Borrowed(bytes)) => Some(bytes).zip(Jimage::parse(bytes)),
            _ => None,
        };
        let mut launch = Launch::decode(archive.bytes(format::LAUNCH)?).ok_or_else(|| damaged(format::LAUNCH))?;
        if archive.bytes(format::UNPACKS).is_ok() && start_of(1) != format::PREPARING {
            // It comes first, so that the user's own choice wins.
            launch.vm_options.splice(..0, crate::truffle::cache_option());
        }
        Ok(Image {
            launch,
            files,
            modules: modules.ok_or_else(|| damaged(format::MODULES))?,
            removals: Removals::new(archive.bytes(format::REMOVALS)?),
        })
    }

    fn batched_class(&self, name: &[u8]) -> Option<Vec<u8>> {
        /// The next class is often a neighbour.
        static LAST: Mutex<Option<(usize, Cow<[u8]>)>> = Mutex::new(None);

        let (batch, mut last) = (batches::batch_for(&self.files, name)?, LAST.lock().unwrap());
        if last.as_ref().is_none_or(|(index, _)| *index != batch.index) {
            *last = Some((batch.index, batch.read()?));
        }
        batches::find(&last.as_ref()?.1, name).map(<[u8]>::to_vec)
    }

    /// `None` if the path leads to the machine's files. An image has no links, so `..` can be resolved by spelling.
    fn find(&self, path: &[u8]) -> Option<File<'static>> {
        if !path.starts_with(format::ROOT.as_bytes()) {
            return self.files.find(path);
        }
        let mut normal = Vec::with_capacity(path.len());
        for name in path.split(|&byte| byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => normal.truncate(normal.iter().rposition(|&byte| byte == b'/')?),
                name => normal.extend(b"/".iter().chain(name)),
            }
        }
        self.files.find(&normal)
    }
}

fn image() -> &'static Image {
    IMAGE.get().expect("only an installed image serves files")
}

fn start_of(archive: usize) -> u64 {
    // Nothing in the program stores to these words, so the optimizer must not see which ones they are.
    std::hint::black_box(&format::STARTS)[archive].load(Relaxed)
}

fn archive(index: usize) -> std::result::Result<Archive, Refusal> {
    let file = fs::File::open(EXECUTABLE).map_err(|error| Refusal::Unreadable(error.to_string()))?;
    Ok(Archive::open(file, start_of(index))?.trusted())
}

fn expanded(archive: Archive) -> std::result::Result<Archive, Refusal> {
    let [Ok(packed), Ok(size)] = format::COMPRESSED.map(|name| archive.bytes(name)) else { return Ok(archive) };
    let bytes = size.try_into().ok().and_then(|size| crate::zlib::expand(packed, usize::from_ne_bytes(size)));
    let mut file = memory_file(c"prepared")?;
    file.write_all(&bytes.ok_or_else(|| Refusal::Damaged(format::COMPRESSED[0].to_owned()))?)?;
    Ok(Archive::open(file, 0)?.trusted())
}

impl Bundle for Image {
    fn module_file(&self, module: &[u8], name: &[u8]) -> Option<Cow<'static, [u8]>> {
        let (_, modules) = self.modules;
        match modules.find(module, name) {
            Some(resource) => modules.read(&resource),
            None if module == batches::MODULE => self.batched_class(name).map(Cow::Owned),
            None => None,
        }
    }

    fn file(&self, path: &Path) -> Option<Cow<'static, [u8]>> {
        self.find(path.as_os_str().as_bytes()).filter(|file| file.kind != Kind::Folder)?.read()
    }

    fn open_library(&self, path: &CStr) -> *mut c_void {
        libraries::open(path, libc::RTLD_LAZY)
    }

    fn native(&self, method: MethodRef) -> Option<NativeFn> {
        natives::find(method)
    }

    fn removal(&self, class: &[u8], member: Option<(&[u8], &[u8])>) -> Option<String> {
        if !self.removals.contains(class, member) {
            return None;
        }
        let class_name = mutf8::to_str(class).replace('/', ".");
        let what = match member.map(|(name, descriptor)| (mutf8::to_str(name), parameters(descriptor))) {
            None => format!("class {class_name}"),
            Some((name, None)) => format!("field {class_name}.{name}"),
            Some((name, _)) if name == "<clinit>" => format!("static initializer of {class_name}"),
            Some((name, Some(parameters))) if name == "<init>" => format!("constructor {class_name}({parameters})"),
            Some((name, Some(parameters))) => format!("method {class_name}.{name}({parameters})"),
        };
        let pattern = format::keep_pattern(class, member.map(|(name, _)| name));
        Some(format!("The {what} was removed from this image by --closed-world. To save it, add --keep {pattern}"))
    }
}

fn parameters(descriptor: &[u8]) -> Option<String> {
    let names: Vec<_> = MethodDescriptor::new(descriptor)?.parameters().map(|it| it.to_string()).collect();
    Some(names.join(", "))
}
