//! The options that the VM is created with. The launcher has taken its own out already.

mod advanced;
mod assertions;
mod compile_command;
pub(crate) mod container;
mod graal;
mod logging;
#[cfg(test)]
mod tests;
mod tools;
mod without_effect;

use std::path::PathBuf;
use std::sync::OnceLock;

use calix_runtime::Flags;

pub(crate) use assertions::Assertions;

/// Everything that the options ask for.
#[derive(Default)]
pub(crate) struct Options {
    /// What the runtime and the tiers need to know.
    pub(crate) flags: Flags,
    /// The system properties that were given. A later one replaces an earlier one.
    pub(crate) properties: Vec<(String, String)>,
    /// What `RuntimeMXBean.getInputArguments` shows.
    pub(crate) input_arguments: Vec<String>,
    pub(crate) assertions: Assertions,
    pub(crate) logging: logging::Logging,
    pub(crate) tools: tools::Tools,
    /// `-Xbootclasspath/a:`
    pub(crate) boot_class_path: Vec<PathBuf>,
    /// `--patch-module`
    pub(crate) patches: Vec<(String, Vec<PathBuf>)>,
    /// `-XX:ActiveProcessorCount`
    active_processors: Option<usize>,
    /// `-XX:+UseSerialGC`
    collect_serially: bool,
    /// `-XX:MaxRAM`
    max_ram: Option<usize>,
    /// `-XX:-UseContainerSupport`
    pub(crate) ignore_container: bool,
    /// `-Xrs`
    pub(crate) reduce_signals: bool,
    /// `-XX:+DisableExplicitGC`
    pub(crate) ignore_explicit_gc: bool,
    /// `-XX:-ShowCodeDetailsInExceptionMessages`
    pub(crate) plain_null_messages: bool,
    /// `-XX:ErrorFile`
    pub(crate) error_file: Option<String>,
    /// `-XX:CompileCommand=quiet`
    quiet: bool,
    /// What to tell the user once the options have been accepted.
    pub(crate) notices: Vec<String>,
}

/// Why the VM cannot be created.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum OptionError {
    Unrecognized(String),
    Invalid(String),
    /// As `Invalid`, but the stock VM says it on standard output.
    Refused(String),
    /// Each option is well formed, but no VM can run with them.
    Impossible(String),
}

use OptionError::{Impossible, Invalid, Refused, Unrecognized};

const MIN_HEAP_SIZE: usize = 2 << 20;
const MIN_INITIAL_HEAP_SIZE: usize = 1 << 20;
const MIN_STACK_SIZE: usize = 136 << 10;
const MAX_STACK_SIZE: usize = 1 << 30;

/// Options that may be repeated, and the prefix of the numbered properties from which the module system reads them.
const NUMBERED: [(&str, &str); 6] = [
    ("--add-reads", "jdk.module.addreads."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-modules", "jdk.module.addmods."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--patch-module", "jdk.module.patch."),
];

/// Options that only set a property.
const SINGLE: [(&str, &str); 5] = [
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access"),
];

/// Options that ask for nothing that Calix has or lacks in a way that a program can see.
const WITHOUT_EFFECT: &[&str] = &["-Xcheck:jni", "-Xdebug", "-verbose:jni", "-verbose:module"];

/// Properties of mechanisms that the JDK has dropped, with what takes their place.
const DROPPED: [(&str, &str); 2] = [("java.ext.dirs", "-classpath"), ("java.endorsed.dirs", "--upgrade-module-path")];

static OPTIONS: OnceLock<Options> = OnceLock::new();

pub(crate) fn options() -> &'static Options {
    OPTIONS.get().expect("the options are installed first")
}

impl Options {
    /// With `lenient`, as with `-XX:+IgnoreUnrecognizedVMOptions`, unknown options are passed over.
    pub(crate) fn parse(arguments: &[String], lenient: bool) -> Result<Options, OptionError> {
        let lenient = lenient || arguments.iter().any(|argument| argument == "-XX:+IgnoreUnrecognizedVMOptions");
        let mut options = Options::default();
        for argument in arguments {
            match options.apply(argument) {
                Err(Unrecognized(_)) if lenient => {}
                result => result?,
            }
            let from_launcher = ["-Djava.class.path=", "-Dsun.java.command=", "-Dsun.java.launcher"];
            if !from_launcher.iter().any(|prefix| argument.starts_with(prefix)) {
                options.input_arguments.push(argument.clone());
            }
        }
        options.flags.archive_application &= options.flags.use_archives;
        options.settle_sizes()?;
        options.settle_gc_threads();
        Ok(options)
    }

