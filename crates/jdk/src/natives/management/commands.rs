//! The `DiagnosticCommand` bean, and heap dumps through `HotSpotDiagnostic`.

use std::path::Path;

use calix_runtime::classes::boot_class;
use calix_runtime::{Handle, Thread, Throws, Value};

use crate::diagnostics::{self, COMMANDS, Command};
use crate::natives::Natives;
use crate::natives::build::{array_of, string_array};

const COMMAND_INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const PARAMETER_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("com/sun/management/internal/DiagnosticCommandImpl" {
        // It would tell of changes to the commands, and there are none.
        "setNotificationEnabled" => |_: &mut Thread| (),
        "getDiagnosticCommands" => |t: &mut Thread| {
            string_array(t, &offered().iter().map(|command| command.name).collect::<Vec<_>>())
        },
        // The bean only ever asks about all commands.
        "getDiagnosticCommandInfo" => |t: &mut Thread| {
            let class = boot_class(t, COMMAND_INFO)?;
            array_of(t, class, offered(), describe)
        },
        "executeDiagnosticCommand" => execute,
    }),
    natives!("com/sun/management/internal/HotSpotDiagnostic" {
        "dumpHeap0" => |t: &mut Thread, _: Handle, path: Handle| -> Throws<()> {
            let written = t.dump_heap(Path::new(&path.obj(t).to_rust_string()));
            written.map(drop).map_err(|error| t.throw("java/io/IOException", error.to_string()))
        },
    }),
];

fn offered() -> Vec<Command> {
    COMMANDS.into_iter().filter(|command| !command.is_for_tools_only).collect()
}

fn execute(t: &mut Thread, _: Handle, line: Handle) -> Throws<Handle> {
    match diagnostics::execute(t, &line.obj(t).to_rust_string()) {
        Ok(text) => t.new_string(&String::from_utf8_lossy(&text)),
        Err(reason) => Err(t.throw("java/lang/IllegalArgumentException", &reason)),
    }
}

fn describe(t: &mut Thread, command: Command) -> Throws<Handle> {
    let class = boot_class(t, PARAMETER_INFO)?;
    let parameters = array_of(t, class, command.parameters, |t, name| describe_option(t, name))?;
    let list =
        t.call_static("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;", &[parameters.into()])?;
    let (name, summary, impact) = (t.new_string(command.name)?, t.new_string(command.summary)?, t.new_string("")?);
    let (class, is_enabled) = (boot_class(t, COMMAND_INFO)?, true);
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V";
    t.construct(class, descriptor, &[name.into(), summary.into(), impact.into(), is_enabled.into(), list])
}

fn describe_option(t: &mut Thread, name: &str) -> Throws<Handle> {
    let mut arguments = Vec::new();
    let (description, kind, default) = ("It has no effect", "STRING", "");
    for text in [name, description, kind, default] {
        arguments.push(t.new_string(text)?.into());
    }
    let (is_required, is_option, is_repeatable, position) = (false, true, false, -1);
    arguments.extend([Value::from(is_required), is_option.into(), is_repeatable.into(), position.into()]);
    let class = boot_class(t, PARAMETER_INFO)?;
    t.construct(class, "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V", &arguments)
}
