//! Access control (JVMS 5.4.4).

use calix_classfile::AccessFlags;

use super::{LinkError, resolve_class, resolved_class};
use crate::classes::names;
use crate::{ClassRef, ModuleRef, Thread, Throws};

/// Why a class is not accessible.
#[derive(Clone, Copy)]
pub(crate) enum Denial {
    PackagePrivate,
    Unread,
    Unexported,
}

pub(crate) fn class_access(from: ClassRef, class: ClassRef) -> Result<(), Denial> {
    let class = class.element();
    if class.is_primitive() || class.package == from.package {
        Ok(())
    } else if !class.is_public() {
        Err(Denial::PackagePrivate)
    } else if !from.module().can_read(class.module()) {
        Err(Denial::Unread)
    } else if !class.package.is_exported_to(from.module()) {
        Err(Denial::Unexported)
    } else {
        Ok(())
    }
}

pub(super) fn check_class_access(t: &mut Thread, from: ClassRef, class: ClassRef) -> Throws<()> {
    class_access(from, class).map_err(|denial| {
        let class = class.element();
        let plain = || format!("failed to access class {class} from class {from} ({})", names::origins(class, from));
        LinkError::illegal_access(denial.module_reason(t, from, class).unwrap_or_else(plain)).throw(t)
    })
}

impl Denial {
    /// The explanation, if modules are the cause.
    pub(crate) fn module_reason(self, t: &Thread, from: ClassRef, class: ClassRef) -> Option<String> {
        let (source, target) = (describe(t, from.module()), describe(t, class.module()));
        let reason = match self {
            Denial::PackagePrivate => return None,
            Denial::Unread => format!("{source} does not read {target}"),
            Denial::Unexported => format!("{target} does not export {} to {source}", class.package.name.dotted()),
        };
        Some(format!("class {from} (in {source}) cannot access class {class} (in {target}) because {reason}"))
    }
}

fn describe(t: &Thread, module: ModuleRef) -> String {
    let hash = || module.object.get().and_then(|root| root.get(t)).map_or(0, |object| t.identity_hash(object));
    module.name.map_or_else(|| format!("unnamed module @{:#010x}", hash()), |name| format!("module {name}"))
}

/// A member of `holder`, referred to through `class`.
#[derive(Clone, Copy)]
pub(super) struct MemberUse {
    pub from: ClassRef,
    pub class: ClassRef,
    pub holder: ClassRef,
    pub access: AccessFlags,
}

impl MemberUse {
    /// Errs on the side of "no" while a nest host is unknown.
    pub fn is_known_accessible(self) -> bool {
        let MemberUse { from, class, holder, access } = self;
        if access.is_public() || from == holder {
            return true;
        }
        if access.is_private() {
            return known_nest_host(from).is_some_and(|host| known_nest_host(holder) == Some(host));
        }
        let is_related = || access.is_static() || class.is_subtype_of(from) || from.is_subtype_of(class);
        from.package == holder.package || access.is_protected() && from.is_subtype_of(holder) && is_related()
    }

    /// `describe` gives the member's kind and name.
    pub fn check(self, t: &mut Thread, describe: impl FnOnce() -> String) -> Throws<()> {
        let MemberUse { from, holder, access, .. } = self;
        if self.is_known_accessible() || access.is_private() && are_nestmates(t, from, holder)? {
            return Ok(());
        }
        let flags = [
            (AccessFlags::ABSTRACT, "abstract "),
            (AccessFlags::PROTECTED, "protected "),
            (AccessFlags::PRIVATE, "private "),
        ];
        let flags: String = flags.iter().filter(|(flag, _)| access.contains(*flag)).map(|(_, word)| *word).collect();
        let mut message =
            format!("class {from} tried to access {flags}{} ({})", describe(), names::origins(from, holder));
        let refusals: Vec<String> = [from, holder].into_iter().filter_map(nest_refusal).collect();
        if access.is_private() && !refusals.is_empty() {
            message += &format!(", ({})", refusals.join(", "));
        }
        Err(LinkError::illegal_access(message).throw(t))
    }
}

pub fn are_nestmates(t: &mut Thread, first: ClassRef, second: ClassRef) -> Throws<bool> {
    Ok(first == second || first.nest_host(t)? == second.nest_host(t)?)
}

impl ClassRef {
    /// A class whose claim to a nest fails is its own host. Only a `VirtualMachineError` is thrown.
    pub fn nest_host(self, t: &mut Thread) -> Throws<ClassRef> {
        if let Some(host) = known_nest_host(self) {
            return Ok(host);
        }
        match resolve_class(t, self, self.attributes.nest_host) {
            Ok(claimed) => Ok(settle_nest_host(self, claimed)),
            Err(thrown) => {
                let exception = t.catch(thrown);
                if exception.class(t).ancestry().any(|class| class.name == "java/lang/VirtualMachineError") {
                    return Err(t.throw_object(exception));
                }
                Ok(self.nest_host.fill(self))
            }
        }
    }
}

/// Why a class is not in the nest that it claims.
fn nest_refusal(class: ClassRef) -> Option<String> {
    let index = Some(class.attributes.nest_host).filter(|&index| index != 0 && class.nest_host.get() == Some(class))?;
    let Some(claimed) = resolved_class(class, index) else {
        return Some(format!(
            "Nest host resolution of {class} with host {} failed",
            class.pool.class_name(index).dotted()
        ));
    };
    let reason = match claimed.package == class.package {
        true => "current type is not listed as a nest member",
        false => "types are in different packages",
    };
    let [own, other] = [class, claimed].map(|class| class.loader.name_and_id);
    Some(format!("Type {class} (loader: {own}) is not a nest member of type {claimed} (loader: {other}): {reason}"))
}

fn known_nest_host(class: ClassRef) -> Option<ClassRef> {
    class.nest_host.get().or_else(|| match class.attributes.nest_host {
        0 => Some(class),
        index => Some(settle_nest_host(class, resolved_class(class, index)?)),
    })
}

fn settle_nest_host(class: ClassRef, claimed: ClassRef) -> ClassRef {
    let lists_class =
        || claimed.attributes.nest_members.iter().any(|index| claimed.pool.class_name(index) == class.name);
    class.nest_host.fill(if claimed.package == class.package && lists_class() { claimed } else { class })
}