    /// Makes these the VM's options, once.
    pub(crate) fn install(self) {
        self.flags.clone().install();
        assert!(OPTIONS.set(self).is_ok(), "a process has one VM");
    }

    /// `Runtime.availableProcessors`, which follows changes to the limits.
    pub(crate) fn processors(&self) -> usize {
        let detect = if self.ignore_container { container::scheduled_processors } else { container::processors };
        self.active_processors.unwrap_or_else(detect)
    }

    fn apply(&mut self, option: &str) -> Result<(), OptionError> {
        let invalid_size = |what: &str| Invalid(format!("Invalid {what} size: {option}"));
        let size = |text, what| parse_size(text).ok_or_else(|| invalid_size(what));
        if let Some(property) = option.strip_prefix("-D") {
            let (key, value) = property.split_once('=').unwrap_or((property, ""));
            if key == "java.compiler" && (value.is_empty() || value.eq_ignore_ascii_case("NONE")) {
                self.flags.compile = false;
            }
            if let Some((_, instead)) = DROPPED.iter().find(|(name, _)| *name == key && !matches!(value, "" | "\"\"")) {
                return Err(Refused(format!("{option} is not supported.  Use {instead} instead.")));
            }
            graal::apply(&mut self.flags, key, value)?;
            self.set_property(key, value);
        } else if tools::apply(self, option)? || self.logging.apply(option)? {
            return Ok(());
        } else if let Some(setting) = option.strip_prefix("-XX:") {
            advanced::apply(self, setting)?;
        } else if let Some(text) = option.strip_prefix("-Xmx") {
            let max = parse_size(text).filter(|&size| size > 0);
            self.flags.max_heap_size = Some(max.ok_or_else(|| invalid_size("maximum heap"))?);
        } else if let Some(text) = option.strip_prefix("-Xms") {
            self.flags.initial_heap_size = Some(size(text, "initial heap")?).filter(|&size| size > 0);
        } else if let Some(text) = option.strip_prefix("-Xmn") {
            self.flags.young_size = Some(size(text, "initial young generation")?);
        } else if let Some(text) = option.strip_prefix("-Xss") {
            self.set_stack_size(size(text, "thread stack")?, option)?;
        } else if let Some(path) = option.strip_prefix("-Xbootclasspath/a:") {
            self.boot_class_path.extend(std::env::split_paths(path));
        } else if !self.assertions.apply(option) && !self.apply_module_option(option)? {
            self.apply_switch(option)?;
        }
        Ok(())
    }

    fn apply_switch(&mut self, option: &str) -> Result<(), OptionError> {
        let flags = &mut self.flags;
        match option {
            "-Xint" => (flags.compile, flags.compile_first) = (false, false),
            "-Xmixed" => (flags.compile, flags.compile_first) = (true, false),
            "-Xcomp" => (flags.compile, flags.compile_first, flags.background_compilation) = (true, true, false),
            "-Xbatch" => flags.background_compilation = false,
            "-Xshare:auto" | "-Xshare:on" | "-Xshare:off" => flags.use_archives = option != "-Xshare:off",
            "-Xverify" | "-Xverify:all" => (flags.verify_classes, flags.verify_boot_classes) = (true, true),
            "-Xverify:remote" => (flags.verify_classes, flags.verify_boot_classes) = (true, false),
            "-Xverify:none" => (flags.verify_classes, flags.verify_boot_classes) = (false, false),
            "-Xnoclassgc" => flags.class_unloading = false,
            "-Xrs" => self.reduce_signals = true,
            "--enable-preview" => flags.enable_preview = true,
            "--finalization=enabled" => flags.finalization = true,
            "--finalization=disabled" => flags.finalization = false,
            _ if let Some(value) = option.strip_prefix("--finalization=") => {
                return Err(Invalid(format!("Invalid finalization value '{value}', must be 'disabled' or 'enabled'.")));
            }
            _ if WITHOUT_EFFECT.contains(&option) => {}
            _ if option.starts_with("--illegal-access=") => {
                eprintln!("Calix warning: Ignoring option {option}");
            }
            _ => return Err(Unrecognized(format!("Unrecognized option: {option}"))),
        }
        Ok(())
    }

