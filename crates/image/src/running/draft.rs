//! A draft of an image, which its builder runs once. It boots, gets ready for the program, and saves its VM.
//!
//! It is the image in all but that, so what it loads has the paths and loaders that it will have at run time. None
//! of the application's code runs, except the initializers that were asked for.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process;
use std::time::Instant;

use calix_archive::{Builder, Key};
use calix_jdk::snapshot::{self, Source};
use calix_runtime::classes::{loaded_classes, try_load_class};
use calix_runtime::{BasicType, ClassRef, LoaderRef, MethodRef, Symbol, Thread, Throws, well_known};

use calix_tiers::snapshot::{at_each_start, link_ahead};

use crate::Result;
use crate::format::{self, Launch, Plan};

/// The draft interprets all, but counts: the saved VM is laid out by what has run.
const OPTIONS: [&str; 3] = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*::*", "-Xnoclassgc"];

/// A method that is ready to run takes about twenty times the size of its bytecode.
const MAX_LINKED_BYTECODE: usize = 400 << 10;

pub struct Draft {
    plan: Plan<'static>,
    launch: &'static Launch,
    output: PathBuf,
}

impl Draft {
    /// It compiles on the thread that has booted.
    pub const STACK_SIZE: usize = 64 << 20;

    /// The plan comes on standard input, and the one argument names the file to write.
    pub(super) fn new(launch: &'static Launch) -> Result<Draft> {
        let mut plan = Vec::new();
        let plan = io::stdin().read_to_end(&mut plan).ok().and_then(|_| Plan::decode(plan.leak()));
        let given = plan.zip(std::env::args_os().nth(1));
        let (plan, output) = given.ok_or("This is a draft of an image, from a build that did not end")?;
        snapshot::start_from(Source::Draft);
        Ok(Draft { plan, launch, output: output.into() })
    }

    /// No compiler thread may be at work when the VM is saved. The marked properties must not get into the file.
    pub fn vm_options(&self) -> Vec<Vec<u8>> {
        let is_given =
            |key: &&str| self.launch.vm_options.iter().any(|it| it.starts_with(format!("-D{key}=").as_bytes()));
        let personal = ["user.name", "user.home", "user.dir", "java.library.path", "sun.java.command"];
        let marked = personal.into_iter().filter(|key| !is_given(key));
        // An initializer may read a file by a relative path.
        let marked = marked.filter(|&key| key != "user.dir" || self.plan.initialized.is_empty());
        let own = marked.map(|key| format!("-D{key}=/{}", snapshot::PRIVATE)).chain(OPTIONS.map(String::from));
        self.launch.vm_options.iter().cloned().chain(own.map(String::into_bytes)).collect()
    }

    /// It must be called on the thread that has just created the VM. It returns only to report an error.
    pub fn finish(&self) -> String {
        let thread = Thread::current().expect("the VM has attached this thread");
        // SAFETY: a thread is safe when `JNI_CreateJavaVM` has returned to it.
        unsafe { Thread::from_native(thread.as_ptr(), |t| self.prepare(t)) }
    }

    fn prepare(&self, t: &mut Thread) -> String {
        let warmed = if self.plan.warms_up {
            snapshot::warm_up(t)
        } else {
            snapshot::take_baseline();
            Ok(())
        };
        let methods = match t.scope(|t| self.load(t)) {
            Ok(methods) => methods,
            Err(thrown) => {
                let exception = t.catch(thrown);
                // If that fails too, the sentence below must do.
                let _ = t.call_method("printStackTrace", "()V", &[exception.into()]);
                return "The program's classes could not be made ready".to_owned();
            }
        };
        let mut room = MAX_LINKED_BYTECODE;
        for &method in methods.iter().filter(|method| !method.holder.loader.is_privileged) {
            if let Some(rest) = method.body().and_then(|body| room.checked_sub(body.code.len())) {
                room = rest;
                t.scope(|t| link_ahead(t, method));
            }
        }
        let code: &[u8] =
            calix_tiers::cache::compile_ahead(t, &methods, Instant::now() + self.plan.compile_time).leak();
        link_all(t);
        let with_code = || {
            let mut archive = Builder::new(Key::new("image"));
            archive.add(format::CODE, code);
            archive
        };
        let conclude = |saved: Result<Builder<'static>>| {
            let archive = saved.unwrap_or_else(|why| {
                let mut archive = with_code();
                archive.add(format::EXCUSE, why.into_bytes());
                archive
            });
            self.write(&archive).inspect_err(|why| eprintln!("Error: {why}")).is_err().into()
        };
        match warmed {
            Ok(()) => snapshot::save(t, with_code(), conclude),
            Err(why) => process::exit(conclude(Err(why))),
        }
    }

    /// Returns the planned methods.
    fn load(&self, t: &mut Thread) -> Throws<Vec<MethodRef>> {
        if self.plan.checks_main {
            at_each_start(|| self.check_main(t))?;
        }
        let loader =
            t.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
        let loader = LoaderRef::of(t, loader.reference());
        let mut classes = rustc_hash::FxHashMap::<&[u8], ClassRef>::default();
        for &name in &self.plan.classes {
            // A class that does not load now fails again when it is used, with the same error.
            let class = t.scope(|t| try_load_class(t, loader, Symbol::intern(name)).map_err(|it| _ = t.catch(it)));
            classes.extend(class.ok().flatten().map(|class| (name, class)));
        }
        for &name in &self.plan.initialized {
            calix_runtime::classes::load_class(t, loader, Symbol::intern(name))?.initialize(t)?;
        }
        link_all(t);
        let find = |[class, name, descriptor]: &[&[u8]; 3]| {
            classes.get(class)?.declared_method(Symbol::intern(name), Symbol::intern(descriptor))
        };
        Ok(self.plan.methods.iter().filter_map(find).filter(|method| method.holder.is_linked()).collect())
    }

    /// The launcher reports a main class that is missing or unfit, and exits.
    fn check_main(&self, t: &mut Thread) -> Throws<()> {
        const HELPER: &str = "sun/launcher/LauncherHelper";
        let name = t.new_array_from(well_known().primitive_array(BasicType::Byte), &self.launch.name)?;
        let name =
            t.call_static(HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;", &[true.into(), name.into()])?;
        let arguments = [true.into(), (self.launch.main as i32).into(), name];
        t.call_static(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments).map(drop)
    }

    fn write(&self, archive: &Builder) -> io::Result<()> {
        let mut out = BufWriter::new(File::create(&self.output)?);
        archive.write_to(&mut out).and_then(|()| out.flush())
    }
}

/// Verifying a class loads others, and the saved VM has no class path to load them from until it runs.
fn link_all(t: &mut Thread) {
    let mut count = 0;
    loop {
        let classes = loaded_classes();
        if classes.len() == std::mem::replace(&mut count, classes.len()) {
            return;
        }
        for class in classes {
            t.scope(|t| class.link(t).unwrap_or_else(|thrown| _ = t.catch(thrown)));
        }
    }
}
