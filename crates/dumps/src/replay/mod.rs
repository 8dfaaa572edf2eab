//! Records a compilation, and repeats it without its application.
//!
//! A compilation is a function of its request and of its host's answers, so a recording is just those, a line each:
//!
//! ```text
//! calix replay 1
//! request = method0 none true false false [ ] false none V3 false false true
//! outcome = "212%20bytes…"
//! class class0 = "Point" true false false true false
//! branch_counts method0 12 = 4980 20
//! checksum = 1f3a…
//! ```

mod transcript;
mod words;

use std::fmt::{self, Display, Write};

use calix_code::CompiledMethod;
use calix_compiler::{Host, Request};
use calix_ir::Schedule;

pub use transcript::Transcript;

use self::words::{Spelled, from_words, to_words};
use crate::Listing;

const FORMAT: &str = "calix replay";
/// Raise it when a question's words change their meaning.
const VERSION: &str = "1";

/// All that the compiler is told besides the answers.
pub struct Job {
    pub request: Request,
    pub back_end: calix_codegen::Options,
}

/// Compiles with a transcript as the host, and gives the text of the recording. Further compilations with the same
/// transcript get the same answers, and so the same code.
pub fn record(transcript: &Transcript<'_>, mut job: Job) -> String {
    // All that a replay shows is made now too, so that the names which it needs are asked for.
    job.request.phases.trace = false;
    let outcome = job.run(transcript, &mut String::new());
    let mut text = format!("{FORMAT} {VERSION}\nrequest ={}\noutcome ={}\n", to_words(&job), to_words(&outcome));
    transcript.write(&mut text);
    format!("{text}checksum = {:016x}\n", fingerprint(&text))
}

pub struct Recording {
    pub job: Job,
    outcome: String,
    transcript: Transcript<'static>,
}

pub struct Replay {
    /// The remarks, the graph and the code, as far as the compiler came.
    pub report: String,
    /// The size and a fingerprint of the code, or why there is none.
    pub outcome: String,
    pub recorded_outcome: String,
    /// What the compiler has asked now but not then. It was told that nothing is known.
    pub new_questions: Vec<String>,
}

impl Recording {
    /// What is read stays in memory for good.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        let text = String::from_utf8_lossy(file);
        let mut lines = text.lines();
        match lines.next().and_then(|line| line.strip_prefix(FORMAT)).map(str::trim) {
            None => return Err(Error::Foreign),
            Some(VERSION) => {}
            Some(other) => return Err(Error::OtherVersion(other.chars().take(20).collect())),
        }
        let checksum = lines.next_back().and_then(|line| line.strip_prefix("checksum = "));
        let lines: Vec<_> = lines.collect();
        // Mail and version control may have changed the ends of the lines.
        let checked = lines.iter().fold(format!("{FORMAT} {VERSION}\n"), |text, line| text + line + "\n");
        if checksum != Some(&format!("{:016x}", fingerprint(&checked))) {
            return Err(Error::Damaged);
        }

        let (mut job, mut outcome, mut transcript) = (None, None, Transcript::empty());
        for (line, number) in lines.into_iter().zip(2..) {
            let mut read = |(question, answer)| match question {
                "request" => from_words(answer).map(|read| job = Some(read)),
                "outcome" => from_words(answer).map(|read| outcome = Some(read)),
                _ => transcript.read(question, answer),
            };
            line.split_once(" = ").and_then(&mut read).ok_or(Error::Unreadable(number))?;
        }
        let (job, outcome) = job.zip(outcome).ok_or(Error::Damaged)?;
        Ok(Self { job, outcome, transcript })
    }

    pub fn replay(mut self) -> Replay {
        let mut report = String::new();
        let outcome = self.job.run(&self.transcript, &mut report);
        Replay { report, outcome, recorded_outcome: self.outcome, new_questions: self.transcript.into_unanswered() }
    }
}

impl Job {
    fn run(&mut self, host: &dyn Host, report: &mut String) -> String {
        (self.request.wants_remarks, self.back_end.origins) = (true, true);
        let compile = || {
            let compilation = calix_compiler::compile(host, &self.request).map_err(|bailout| bailout.to_string())?;
            let _ = write!(report, "{}", crate::report(host, &self.request, &compilation));
            let graph = &compilation.graph;
            let code = calix_codegen::generate(graph, &Schedule::compute(graph), host, self.back_end);
            let _ = write!(report, "{}", Listing::new(host, &self.request, graph, &code));
            Ok(CompiledMethod { dependencies: compilation.dependencies, ..code })
        };
        let outcome = calix_compiler::catch_panic(compile).flatten();
        match outcome {
            Ok(code) => {
                format!("{} bytes of code, fingerprint {:016x}", code.bytes.len(), fingerprint(&format!("{code:?}")))
            }
            Err(why) => format!("no code: {why}"),
        }
    }
}

impl Spelled for Job {
    fn spell(&self, out: &mut String) {
        self.request.spell(out);
        self.back_end.spell(out);
    }

    fn read(words: &mut words::Words<'_>) -> Option<Self> {
        Some(Self { request: Spelled::read(words)?, back_end: Spelled::read(words)? })
    }
}

/// FNV-1a, which unlike the standard library's hashes is the same in every build.
fn fingerprint(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Why a file cannot be replayed.
#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    Foreign,
    OtherVersion(String),
    Damaged,
    /// The line with this number, though it is as it was written.
    Unreadable(usize),
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => write!(f, "it is no recording of a compilation by Calix"),
            Self::OtherVersion(other) => write!(f, "its format is version {other:?}, and this Calix reads {VERSION:?}"),
            Self::Damaged => write!(f, "it is damaged or cut short: its checksum does not match"),
            Self::Unreadable(line) => write!(f, "line {line} was written by another build of Calix"),
        }
    }
}
