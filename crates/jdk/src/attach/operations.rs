//! What an attached tool can ask for.

use calix_runtime::Thread;

use crate::agents::{self, Failure, Occasion};
use crate::boot::describe_exception;
use crate::diagnostics::{self, Reply, line, properties};
use crate::options::options;

pub(super) fn run(t: &mut Thread, operation: &str, arguments: &[String; 3]) -> Reply {
    match (operation, arguments.each_ref().map(String::as_str)) {
        ("load", _) => load_agent(t, arguments),
        ("properties", _) => properties(t, "serializePropertiesToByteArray"),
        ("agentProperties", _) => properties(t, "serializeAgentPropertiesToByteArray"),
        ("threaddump", _) => Ok(t.dump_threads().into()),
        ("inspectheap", [_, "", _]) => Ok(t.class_histogram().into()),
        ("inspectheap", _) => Err("Calix prints a histogram only to the tool's output".to_owned()),
        ("dumpheap", [path, _, ""]) => diagnostics::dump_heap(t, path),
        ("dumpheap", _) => Err("Calix does not compress heap dumps".to_owned()),
        ("jcmd", [text, ..]) => diagnostics::execute(t, text),
        _ => Err(format!("Calix does not support the operation {operation}")),
    }
}

/// The codes are those that the attach API turns into its exceptions.
fn load_agent(t: &mut Thread, [library, _, argument]: &[String; 3]) -> Reply {
    if library != "instrument" {
        return Err("Calix does not support native (JVMTI) agents".to_owned());
    } else if options().tools.dynamic_agents == Some(false) {
        return line("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.");
    }
    let (jar, arguments) = argument.split_once('=').map_or((&**argument, None), |(jar, rest)| (jar, Some(rest)));
    let code = match agents::start(t, jar, arguments, Occasion::Attach) {
        Ok(()) => 0,
        Err(Failure::Unreadable(_) | Failure::NoAgentClass(..)) => 100,
        Err(Failure::Threw(exception)) => {
            eprintln!("Agent failed to start!\n{}", describe_exception(t, exception));
            102
        }
    };
    line(format!("return code: {code}"))
}
