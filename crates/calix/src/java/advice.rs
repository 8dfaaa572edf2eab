//! Names the cause when a program fails to start for the way that a file was saved, or for the locale.
//!
//! The JDK refuses these inputs on any JVM, but with messages that do not say why. Nothing here speaks up for an input
//! that works.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::sync::Mutex;
use std::{env, ptr};

use super::command::{Mode, Program};
use super::{Bytes, as_path, as_text};

const FIX: &str = "Save it as UTF-8 without one";

/// The program whose main class is being looked for, and whether the paths that say where are ASCII.
static UNDER_WAY: Mutex<Option<(Mode, Bytes, bool)>> = Mutex::new(None);

/// What is wrong with a file that starts with these bytes, if it has a byte-order mark.
pub fn on_byte_order_mark(file: &str, text: &[u8]) -> Option<String> {
    let encoding = match text {
        [0xef, 0xbb, 0xbf, ..] => "UTF-8",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16",
        _ => return None,
    };
    Some(format!("{file} starts with a byte-order mark of {encoding}, which the JDK does not accept. {FIX}."))
}

/// For a file that the compiler is about to read, and must refuse if there is anything to say.
pub fn on_source(name: &[u8]) {
    let mut start = Vec::new();
    // The compiler reports a file that cannot be read.
    let _ = File::open(as_path(name)).and_then(|file| file.take(3).read_to_end(&mut start));
    // With `-encoding UTF-16`, that encoding's mark is right.
    let is_chosen = start.first() != Some(&0xef) && env::args_os().any(|argument| argument == "-encoding");
    note(on_byte_order_mark(&as_text(name), &start).filter(|_| !is_chosen));
    note(on_locale(name.is_ascii() && is_folder_ascii()));
}

/// Runs `load`, in which the JDK ends the process if it finds no main class.
pub fn while_loading<R>(program: &Program, vm_options: &[Bytes], load: impl FnOnce() -> R) -> R {
    extern "C" fn explain_failure() {
        let Some((mode, name, are_options_ascii)) = UNDER_WAY.lock().unwrap().take() else { return };
        note(on_locale(are_options_ascii && name.is_ascii() && is_folder_ascii()));
        note((mode == Mode::Jar).then(|| on_manifest(&name)).flatten());
    }

    if program.mode == Mode::Source {
        on_source(&program.arguments[0]);
    }
    let mut paths =
        vm_options.iter().filter(|option| option.starts_with(b"-Djava.class.path=") || option.starts_with(b"--"));
    *UNDER_WAY.lock().unwrap() = Some((program.mode, program.name.clone(), paths.all(|option| option.is_ascii())));
    // SAFETY: the function may run on any thread, and calls nothing of the VM.
    unsafe { libc::atexit(explain_failure) };
    let result = load();
    *UNDER_WAY.lock().unwrap() = None;
    result
}

fn on_manifest(jar: &[u8]) -> Option<String> {
    /// More than any manifest that a person writes.
    const LIMIT: u64 = 1 << 20;
    let mut archive = zip::ZipArchive::new(File::open(as_path(jar)).ok()?).ok()?;
    let mut text = Vec::new();
    archive.by_name("META-INF/MANIFEST.MF").ok()?.take(LIMIT).read_to_end(&mut text).ok()?;
    let file = format!("The manifest of {}", as_text(jar));
    on_byte_order_mark(&file, &text).or_else(|| on_manifest_lines(&file, &as_text(&text)))
}

fn on_manifest_lines(file: &str, text: &str) -> Option<String> {
    let is_main_class = |line: &str| line.trim_start().to_ascii_lowercase().starts_with("main-class");
    let position = text.lines().position(is_main_class)?;
    let line = text.lines().nth(position)?;
    let problem = if text.lines().take(position).any(str::is_empty) {
        "has an empty line before Main-Class, which ends the section where that counts"
    } else if !line.to_ascii_lowercase().starts_with("main-class: ") {
        "must have `Main-Class: `, with one space after the colon, at the start of a line"
    } else if text.lines().count() == position + 1 && !text.ends_with(['\n', '\r']) {
        "has no line break after Main-Class, so the JDK ignores that line"
    } else {
        return None;
    };
    Some(format!("{file} {problem}."))
}

fn on_locale(are_paths_ascii: bool) -> Option<String> {
    let advice = "A path has characters beyond ASCII, which the JDK cannot use in this locale. Try LC_ALL=C.UTF-8.";
    (!are_paths_ascii && is_locale_ascii()).then(|| advice.into())
}

fn is_folder_ascii() -> bool {
    env::current_dir().unwrap_or_default().into_os_string().into_vec().is_ascii()
}

/// A locale that is not installed counts as `C`.
fn is_locale_ascii() -> bool {
    // SAFETY: the name of the character set is read before its locale is freed.
    unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, c"".as_ptr(), ptr::null_mut());
        if locale.is_null() {
            return true;
        }
        let is_ascii = CStr::from_ptr(libc::nl_langinfo_l(libc::CODESET, locale)) == c"ANSI_X3.4-1968";
        libc::freelocale(locale);
        is_ascii
    }
}

fn note(advice: Option<String>) {
    if let Some(advice) = advice {
        eprintln!("Note: {advice}");
    }
}
