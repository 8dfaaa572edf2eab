//! The commands of `jcmd` and of the `DiagnosticCommand` bean.

use std::path::Path;

use calix_runtime::{Thread, Throws, Value, memory};

use crate::boot::{describe_exception, start_time};
use crate::options::options;

pub(crate) type Reply = Result<Vec<u8>, String>;

pub(crate) struct Command {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// Those that start with a dash are options, and any other is required.
    pub(crate) parameters: &'static [&'static str],
    /// Whether it writes a file or opens a port, which the bean's remote clients may not ask for.
    pub(crate) is_for_tools_only: bool,
    /// It gets the required arguments first, and then the options.
    run: fn(&mut Thread, &[&str]) -> Reply,
}

pub(crate) const COMMANDS: [Command; 13] = [
    Command::new("GC.class_histogram", "Counts the live objects of each class", |t, _| Ok(t.class_histogram().into()))
        .with(&["-all", "-parallel"]),
    Command::new("GC.heap_dump", "Writes the live objects to a new HPROF file", |t, words| dump_heap(t, words[0]))
        .with(&["-all", "-parallel", "filename"])
        .for_tools_only(),
    Command::new("GC.heap_info", "Prints the heap's sizes", |_, _| heap_info()),
    Command::new("GC.run", "Runs a full collection", |t, _| {
        t.collect_garbage();
        Ok(Vec::new())
    }),
    Command::new("ManagementAgent.start_local", "Starts the local JMX connector", |t, _| start_local_management(t))
        .for_tools_only(),
    Command::new("Thread.dump_to_file", "Writes all threads, virtual ones too, to a file", dump_threads_to_file)
        .with(&["-format", "-overwrite", "filename"])
        .for_tools_only(),
    Command::new("Thread.print", "Prints all threads", |t, _| Ok(t.dump_threads().into())).with(&["-l", "-e"]),
    Command::new("VM.command_line", "Prints the VM's options", |_, _| {
        line(format!("jvm_args: {}", options().input_arguments.join(" ")))
    }),
    Command::new("VM.flags", "Prints the -XX options that were given", |_, _| {
        let given = options().input_arguments.iter().filter(|option| option.starts_with("-XX:"));
        line(given.cloned().collect::<Vec<_>>().join(" "))
    }),
    Command::new("VM.system_properties", "Prints the system properties", |t, _| {
        properties(t, "serializePropertiesToByteArray")
    }),
    Command::new("VM.uptime", "Prints the time since the start", |_, _| {
        line(format!("{:.3} s", start_time().0.elapsed().as_secs_f64()))
    }),
    Command::new("VM.version", "Prints the version", |_, _| {
        line(format!("Calix version {}", env!("CARGO_PKG_VERSION")))
    }),
    Command::new("help", "Lists the commands, or describes the one that is named", |_, _| {
        line(format!("The following commands are available:\n{}", COMMANDS.map(|command| command.name).join("\n")))
    }),
];

/// Runs a command line, of which double quotes keep words together.
pub(crate) fn execute(t: &mut Thread, text: &str) -> Reply {
    let parts = text.split('"').enumerate();
    let words =
        parts.flat_map(|(index, part)| if index % 2 == 0 { part.split_whitespace().collect() } else { vec![part] });
    match &words.collect::<Vec<_>>()[..] {
        [] => execute(t, "help"),
        ["help", name] => find(name).and_then(|command| line(command.usage())),
        [name, arguments @ ..] => find(name)?.run_with(t, arguments),
    }
}

impl Command {
    const fn new(name: &'static str, summary: &'static str, run: fn(&mut Thread, &[&str]) -> Reply) -> Command {
        Command { name, summary, parameters: &[], is_for_tools_only: false, run }
    }

    const fn with(self, parameters: &'static [&'static str]) -> Command {
        Command { parameters, ..self }
    }

    const fn for_tools_only(self) -> Command {
        Command { is_for_tools_only: true, ..self }
    }

    fn run_with(&self, t: &mut Thread, arguments: &[&str]) -> Reply {
        let is_option = |word: &&str| word.starts_with('-');
        let (options, operands): (Vec<_>, Vec<_>) = arguments.iter().copied().partition(is_option);
        let is_known = |option: &&str| self.parameters.contains(&option.split_once('=').map_or(*option, |it| it.0));
        if options.iter().all(is_known) && operands.len() == self.parameters.iter().filter(|it| !is_option(it)).count()
        {
            (self.run)(t, &[operands, options].concat())
        } else {
            Err(format!("Wrong arguments: {}\n{}", arguments.join(" "), self.usage()))
        }
    }

    fn usage(&self) -> String {
        let show = |name: &&str| if name.starts_with('-') { format!(" [{name}]") } else { format!(" <{name}>") };
        format!("{}{}\n{}", self.name, self.parameters.iter().map(show).collect::<String>(), self.summary)
    }
}

fn find(name: &str) -> Result<Command, String> {
    let found = COMMANDS.into_iter().find(|command| command.name == name);
    found.ok_or_else(|| format!("Calix has no diagnostic command {name}; 'help' lists those that it has"))
}

pub(crate) fn dump_heap(t: &mut Thread, path: &str) -> Reply {
    let report = t.dump_heap(Path::new(path)).map_err(|error| format!("Unable to create {path}: {error}"))?;
    line(format!("Dumping heap to {path} ...\n{report}"))
}

fn dump_threads_to_file(t: &mut Thread, words: &[&str]) -> Reply {
    let method = if words.contains(&"-format=json") { "dumpThreadsToJson" } else { "dumpThreads" };
    let may_overwrite = words.iter().any(|&word| matches!(word, "-overwrite" | "-overwrite=true"));
    call_java(t, |t| {
        let arguments = [t.new_string(words[0])?.into(), may_overwrite.into()];
        t.call_static("jdk/internal/vm/ThreadDumper", method, "(Ljava/lang/String;Z)[B", &arguments)
    })
}

pub(crate) fn properties(t: &mut Thread, serializer: &str) -> Reply {
    call_java(t, |t| t.call_static("jdk/internal/vm/VMSupport", serializer, "()[B", &[]))
}

/// What `jconsole` and VisualVM connect to.
fn start_local_management(t: &mut Thread) -> Reply {
    let start = |t: &mut Thread| {
        let class = crate::boot::management_agent(t)?;
        t.call(class.method("startLocalManagementAgent", "()V"), &[])
    };
    call_java(t, start)
}

fn heap_info() -> Reply {
    let usage = memory::usage();
    line(format!("heap used {}K, capacity {}K, limit {}K", usage.used >> 10, usage.capacity >> 10, usage.max >> 10))
}

/// The call returns the reply's bytes, or nothing.
fn call_java(t: &mut Thread, call: impl FnOnce(&mut Thread) -> Throws<Value>) -> Reply {
    match call(t) {
        Ok(Value::Ref(Some(bytes))) => Ok(bytes.obj(t).to_vec()),
        Ok(_) => Ok(Vec::new()),
        Err(thrown) => Err(describe_exception(t, t.catch(thrown))),
    }
}

pub(crate) fn line(text: impl std::fmt::Display) -> Reply {
    Ok(format!("{text}\n").into())
}
