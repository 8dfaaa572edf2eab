//! How what the cache holds of a method changes its way up the tiers.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use calix_runtime::{MethodRef, Thread, flags};

use super::frame::LowerFrame;
use super::policy::{self, Heat};
use super::program::{Landing, Marker};
use crate::cache::{self, Offer, Urgency};
use crate::{optimized, x86};

/// No more calls than this pass between two looks at code that is not valid yet.
const MAX_PAUSE: u64 = 200;

/// What the cache has of a method. It is asked when a landing first runs out.
#[derive(Default)]
pub(super) struct HeadStart {
    is_asked: AtomicBool,
    has_code: AtomicBool,
    /// Zero until it is known; then one more than the truth value.
    was_hot: AtomicU8,
}

pub(super) enum Advice {
    /// Go on at this address, in optimized code.
    Enter(usize),
    /// It is too early for baseline code.
    Interpret,
    /// Go on as usual, as if the method had this heat.
    Proceed(Heat),
}

impl HeadStart {
    pub fn advise(&self, t: &mut Thread, frame: LowerFrame, landing: &Landing, heat: Heat) -> Advice {
        let (method, is_entry) = (frame.method(), landing.site.is(Marker::Enter));
        if !cache::is_open() {
            return Advice::Proceed(heat);
        }
        if !self.is_asked.swap(true, Relaxed) {
            self.has_code.store(cache::discover(method), Relaxed);
        }
        let grace = if is_entry { policy::calls_until_baseline(frame.program()) } else { 0 };
        let urgency = match is_entry {
            true if grace > 0 => Urgency::Low,
            true if heat.deserves_optimizing() => Urgency::Last,
            false if heat.deserves_replacing() => Urgency::Last,
            _ => Urgency::Usual,
        };
        let is_loop = landing.site.is(Marker::LoopHeader) && flags().on_stack_replacement;
        let offer = match self.has_code.load(Relaxed) && (is_entry || is_loop) {
            true => cache::offer(t, method, is_loop.then(|| frame.bci()), urgency),
            false => Offer::Nothing,
        };
        match offer {
            Offer::Installed if is_entry => return Advice::Enter(x86::stubs().lower.restart as usize),
            Offer::Installed | Offer::Present | Offer::Compile if is_loop => {
                return optimized::osr(t, frame).map_or(Advice::Proceed(heat), Advice::Enter);
            }
            Offer::Compile => optimized::request(t, method),
            Offer::Later if is_entry => landing.grant((heat.invocations / 2).clamp(1, MAX_PAUSE) as u32),
            _ if grace > 0 => landing.grant(grace),
            // Only the entry learns whether the whole method may still get stored code.
            Offer::Nothing if (is_entry || !self.has_code.load(Relaxed)) && self.was_hot(method) => {
                return Advice::Proceed(heat.with_head_start());
            }
            _ => {}
        }
        if grace > 0 { Advice::Interpret } else { Advice::Proceed(heat) }
    }

    fn was_hot(&self, method: MethodRef) -> bool {
        if self.was_hot.load(Relaxed) == 0 {
            self.was_hot.store(1 + u8::from(cache::was_hot(method)), Relaxed);
        }
        self.was_hot.load(Relaxed) == 2
    }
}
