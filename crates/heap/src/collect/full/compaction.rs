//! Slides the marked objects together, region by region, and updates every reference to them.
//!
//! A region's objects go where those of earlier regions lay. If each worker waited for those to arrive at their own
//! place, then a heap with little garbage would be one long chain. So a worker whose target is still occupied first
//! lifts its objects into a buffer, which frees their place at once. Regions are started in order and lifting never
//! waits, so no wait lasts longer than one region takes to read.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::bitmap::{LiveMap, REGION};
use crate::collect::{Context, parts};
use crate::object::{Object, Slot, slide, slots};
use crate::parallel::{Crew, wait_until};
use crate::spaces::Spaces;

/// Where each live object goes.
pub(super) struct Plan<'a> {
    live: &'a LiveMap,
    spaces: &'a Spaces,
    /// In the order of their addresses, and of their targets.
    regions: Vec<Region>,
    /// The objects below this have no garbage before them, and stay. Most long-lived data ends up here.
    dense_end: usize,
    large: Range<usize>,
}

/// Live objects that one worker moves.
struct Region {
    source: Range<usize>,
    target: Range<usize>,
    is_vacated: AtomicBool,
}

enum Task {
    StrongRoots(usize),
    WeakRoots,
    /// The slots of a large object other than its elements.
    Fields(Object),
    Elements(Range<usize>),
    Region(usize),
}

impl<'a> Plan<'a> {
    /// `regions` are all that are in use, in the order of their addresses.
    pub fn new(live: &'a LiveMap, spaces: &'a Spaces, regions: &[Range<usize>], crew: &Crew) -> Self {
        let sizes: Vec<_> = regions.iter().map(|region| (region, AtomicUsize::new(0))).collect();
        crew.for_each(&sizes, |&(region, ref size), ()| size.store(live.count(region.clone()), Relaxed));
        let start = spaces.old.objects().start;
        let mut end = start;
        for (region, size) in sizes {
            live.assign(region.start, end);
            end += size.into_inner();
        }

        let sources = regions.iter().map(|region| live.whole_objects(region.clone())).filter(|it| !it.is_empty());
        let bounds: Vec<_> = sources.clone().map(|it| live.destination(Object(it.start)).0).chain([end]).collect();
        let moves =
            sources.zip(bounds.windows(2).map(|pair| pair[0]..pair[1])).filter(|(_, target)| !target.is_empty());
        let regions: Vec<_> =
            moves.map(|(source, target)| Region { source, target, is_vacated: false.into() }).collect();
        let dense = regions.iter().take_while(|region| region.source == region.target);
        let dense_end = dense.last().map_or(start, |region| region.source.end);
        Plan { live, spaces, regions, dense_end, large: spaces.large.range() }
    }

    pub fn destination(&self, object: Object) -> Object {
        if self.moves(object) { self.live.destination(object) } else { object }
    }

    /// Returns the end of the objects.
    pub fn carry_out(self, Context { roots, crew, .. }: Context<'_>) -> usize {
        let mut tasks: Vec<_> = (0..roots.parts()).map(Task::StrongRoots).chain([Task::WeakRoots]).collect();
        for object in self.spaces.large.objects() {
            tasks.push(Task::Fields(object));
            tasks.extend(parts(object.elements(object.header().shape()), REGION).map(Task::Elements));
        }
        tasks.extend((0..self.regions.len()).map(Task::Region));

        let update_root = |root: &mut usize| *root = self.destination(Object(*root)).0;
        crew.for_each(&tasks, |task, buffer| match *task {
            Task::StrongRoots(part) => roots.visit_strong(part, false, &mut { update_root }),
            Task::WeakRoots => roots.visit_weak(false, &mut { update_root }),
            Task::Fields(object) => {
                let shape = object.header().shape();
                object.for_each_field(shape, |slot| self.update(slot));
                object.referent(shape).into_iter().for_each(|slot| self.update(slot));
            }
            Task::Elements(ref elements) => slots(elements.clone()).for_each(|slot| self.update(slot)),
            Task::Region(index) => {
                self.move_region(index, buffer);
                self.update_objects(self.regions[index].target.clone());
            }
        });
        self.regions.last().map_or(self.spaces.old.objects().start, |region| region.target.end)
    }

    fn move_region(&self, index: usize, buffer: &mut Vec<u8>) {
        let (earlier, Region { source, target, is_vacated }) = (&self.regions[..index], &self.regions[index]);
        let from_target = &earlier[earlier.partition_point(|other| other.source.end <= target.start)..];
        let occupants = &from_target[..from_target.partition_point(|other| other.source.start < target.end)];
        let is_free = || occupants.iter().all(|other| other.is_vacated.load(Acquire));
        let vacate = |mut to: usize| {
            for run in self.live.runs(source.clone()) {
                if run.start != to {
                    slide(run.clone(), to);
                }
                to += run.len();
            }
            is_vacated.store(true, Release);
        };
        if is_free() {
            vacate(target.start);
        } else {
            buffer.reserve(target.len());
            let lifted = buffer.as_mut_ptr() as usize;
            vacate(lifted);
            wait_until(is_free);
            slide(lifted..lifted + target.len(), target.start);
        }
    }

    /// For objects that lie back to back in their new place.
    fn update_objects(&self, mut rest: Range<usize>) {
        while !rest.is_empty() {
            let object = Object(rest.start);
            let shape = object.header().shape();
            object.for_each_slot(shape, |slot| self.update(slot));
            rest.start += object.size(shape);
            self.spaces.old.cover(object.0..rest.start);
        }
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        let target = slot.load();
        if self.moves(target) {
            slot.store(self.live.destination(target));
        }
    }

    #[inline(always)]
    fn moves(&self, object: Object) -> bool {
        object.0 >= self.dense_end && !self.large.contains(&object.0)
    }
}
