//! Java agents. The JDK's `InstrumentationImpl` keeps an agent's transformers, and the VM supplies its natives, so
//! there is no JVMTI between them.

mod jar;

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use calix_runtime::classes::{self, Candidate, Redefinition, Transformed, names};
use calix_runtime::{BasicType, ClassRef, Global, Handle, Thread, Throws, Value, well_known};

pub(crate) use self::jar::{Failure, Occasion, append_to_class_path, load_module, start};

/// In the order in which they were loaded. None ever leaves.
static AGENTS: Mutex<Vec<&'static Agent>> = Mutex::new(Vec::new());

thread_local! {
    /// A bit for each agent whose transformers this thread is running. They do not see the classes that they load.
    static BUSY: Cell<u64> = const { Cell::new(0) };
}

#[derive(Default)]
pub(crate) struct Agent {
    pub(crate) jar: String,
    pub(crate) can_retransform: bool,
    instrumentation: OnceLock<Global>,
    /// Those that run once, then those that can retransform.
    transformers: [Transformers; 2],
}

#[derive(Default)]
pub(crate) struct Transformers {
    pub(crate) exist: AtomicBool,
    /// What they put before the names of the native methods that they wrap.
    pub(crate) native_prefixes: Mutex<Vec<String>>,
}

impl Agent {
    pub(crate) fn transformers(&self, can_retransform: bool) -> &Transformers {
        &self.transformers[usize::from(can_retransform)]
    }

    fn enlist(&'static self, instrumentation: Global) {
        self.instrumentation.get_or_init(|| instrumentation);
        AGENTS.lock().unwrap().push(self);
        classes::install_transformer(transform);
    }

    /// `None` if the transformers leave the file as it is.
    fn transform(&self, t: &mut Thread, candidate: Candidate<'_>, repeatable: bool) -> Throws<Option<Vec<u8>>> {
        const DESCRIPTOR: &str = "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;\
            Ljava/security/ProtectionDomain;[BZ)[B";

        let Candidate { loader, name, redefined, protection_domain, bytes } = candidate;
        let package = name.and_then(|name| loader.find_package(*names::package_of(name)));
        let named_module = package.map(|package| package.module()).filter(|module| module.name.is_some());
        let module = named_module.and_then(|module| module.object.get()?.handle(t));
        let arguments: [Value; 8] = [
            self.instrumentation.get().expect("a listed agent has one").handle(t).into(),
            module.into(),
            loader.object.and_then(|loader| loader.handle(t)).into(),
            name.map(|name| t.new_string_from_mutf8(&name)).transpose()?.into(),
            redefined.and_then(|class| class.mirror.handle(t)).into(),
            protection_domain.into(),
            t.new_array_from(well_known().primitive_array(BasicType::Byte), bytes)?.into(),
            repeatable.into(),
        ];
        let Some(changed) = t.call_method("transform", DESCRIPTOR, &arguments)?.reference() else { return Ok(None) };
        if let Some(module) = module {
            // The new code may call the agent's own classes.
            t.call_static(jar::MODULES, "transformedByAgent", "(Ljava/lang/Module;)V", &[module.into()])?;
        }
        Ok(Some(changed.obj(t).to_vec()))
    }
}

/// `Instrumentation.redefineClasses`: all transformers see the new files.
pub(crate) fn redefine(t: &mut Thread, files: Vec<(ClassRef, Vec<u8>)>) -> Throws<()> {
    let prepare = |(class, bytes): (ClassRef, Vec<u8>)| {
        let Transformed { once, repeatably } = transform(t, candidate(t, class, &bytes));
        let untransformed = once.unwrap_or(bytes);
        let bytes = repeatably.unwrap_or_else(|| untransformed.clone());
        Redefinition { class, bytes, untransformed: Some(untransformed) }
    };
    let redefinitions: Vec<_> = files.into_iter().map(prepare).collect();
    classes::redefine(t, &redefinitions)
}

/// `Instrumentation.retransformClasses`
pub(crate) fn retransform(t: &mut Thread, classes: Vec<ClassRef>) -> Throws<()> {
    let prepare = |class: ClassRef| {
        let bytes = class.untransformed_bytes();
        let changed = run_transformers(t, candidate(t, class, bytes), true);
        Redefinition { class, bytes: changed.unwrap_or_else(|| bytes.to_vec()), untransformed: None }
    };
    let redefinitions: Vec<_> = classes.into_iter().map(prepare).collect();
    classes::redefine(t, &redefinitions)
}

/// The name that a native method had before agents wrapped it, if any has.
pub(crate) fn unwrapped_name(name: &str) -> Option<&str> {
    let agents = AGENTS.lock().unwrap();
    let in_order = [false, true].into_iter().flat_map(|kind| agents.iter().map(move |agent| agent.transformers(kind)));
    let prefixes: Vec<String> = in_order.flat_map(|it| it.native_prefixes.lock().unwrap().clone()).collect();
    let unwrapped = prefixes.iter().rfold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
    (unwrapped != name).then_some(unwrapped)
}

fn candidate<'a>(t: &Thread, class: ClassRef, bytes: &'a [u8]) -> Candidate<'a> {
    let protection_domain: Option<Handle> =
        t.nullable(class.mirror_object(t).get_ref(well_known().class_protection_domain));
    Candidate { loader: class.loader, name: Some(class.name), redefined: Some(class), protection_domain, bytes }
}

fn transform(t: &mut Thread, candidate: Candidate<'_>) -> Transformed {
    let once = run_transformers(t, candidate, false);
    let bytes = once.as_deref().unwrap_or(candidate.bytes);
    Transformed { repeatably: run_transformers(t, Candidate { bytes, ..candidate }, true), once }
}

fn run_transformers(t: &mut Thread, candidate: Candidate<'_>, repeatable: bool) -> Option<Vec<u8>> {
    // Threads of the VM's own run no Java code.
    t.java_thread()?;
    let (agents, busy, mut changed) = (AGENTS.lock().unwrap().clone(), BUSY.get(), None);
    for (index, agent) in agents.into_iter().enumerate() {
        let bit = 1u64.rotate_left(index as u32);
        if busy & bit == 0 && agent.transformers(repeatable).exist.load(Relaxed) {
            let bytes = changed.as_deref().unwrap_or(candidate.bytes);
            BUSY.set(busy | bit);
            // The JDK catches what a transformer throws. If the stack or the heap runs out here, it is passed over too.
            let result = t.scope(|t| {
                let result = agent.transform(t, Candidate { bytes, ..candidate }, repeatable);
                result.map_err(|thrown| _ = t.catch(thrown))
            });
            BUSY.set(busy);
            changed = result.ok().flatten().or(changed);
        }
    }
    changed
}
