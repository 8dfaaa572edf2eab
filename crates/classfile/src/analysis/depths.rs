//! The depth of the operand stack.

use super::{Body, Descriptors, StackEffect};
use crate::Error;
use crate::bytecode::{Decoded, decode};

#[derive(Clone, Debug)]
pub struct StackDepths(Vec<Option<u16>>);

impl StackDepths {
    /// Success also means that reachable code stays within the method's locals, stack and bytes.
    pub fn compute(body: Body, pool: &dyn Descriptors) -> Result<Self, Error> {
        Self::compute_and_visit(body, pool, |_, _, _| {})
    }

    /// Also shows `visit` each reachable instruction once, in no set order, with the depth before it and its effect.
    pub fn compute_and_visit<'a>(
        body: Body<'a>,
        pool: &dyn Descriptors,
        mut visit: impl FnMut(&Decoded<'a>, u16, StackEffect),
    ) -> Result<Self, Error> {
        let mut depths = vec![None; body.code.len()];
        let mut work = vec![(0, 0)];
        while let Some((bci, depth)) = work.pop() {
            let known = depths.get_mut(bci as usize).ok_or_else(|| Error::bad_code("Bad branch target", bci))?;
            match known.replace(depth) {
                Some(known) if known == depth => continue,
                Some(_) => return Err(Error::bad_code("Inconsistent stack height", bci)),
                None if depth > body.max_stack => return Err(Error::bad_code("Operand stack overflow", bci)),
                None => {}
            }
            let decoded = decode(body.code, bci)?;
            let effect = StackEffect::checked(body, pool, &decoded, depth.into())?;
            visit(&decoded, depth, effect);
            let after = depth - effect.pops + effect.pushes;
            let unvisited = |target: u16| depths.get(usize::from(target)) != Some(&Some(1));
            let handlers = body.handlers.iter().filter(|handler| handler.covers(bci) && unvisited(handler.target));
            work.extend(handlers.map(|handler| (handler.target.into(), 1)));
            decoded.instruction.for_each_target(|target| work.push((target, after)));
            work.extend(decoded.instruction.falls_through().then_some((decoded.next, after)));
        }
        Ok(Self(depths))
    }

    /// The depth in slots, if a reachable instruction starts at `bci`.
    pub fn before(&self, bci: u32) -> Option<u16> {
        *self.0.get(bci as usize)?
    }
}
