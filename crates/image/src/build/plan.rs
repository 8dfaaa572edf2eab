//! Chooses what the image's VM loads and compiles before it is saved.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::Options;
use super::application::{Application, Role, property};
use crate::analysis::{Analysis, ClassId, Fact, MemberId, Origin, Pattern};
use crate::format::{Main, Plan};

/// A loaded class takes about 10 KB of the file, and saves about 100 µs if the program does use it.
const MAX_OWN_CLASSES: usize = 4000;
/// The JDK's classes are loaded for methods that get at least this share of all visits.
const MIN_VISITS: f32 = 2e-5;

/// The default time for compiling grows with the application, from a part of a second to this.
const MAX_COMPILE_SECONDS: f64 = 30.0;
const BASE_SECONDS: f64 = 0.2;
const SECONDS_PER_METHOD: f64 = 0.002;

/// `None` if the VM would run the application's code as it boots.
pub fn plan(application: &Application, analysis: &Analysis, options: &Options) -> Option<Plan<'static>> {
    let (program, launch) = (analysis.program, &application.launch);
    let has_agent = |option: &Vec<u8>| [&b"-javaagent:"[..], b"-agent"].iter().any(|start| option.starts_with(start));
    if launch.vm_options.iter().any(has_agent) || property(launch, "java.system.class.loader").is_some() {
        return None;
    }
    let is_own = |id: ClassId| matches!(program.origin(id), Origin::Application { .. });
    let ranked = analysis.rank();
    let own_methods = ranked.iter().filter(|(method, _)| is_own(method.class)).count();
    // A closed world is asked for to get a small file, so the JDK's classes stay compressed in it.
    let is_likely = |&(method, visits): &(MemberId, f32)| {
        is_own(method.class) || !options.is_closed && visits >= MIN_VISITS && program.holder(method).is_jdk
    };
    let mut likely: Vec<_> = ranked.into_iter().filter(is_likely).collect();

    let initialized =
        analysis.facts().iter().filter_map(|fact| if let Fact::Initialized(id) = *fact { Some(id) } else { None });
    let (mut seen, mut own_classes) = (FxHashSet::default(), 0);
    let classes = likely.iter().map(|(method, _)| method.class).chain(initialized.filter(|&id| is_own(id)));
    let classes = classes.filter(|&id| seen.insert(id)).filter(|&id| {
        own_classes += usize::from(is_own(id));
        !is_own(id) || own_classes <= MAX_OWN_CLASSES
    });
    let classes = classes.map(|id| program.name(id)).collect();

    likely.iter_mut().for_each(|(method, visits)| *visits *= analysis.gain_of_compiling(*method));
    likely.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    let methods = likely.into_iter().filter(|&(_, gain)| gain > 0.0).map(|(method, _)| {
        let (name, descriptor) = program.holder(method).method_signature(method.index);
        [program.name(method.class), name, descriptor]
    });
    let by_default = MAX_COMPILE_SECONDS.min(BASE_SECONDS + SECONDS_PER_METHOD * own_methods as f64);
    let optimizes = !launch.vm_options.iter().any(|it| it == b"-Xint" || it.starts_with(b"-XX:TieredStopAtLevel="));
    let main_jar = application.parts.iter().find(|part| part.role == Role::ClassPath && launch.main == Main::Jar);
    let named = options.initialize.iter().flat_map(|text| Pattern::new(text).classes(program));
    Some(Plan {
        warms_up: !options.is_closed,
        checks_main: main_jar.is_none_or(|jar| jar.container.attribute("Launcher-Agent-Class").is_none()),
        classes,
        initialized: named.map(|id| program.name(id)).collect(),
        methods: methods.collect(),
        compile_time: Duration::from_secs_f64(if optimizes {
            options.compile_seconds.unwrap_or(by_default)
        } else {
            0.0
        }),
    })
}
