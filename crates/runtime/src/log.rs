//! `-Xlog` and `-verbose`: lines about collections and classes, in the form that tools for the stock VM read.

use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};
use std::time::{Instant, SystemTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Gc,
    ClassLoad,
    ClassLoadCause,
    ClassUnload,
}

/// Where the lines of one topic go.
pub struct Output {
    pub topic: Topic,
    /// `None` for standard output.
    pub sink: Option<Box<dyn Write + Send>>,
    pub decorations: Vec<Decoration>,
}

/// What may stand in brackets before a line, in the order in which it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decoration {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    UptimeNanos,
    Pid,
    Tid,
    Level,
    Tags,
}

static OUTPUTS: Mutex<Vec<Output>> = Mutex::new(Vec::new());
static IS_ON: [AtomicBool; Topic::ALL.len()] = [const { AtomicBool::new(false) }; _];
static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Prints a line of the VM's own that belongs to no topic. A closed pipe loses it.
pub fn say(text: impl fmt::Display) {
    let line = format!("{text}\n");
    let _ = match crate::flags().output_to_stderr {
        true => io::stderr().write_all(line.as_bytes()),
        false => io::stdout().write_all(line.as_bytes()),
    };
}

/// Uptimes count from the first call.
pub fn start(outputs: Vec<Output>) {
    LazyLock::force(&START);
    change_outputs(|all| all.extend(outputs));
}

impl Topic {
    pub const ALL: [Topic; 4] = [Topic::Gc, Topic::ClassLoad, Topic::ClassLoadCause, Topic::ClassUnload];

    pub fn tags(self) -> &'static [&'static str] {
        match self {
            Topic::Gc => &["gc"],
            Topic::ClassLoad => &["class", "load"],
            Topic::ClassLoadCause => &["class", "load", "cause"],
            Topic::ClassUnload => &["class", "unload"],
        }
    }

    #[inline]
    pub fn is_on(self) -> bool {
        IS_ON[self as usize].load(Relaxed)
    }

    /// Whether it goes to standard output.
    pub fn is_verbose(self) -> bool {
        OUTPUTS.lock().unwrap().iter().any(|output| output.topic == self && output.sink.is_none())
    }

    pub fn set_verbose(self, is_verbose: bool) {
        change_outputs(|outputs| {
            outputs.retain(|output| output.topic != self || output.sink.is_some());
            outputs.extend(is_verbose.then(|| Output {
                topic: self,
                sink: None,
                decorations: Decoration::USUAL.into(),
            }));
        });
    }

    pub fn log(self, text: fmt::Arguments<'_>) {
        if !self.is_on() {
            return;
        }
        for output in OUTPUTS.lock().unwrap().iter_mut().filter(|output| output.topic == self) {
            let mut line: String = output.decorations.iter().map(|it| format!("[{}]", it.text(self))).collect();
            let separator = if line.is_empty() { "" } else { " " };
            writeln!(line, "{separator}{text}").expect("a string takes any text");
            // A closed pipe or a full disk must not end the program.
            let _ = output.sink.as_deref_mut().unwrap_or(&mut io::stdout()).write_all(line.as_bytes());
        }
    }
}

impl Decoration {
    pub const USUAL: [Decoration; 3] = [Decoration::Uptime, Decoration::Level, Decoration::Tags];

    fn text(self, topic: Topic) -> String {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let date = |is_local| format_time(&format!("%FT%T.{:03}%z", now.subsec_millis()), now.as_secs(), is_local);
        match self {
            Decoration::Time => date(true),
            Decoration::UtcTime => date(false),
            Decoration::Uptime => format!("{:.3}s", START.elapsed().as_secs_f64()),
            Decoration::TimeMillis => format!("{}ms", now.as_millis()),
            Decoration::UptimeMillis => format!("{}ms", START.elapsed().as_millis()),
            Decoration::UptimeNanos => format!("{}ns", START.elapsed().as_nanos()),
            Decoration::Pid => std::process::id().to_string(),
            // SAFETY: `gettid` has no preconditions.
            Decoration::Tid => unsafe { libc::gettid() }.to_string(),
            Decoration::Level => "info".to_owned(),
            Decoration::Tags => topic.tags().join(","),
        }
    }
}

/// `strftime`, for a time in seconds of the epoch.
pub fn format_time(pattern: &str, seconds: u64, is_local: bool) -> String {
    let (pattern, mut text) = (format!("{pattern}\0"), [0u8; 64]);
    // SAFETY: all zeros are a valid record, the pattern ends in zero, and the buffer has that size.
    let length = unsafe {
        let mut parts = std::mem::zeroed();
        (if is_local { libc::localtime_r } else { libc::gmtime_r })(&(seconds as i64), &mut parts);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr().cast(), &parts)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}

fn change_outputs(change: impl FnOnce(&mut Vec<Output>)) {
    let mut outputs = OUTPUTS.lock().unwrap();
    change(&mut outputs);
    for topic in Topic::ALL {
        IS_ON[topic as usize].store(outputs.iter().any(|output| output.topic == topic), Relaxed);
    }
}
