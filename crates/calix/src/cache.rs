//! `calix cache`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use calix_archive::{Cache, Entry, Refusal};

pub const USAGE: &str = "\
Usage: calix cache           Show the cache's folder and its entries, the last used first
       calix cache --clear   Remove all entries
       calix cache --wait    Return when no writer is at work

The folder is $CALIX_CACHE, or $XDG_CACHE_HOME/calix, or ~/.cache/calix. CALIX_CACHE_LIMIT is its size in megabytes.";

pub fn run(arguments: &[OsString]) -> ExitCode {
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let action = match arguments.iter().map(|argument| &**argument).collect::<Vec<_>>()[..] {
        [] | ["show"] => show,
        ["--clear" | "clear"] => Cache::clear,
        ["--wait" | "wait"] => Cache::wait,
        ["--help" | "-h"] => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        _ => {
            eprintln!("Error: unexpected `{}`\n\n{USAGE}", arguments.join(" "));
            return ExitCode::from(2);
        }
    };
    let outcome = Cache::of_user().map_err(|why| format!("there is no cache: {why}")).and_then(|cache| {
        let outcome =
            action(&cache).or_else(|error| (error.kind() == io::ErrorKind::BrokenPipe).then_some(()).ok_or(error));
        outcome.map_err(|error| format!("{}: {error}", cache.folder().display()))
    });
    outcome.map_or_else(
        |message| {
            eprintln!("Error: {message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn show(cache: &Cache) -> io::Result<()> {
    let (mut out, entries) = (io::stdout().lock(), cache.entries());
    let total = megabytes(entries.iter().map(|entry| entry.size).sum());
    let count = if entries.len() == 1 { "1 entry".to_owned() } else { format!("{} entries", entries.len()) };
    writeln!(out, "{}: {count}, {total} of {}", cache.folder().display(), megabytes(cache.limit()))?;
    if let Err(why @ Refusal::NotPrivate(_)) = cache.check_folder() {
        return writeln!(out, "It is not used, because {why}.");
    }
    for entry in &entries {
        let name = entry.path.file_name().unwrap_or_default().display();
        writeln!(out, "\n{name}: {}, used {}", megabytes(entry.size), age(entry))?;
        match cache.inspect(entry).and_then(|archive| archive.check_all().map(|()| archive)) {
            Ok(archive) => {
                let mut fields = archive.key().selectors().filter(|(_, value)| !value.is_empty());
                fields.try_for_each(|(name, value)| writeln!(out, "    {name}: {}", value.escape_debug()))?;
            }
            Err(why) => writeln!(out, "    It is not used, because {why}.")?,
        }
    }
    Ok(())
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / f64::from(1 << 20))
}

fn age(entry: &Entry) -> String {
    match entry.used.elapsed().unwrap_or_default().as_secs() / 60 {
        0..2 => "just now".to_owned(),
        minutes @ 2..120 => format!("{minutes} minutes ago"),
        minutes @ 120..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
