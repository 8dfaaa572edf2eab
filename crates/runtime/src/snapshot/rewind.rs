//! Undoing the initialization of classes, so that the next process initializes them itself.
//!
//! A rewound class is linked, and its static fields are zero. That is safe only if nothing of what its initializer
//! made stays behind, so the objects that would stay are searched first. An instance of a class that was merely
//! expendable saves that class, with its static fields. An instance of one that must be fresh is an error.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::loaded_classes;
use crate::metadata::{ClassState, Field};
use crate::objects::root;
use crate::{BasicType, ClassRef, Obj, World, well_known};

/// The fields in which a `Class` keeps what it has learnt from its static fields and its members.
const MIRROR_CACHES: [&str; 5] =
    ["enumConstants", "enumConstantDirectory", "reflectionData", "cachedConstructor", "annotationData"];

/// What becomes of an initialized class. It passes to the subclasses, unless their own is later in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Kept,
    /// Rewound, unless an instance stays.
    Expendable,
    /// Rewound.
    Fresh,
}

/// The search through the objects that a snapshot would hold.
pub struct Rewinding<'a, 't> {
    world: &'a World<'t>,
    rewound: FxHashMap<ClassRef, Fate>,
    /// By address: the object that led to each, and the name of that field.
    referrers: FxHashMap<usize, Option<(Obj<'t>, &'static [u8])>>,
    queue: VecDeque<Obj<'t>>,
}

impl<'a, 't> Rewinding<'a, 't> {
    /// Decides which classes are rewound. `objection` says what is wrong with an object that must not stay; the
    /// error adds the chain of references that leads to it.
    pub fn plan(
        world: &'a World<'t>,
        fate: impl Fn(ClassRef) -> Fate,
        objection: impl Fn(Obj<'t>) -> Option<String>,
    ) -> Result<Self, String> {
        let initialized = loaded_classes().into_iter().filter(|class| class.state() > ClassState::Linked);
        let inherited = |class: ClassRef| class.ancestry().filter(|&it| has_state(it)).map(&fate).max();
        let fates = initialized.filter(|class| !class.is_array()).filter_map(|class| Some((class, inherited(class)?)));
        let rewound = fates.filter(|&(_, fate)| fate != Fate::Kept).collect();
        let mut plan = Rewinding { world, rewound, referrers: FxHashMap::default(), queue: VecDeque::new() };
        root::strong_cells().for_each(|root| plan.reach(root.get(world.caller()), None));
        while let Some(object) = plan.queue.pop_front() {
            let needed = static_field_holder(object).unwrap_or(object.class());
            let is_fresh = plan.rewound.get(&needed) == Some(&Fate::Fresh);
            let stale =
                || is_fresh.then(|| format!("a {}, while {needed} is initialized at each start", object.class()));
            if let Some(objection) = objection(object).or_else(stale) {
                return Err(format!("the snapshot would hold {objection}: {}", plan.chain_to(object)));
            }
            needed.ancestry().for_each(|class| plan.keep(class));
            plan.scan(object);
        }
        Ok(plan)
    }

    /// Rewinds the classes, and returns them.
    pub fn carry_out(self) -> FxHashSet<ClassRef> {
        for &class in self.rewound.keys() {
            let mirror = class.mirror_object(self.world.caller());
            let statics = well_known().class.shape.size..well_known().class.shape.size + class.mirror_extent.size;
            statics.for_each(|offset| mirror.set(offset, 0u8));
            MIRROR_CACHES.iter().for_each(|name| mirror.set_ref(well_known().class.field(name).offset, None));
            class.set_state(ClassState::Linked);
        }
        self.rewound.into_keys().collect()
    }

    fn keep(&mut self, class: ClassRef) {
        if self.rewound.remove(&class).is_some() {
            self.scan(class.mirror_object(self.world.caller()));
        }
    }

    fn scan(&mut self, object: Obj<'t>) {
        let class = object.class();
        if class.is_object_array() {
            (0..object.length()).for_each(|index| self.reach(object.element(index), Some((object, b""))));
        }
        let mirrored = (class == well_known().class).then(|| ClassRef::of_mirror(object));
        let is_rewound = mirrored.is_some_and(|class| self.rewound.contains_key(&class));
        let own = class.ancestry().flat_map(|class| class.fields.as_slice()).filter(|field| !field.is_static());
        let own = own.filter(|field| !(is_rewound && MIRROR_CACHES.iter().any(|name| field.name == *name)));
        let statics = mirrored.filter(|_| !is_rewound).into_iter().flat_map(|class| class.fields.as_slice());
        for field in own.chain(statics.filter(|field| field.is_static())) {
            if field.basic_type == BasicType::Reference {
                self.reach(object.get_ref(field.offset), Some((object, field.name.as_bytes())));
            }
        }
    }

    fn reach(&mut self, object: Option<Obj<'t>>, referrer: Option<(Obj<'t>, &'static [u8])>) {
        if let Some(object) = object
            && let Entry::Vacant(unseen) = self.referrers.entry(object.address())
        {
            unseen.insert(referrer);
            self.queue.push_back(object);
        }
    }

    fn chain_to(&self, object: Obj<'t>) -> String {
        let referrer = |object: Obj| self.referrers[&object.address()];
        let links = std::iter::successors(referrer(object), |&(holder, _)| referrer(holder)).map(|(holder, field)| {
            let class = if holder.class() == well_known().class { ClassRef::of_mirror(holder) } else { holder.class() };
            if field.is_empty() { "an array".to_owned() } else { format!("{class}.{}", String::from_utf8_lossy(field)) }
        });
        let links: Vec<_> = links.collect();
        if links.is_empty() {
            "a constant or native code holds it".to_owned()
        } else {
            format!("it is in {}", links.join(", in "))
        }
    }
}

/// The class whose static field a method handle or a `VarHandle` reaches, with no check that it is initialized.
fn static_field_holder(handle: Obj<'_>) -> Option<ClassRef> {
    let known = well_known();
    if !handle.is_instance_of(known.method_handle) && !handle.is_instance_of(known.var_handle) {
        return None;
    }
    let mut fields = handle.class().ancestry().flat_map(|class| class.fields.as_slice());
    let base = fields.find(|field| field.name == "staticBase" || field.name == "base")?;
    handle.get_ref(base.offset).filter(|base| base.class() == known.class).map(ClassRef::of_mirror)
}

/// Whether initializing the class, or running its code, can leave anything in its static fields or elsewhere.
fn has_state(class: ClassRef) -> bool {
    let is_variable = |field: &Field| field.is_static() && field.constant_value == 0;
    class.fields.iter().any(is_variable) || class.methods.iter().any(|method| method.is_class_initializer())
}
