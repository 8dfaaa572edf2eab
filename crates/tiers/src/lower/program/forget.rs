//! Taking out of a program the classes that have died, or what a snapshot must not carry. Nothing runs the program meanwhile.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use calix_classfile::bytecode::{Instruction, InvokeKind};
use calix_runtime::linking::{self, FieldAccess};
use calix_runtime::metadata::AtomicRef;
use calix_runtime::{ClassRef, MethodRef};

use super::{Branch, DirectCall, Dispatch, Landing, Link, Program, Site, Step, StoreCheck, TypeCounts};
use crate::lower::policy::{self, Progress};

impl Program {
    /// Frees their rows, and any cache that stands for one. Links lead only to classes that this one keeps alive.
    pub(crate) fn forget_dead_classes(&'static self) {
        for site in self.sites() {
            let dispatch = site.record::<Dispatch>();
            let Some(types) = dispatch.map(|it| &it.types).or(site.record::<StoreCheck>().map(|it| &it.types)) else {
                continue;
            };
            for row in (0..types.classes.len()).filter(|&row| types.classes[row].get().is_some_and(ClassRef::is_dead)) {
                types.classes[row].clear();
                types.counts[row].store(0, Relaxed);
                dispatch.filter(|_| row == 0).inspect(|dispatch| dispatch.cache.store(0, Relaxed));
            }
        }
    }

    /// Unlinks the sites that would pass a class without initializing it.
    pub(crate) fn forget_initialization(&'static self, is_rewound: &dyn Fn(ClassRef) -> bool) {
        // An initializer runs only once its own class has been claimed.
        let is_needed =
            |class| is_rewound(class) && !(self.method.is_class_initializer() && self.method.holder == class);
        for site in self.sites() {
            if site.link().and_then(|link| self.initialized_by(site, link)).is_some_and(is_needed) {
                site.link_cell().expect("the site has a link").store(0, Relaxed);
            }
        }
    }

    fn initialized_by(&self, site: &Site, link: Link) -> Option<ClassRef> {
        let (Step::Instruction(kind) | Step::Typed(kind, _)) = site.opcode.step() else { return None };
        let holder = |access| {
            let operand = self.bytecode().code[usize::from(site.bci) + 1..].first_chunk().expect("an index follows");
            let field = linking::resolved_field(self.method, u16::from_be_bytes(*operand), access);
            field.expect("a linked site's field is resolved").holder
        };
        // SAFETY: the table at `Link` says what the low half holds.
        unsafe {
            match kind {
                Instruction::GetStatic(_) => Some(holder(FieldAccess::GetStatic)),
                Instruction::PutStatic(_) => Some(holder(FieldAccess::PutStatic)),
                Instruction::New(_) => Some(ClassRef::from_address(link.low())),
                Instruction::Invoke(InvokeKind::Static, _) => Some(MethodRef::from_address(link.low()).holder),
                _ => None,
            }
        }
    }

    /// Makes the method one that has never run. What the snapshot's writer did says nothing of any real program.
    pub(crate) fn forget_profile(&'static self) {
        self.sites().for_each(forget_counts);
        self.thrown.iter().for_each(|bits| bits.store(0, Relaxed));
        // SAFETY: all its fields are atomic, and no other thread uses them.
        unsafe { (&raw const self.progress).cast_mut().write(Progress::default()) };
    }
}

fn forget_counts(site: &'static Site) {
    let clear = |count: &AtomicU32| count.store(0, Relaxed);
    let clear_types = |types: &TypeCounts| {
        types.classes.iter().for_each(AtomicRef::clear);
        types.counts.iter().chain([&types.others, &types.nulls]).for_each(clear);
    };
    site.edges().for_each(|edge| clear(&edge.count));
    if let Some(landing) = site.record::<Landing>() {
        clear(&landing.baseline);
        landing.due.store(0, Relaxed);
        landing.countdown.store(0, Relaxed);
        landing.grant(policy::first_grant(site));
    } else if let Some(branch) = site.record::<Branch>() {
        clear(&branch.not_taken);
    } else if let Some(call) = site.record::<DirectCall>() {
        clear(&call.count);
    } else if let Some(dispatch) = site.record::<Dispatch>() {
        dispatch.cache.store(0, Relaxed);
        clear_types(&dispatch.types);
    } else if let Some(check) = site.record::<StoreCheck>() {
        clear_types(&check.types);
    }
}
