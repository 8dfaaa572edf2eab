//! `-Xlog[:[SELECTIONS][:[OUTPUT][:[DECORATORS][:OPTIONS]]]]`, and its older spellings.

use std::fs::File;
use std::io::{self, Write};
use std::time::SystemTime;

use calix_runtime::log::{self, Decoration, Output, Topic};

use super::OptionError::{self, Invalid};

/// One topic for one output.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Request {
    pub(super) topic: Topic,
    /// `stdout`, `stderr` or a file.
    pub(super) output: String,
    pub(super) decorations: Vec<Decoration>,
}

#[derive(Default)]
pub(crate) struct Logging(pub(super) Vec<Request>);

/// Each with its long name and its short one.
const DECORATORS: [(&str, &str, Option<Decoration>); 13] = [
    ("time", "t", Some(Decoration::Time)),
    ("utctime", "utc", Some(Decoration::UtcTime)),
    ("uptime", "u", Some(Decoration::Uptime)),
    ("timemillis", "tm", Some(Decoration::TimeMillis)),
    ("uptimemillis", "um", Some(Decoration::UptimeMillis)),
    ("timenanos", "tn", Some(Decoration::UptimeNanos)),
    ("uptimenanos", "un", Some(Decoration::UptimeNanos)),
    ("hostname", "hn", None),
    ("pid", "p", Some(Decoration::Pid)),
    ("tid", "ti", Some(Decoration::Tid)),
    ("level", "l", Some(Decoration::Level)),
    ("tags", "tg", Some(Decoration::Tags)),
    ("none", "none", None),
];

impl Logging {
    /// Returns whether `option` is one of these.
    pub(super) fn apply(&mut self, option: &str) -> Result<bool, OptionError> {
        let setting = match option {
            "-verbose:gc" | "-XX:+PrintGC" | "-XX:+PrintGCDetails" => "gc",
            "-verbose" | "-verbose:class" => "class+load*,class+unload",
            "-Xlog" => "all",
            "-Xlog:async" | "-Xlog:async:drop" | "-Xlog:async:stall" => return Ok(true),
            "-Xlog:disable" => {
                self.0.clear();
                return Ok(true);
            }
            _ if let Some(file) = option.strip_prefix("-Xloggc:") => &format!("gc:file=\"{file}\""),
            _ if let Some(setting) = option.strip_prefix("-Xlog:") => setting,
            _ => return Ok(false),
        };
        self.configure(setting).map_err(|flaw| Invalid(format!("Invalid -Xlog option '{option}': {flaw}")))?;
        Ok(true)
    }

    /// Opens the files. The error is for the user.
    pub(crate) fn start(&self) -> Result<(), String> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let open = |Request { topic, output, decorations }: &Request| {
            let sink: Option<Box<dyn Write + Send>> = match &**output {
                "stdout" => None,
                "stderr" => Some(Box::new(io::stderr())),
                pattern => {
                    let path = pattern.replace("%p", &std::process::id().to_string());
                    let path = path.replace("%t", &log::format_time("%F_%H-%M-%S", now, true));
                    // Appending lets two topics share a file.
                    let file = File::create(&path).and_then(|_| File::options().append(true).open(&path));
                    Some(Box::new(file.map_err(|error| format!("Error opening log file '{path}': {error}"))?))
                }
            };
            Ok(Output { topic: *topic, sink, decorations: decorations.clone() })
        };
        self.0.iter().map(open).collect::<Result<_, _>>().map(log::start)
    }

    fn configure(&mut self, setting: &str) -> Result<(), String> {
        let mut is_quoted = false;
        let mut parts = setting.split(|character| {
            is_quoted ^= character == '"';
            character == ':' && !is_quoted
        });
        let mut next = |default| parts.next().filter(|part| !part.is_empty()).unwrap_or(default);
        let (selections, output, decorators) = (next("all"), next("stdout"), next("uptime,level,tags"));
        let output = output.strip_prefix("file=").unwrap_or(output).trim_matches('"');
        let decorations = decorations(decorators)?;
        for selection in selections.split(',') {
            let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
            let is_on = match &*level.to_ascii_lowercase() {
                "trace" | "debug" | "info" => true,
                "warning" | "error" | "off" => false,
                _ => return Err(format!("'{level}' is no level")),
            };
            let topics: Vec<_> = Topic::ALL.into_iter().filter(|&topic| selects(tags, topic)).collect();
            if topics.is_empty() && is_on {
                eprintln!("Calix warning: -Xlog has nothing for '{tags}'; it knows gc, class+load* and class+unload");
            }
            for topic in topics {
                self.0.retain(|earlier| earlier.topic != topic || earlier.output != output);
                self.0.extend(is_on.then(|| Request {
                    topic,
                    output: output.into(),
                    decorations: decorations.clone(),
                }));
            }
        }
        Ok(())
    }
}

/// `a+b` is the topic with just these tags, and `a+b*` any that has them.
fn selects(selection: &str, topic: Topic) -> bool {
    let tags: Vec<_> = selection.trim_end_matches('*').split('+').collect();
    let has_all = tags.iter().all(|tag| topic.tags().iter().any(|own| own.eq_ignore_ascii_case(tag)));
    selection == "all" || has_all && (selection.ends_with('*') || tags.len() == topic.tags().len())
}

fn decorations(names: &str) -> Result<Vec<Decoration>, String> {
    let mut decorations = Vec::new();
    for name in names.split(',') {
        let found = DECORATORS.iter().find(|&&(long, short, _)| name == long || name == short);
        decorations.extend(found.ok_or_else(|| format!("'{name}' is no decorator"))?.2);
    }
    decorations.sort_unstable();
    Ok(decorations)
}
