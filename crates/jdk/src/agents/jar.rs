//! Starting an agent from its jar.

use std::fmt;
use std::path::Path;

use calix_runtime::classes::{append_to_boot_path, boot_class};
use calix_runtime::{Global, Handle, Thread, Throws, Value};

use super::Agent;
use crate::options::options;

pub(super) const MODULES: &str = "jdk/internal/module/Modules";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// `-javaagent`
    Start,
    /// A tool has attached.
    Attach,
    /// `java -jar` has found an agent in the application's manifest.
    Launch,
}

pub(crate) enum Failure {
    Unreadable(String),
    NoAgentClass(String, &'static str),
    /// The exception is in the current scope.
    Threw(Handle),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(jar) => write!(f, "Error opening zip file or JAR manifest missing : {jar}"),
            Self::NoAgentClass(jar, attribute) => write!(f, "Failed to find {attribute} manifest attribute in {jar}"),
            Self::Threw(_) => f.write_str("The agent has failed to start"),
        }
    }
}

/// Runs the agent's `premain` or `agentmain`.
pub(crate) fn start(t: &mut Thread, jar: &str, arguments: Option<&str>, occasion: Occasion) -> Result<(), Failure> {
    let attribute = match occasion {
        Occasion::Start => "Premain-Class",
        Occasion::Attach => "Agent-Class",
        Occasion::Launch => "Launcher-Agent-Class",
    };
    let manifest = Manifest::read(t, jar).map_err(|thrown| {
        t.catch(thrown);
        Failure::Unreadable(jar.to_owned())
    })?;
    let class = manifest.value(t, attribute).map_err(|thrown| Failure::Threw(t.catch(thrown)))?;
    let class = class.ok_or_else(|| Failure::NoAgentClass(jar.to_owned(), attribute))?;
    run(t, jar, manifest, &class, arguments, occasion).map_err(|thrown| Failure::Threw(t.catch(thrown)))
}

pub(crate) fn append_to_class_path(t: &mut Thread, jar: Handle) -> Throws<()> {
    const NAME: &str = "appendToClassPathForInstrumentation";

    let loader = t.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    let class = t.non_null(loader.reference())?.class(t);
    let mut methods = class.ancestry().flat_map(|class| class.methods.pointers());
    match methods.find(|method| method.name == NAME && method.descriptor == "(Ljava/lang/String;)V") {
        Some(method) if !method.is_static() => t.call(method, &[loader, jar.into()]).map(drop),
        _ => Err(t.throw("java/lang/UnsupportedOperationException", format!("{class} has no method {NAME}"))),
    }
}

/// Adds a module of the JDK that the application has not asked for.
pub(crate) fn load_module(t: &mut Thread, name: &str) -> Throws<()> {
    let name = t.new_string(name)?;
    t.call_static(MODULES, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", &[name.into()]).map(drop)
}

fn run(
    t: &mut Thread,
    jar: &str,
    manifest: Manifest,
    class: &str,
    arguments: Option<&str>,
    occasion: Occasion,
) -> Throws<()> {
    load_module(t, "java.instrument")?;
    let real_path = std::fs::canonicalize(jar).unwrap_or_else(|_| jar.into());
    for entry in manifest.value(t, "Boot-Class-Path")?.unwrap_or_default().split_whitespace() {
        append_to_boot_path(real_path.parent().unwrap_or(Path::new("")).join(path_of_uri(t, entry)?));
    }
    if occasion != Occasion::Launch {
        let jar = t.new_string(jar)?;
        append_to_class_path(t, jar)?;
    }

    let can_retransform = manifest.is_true(t, "Can-Retransform-Classes")?;
    let agent = &*Box::leak(Box::new(Agent { jar: jar.to_owned(), can_retransform, ..Agent::default() }));
    let settings: [Value; 4] = [
        (std::ptr::from_ref(agent) as i64).into(),
        manifest.is_true(t, "Can-Redefine-Classes")?.into(),
        manifest.is_true(t, "Can-Set-Native-Method-Prefix")?.into(),
        (occasion == Occasion::Attach && options().tools.dynamic_agents.is_none()).into(),
    ];
    let implementation = boot_class(t, "sun/instrument/InstrumentationImpl")?;
    let instrumentation = t.construct(implementation, "(JZZZ)V", &settings)?;
    agent.enlist(Global::new(instrumentation.obj(t)));

    let starter = if occasion == Occasion::Start { "loadClassAndCallPremain" } else { "loadClassAndCallAgentmain" };
    let (class, arguments) = (t.new_string(class)?, arguments.map(|text| t.new_string(text)).transpose()?);
    let arguments = [instrumentation.into(), class.into(), arguments.into()];
    t.call_method(starter, "(Ljava/lang/String;Ljava/lang/String;)V", &arguments).map(drop)
}

fn path_of_uri(t: &mut Thread, uri: &str) -> Throws<String> {
    let uri = t.new_string(uri)?;
    let path =
        t.call_static("sun/net/www/ParseUtil", "decode", "(Ljava/lang/String;)Ljava/lang/String;", &[uri.into()]);
    Ok(t.non_null(path?.reference())?.obj(t).to_rust_string())
}

/// The main attributes.
#[derive(Clone, Copy)]
struct Manifest(Value);

impl Manifest {
    fn read(t: &mut Thread, jar: &str) -> Throws<Manifest> {
        let (class, path) = (boot_class(t, "java/util/jar/JarFile")?, t.new_string(jar)?);
        let file = t.construct(class, "(Ljava/lang/String;Z)V", &[path.into(), false.into()])?;
        let manifest = t.call_method("getManifest", "()Ljava/util/jar/Manifest;", &[file.into()])?;
        t.call_method("close", "()V", &[file.into()])?;
        t.call_method("getMainAttributes", "()Ljava/util/jar/Attributes;", &[manifest]).map(Manifest)
    }

    fn value(self, t: &mut Thread, name: &str) -> Throws<Option<String>> {
        let name = t.new_string(name)?;
        let value = t.call_method("getValue", "(Ljava/lang/String;)Ljava/lang/String;", &[self.0, name.into()])?;
        Ok(value.reference().map(|value| value.obj(t).to_rust_string().trim().to_owned()))
    }

    fn is_true(self, t: &mut Thread, name: &str) -> Throws<bool> {
        Ok(self.value(t, name)?.is_some_and(|value| value.eq_ignore_ascii_case("true")))
    }
}
