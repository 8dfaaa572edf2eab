//! Compression, in the one format that the JDK's reader of modules knows.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

/// It is costly to make, so one serves many files.
pub struct Compressor(Compress);

impl Compressor {
    /// For a whole JDK, where the time counts. The next level saves a sixth, and takes twice as long.
    pub fn quick() -> Compressor {
        Compressor(Compress::new(Compression::fast(), true))
    }

    pub fn thorough() -> Compressor {
        Compressor(Compress::new(Compression::default(), true))
    }

    /// `None` unless it saves more than `overhead` bytes.
    pub fn compress(&mut self, bytes: &[u8], overhead: usize) -> Option<Vec<u8>> {
        let mut packed = Vec::with_capacity(bytes.len().checked_sub(overhead + 1)?);
        self.0.reset();
        let status = self.0.compress_vec(bytes, &mut packed, FlushCompress::Finish).ok()?;
        packed.shrink_to_fit();
        (status == Status::StreamEnd).then_some(packed)
    }
}

/// `None` if the bytes are damaged.
pub fn expand(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok()?;
    let status = Decompress::new(true).decompress_vec(packed, &mut bytes, FlushDecompress::Finish).ok()?;
    (status == Status::StreamEnd && bytes.len() == size).then_some(bytes)
}
