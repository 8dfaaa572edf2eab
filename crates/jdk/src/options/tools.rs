//! The options that bring tools into the VM: agents, attaching, and those that Calix must refuse.

use super::OptionError::{self, Impossible};
use super::Options;

#[derive(Default)]
pub(crate) struct Tools {
    /// Each `-javaagent`: the jar, and what follows `=`.
    pub(crate) agents: Vec<(String, Option<String>)>,
    /// `-XX:+EnableDynamicAgentLoading`. Without the option, an agent that attaches is loaded with a warning.
    pub(crate) dynamic_agents: Option<bool>,
    /// `-XX:+DisableAttachMechanism`
    pub(crate) refuse_attaching: bool,
    /// `-XX:-UsePerfData`
    pub(crate) no_counters: bool,
    /// `-XX:+PerfDisableSharedMem`
    pub(crate) private_counters: bool,
}

/// How an option starts, and what it needs. The first that matches counts.
const MISSING: [(&str, &str); 8] = [
    ("-agentlib:jdwp", "debugging through JDWP"),
    ("-Xrunjdwp", "debugging through JDWP"),
    ("-agentlib:", "native (JVMTI) agents"),
    ("-agentpath:", "native (JVMTI) agents"),
    ("-Xrun", "native (JVMTI) agents"),
    ("-XX:StartFlightRecording", "flight recording"),
    ("-XX:FlightRecorderOptions", "flight recording"),
    ("-XX:+FlightRecorder", "flight recording"),
];

/// Returns whether `option` is one of these.
pub(super) fn apply(options: &mut Options, option: &str) -> Result<bool, OptionError> {
    if let Some(agent) = option.strip_prefix("-javaagent:") {
        let (jar, arguments) = agent.split_once('=').map_or((agent, None), |(jar, rest)| (jar, Some(rest)));
        options.tools.agents.push((jar.to_owned(), arguments.map(String::from)));
        return options.apply_module_option("--add-modules=java.instrument");
    }
    match MISSING.iter().find(|(start, _)| option.starts_with(start)) {
        Some((_, feature)) => {
            Err(Impossible(format!("Calix does not support {feature}. Remove {option}, or use the JDK's own java.")))
        }
        None => Ok(false),
    }
}

impl Options {
    /// Whether a property asks for the JDK's connectors for JMX.
    pub(crate) fn wants_management_agent(&self) -> bool {
        self.properties.iter().any(|(key, _)| key.starts_with("com.sun.management"))
    }
}
