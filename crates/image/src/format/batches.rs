//! The classes of `java.base` in a closed world. They are most of its size, and the VM alone reads them.
//!
//! A small class compresses badly by itself, so those with neighbouring names share a file. That file is named after
//! the first class in it.

use std::path::Path;

use calix_archive::{Decoder, Encoder};

use super::{File, Files, Tree};
use crate::zlib::Compressor;

pub const MODULE: &[u8] = b"java.base";

const FOLDER: &str = "/.calix/base/";
/// Twice as much as the compressor looks back.
const SIZE: usize = 64 << 10;

/// Each is the name of a class file and its bytes.
pub fn write(mut classes: Vec<(Vec<u8>, Vec<u8>)>, tree: &mut Tree) {
    classes.iter_mut().for_each(|(name, _)| *name = path_of(name));
    classes.sort_unstable();
    let (mut rest, mut compressor) = (&classes[..], Compressor::thorough());
    while let Some((first, _)) = rest.first() {
        let sizes_before = rest.iter().scan(0, |size, (_, bytes)| Some(std::mem::replace(size, *size + bytes.len())));
        let count = sizes_before.take_while(|&size| size < SIZE).count();
        let mut out = Encoder::default();
        for (path, bytes) in rest.split_off(..count).expect("it has counted them") {
            out.bytes(&path[FOLDER.len()..]);
            out.bytes(bytes);
        }
        tree.add(Path::new(&*String::from_utf8_lossy(first)), &out.finish(), Some(&mut compressor));
    }
}

/// The one batch that may hold a class file.
pub fn batch_for<'a>(files: &Files<'a>, name: &[u8]) -> Option<File<'a>> {
    files.last_up_to(&path_of(name)).filter(|file| file.path.starts_with(FOLDER.as_bytes()))
}

pub fn find<'a>(batch: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let (mut from, path) = (Decoder::new(batch), path_of(name));
    std::iter::from_fn(|| from.bytes().zip(from.bytes())).find(|(it, _)| *it == &path[FOLDER.len()..]).map(|it| it.1)
}

fn path_of(name: &[u8]) -> Vec<u8> {
    FOLDER.bytes().chain(name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte })).collect()
}