    /// Returns whether `option` is one of the module system's.
    fn apply_module_option(&mut self, option: &str) -> Result<bool, OptionError> {
        let Some((name, value)) = option.split_once('=') else { return Ok(false) };
        if name == "--patch-module" {
            let missing = || Invalid("Missing '=' after module name".to_owned());
            let (module, path) = value.split_once('=').ok_or_else(missing)?;
            self.patches.push((module.to_owned(), std::env::split_paths(path).collect()));
        }
        if let Some((_, prefix)) = NUMBERED.iter().find(|(known, _)| *known == name) {
            let number = self.properties.iter().filter(|(key, _)| key.starts_with(prefix)).count();
            self.set_property(&format!("{prefix}{number}"), value);
        } else if let Some((_, key)) = SINGLE.iter().find(|(known, _)| *known == name) {
            self.set_property(key, value);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn set_property(&mut self, key: &str, value: &str) {
        self.properties.push((key.to_owned(), value.to_owned()));
    }

    /// Zero asks for the default.
    fn set_stack_size(&mut self, size: usize, option: &str) -> Result<(), OptionError> {
        self.flags.thread_stack_size = match size {
            0 => Flags::default().thread_stack_size,
            1..=MAX_STACK_SIZE => size,
            _ => {
                return Err(Invalid(format!(
                    "Invalid thread stack size: {option}\nThe specified size exceeds the maximum representable size."
                )));
            }
        };
        Ok(())
    }

    /// If no option bears on their number, the first collection finds it out, so that a start does not pay for that.
    fn settle_gc_threads(&mut self) {
        let processors = (self.active_processors.is_some() || self.ignore_container).then(|| self.processors());
        let asked = self.flags.parallel_gc_threads.or(processors);
        self.flags.parallel_gc_threads = if self.collect_serially { Some(1) } else { asked };
    }

    /// Gives the heap its default limit, and checks the sizes that have won.
    fn settle_sizes(&mut self) -> Result<(), OptionError> {
        let initial = self.flags.initial_heap_size.unwrap_or(0);
        let max = self.flags.max_heap_size.unwrap_or_else(|| {
            let detect = if self.ignore_container { container::physical_memory } else { container::memory };
            default_heap_size(self.max_ram.unwrap_or_else(detect), self.flags.max_ram_percentage).max(initial)
        });
        self.flags.max_heap_size = Some(max);
        if max < MIN_HEAP_SIZE {
            Err(Impossible("Too small maximum heap".to_owned()))
        } else if (1..MIN_INITIAL_HEAP_SIZE).contains(&initial) {
            Err(Impossible("Too small initial heap".to_owned()))
        } else if initial > max {
            Err(Impossible("Initial heap size set to a larger value than the maximum heap size".to_owned()))
        } else if self.flags.thread_stack_size < MIN_STACK_SIZE {
            let least = MIN_STACK_SIZE >> 10;
            Err(Refused(format!("\nThe Java thread stack size specified is too small. Specify at least {least}k")))
        } else {
            Ok(())
        }
    }
}

/// A share of the memory; but a small machine gives half of what it has, as it does under the stock VM.
fn default_heap_size(memory: usize, percentage: f64) -> usize {
    const SMALL_HEAP: usize = 126 << 20;
    let share = (memory as f64 * percentage / 100.0) as usize;
    share.max(SMALL_HEAP.min(memory / 2)).max(MIN_HEAP_SIZE) & !((1 << 20) - 1)
}

/// A decimal or hexadecimal number with an optional unit: `64m`, `0x10K`.
fn parse_size(text: &str) -> Option<usize> {
    let unit = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let digits = &text[..text.len() - usize::from(unit.is_some())];
    let number = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hexadecimal) => usize::from_str_radix(hexadecimal, 16).ok()?,
        None => digits.parse().ok()?,
    };
    number.checked_mul(unit.map_or(1, |unit| 1 << (10 * (unit + 1))))
}

/// The options in an environment variable. Quotes keep white space in one, and are dropped.
pub(crate) fn from_environment(variable: &str) -> Result<Vec<String>, OptionError> {
    let Some(text) = std::env::var_os(variable).filter(|text| !text.is_empty()) else { return Ok(Vec::new()) };
    let text = text.to_string_lossy();
    eprintln!("Picked up {variable}: {text}");
    split_words(&text).ok_or_else(|| Invalid(format!("Unmatched quote in {variable}")))
}

fn split_words(text: &str) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    let mut quote = None;
    for character in text.chars() {
        match quote {
            Some(open) if open == character => quote = None,
            None if character == '"' || character == '\'' => quote = Some(character),
            None if character.is_ascii_whitespace() => words.push(String::new()),
            _ => words.last_mut()?.push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}
