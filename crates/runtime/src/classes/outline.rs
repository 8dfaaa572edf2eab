//! What a redefinition may not change.

use std::collections::BTreeMap;

use calix_classfile::{AccessFlags, ClassFile, Table};

use crate::flags;

/// Only code, constants and the attributes that the VM does not act on may differ.
pub(super) fn forbidden_change(old: &ClassFile<'static>, new: &ClassFile<'static>) -> Option<&'static str> {
    let (old, new) = (Outline::of(old), Outline::of(new));
    let lacks = |first: &Outline, second: &Outline| {
        second.methods.iter().any(|(key, &access)| !first.methods.contains_key(key) && !may_come_and_go(access))
    };
    let modifiers_differ = old.methods.iter().any(|(key, access)| new.methods.get(key).is_some_and(|it| it != access));
    let changes = [
        (old.supertypes != new.supertypes, "change superclass or interfaces"),
        (old.access != new.access, "change the class modifiers"),
        (
            old.relations != new.relations,
            "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute",
        ),
        (old.fields != new.fields, "change the schema (add/remove fields)"),
        (lacks(&old, &new), "add a method"),
        (lacks(&new, &old), "delete a method"),
        (modifiers_differ, "change method modifiers"),
    ];
    changes.into_iter().find_map(|(is_made, change)| is_made.then_some(change))
}

/// Such methods are in no dispatch table.
fn may_come_and_go(access: AccessFlags) -> bool {
    flags().redefinition_adds_methods && access.is_private() && (access.is_static() || access.is_final())
}

type Text = Option<&'static [u8]>;

/// What a redefinition must keep.
struct Outline {
    supertypes: Vec<Text>,
    access: AccessFlags,
    relations: [Option<Vec<Text>>; 4],
    fields: Vec<([Text; 2], AccessFlags)>,
    methods: BTreeMap<[Text; 2], AccessFlags>,
}

impl Outline {
    fn of(file: &ClassFile<'static>) -> Outline {
        let class_name = |index| file.pool.class_name(index);
        let member = |name, descriptor| [file.pool.utf8(name), file.pool.utf8(descriptor)];
        let class_set = |classes: Table<'_, u16>| {
            let mut names: Vec<_> = classes.iter().map(class_name).collect();
            names.sort_unstable();
            names
        };
        let components = file.record_components.as_ref();
        Outline {
            supertypes: std::iter::once(file.super_class).chain(file.interfaces.iter()).map(class_name).collect(),
            access: file.access,
            relations: [
                Some(vec![class_name(file.nest_host)]),
                Some(class_set(file.nest_members)),
                file.permitted_subclasses.map(class_set),
                components.map(|all| {
                    all.iter()
                        .flat_map(|it| [it.name, it.descriptor, it.signature])
                        .map(|index| file.pool.utf8(index))
                        .collect()
                }),
            ],
            fields: file.fields.iter().map(|it| (member(it.name, it.descriptor), it.access)).collect(),
            // An agent may wrap a native method in bytecode.
            methods: file
                .methods
                .iter()
                .map(|it| (member(it.name, it.descriptor), it.access - AccessFlags::NATIVE))
                .collect(),
        }
    }
}
