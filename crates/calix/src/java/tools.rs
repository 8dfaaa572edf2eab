//! The JDK's tools, such as `javac`. Each is a `java` command line with a fixed main class.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::ExitCode;

use super::class_path::expand_wildcards;
use super::command::Command;
use super::{Bytes, advice, conclude, start};
use crate::{home, jdk};

pub struct Tool {
    pub name: &'static str,
    main: &'static str,
    options: &'static [&'static str],
}

/// Annotation processors, doclets, plug-ins and scripts may use any module.
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];

/// All but `jhsdb`, which reads the memory of the stock JVM.
pub const TOOLS: [Tool; 28] = [
    Tool::new("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    Tool::new("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    Tool::new("javac", "jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    Tool::new("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    Tool::new("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    Tool::new("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    Tool::new(
        "jconsole",
        "jdk.jconsole/sun.tools.jconsole.JConsole",
        &[
            "--add-modules=ALL-DEFAULT",
            "--add-opens=java.base/java.io=jdk.jconsole",
            "-Djconsole.showOutputViewer",
            "-Djdk.attach.allowAttachSelf=true",
        ],
    ),
    Tool::new("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY", &[]),
    Tool::new("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    Tool::new("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    Tool::new("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    Tool::new("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    Tool::new("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo", &[]),
    Tool::new("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    Tool::new("jmap", "jdk.jcmd/sun.tools.jmap.JMap", &[]),
    Tool::new("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    Tool::new("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", &[]),
    Tool::new("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    Tool::new("jps", "jdk.jcmd/sun.tools.jps.Jps", &[]),
    Tool::new("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    Tool::new("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    Tool::new("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    Tool::new("jstat", "jdk.jcmd/sun.tools.jstat.Jstat", &[]),
    Tool::new("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd", &[]),
    Tool::new("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    Tool::new("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    Tool::new("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    Tool::new("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

/// These leave the `*` in a class path to their launcher.
const WITH_CLASS_PATH: [&str; 8] =
    ["javac", "javadoc", "javap", "jdeprscan", "jdeps", "jnativescan", "jshell", "serialver"];
/// These copy files of the JDK that they run on, and check that none was changed.
const COPY_THE_JDK: [&str; 2] = ["jlink", "jpackage"];

impl Tool {
    const fn new(name: &'static str, main: &'static str, options: &'static [&'static str]) -> Tool {
        Tool { name, main, options }
    }

    pub fn named(name: &OsStr) -> Option<&'static Tool> {
        TOOLS.iter().find(|tool| name == tool.name)
    }

    /// Runs on `home`, or else on the JDK that Calix finds.
    pub fn run(&self, arguments: Vec<OsString>, home: Option<PathBuf>) -> ExitCode {
        conclude(home.map_or_else(jdk::find_or_install, Ok).and_then(|home| {
            let command = Command::parse(self.command_line(arguments)?, None)?;
            let home = if COPY_THE_JDK.contains(&self.name) { home::jdk_of(home) } else { home };
            start(command, Some(home), None)
        }))
    }

    /// An argument that starts with `-J` is an option for `java`, wherever it stands.
    fn command_line(&self, arguments: Vec<OsString>) -> Result<Vec<Bytes>, String> {
        let (for_java, mut own): (Vec<_>, Vec<_>) =
            arguments.into_iter().map(OsString::into_vec).partition(|argument| argument.starts_with(b"-J"));
        if for_java.iter().any(|option| option == b"-J") {
            return Err("Error: The -J option should not be followed by a space.".into());
        }
        let mut line: Vec<Bytes> = self.options.iter().map(|&option| option.into()).collect();
        if let Some(class_path) = env::var_os("CLASSPATH") {
            line.push([b"-Denv.class.path=", &*expand_wildcards(&class_path.into_vec())].concat());
        }
        line.extend(for_java.iter().map(|option| option[2..].to_vec()));
        line.extend(["-m".into(), self.main.into()]);

        if WITH_CLASS_PATH.contains(&self.name) {
            expand_class_paths(&mut own);
        }
        match self.name {
            "javac" => own.iter().filter(|name| name.ends_with(b".java")).for_each(|name| advice::on_source(name)),
            // By default it drives a second JVM through the debugger's interface, which Calix lacks.
            "jshell" if !own.iter().any(|option| option.starts_with(b"--execution")) => {
                line.push("--execution=local".into());
            }
            _ => {}
        }
        Ok([line, own].concat())
    }
}

fn expand_class_paths(arguments: &mut [Bytes]) {
    const JOINED: &[u8] = b"--class-path=";
    let mut is_class_path = false;
    for argument in arguments {
        if is_class_path {
            *argument = expand_wildcards(argument);
        } else if let Some(class_path) = argument.strip_prefix(JOINED) {
            *argument = [JOINED, &expand_wildcards(class_path)].concat();
        }
        is_class_path = matches!(&argument[..], b"-cp" | b"-classpath" | b"--class-path");
    }
}
