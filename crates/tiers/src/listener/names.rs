//! Names for the ids of a compilation.

use calix_runtime::{ClassRef, FieldRef, MethodRef};

/// Each list is indexed by its kind of id.
#[derive(Default)]
pub struct Names {
    pub classes: Vec<ClassRef>,
    pub methods: Vec<MethodRef>,
    /// `None` for a field that the VM has added.
    pub fields: Vec<Option<FieldRef>>,
    /// The class of each constant object.
    pub objects: Vec<ClassRef>,
}

impl Names {
    /// Puts a name in the place of each id, such as `field3`, in the text form of a graph, a node or a dependency.
    pub fn spell_out(&self, text: &str) -> String {
        calix_dumps::replace_words(text, |word| self.name_of(word))
    }

    fn name_of(&self, id: &str) -> Option<String> {
        let (kind, number) = id.split_at(id.find(|c: char| c.is_ascii_digit())?);
        let index: usize = number.parse().ok()?;
        match kind {
            "class" => self.classes.get(index).map(|&class| short_class_name(class)),
            "method" => self.methods.get(index).map(|&method| short_method_name(method)),
            "field" => {
                self.fields.get(index)?.map(|field| format!("{}.{}", short_class_name(field.holder), field.name))
            }
            "object" => self.objects.get(index).map(|&class| format!("{}#{index}", short_class_name(class))),
            _ => None,
        }
    }
}

/// Without the package, and without the address of a hidden class: `HashMap$Node`, `int[]`, `Main$$Lambda`.
pub fn short_class_name(class: ClassRef) -> String {
    if let Some(component) = class.component {
        return short_class_name(component) + "[]";
    }
    let name = class.name.to_string();
    let name = name.rsplit_once('+').filter(|_| class.is_hidden()).map_or(&*name, |(name, _)| name);
    name.rsplit_once('/').map_or(name, |(_, simple)| simple).to_owned()
}

/// `HashMap.get`
pub fn short_method_name(method: MethodRef) -> String {
    format!("{}.{}", short_class_name(method.holder), method.name)
}
