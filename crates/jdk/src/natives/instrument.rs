//! `java.lang.instrument`. Most of these take the address of the agent's record after the receiver.

use std::sync::atomic::Ordering::Relaxed;

use calix_runtime::classes::{self, append_to_boot_path};
use calix_runtime::{
    Arguments, ClassRef, Handle, KnownField, LoaderRef, Obj, Parameter, Reference, Thread, Throws, well_known,
};

use super::Natives;
use super::build::array_of;
use crate::agents::{self, Agent, Failure, Occasion};

pub(super) const NATIVES: &[Natives] = &[natives!("sun/instrument/InstrumentationImpl" {
    "jarFile" => |t: &mut Thread, This(agent): This| t.new_string(&agent.jar),
    "isModifiableClass0" => |_: &mut Thread, _: This, class: ClassRef| class.can_be_redefined(),
    "isRetransformClassesSupported0" => |_: &mut Thread, This(agent): This| agent.can_retransform,
    "setHasTransformers" => set_has_transformers::<false>,
    "setHasRetransformableTransformers" => set_has_transformers::<true>,
    "retransformClasses0" => retransform,
    "redefineClasses0" => redefine,
    "getAllLoadedClasses0" => |t: &mut Thread| mirrors(t, classes::loaded_classes()),
    "getInitiatedClasses0" => initiated_classes,
    "getObjectSize0" => |t: &mut Thread, _: This, object: Handle| object.obj(t).size() as i64,
    "appendToClassLoaderSearch0" => append_to_search,
    "setNativeMethodPrefixes" => set_native_prefixes,
    "loadAgent0" => start_launcher_agent,
})];

/// The receiver and the argument after it.
struct This(&'static Agent);

impl Parameter for This {
    fn take(_: &mut Thread, arguments: &mut Arguments) -> Throws<Self> {
        arguments.next_reference();
        // SAFETY: the class passes what its constructor was given, which is the address of a record that is never freed.
        Ok(This(unsafe { &*(arguments.next_bits(2) as *const Agent) }))
    }
}

fn set_has_transformers<const REPEATABLE: bool>(_: &mut Thread, This(agent): This, has_some: bool) {
    agent.transformers(REPEATABLE).exist.store(has_some, Relaxed);
}

fn set_native_prefixes(t: &mut Thread, This(agent): This, prefixes: Handle, repeatable: bool) {
    let prefixes = elements(t, prefixes).into_iter().flatten().map(|prefix| prefix.obj(t).to_rust_string());
    *agent.transformers(repeatable).native_prefixes.lock().unwrap() = prefixes.collect();
}

fn retransform(t: &mut Thread, _: This, mirrors: Handle) -> Throws<()> {
    let classes = elements(t, mirrors).into_iter().map(|mirror| modifiable(t, mirror)).collect::<Throws<_>>()?;
    agents::retransform(t, classes)
}

fn redefine(t: &mut Thread, _: This, definitions: Handle) -> Throws<()> {
    static CLASS: KnownField<Reference> = KnownField::new("java/lang/instrument/ClassDefinition", "mClass");
    static FILE: KnownField<Reference> = KnownField::new("java/lang/instrument/ClassDefinition", "mClassFile");

    let definitions = elements(t, definitions);
    let read = |definition: Option<Handle>| {
        let definition = t.non_null(definition)?.obj(t);
        let bytes = FILE.get(definition).map(Obj::to_vec).unwrap_or_default();
        Ok((modifiable(t, t.nullable(CLASS.get(definition)))?, bytes))
    };
    let files = definitions.into_iter().map(read).collect::<Throws<_>>()?;
    agents::redefine(t, files)
}

fn modifiable(t: &mut Thread, mirror: Option<Handle>) -> Throws<ClassRef> {
    match ClassRef::of_mirror(t.non_null(mirror)?.obj(t)) {
        class if class.can_be_redefined() => Ok(class),
        class => Err(t.throw("java/lang/instrument/UnmodifiableClassException", class.external_name())),
    }
}

fn initiated_classes(t: &mut Thread, _: This, loader: Option<Handle>) -> Throws<Handle> {
    let (loader, mut classes) = (LoaderRef::of(t, loader), classes::loaded_classes());
    let is_found = |class: ClassRef| class.is_primitive() || loader.find_class(class.name) == Some(class);
    classes.retain(|class| is_found(class.element()));
    mirrors(t, classes)
}

fn append_to_search(t: &mut Thread, _: This, jar: Handle, is_for_boot: bool) -> Throws<()> {
    if !is_for_boot {
        return agents::append_to_class_path(t, jar);
    }
    append_to_boot_path(jar.obj(t).to_rust_string().into());
    Ok(())
}

fn start_launcher_agent(t: &mut Thread, jar: Handle) -> Throws<()> {
    let jar = jar.obj(t).to_rust_string();
    agents::start(t, &jar, Some(""), Occasion::Launch).map_err(|failure| match failure {
        Failure::Threw(exception) => {
            // The launcher reports only that the agent has failed.
            eprintln!("{}", crate::boot::describe_exception(t, exception));
            t.throw_object(exception)
        }
        other => t.throw("java/lang/InternalError", other.to_string()),
    })
}

fn mirrors(t: &mut Thread, mut classes: Vec<ClassRef>) -> Throws<Handle> {
    classes.retain(|&class| t.pin(class));
    array_of(t, well_known().class, classes, |t, class| Ok(class.mirror.handle(t)))
}

fn elements(t: &Thread, array: Handle) -> Vec<Option<Handle>> {
    (0..array.obj(t).length()).map(|index| t.nullable(array.obj(t).element(index))).collect()
}
