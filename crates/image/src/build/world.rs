//! Puts the JDK and the application before the analysis, and starts it from the right places.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use calix_classfile::{ClassFile, ParseOptions};

use super::application::{Application, Part, Role};
use super::container::{MODULE_INFO, children};
use super::jdk::Jdk;
use super::module_info::ModuleInfo;
use super::{Options, map_file};
use crate::Result;
use crate::analysis::{Analysis, Cause, Libraries, Origin, Pattern, Program, Text};
use crate::format::Main;

const SERVICES: &[u8] = b"META-INF/services/";

pub struct World {
    pub jdk: Jdk,
    pub application: Application,
    /// The libraries in the folders of `java.library.path`.
    pub libraries: Vec<PathBuf>,
}

impl World {
    pub fn new(jdk: Jdk, application: Application) -> World {
        let files = application.library_path.iter().flat_map(|folder| children(folder).unwrap_or_default());
        let is_library = |path: &PathBuf| path.is_file() && path.to_string_lossy().contains(".so");
        World { libraries: files.filter(is_library).collect(), jdk, application }
    }

    pub fn read(&self, origin: Origin) -> Option<Cow<'static, [u8]>> {
        match origin {
            Origin::Jdk { resource } => self.jdk.read(resource),
            Origin::Application { container, entry } => {
                self.application.parts[container].container.read(entry).map(Cow::Owned)
            }
            Origin::Vm { index } => calix_truffle::class_files().nth(index).map(Cow::Borrowed),
        }
    }

    /// Lists all classes in the order in which loaders find them.
    pub fn fill(&self, program: &mut Program) {
        let add_parts = |program: &mut Program, is_wanted: fn(Role) -> bool| {
            for (container, part) in self.application.parts.iter().enumerate().filter(|(_, part)| is_wanted(part.role))
            {
                for (file, entry) in part.container.visible_entries() {
                    class_name(file)
                        .into_iter()
                        .for_each(|name| program.add(name, Origin::Application { container, entry }));
                }
            }
        };
        add_parts(program, |role| role <= Role::Upgrade);
        for (resource, file) in self.jdk.resources.iter().enumerate() {
            if !file.is_folder() && file.extension == b"class" && file.base != b"module-info" {
                program.add(file.stem().leak(), Origin::Jdk { resource });
            }
        }
        for (index, bytes) in calix_truffle::class_files().enumerate() {
            let file = ClassFile::parse(bytes, ParseOptions::default()).expect("the VM's own classes are sound");
            program.add(file.name, Origin::Vm { index });
        }
        add_parts(program, |role| role > Role::Upgrade);

        for (service, provider) in self.modules().flat_map(|(module, _)| module.provides) {
            program.add_provider(&service, &provider);
        }
        for container in self.application.parts.iter().map(|part| &part.container) {
            for (entry, name) in container.entries.iter().enumerate() {
                let Some(service) = name.strip_prefix(SERVICES) else { continue };
                for line in container.read(entry).unwrap_or_default().split(|&byte| byte == b'\n') {
                    program.add_provider(
                        service,
                        line.split(|&byte| byte == b'#').next().unwrap_or_default().trim_ascii(),
                    );
                }
            }
        }
    }

    pub fn analyze<'p>(&self, program: &'p Program<'p>, options: &Options) -> Result<Analysis<'p>> {
        let mut libraries = Libraries::default();
        self.jdk.libraries()?.into_iter().for_each(|(name, bytes)| libraries.add(name, bytes));
        for path in &self.libraries {
            libraries.add(path.file_name().unwrap_or_default().as_bytes().to_vec().leak(), map_file(path)?);
        }
        let vm_options = &self.application.launch.vm_options;
        let enables_assertions = |option: &Vec<u8>| {
            let parts: Vec<_> = option.split(|&byte| byte == b':').collect();
            matches!(parts[..], [b"-esa" | b"-enablesystemassertions"] | [b"-ea" | b"-enableassertions", _])
        };
        let mut analysis = Analysis::new(program, libraries, vm_options.iter().any(enables_assertions));

        // The program comes first, so that its chains are the ones that `--why` shows.
        let main = self.main_class()?;
        let class = program.named(&main).and_then(|id| program.class(id));
        let class =
            class.ok_or_else(|| format!("Could not find or load main class {}", String::from_utf8_lossy(&main)))?;
        analysis.add_main(class);
        let named = options.keep.iter().map(|text| (text, "--keep", "is named by --keep"));
        let initialized =
            options.initialize.iter().map(|text| (text, "--initialize-at-build-time", "is initialized at build time"));
        for (text, option, reason) in named {
            if !analysis.keep(&Pattern::of_user(text, program), Cause::Root(reason)) {
                return Err(format!("{option} {text} matches no class or member"));
            }
        }
        for (text, option, reason) in initialized {
            if !analysis.keep_initializers(&Pattern::new(text), Cause::Root(reason)) {
                return Err(format!("{option}={text} matches no class"));
            }
        }
        for part in &self.application.parts {
            let is_main_jar = self.application.launch.main == Main::Jar && part.role == Role::ClassPath;
            let attribute = if is_main_jar { "Launcher-Agent-Class" } else { "Premain-Class" };
            if let Some(agent) = part.container.attribute(attribute).filter(|_| is_main_jar || part.role == Role::Agent)
            {
                for name in [agent, "sun.instrument.InstrumentationImpl"] {
                    analysis.keep(&Pattern::new(name), Cause::Root("is needed by an agent"));
                }
            }
        }
        if class.is_jdk {
            analysis.keep(
                &Pattern::new("jdk.internal.module.SystemModules$*::new"),
                Cause::Root("may describe the main module"),
            );
        }
        // Many of the JDK's properties name a class.
        let properties =
            vm_options.iter().filter_map(|option| option.strip_prefix(b"-D")?.splitn(2, |&it| it == b'=').nth(1));
        properties.for_each(|value| analysis.add_name(value, Cause::Root("is named by a property")));
        analysis.run();
        analysis.add_vm();
        analysis.run();
        Ok(analysis)
    }

    fn main_class(&self) -> Result<Vec<u8>> {
        let launch = &self.application.launch;
        let name = String::from_utf8_lossy(&launch.name);
        let of_manifest = |part: &Part| Some(part.container.attribute("Main-Class")?.as_bytes().to_vec());
        match (launch.main, name.split_once('/')) {
            (Main::Class, _) => Ok(launch.name.clone()),
            (Main::Module, Some((_, class))) => Ok(class.into()),
            (Main::Jar, _) => {
                let jar = self.application.parts.iter().find(|part| part.role == Role::ClassPath);
                jar.and_then(of_manifest).ok_or_else(|| "The jar file's manifest has no Main-Class".to_owned())
            }
            (Main::Module, None) => {
                let module = self.modules().find(|(module, _)| module.name == launch.name);
                let main = module.ok_or_else(|| format!("Module {name} not found"))?;
                let main = main.0.main_class.or_else(|| of_manifest(main.1?));
                main.ok_or_else(|| format!("Module {name} has no main class; use -m {name}/<class>"))
            }
        }
    }

    /// Those of the application, with their parts, then those of the JDK.
    fn modules(&self) -> impl Iterator<Item = (ModuleInfo, Option<&Part>)> {
        let parts = self.application.parts.iter().filter(|part| matches!(part.role, Role::Module | Role::Upgrade));
        let of_application = parts.filter_map(|part| {
            let info = match part.container.visible_entries().into_iter().find(|&(name, _)| name == MODULE_INFO) {
                Some((_, entry)) => ModuleInfo::parse(&part.container.read(entry)?)?,
                None => ModuleInfo { name: automatic_name(part).into(), ..ModuleInfo::default() },
            };
            Some((info, Some(part)))
        });
        let descriptors = self.jdk.resources.iter().filter(|file| !file.is_folder() && file.base == b"module-info");
        of_application
            .chain(descriptors.filter_map(|file| Some((ModuleInfo::parse(&self.jdk.modules.read(file)?)?, None))))
    }
}

/// The class that a loader would look for in this file. What describes a module or a package counts as a resource.
pub fn class_name(file: Text) -> Option<Text> {
    file.strip_suffix(b".class").filter(|name| !name.contains(&b'-'))
}

/// By the rules of `ModuleFinder.of`.
fn automatic_name(part: &Part) -> String {
    if let Some(name) = part.container.attribute("Automatic-Module-Name") {
        return name.to_owned();
    }
    let stem = part.places[0].file_stem().unwrap_or_default().to_string_lossy();
    let is_version = |&(at, _): &(usize, &str)| {
        let first = stem[at + 1..].split('.').next().unwrap_or_default();
        !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_digit())
    };
    let name = &stem[..stem.match_indices('-').find(is_version).map_or(stem.len(), |(at, _)| at)];
    name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(".")
}
