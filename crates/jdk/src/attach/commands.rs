//! What an attached tool can ask for.

use calix_runtime::{Obj, Thread, Throws, Value, memory};

use crate::agents::{self, Failure, Occasion};
use crate::boot::{describe_exception, start_time};
use crate::options::options;

type Reply = Result<Vec<u8>, String>;
type Diagnostic = fn(&mut Thread) -> Reply;

/// The commands of `jcmd`.
const DIAGNOSTICS: [(&str, Diagnostic); 9] = [
    ("GC.heap_info", heap_info),
    ("GC.run", |t| {
        t.collect_garbage();
        Ok(Vec::new())
    }),
    ("ManagementAgent.start_local", start_local_management),
    ("Thread.print", |t| Ok(t.dump_threads().into())),
    ("VM.command_line", |_| line(format!("jvm_args: {}", options().input_arguments.join(" ")))),
    ("VM.system_properties", |t| properties(t, "serializePropertiesToByteArray")),
    ("VM.uptime", |_| line(format!("{:.3} s", start_time().0.elapsed().as_secs_f64()))),
    ("VM.version", |_| line(format!("Calix version {}", env!("CARGO_PKG_VERSION")))),
    ("help", |_| line(format!("The following commands are available:\n{}", DIAGNOSTICS.map(|it| it.0).join("\n")))),
];

pub(super) fn run(t: &mut Thread, command: &str, arguments: &[String; 3]) -> Reply {
    match command {
        "load" => load_agent(t, arguments),
        "properties" => properties(t, "serializePropertiesToByteArray"),
        "agentProperties" => properties(t, "serializeAgentPropertiesToByteArray"),
        "threaddump" => Ok(t.dump_threads().into()),
        "jcmd" => {
            let name = arguments[0].split_whitespace().next().unwrap_or("help");
            let found = DIAGNOSTICS.iter().find(|(known, _)| *known == name);
            found.ok_or_else(|| format!("Calix has no diagnostic command {name}; 'help' lists those that it has"))?.1(t)
        }
        _ => Err(format!("Calix does not support the operation {command}")),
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

fn properties(t: &mut Thread, serializer: &str) -> Reply {
    let bytes = call_java(t, |t| t.call_static("jdk/internal/vm/VMSupport", serializer, "()[B", &[]))?.reference();
    Ok(bytes.map(|bytes| bytes.obj(t)).map(Obj::to_vec).unwrap_or_default())
}

/// What `jconsole` and VisualVM connect to.
fn start_local_management(t: &mut Thread) -> Reply {
    let start = |t: &mut Thread| {
        let class = crate::boot::management_agent(t)?;
        t.call(class.method("startLocalManagementAgent", "()V"), &[])
    };
    call_java(t, start).map(|_| Vec::new())
}

fn heap_info(_: &mut Thread) -> Reply {
    let usage = memory::usage();
    line(format!("heap used {}K, capacity {}K, limit {}K", usage.used >> 10, usage.capacity >> 10, usage.max >> 10))
}

fn call_java(t: &mut Thread, call: impl FnOnce(&mut Thread) -> Throws<Value>) -> Result<Value, String> {
    call(t).map_err(|thrown| describe_exception(t, t.catch(thrown)))
}

fn line(text: impl std::fmt::Display) -> Reply {
    Ok(format!("{text}\n").into())
}
