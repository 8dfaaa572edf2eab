//! `java.lang.foreign`. The JDK works out where C wants each value, and the VM only moves them there.

mod upcall;

use calix_runtime::{BasicType, ClassRef, Handle, KnownField, Obj, Reference, Symbol, Thread, Throws};
use calix_tiers::foreign::{self, CCall, Place, Protocol, Source};

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/vm/ForeignLinkerSupport" { "isSupported0" => |_: &mut Thread| true }),
    natives!("jdk/internal/foreign/abi/NativeEntryPoint" {
        "makeDowncallStub" => make_downcall,
        "freeDowncallStub0" => |_: &mut Thread| true,
    }),
    natives!("jdk/internal/foreign/abi/UpcallLinker" { "makeUpcallStub" => upcall::make }),
    natives!("jdk/internal/foreign/abi/UpcallStubs" { "freeUpcallStub0" => upcall::free }),
];

/// Gives the address of the method that `linkToNative` will jump to.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn make_downcall(
    t: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _has_result_buffer: bool,
    _captured_state: i32,
    needs_transition: bool,
) -> Throws<i64> {
    let (parameters, result) = basic_types(method_type.obj(t));
    // An offset has no place of its own: it is added to the object before it.
    let placed = slots(&parameters).zip(places(arguments.obj(t))).filter_map(|(source, place)| Some((source, place?)));
    let call = CCall {
        arguments: placed.collect(),
        results: places(results.obj(t)).flatten().collect(),
        protocol: if needs_transition { Protocol::Plain } else { Protocol::Critical },
    };
    let spell = |&basic_type: &BasicType| match basic_type {
        BasicType::Reference => "Ljava/lang/Object;".to_owned(),
        primitive => char::from(primitive.tag()).to_string(),
    };
    let descriptor = format!("({}){}", parameters.iter().map(spell).collect::<String>(), spell(&result));
    Ok(foreign::downcall(Symbol::intern(descriptor), call).map_or(0, |method| method.address().into()))
}

/// The parameters and the result of a `MethodType`.
fn basic_types(method_type: Obj<'_>) -> (Vec<BasicType>, BasicType) {
    static PARAMETERS: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodType", "ptypes");
    static RESULT: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodType", "rtype");

    let basic_type = |mirror: Option<Obj<'_>>| ClassRef::of_mirror(mirror.expect("a type has no nulls")).basic_type;
    let parameters = PARAMETERS.get(method_type).expect("a type has parameters");
    let parameters = (0..parameters.length()).map(|index| basic_type(parameters.element(index)));
    (parameters.collect(), basic_type(RESULT.get(method_type)))
}

/// Where each parameter of a static method is.
fn slots(parameters: &[BasicType]) -> impl Iterator<Item = Source> {
    parameters.iter().scan(0, |next, parameter| {
        let slot = std::mem::replace(next, *next + usize::from(parameter.slots()));
        Some(match parameter {
            BasicType::Reference => Source::Interior(slot),
            BasicType::Long | BasicType::Double => Source::Wide(slot),
            _ => Source::Narrow(slot),
        })
    })
}

/// Reads a `VMStorage[]`. The numbers are those of `X86_64Architecture.StorageType` and `StubLocations`.
fn places(storages: Obj<'_>) -> impl Iterator<Item = Option<Place>> {
    static TYPE: KnownField<i8> = KnownField::new("jdk/internal/foreign/abi/VMStorage", "type");
    static INDEX: KnownField<i32> = KnownField::new("jdk/internal/foreign/abi/VMStorage", "indexOrOffset");

    (0..storages.length()).map(move |index| {
        storages.element(index).map(|storage| match (TYPE.get(storage), INDEX.get(storage)) {
            (0, number) => Place::Integer(number as u8),
            (1, number) => Place::Float(number as u8),
            (3, offset) => Place::Stack(offset as u32),
            (4, 0) => Place::Function,
            (4, 1) => Place::ResultBuffer,
            (4, 2) => Place::Errno,
            other => unreachable!("the linker for this platform uses no storage {other:?}"),
        })
    })
}
