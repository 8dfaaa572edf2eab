//! How classes, members and modules are named in error messages.

use calix_classfile::MethodDescriptor;

use crate::{ClassRef, HeldSymbol, ModuleRef, Symbol};

/// `void a.B.f(int, java.lang.String)`.
pub fn external_method(class: ClassRef, name: Symbol, descriptor: Symbol) -> String {
    external_signature(&format!("{class}.{name}"), descriptor)
}

/// A method descriptor in the words of Java source, around `name`.
pub fn external_signature(name: &str, descriptor: Symbol) -> String {
    let Some(signature) = MethodDescriptor::new(&descriptor) else { return format!("{name}{descriptor}") };
    let parameters: Vec<String> = signature.parameters().map(|parameter| parameter.to_string()).collect();
    format!("{} {name}({})", signature.result(), parameters.join(", "))
}

/// `class`, `abstract class` or `interface`.
pub fn kind_of(class: ClassRef) -> &'static str {
    match (class.is_interface(), class.is_abstract()) {
        (true, _) => "interface",
        (false, true) => "abstract class",
        (false, false) => "class",
    }
}

/// The message of a `ClassCastException`.
pub fn failed_cast(from: ClassRef, to: ClassRef) -> String {
    format!("class {from} cannot be cast to class {to} ({})", origins(from, to))
}

/// Where two classes come from: `a.B and a.C are in unnamed module of loader 'app'`.
pub fn origins(first: ClassRef, second: ClassRef) -> String {
    if first.module() == second.module() {
        format!("{first} and {second} are in {}", module_and_loader(first.module()))
    } else {
        format!("{}; {}", origin(first), origin(second))
    }
}

/// `a.B is in module m of loader 'app'`.
pub fn origin(class: ClassRef) -> String {
    format!("{class} is in {}", module_and_loader(class.module()))
}

/// The same, with the parent of a loader that is not the JDK's.
pub fn origin_with_parent(class: ClassRef) -> String {
    let loader = class.loader;
    match loader.is_privileged || loader.name_and_id == "'app'" {
        true => origin(class),
        false => format!("{}, parent loader {}", origin(class), loader.parent_name_and_id),
    }
}

/// The package in a class's internal name.
pub fn package_of(class: Symbol) -> HeldSymbol {
    Symbol::hold(&class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)])
}

fn module_and_loader(module: ModuleRef) -> String {
    let loader = module.loader.name_and_id;
    let Some(name) = module.name else { return format!("unnamed module of loader {loader}") };
    let is_of_jdk = module.location.get().is_some_and(|location| location.starts_with(b"jrt:/java."))
        || module.loader.is_privileged
            && module.location.get().is_some_and(|location| location.starts_with(b"jrt:/jdk."));
    match module.version.get().filter(|_| !is_of_jdk) {
        Some(version) => format!("module {name}@{version} of loader {loader}"),
        None => format!("module {name} of loader {loader}"),
    }
}
