//! What the builder tells the user. All of it goes to standard error, so that standard output has only `--why`.

use std::fmt::Display;
use std::time::Instant;

pub struct Progress {
    start: Instant,
    done: usize,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Progress {
        Progress { start: Instant::now(), done: 0, total }
    }

    pub fn step(&mut self, what: &str) {
        self.done += 1;
        eprintln!("[{}/{}] {:5.1} s  {what}", self.done, self.total, self.start.elapsed().as_secs_f64());
    }

    /// Something that the current step has found.
    pub fn note(&self, what: impl Display) {
        eprintln!("{:17}{what}", "");
    }

    pub fn finish(&self, output: impl Display, sizes: &[(&str, usize)]) {
        let total = ("Total", sizes.iter().map(|(_, size)| size).sum());
        eprintln!();
        for (name, size) in sizes.iter().filter(|(_, size)| *size != 0).chain([&total]) {
            eprintln!("  {name:34}{:8.2} MB", *size as f64 / f64::from(1 << 20));
        }
        eprintln!("\nWrote {output} in {:.1} s.", self.start.elapsed().as_secs_f64());
    }
}

pub fn warn(what: impl Display) {
    eprintln!("Warning: {what}.");
}
