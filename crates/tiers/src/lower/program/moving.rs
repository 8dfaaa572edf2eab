//! Moving a program, so that a snapshot has those side by side that run together. Nothing runs it meanwhile.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use calix_runtime::metadata::{Arena, Ptr};

use super::{Branch, Constant, Edge, Goto, Link, Program, Site, Switch};

impl Program {
    /// Makes a copy in `arena` its method's program.
    pub(crate) fn move_to(&'static self, arena: &Arena) {
        let size = size_of::<Program>() + self.size as usize;
        let address = arena.allocate_zeroed(size, align_of::<Program>());
        let moved = |old: u32| old - self.address() + address;
        let at = |address: u32| address as usize as *mut u8;
        // SAFETY: the new memory has the size of the program and its sites, and nobody else has seen it. Each address
        // that is moved was that of a part of the old program.
        unsafe {
            at(address).copy_from_nonoverlapping(at(self.address()), size);
            let copy = at(address).cast::<Program>();
            (*copy).landings = arena.collect(self.landings.iter().map(|it| Ptr::from_address(moved(it.address()))));
            (*copy).thrown = arena.allocate_with(self.thrown.len(), |_| AtomicU8::new(0));
            for site in self.sites() {
                for edge in site.edges() {
                    (*at(moved(Ptr::to(edge).address())).cast::<Edge>()).target = moved(edge.target);
                }
                if let Some(constant) = site.record::<Constant>()
                    && let Some(link) = site.link().filter(|link| link.low() == constant.bits.as_ptr() as u32)
                {
                    (*at(moved(site.address())).cast::<Constant>()).link = Link::new(moved(link.low()), 0).0.into();
                }
            }
        }
        self.method.program.store(address, Relaxed);
    }
}

impl Site {
    /// Where it may jump to. A switch's default comes first.
    pub(crate) fn edges(&'static self) -> impl Iterator<Item = &'static Edge> {
        let switch = self.record::<Switch>();
        let first = switch.map(|switch| &switch.default);
        let first = first.or_else(|| Some(&self.record::<Branch>()?.taken));
        let first = first.or_else(|| Some(&self.record::<Goto>()?.edge));
        first.into_iter().chain(switch.into_iter().flat_map(Switch::cases).map(|case| &case.edge))
    }
}
