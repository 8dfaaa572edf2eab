//! Finds the source text of classes.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use calix_runtime::ClassRef;
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use crate::text::printable;

/// Where the command line says that the program is.
#[derive(Default)]
pub struct Layout {
    pub java_home: PathBuf,
    pub class_path: Vec<PathBuf>,
    pub module_path: Vec<PathBuf>,
    /// The program, if it is run from its source.
    pub source_file: Option<PathBuf>,
}

pub struct Sources {
    /// Folders, archives and single files, in the order of search.
    roots: Vec<PathBuf>,
    archives: FxHashMap<PathBuf, Option<ZipArchive<BufReader<File>>>>,
    files: FxHashMap<Vec<PathBuf>, Option<Rc<[String]>>>,
}

impl Sources {
    pub fn new(source_path: &[PathBuf], layout: &Layout) -> Self {
        let mut roots = source_path.to_vec();
        if let Some(file) = layout.source_file.as_deref().and_then(|file| std::path::absolute(file).ok()) {
            // The other files of the program are in the tree of its packages.
            roots.extend(file.ancestors().map(Path::to_owned));
        }
        let modules = layout.module_path.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let entries = layout.class_path.iter().chain(&layout.module_path).cloned();
        for entry in entries.chain(modules.map(|module| module.path())) {
            let entry = if entry.as_os_str().is_empty() { PathBuf::from(".") } else { entry };
            if entry.extension().is_some_and(|end| end == "jar") {
                let mut name = entry.with_extension("").into_os_string();
                name.push("-sources.jar");
                roots.push(name.into());
            }
            roots.push(entry);
        }
        roots.push(layout.java_home.join("lib/src.zip"));
        Self { roots, archives: FxHashMap::default(), files: FxHashMap::default() }
    }

    /// Counted from 1. It is fit to be shown.
    pub fn line(&mut self, class: ClassRef, number: u16) -> Option<String> {
        self.file_of(class)?.get(usize::from(number).checked_sub(1)?).map(|line| printable(line.trim_end()))
    }

    fn file_of(&mut self, class: ClassRef) -> Option<Rc<[String]>> {
        let names = names_of(class)?;
        if !self.files.contains_key(&names) {
            let file = (0..self.roots.len()).find_map(|root| self.read(root, &names)).map(|bytes| split_lines(&bytes));
            self.files.insert(names.clone(), file);
        }
        self.files[&names].clone()
    }

    fn read(&mut self, root: usize, names: &[PathBuf]) -> Option<Vec<u8>> {
        let root = &self.roots[root];
        if root.is_dir() {
            return names.iter().find_map(|name| fs::read(root.join(name)).ok());
        } else if root.file_name() == names[0].file_name() {
            return fs::read(root).ok();
        }
        let open = || ZipArchive::new(BufReader::new(File::open(root).ok()?)).ok();
        let archive = self.archives.entry(root.clone()).or_insert_with(open).as_mut()?;
        let index = names.iter().find_map(|name| archive.index_for_name(name.to_str()?))?;
        let mut bytes = Vec::new();
        archive.by_index(index).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// Where below a root the file may be: by its package, or by its module and its package.
fn names_of(class: ClassRef) -> Option<Vec<PathBuf>> {
    // A class file can claim any path, and must not lead the report to other files.
    let file = class.source_file()?.to_string();
    let by_package = Path::new(&class.package.name.to_string()).join(Path::new(&file).file_name()?);
    let by_module = class.module().name.map(|module| Path::new(&module.to_string()).join(&by_package));
    Some([by_package].into_iter().chain(by_module).collect())
}

/// A line ends where `javac` ends it: at LF, CR or both.
fn split_lines(bytes: &[u8]) -> Rc<[String]> {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_line_end_counts_once() {
        assert_eq!(*super::split_lines(b"\xef\xbb\xbfa\r\nb\rc\n\nd\xe9"), ["a", "b", "c", "", "d\u{fffd}"]);
    }
}
