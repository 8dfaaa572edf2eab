//! `java.lang.Throwable` and `java.lang.StackTraceElement`.

use calix_runtime::classes::boot_class;
use calix_runtime::{Backtrace, Handle, KnownField, Reference, Symbol, Thread, Throws, TraceFrame, well_known};

use super::Natives;
use super::stack_walker::frame_of;

pub(super) const NATIVES: &[Natives] = &[
    natives!("java/lang/Throwable" {
        "fillInStackTrace" => |t: &mut Thread, this: Handle| t.fill_in_stack_trace(this).map(|()| this),
    }),
    natives!("java/lang/StackTraceElement" {
        "initStackTraceElements" => describe_backtrace,
        "initStackTraceElement" => describe_frame_info,
    }),
];

const ELEMENT: &str = "java/lang/StackTraceElement";

static CLASS: KnownField<Reference> = KnownField::new(ELEMENT, "declaringClassObject");
static CLASS_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "declaringClass");
static LOADER_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "classLoaderName");
static MODULE_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "moduleName");
static MODULE_VERSION: KnownField<Reference> = KnownField::new(ELEMENT, "moduleVersion");
static METHOD_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "methodName");
static FILE_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "fileName");
static LINE: KnownField<i32> = KnownField::new(ELEMENT, "lineNumber");
static NAME_OF_LOADER: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");

const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// A new `StackTraceElement[]`.
pub(crate) fn new_trace(t: &mut Thread, frames: &[TraceFrame]) -> Throws<Handle> {
    let class = boot_class(t, ELEMENT)?;
    class.initialize(t)?;
    let array_class = class.array(t)?;
    let array = t.new_array(array_class, frames.len() as i32)?;
    for (index, &frame) in frames.iter().enumerate() {
        t.scope(|t| {
            let element = t.new_instance(class)?;
            array.obj(t).set_element(index, Some(element.obj(t)));
            describe(t, element, frame)
        })?;
    }
    Ok(array)
}

fn describe_backtrace(t: &mut Thread, elements: Handle, backtrace: Handle) -> Throws<()> {
    let frames = Backtrace::decode(backtrace.obj(t)).frames;
    for (index, frame) in frames.into_iter().enumerate().take(elements.obj(t).length()) {
        t.scope(|t| {
            let element = t.non_null(t.nullable(elements.obj(t).element(index)))?;
            describe(t, element, frame)
        })?;
    }
    Ok(())
}

fn describe_frame_info(t: &mut Thread, element: Handle, info: Handle) -> Throws<()> {
    describe(t, element, frame_of(info.obj(t)))
}

fn describe(t: &mut Thread, element: Handle, TraceFrame { method, bci }: TraceFrame) -> Throws<()> {
    let (class, module) = (method.holder, method.holder.module());
    let class_name = Symbol::hold(calix_classfile::mutf8::from_str(&class.external_name()));
    let texts = [
        (&CLASS_NAME, Some(*class_name)),
        (&METHOD_NAME, Some(method.name)),
        (&FILE_NAME, method.edition().source_file()),
        (&MODULE_NAME, module.name),
        (&MODULE_VERSION, module.version.get()),
    ];
    for (field, text) in texts {
        let text = text.map(|text| t.intern_mutf8(&text)).transpose()?;
        field.set(element.obj(t), text.map(|text| text.obj(t)));
    }
    let (element, mirror) = (element.obj(t), class.mirror_object(t));
    CLASS.set(element, Some(mirror));
    let loader = mirror.get_ref(well_known().class_class_loader);
    LOADER_NAME.set(element, loader.and_then(|loader| NAME_OF_LOADER.get(loader)));
    let line = if method.is_native() { NATIVE_LINE } else { method.line_number(bci).map_or(UNKNOWN_LINE, i32::from) };
    LINE.set(element, line);
    Ok(())
}
