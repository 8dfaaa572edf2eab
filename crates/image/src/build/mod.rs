//! Builds an image: gathers the files, analyzes the program, packs both, and lets a draft of the image prepare its VM.

mod application;
mod closed;
mod container;
mod executable;
mod jdk;
mod module_info;
mod options;
mod plan;
mod report;
mod world;

use std::fmt::Display;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, ptr, slice, thread};

use calix_archive::{Archive, Builder, Key, Refusal};

pub use self::options::{Options, USAGE};
use self::{
    application::Application, closed::Closure, executable::Executable, jdk::Jdk, report::Progress, world::World,
};
use crate::analysis::{Analysis, Fact, Pattern, Program, Text};
use crate::format::{self, Launch, Plan, Tree};
use crate::zlib::Compressor;
use crate::{Result, truffle};

/// The sizes of the image's parts, by name.
type Sizes = Vec<(&'static str, usize)>;

/// `launch` has the paths of this machine.
pub fn build(options: &Options, java_home: &Path, launch: &Launch) -> Result {
    let mut progress = Progress::new(if options.output.is_some() { 4 } else { 2 });
    let executable = options.output.as_deref().map(Executable::create).transpose()?;
    progress.step("Reading the JDK and the application");
    let world = World::new(Jdk::open(java_home)?, Application::gather(launch, &executable::is_calix)?);
    let read = |origin| world.read(origin);
    let mut program = Program::new(&read);

    let packed = thread::scope(|scope| {
        // An open world has the whole JDK whatever the analysis finds, so both can go on at once.
        let modules =
            (executable.is_some() && !options.is_closed).then(|| scope.spawn(|| world.jdk.pack_modules(None)));
        progress.step("Finding what the program can reach");
        world.fill(&mut program);
        let analysis = world.analyze(&program, options)?;
        describe(&analysis, options, &progress)?;
        let Some(executable) = &executable else { return Ok(None) };
        progress.step("Packing");
        let plan = plan::plan(&world.application, &analysis, options);
        if plan.is_none() && !options.initialize.is_empty() {
            return Err(
                "No class can be initialized at build time under an agent or a custom system class loader".into()
            );
        }
        let modules = modules.map(|worker| worker.join().expect("packing does not fail")).transpose()?;
        pack(&world, &analysis, modules, options, executable).map(|sizes| Some((sizes, plan)))
    });
    let (Some((mut sizes, plan)), Some(executable), Some(output)) = (packed?, executable, &options.output) else {
        return Ok(());
    };

    progress.step("Loading classes and compiling");
    match plan {
        Some(plan) => sizes.extend(prepare(&executable, &plan, options.is_closed, &progress)?),
        None => progress.note("An agent or a custom system class loader must see every class, so this is left out."),
    }
    executable.finish()?;
    progress.finish(output.display(), &sizes);
    Ok(())
}

fn prepare(executable: &Executable, plan: &Plan, is_closed: bool, progress: &Progress) -> Result<Sizes> {
    let unreadable = |why: Refusal| format!("Cannot read the prepared VM: {why}");
    let file = executable.prepare(plan)?;
    let length = executable.add_prepared(&file, is_closed)?;
    let prepared = Archive::open(file, 0).map_err(unreadable)?;
    let code = prepared.bytes(format::CODE).map_err(unreadable)?.len();
    match prepared.bytes(format::EXCUSE).map(String::from_utf8_lossy) {
        Ok(why) if !plan.initialized.is_empty() => {
            return Err(format!("The initialized classes cannot be saved: {why}"));
        }
        Ok(why) => progress.note(format_args!("The image will boot the JDK at each start: {why}.")),
        Err(_) => {}
    }
    Ok(match is_closed {
        true => vec![("Loaded classes, heap and code", length)],
        false => vec![("Loaded classes and heap", length - code), ("Compiled code", code)],
    })
}

fn describe(analysis: &Analysis, options: &Options, progress: &Progress) -> Result {
    let count = |is_counted: fn(&&Fact) -> bool| analysis.facts().iter().filter(is_counted).count();
    progress.note(format_args!(
        "{} classes, {} methods and {} fields",
        count(|fact| matches!(fact, Fact::Loaded(_))),
        count(|fact| matches!(fact, Fact::Runs(_))),
        count(|fact| matches!(fact, Fact::Accessed(_)))
    ));
    for &method in analysis.blind_spots.iter().filter(|_| options.is_closed) {
        let method = analysis.describe_method(method);
        report::warn(format_args!("{method} lists the members of classes, and will see only those that are kept"));
    }
    for name in &options.why {
        let chains = analysis.why(&Pattern::of_user(name, analysis.program));
        print!("{}", chains.ok_or_else(|| format!("--why {name} matches no class or member"))?);
    }
    Ok(())
}

/// `modules` is there unless the world is closed.
fn pack(
    world: &World,
    analysis: &Analysis,
    modules: Option<Vec<u8>>,
    options: &Options,
    out: &Executable,
) -> Result<Sizes> {
    let (mut tree, mut closure) = (Tree::default(), Closure::new(analysis));
    let mut sizes = vec![("Calix", out.runtime_size)];
    let mut measure =
        |name, tree: &Tree| sizes.push((name, tree.size() - sizes[1..].iter().map(|it| it.1).sum::<usize>()));

    let names_verifier = |option: &Vec<u8>| option.starts_with(b"-Xverify") || option.starts_with(b"-XX:+BytecodeVer");
    let verifies_all = world.application.launch.vm_options.iter().any(names_verifier);
    let modules =
        modules.map_or_else(|| world.jdk.pack_closed(closure.of_jdk(&world.jdk, verifies_all), &mut tree), Ok)?;
    tree.add(format::MODULES.as_ref(), &modules, None);
    drop(modules);
    measure("The JDK's classes and resources", &tree);
    world.jdk.pack_files(analysis, options.is_closed, &mut tree)?;
    measure("The JDK's libraries and data", &tree);

    let mut compressor = Compressor::thorough();
    for (index, part) in world.application.parts.iter().enumerate() {
        let fates = if options.is_closed { closure.of_part(index, part) } else { Vec::new() };
        part.container.pack(&part.places[0], &fates, &mut tree, &mut compressor)?;
        part.places[1..].iter().for_each(|place| tree.link(place, &part.places[0]));
    }
    let mut launch = world.application.launch.clone();
    pack_libraries(world, analysis, &mut launch, &mut tree)?;
    pack_truffle_library(&world.application, &mut launch, &mut tree);
    measure("The application", &tree);

    let mut archive = Builder::new(Key::new("image"));
    let (files, data) = tree.finish();
    let data_size = data.len();
    archive.add(format::LAUNCH, launch.encode());
    if world.application.parts.iter().flat_map(|part| &part.container.entries).any(|it| truffle::lists_resources(it)) {
        archive.add(format::UNPACKS, Vec::new());
    }
    archive.add(format::REMOVALS, closure.finish());
    archive.add(format::FILES, files);
    archive.add(format::DATA, data);
    sizes.push(("Tables", out.add_files(&archive)? - data_size));
    Ok(sizes)
}

/// Takes the libraries that the program loads from `java.library.path`, and puts their place first in that path.
fn pack_libraries(world: &World, analysis: &Analysis, launch: &mut Launch, tree: &mut Tree) -> Result {
    let mut is_any = false;
    // Backwards, so that the first of a name wins.
    for path in world.libraries.iter().rev() {
        let name = path.file_name().unwrap_or_default();
        if analysis.libraries.is_loaded(name.as_bytes()) {
            tree.add(
                &Path::new(format::APPLICATION_LIBRARIES).join(name),
                map_file(path)?,
                Some(&mut Compressor::thorough()),
            );
            is_any = true;
        }
    }
    if let Some(path) = application::property(launch, "java.library.path").filter(|_| is_any) {
        let option = [b"-Djava.library.path=", format::APPLICATION_LIBRARIES.as_bytes(), b":", path].concat();
        launch.vm_options.push(option);
    }
    Ok(())
}

fn pack_truffle_library(application: &Application, launch: &mut Launch, tree: &mut Tree) {
    let mut jars = application.parts.iter().map(|part| &part.container);
    let library = jars.find_map(|jar| jar.read(jar.entries.iter().position(|&it| it == truffle::ATTACH_LIBRARY)?));
    if let Some(library) = library {
        let path = format!("{}/libtruffleattach.so", format::APPLICATION_LIBRARIES);
        tree.add(path.as_ref(), &library, None);
        launch.vm_options.insert(0, format!("-D{}={path}", truffle::ATTACH_PROPERTY).into_bytes());
    }
}

/// The builder ends soon, so it never unmaps a file.
fn map_file(path: &Path) -> Result<Text> {
    let mapped = File::open(path).and_then(|file| {
        let length = file.metadata()?.len() as usize;
        if length == 0 {
            return Ok(&[][..]);
        }
        // SAFETY: the kernel picks the place. As with any build tool, the inputs must not change while it runs.
        unsafe {
            match libc::mmap(ptr::null_mut(), length, libc::PROT_READ, libc::MAP_PRIVATE, file.as_raw_fd(), 0) {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(slice::from_raw_parts(start.cast(), length)),
            }
        }
    });
    mapped.map_err(failure("read", path))
}

fn failure<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> String {
    move |why| format!("Cannot {verb} {}: {why}", path.display())
}
