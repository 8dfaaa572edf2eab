//! Mirrors: the `java.lang.Class` objects, which also hold the static fields.

use super::{Definition, well_known};
use crate::{ClassRef, Obj, Thread, Throws};

impl ClassRef {
    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn of_mirror(mirror: Obj) -> ClassRef {
        let known = well_known();
        assert!(mirror.class() == known.class, "a {} is no Class", mirror.class());
        // SAFETY: `create` fills the injected field before anyone sees the mirror.
        unsafe { ClassRef::from_address(mirror.get::<i32>(known.class_record) as u32) }
    }

    #[inline]
    pub fn mirror_object(self, t: &Thread) -> Obj<'_> {
        self.mirror.get(t).expect("a class has its mirror before it is published")
    }
}

/// Does nothing while the well-known classes are being loaded: they get their mirrors afterwards.
pub(super) fn create(t: &mut Thread, class: ClassRef, definition: &Definition) -> Throws<()> {
    let Some(known) = well_known::if_loaded() else { return Ok(()) };
    t.scope(|t| {
        let extent = class.mirror_extent;
        let mirror = t.new_mirror(known.class, known.class.shape.size + extent.size, extent.static_references)?.obj(t);
        mirror.set(known.class_record, class.address() as i32);
        mirror.set(known.class_modifiers, class.modifiers);
        mirror.set(known.class_primitive, i8::from(class.is_primitive()));
        mirror.set_ref(known.class_class_loader, class.loader.object.and_then(|root| root.get(t)));
        mirror.set_ref(known.class_component_type, class.component.map(|component| component.mirror_object(t)));
        mirror.set_ref(known.class_class_data, definition.class_data.map(|data| data.obj(t)));
        let domain = match class.component {
            Some(component) => component.mirror_object(t).get_ref(known.class_protection_domain),
            None => definition.protection_domain.map(|domain| domain.obj(t)),
        };
        mirror.set_ref(known.class_protection_domain, domain);
        class.mirror.set(Some(mirror));
        update_module(t, class);
        Ok(())
    })
}

pub(super) fn update_module(t: &Thread, class: ClassRef) {
    let module = class.module().object.get().and_then(|root| root.get(t));
    class.mirror_object(t).set_ref(well_known().class_module, module);
}
