//! The native methods of the glue. `CalixVm.java` says what each does.

use calix_runtime::classes::load_class;
use calix_runtime::{
    BasicType, ClassRef, Handle, JavaThread, MethodRef, NativeFn, Symbol, Thread, Throws, flags, native, well_known,
};
use calix_tiers::guest::{self, Activation, CodeId};

use crate::compilation::compile;
use crate::glue::{self, PACKAGE, PROVIDER};

/// The implementation of `method`, if it is the glue's.
pub fn find_native(method: MethodRef) -> Option<NativeFn> {
    let class = str::from_utf8(method.holder.name.as_bytes().strip_prefix(PACKAGE.as_bytes())?).ok()?;
    Some(match (class, str::from_utf8(&method.name).ok()?) {
        (PROVIDER, "staticValue") => native!(static_value),
        (PROVIDER, "optimizes") => native!(|_: &mut Thread| flags().compile && flags().optimize),
        (PROVIDER, "exportModuleSupport") => native!(glue::export_module_support),
        (PROVIDER, "defineGlue") => native!(glue::define),
        ("CalixVm", "connect") => native!(connect),
        ("CalixVm", "compile") => native!(compile),
        ("CalixVm", "isAlive") => native!(|_: &mut Thread, id: i32| guest::is_alive(CodeId(id as u32))),
        ("CalixVm", "isWatched") => native!(|_: &mut Thread| calix_tiers::listener::is_anyone_listening()),
        ("CalixVm", "invalidate") => native!(invalidate),
        ("CalixVm", "threadLocals") => native!(|t: &mut Thread| t.nullable(t.guest_locals())),
        ("CalixVm", "setThreadLocals") => native!(set_thread_locals),
        ("CalixVm", "isPending") => native!(|t: &mut Thread| t.has_guest_work()),
        ("CalixVm", "setPending") => native!(set_pending),
        ("CalixVm", "clearPending") => native!(|t: &mut Thread| t.set_guest_work(false)),
        ("CalixVm", "methodId") => native!(method_id),
        ("CalixVm", "activations") => native!(activations),
        ("CalixVm", "local") => native!(local),
        ("CalixVm", "isVirtual") => native!(is_virtual),
        ("CalixVm", "materialize") => native!(|t: &mut Thread, handle: i64| Activation(handle as u64).materialize(t)),
        _ => return None,
    })
}

fn static_value(t: &mut Thread, holder: ClassRef, name: Handle) -> Throws<Option<Handle>> {
    holder.initialize(t)?;
    let name = name.obj(t).to_symbol();
    let mut fields = holder.fields.iter().filter(|field| field.is_static() && field.basic_type == BasicType::Reference);
    let field = fields.find(|field| field.name == *name);
    Ok(t.nullable(field.and_then(|field| holder.mirror_object(t).get_ref(field.offset))))
}

fn connect(t: &mut Thread, target_class: ClassRef) -> Throws<()> {
    target_class.link(t)?;
    let vm = load_class(t, target_class.loader, Symbol::intern(format!("{PACKAGE}CalixVm")))?;
    let interpreted = target_class.method("callBoundary", "([Ljava/lang/Object;)Ljava/lang/Object;");
    guest::connect(named(vm, Symbol::intern("enter")), target_class.field("entry"), interpreted);
    Ok(())
}

fn invalidate(t: &mut Thread, id: i32, reason: Handle) -> bool {
    let reason = reason.obj(t).to_rust_string();
    guest::invalidate(t, CodeId(id as u32), &reason)
}

fn set_thread_locals(t: &mut Thread, locals: Option<Handle>) {
    t.set_guest_locals(locals.map(|locals| locals.obj(t)));
}

fn set_pending(t: &mut Thread, thread: Handle) {
    t.stop_the_world(|world| {
        let wanted = JavaThread(thread.obj(world.caller()));
        match (world.thread_of(wanted), wanted.as_virtual()) {
            (Some(thread), _) => guest::interrupt(thread),
            (None, Some(unmounted)) => unmounted.continuation().set_guest_work(),
            (None, None) => {}
        }
    });
}

fn method_id(t: &mut Thread, holder: ClassRef, name: Handle) -> i32 {
    named(holder, *name.obj(t).to_symbol()).address() as i32
}

fn named(holder: ClassRef, name: Symbol) -> MethodRef {
    holder.methods.pointers().find(|method| method.name == name).expect("the glue names methods that exist")
}

fn activations(t: &mut Thread, methods: Handle) -> Throws<Handle> {
    let methods = methods.obj(t).to_vec::<u32>();
    let index_of = |method: MethodRef| methods.iter().position(|&wanted| wanted == method.address());
    let found = Activation::all(t).filter_map(|(activation, method)| Some([activation.0, index_of(method)? as u64]));
    let words: Vec<u64> = found.flatten().collect();
    t.new_array_from(well_known().primitive_array(BasicType::Long), &words)
}

fn local(t: &mut Thread, handle: i64, slot: i32) -> Throws<Option<Handle>> {
    Activation(handle as u64).local(t, slot as usize)
}

fn is_virtual(t: &mut Thread, handle: i64, slot: i32) -> Throws<bool> {
    Activation(handle as u64).is_virtual(t, slot as usize)
}
