//! Shows what the optimizer did to a program, and why: `calix explain`, and the `-XX:+Print…` flags for remarks.
//!
//! While the program runs, the [`journal`] keeps what the optimizer tells its listeners, and the [`sampler`] counts
//! where the time goes. Everything else happens at the end, and nothing here steers the VM.

mod expect;
mod finding;
mod guest;
mod history;
mod hot;
mod journal;
mod json;
mod options;
mod page;
mod pattern;
mod print;
mod sampler;
mod sources;
mod terminal;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use calix_runtime::classes::loaded_classes;

pub use self::options::{Options, USAGE};
pub use self::print::print_remarks_as_flags_ask;
pub use self::sources::Layout;
use self::{hot::Ranking, journal::Recorder, sources::Sources, terminal::Terminal};

static SESSION: OnceLock<Session> = OnceLock::new();
/// Set when `--for` ends the program, whose exit status then says nothing.
static TIME_IS_UP: AtomicBool = AtomicBool::new(false);

struct Session {
    options: Options,
    layout: Layout,
    recorder: Recorder,
    json: Option<Output>,
    html: Option<Output>,
    /// Set by the report: whether the expectations held and the files were written.
    succeeded: OnceLock<bool>,
}

/// Starts to watch the VM that this process is about to create.
pub fn start(options: Options, layout: Layout) -> Result<(), String> {
    let create = |path: &Option<PathBuf>| path.as_deref().map(Output::create).transpose();
    let (json, html, limit) = (create(&options.json)?, create(&options.html)?, options.time_limit);
    let recorder = Recorder::new(html.is_some().then(|| options.methods.clone()));
    let session = SESSION.get_or_init(|| Session { options, layout, recorder, json, html, succeeded: OnceLock::new() });
    calix_tiers::listener::listen(&session.recorder);
    sampler::start().map_err(|error| format!("cannot start the sampler: {error}"))?;
    if let Some(limit) = limit {
        let end = move || {
            std::thread::sleep(limit);
            stop_program();
        };
        std::thread::Builder::new().spawn(end).map_err(|error| format!("cannot start the timer: {error}"))?;
    }
    Ok(())
}

/// Reports, if the VM is being watched and that is not done yet. Gives the status that the process should exit with.
pub fn conclude(status: i32) -> i32 {
    let succeeded = SESSION.get().is_none_or(|session| *session.succeeded.get_or_init(|| session.report()));
    if status == 0 || TIME_IS_UP.load(Ordering::Acquire) { i32::from(!succeeded) } else { status }
}

/// Reports, then ends the program as `SIGTERM` does, so that its shutdown hooks can save its work.
fn stop_program() -> ! {
    const GRACE: Duration = Duration::from_secs(10);

    TIME_IS_UP.store(true, Ordering::Release);
    let status = conclude(0);
    // SAFETY: zeroes are a valid `sigaction`, and the calls need no more. Exit handlers are left out, since Java threads
    // still run.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGTERM, std::ptr::null(), &mut action);
        if ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
            libc::kill(libc::getpid(), libc::SIGTERM);
            std::thread::sleep(GRACE);
        }
        libc::_exit(status)
    }
}

impl Session {
    fn report(&self) -> bool {
        let (samples, journal) = (sampler::stop(), self.recorder.close());
        if loaded_classes().is_empty() {
            return false;
        }
        let ranking = Ranking::new(&journal, &samples, &self.options.methods);
        let mut sources = Sources::new(&self.options.source_path, &self.layout);
        let mut terminal = Terminal::new(&mut sources);
        terminal.report(&journal, &ranking);
        let verdicts: Vec<_> = self.options.expectations.iter().map(|expected| expected.check(&journal)).collect();
        verdicts.iter().for_each(|verdict| terminal.verdict(verdict));
        let mut text = terminal.finish();

        let json = self.json.as_ref().map(|file| file.write(|out| json::write(out, &journal, &self.options.methods)));
        let html = self.html.as_ref().map(|file| file.write(|out| page::write(out, &journal, &ranking, &mut sources)));
        let errors: Vec<_> = json.into_iter().chain(html).filter_map(Result::err).collect();
        text.extend(errors.iter().map(|error| format!("error: {error}\n")));
        let _nowhere_to_complain = io::stderr().write_all(text.as_bytes());
        errors.is_empty() && verdicts.iter().all(expect::Verdict::holds)
    }
}

/// A file that is created before the program runs, so that a wrong path wastes no run.
struct Output {
    path: PathBuf,
    file: File,
}

impl Output {
    fn create(path: &Path) -> Result<Self, String> {
        let file = File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(Self { path: path.to_owned(), file })
    }

    fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
        let mut out = BufWriter::new(&self.file);
        let outcome = contents(&mut out).and_then(|()| out.flush());
        outcome.map_err(|error| format!("cannot write {}: {error}", self.path.display()))
    }
}
