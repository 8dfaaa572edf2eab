//! What a draft of the image does before it saves its VM.

use std::time::Duration;

use calix_archive::{Decoder, Encoder};

pub struct Plan<'a> {
    /// Whether to run the JDK's general warm-up, which needs all of its classes.
    pub warms_up: bool,
    /// Whether the launcher's check of the main class is safe to run. It may start an agent.
    pub checks_main: bool,
    /// The classes to load and link.
    pub classes: Vec<&'a [u8]>,
    pub initialized: Vec<&'a [u8]>,
    /// Each is a class, a name and a descriptor. The most useful come first.
    pub methods: Vec<[&'a [u8]; 3]>,
    pub compile_time: Duration,
}

impl<'a> Plan<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Encoder::default();
        [self.warms_up, self.checks_main].into_iter().for_each(|flag| out.number(flag.into()));
        [&self.classes, &self.initialized].into_iter().for_each(|names| out.list(names, |out, name| out.bytes(name)));
        out.list(&self.methods, |out, method| method.iter().for_each(|part| out.bytes(part)));
        out.number(self.compile_time.as_millis() as u64);
        out.finish()
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Plan<'a>> {
        let mut from = Decoder::new(bytes);
        Some(Plan {
            warms_up: from.number()? != 0,
            checks_main: from.number()? != 0,
            classes: from.list(Decoder::bytes)?,
            initialized: from.list(Decoder::bytes)?,
            methods: from.list(|from| Some([from.bytes()?, from.bytes()?, from.bytes()?]))?,
            compile_time: Duration::from_millis(from.number()?),
        })
    }
}
