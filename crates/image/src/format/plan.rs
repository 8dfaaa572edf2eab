//! What a draft of the image does before it saves its VM.

use calix_archive::{Decoder, Encoder};

pub struct Plan<'a> {
    pub initialized: Vec<&'a [u8]>,
}

impl<'a> Plan<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Encoder::default();
        out.list(&self.initialized, |out, name| out.bytes(name));
        out.finish()
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Plan<'a>> {
        let mut from = Decoder::new(bytes);
        Some(Plan { initialized: from.list(Decoder::bytes)? })
    }
}
