//! Dynamic call sites and dynamic constants (JVMS 5.4.3.6). The JDK runs their bootstrap methods.

use std::sync::atomic::{AtomicU32, Ordering};

use calix_classfile::{BasicType, Constant};

use super::constants::{NATIVES, field_type, method_type, mirror};
use super::memo::Memo;
use super::polymorphic::ask_for_adapter;
use super::{Call, Loaded, resolve_constant};
use crate::metadata::Ptr;
use crate::{ClassRef, Handle, MethodRef, Thread, Throws, Value, well_known};

/// Each `invokedynamic` is linked apart. Those that share a constant are listed in its word.
struct Site {
    method: MethodRef,
    bci: u32,
    outcome: AtomicU32,
    next: Option<Ptr<Site>>,
}

/// Links the `invokedynamic` at `bci`.
pub fn resolve_call_site(t: &mut Thread, from: MethodRef, bci: u32, index: u16) -> Throws<Call> {
    let call = find_or_add_site(from, bci, index).get().memo().get_or_resolve(t, |t| {
        let arguments = bootstrap_arguments(t, from.edition(), index)?;
        let descriptor = "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
        let (method, appendix) = ask_for_adapter(t, from.holder, "linkCallSite", descriptor, &arguments)?;
        Ok(from.holder.arena().allocate(Call::direct(method, appendix)))
    })?;
    Ok(*call)
}

pub fn resolved_call_site(from: MethodRef, bci: u32, index: u16) -> Option<Call> {
    let site = find_site(first_site(from.edition(), index), from, bci)?;
    Some(*site.get().memo().get()?)
}

impl Site {
    fn memo(&'static self) -> Memo<Call> {
        // SAFETY: only this function makes memos of the word.
        unsafe { Memo::new(&self.outcome) }
    }
}

fn first_site(class: ClassRef, index: u16) -> Option<Ptr<Site>> {
    assert!(matches!(class.pool.get(index), Constant::InvokeDynamic { .. }));
    let address = class.pool.resolution(index).load(Ordering::Acquire);
    // SAFETY: only `find_or_add_site` writes the word of such an entry.
    (address != 0).then(|| unsafe { Ptr::from_address(address) })
}

fn find_site(first: Option<Ptr<Site>>, method: MethodRef, bci: u32) -> Option<Ptr<Site>> {
    std::iter::successors(first, |site| site.next).find(|site| site.method == method && site.bci == bci)
}

fn find_or_add_site(method: MethodRef, bci: u32, index: u16) -> Ptr<Site> {
    let (class, word) = (method.edition(), method.edition().pool.resolution(index));
    loop {
        let next = first_site(class, index);
        if let Some(site) = find_site(next, method, bci) {
            return site;
        }
        let site = class.arena().allocate(Site { method, bci, outcome: AtomicU32::new(0), next });
        if word
            .compare_exchange(next.map_or(0, Ptr::address), site.address(), Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
        {
            return site;
        }
    }
}

pub(super) fn compute_constant(t: &mut Thread, from: ClassRef, index: u16) -> Throws<Loaded> {
    // A constant that is its own argument recurses without ever entering Java code.
    t.check_own_stack()?;
    let arguments = bootstrap_arguments(t, from, index)?;
    let descriptor = "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    let Some(result) = t.call_static(NATIVES, "linkDynamicConstant", descriptor, &arguments)?.reference() else {
        return Ok(Loaded::Null);
    };
    let object = result.obj(t);
    let value = || object.class().field("value").offset;
    Ok(match constant_type(from, index) {
        BasicType::Boolean | BasicType::Byte => Loaded::Int(object.get::<i8>(value()).into()),
        BasicType::Char => Loaded::Int(object.get::<u16>(value()).into()),
        BasicType::Short => Loaded::Int(object.get::<i16>(value()).into()),
        BasicType::Int => Loaded::Int(object.get(value())),
        BasicType::Long => Loaded::Long(object.get(value())),
        BasicType::Float => Loaded::Float(object.get::<i32>(value()) as u32),
        BasicType::Double => Loaded::Double(object.get::<i64>(value()) as u64),
        BasicType::Reference | BasicType::Void => Loaded::Object(from.new_root(Some(object))),
    })
}

fn constant_type(from: ClassRef, index: u16) -> BasicType {
    BasicType::from_tag(from.pool.name_and_descriptor(index).1[0]).expect("the parser has checked the descriptor")
}

/// The caller, the bootstrap method, the name, the type and the static arguments.
fn bootstrap_arguments(t: &mut Thread, from: ClassRef, index: u16) -> Throws<[Value; 5]> {
    let (Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. }) = from.pool.get(index) else {
        panic!("constant {index} of {from} is not dynamic")
    };
    let bootstrap = from.attributes.bootstrap_methods[usize::from(bootstrap)];
    let method = boxed_constant(t, from, bootstrap.method_handle)?;
    let (name, descriptor) = from.pool.name_and_descriptor(index);
    let name = t.intern_mutf8(&name)?;
    let site_type = match descriptor.starts_with(b"(") {
        true => method_type(t, from, descriptor)?.into(),
        false => field_type(t, from, descriptor)?,
    };
    let arguments =
        bootstrap.arguments.iter().map(|index| boxed_constant(t, from, index)).collect::<Throws<Vec<_>>>()?;
    let arguments = pack(t, &arguments)?;
    Ok([mirror(t, from), method.into(), name.into(), site_type, arguments.into()])
}

/// The JDK takes null for no arguments, and one that is neither null nor an array as it is.
fn pack(t: &mut Thread, arguments: &[Option<Handle>]) -> Throws<Option<Handle>> {
    match *arguments {
        [] => Ok(None),
        [Some(only)] if !only.class(t).is_array() => Ok(Some(only)),
        _ => {
            let array = t.new_array(well_known().object_array, arguments.len() as i32)?;
            for (position, argument) in arguments.iter().enumerate() {
                array.obj(t).set_element(position, argument.map(|argument| argument.obj(t)));
            }
            Ok(Some(array))
        }
    }
}

fn boxed_constant(t: &mut Thread, from: ClassRef, index: u16) -> Throws<Option<Handle>> {
    let (wrapper, tag, value) = match resolve_constant(t, from, index)? {
        Loaded::Object(root) => return Ok(root.handle(t)),
        Loaded::Null => return Ok(None),
        Loaded::Long(value) => ("Long", 'J', Value::Long(value)),
        Loaded::Float(bits) => ("Float", 'F', Value::Float(f32::from_bits(bits))),
        Loaded::Double(bits) => ("Double", 'D', Value::Double(f64::from_bits(bits))),
        Loaded::Int(value) => {
            let is_dynamic = matches!(from.pool.get(index), Constant::Dynamic { .. });
            let (wrapper, tag) = match is_dynamic.then(|| constant_type(from, index)) {
                Some(BasicType::Boolean) => ("Boolean", 'Z'),
                Some(BasicType::Byte) => ("Byte", 'B'),
                Some(BasicType::Char) => ("Character", 'C'),
                Some(BasicType::Short) => ("Short", 'S'),
                _ => ("Integer", 'I'),
            };
            (wrapper, tag, Value::Int(value))
        }
    };
    let class = format!("java/lang/{wrapper}");
    Ok(t.call_static(&class, "valueOf", &format!("({tag})L{class};"), &[value])?.reference())
}
