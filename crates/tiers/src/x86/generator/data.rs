//! Constants, locals, and the instructions that rearrange the stack.

use calix_classfile::bytecode::Shuffle;
use calix_classfile::{BasicType, Kind};
use calix_codegen::x86::*;
use smallvec::SmallVec;

use super::stack::{Source, Value, local};
use super::{Generator, SITE, Tier};
use crate::lower::program::{Constant, Increment, Site};
use crate::x86::offset;

impl<T: Tier> Generator<'_, T> {
    pub(super) fn small_int(&mut self) {
        if let Some(site) = self.tier.site() {
            return self.push(Value::Constant((site.operand as i16).into()));
        }
        let register = self.take_register();
        self.a.movsx(S32, S16, register, SITE.at(offset!(Site, operand)));
        self.push(Value::Reg(register));
    }

    pub(super) fn load_constant(&mut self, basic_type: BasicType) {
        let kind = basic_type.kind().expect("no constant is void");
        let link = self.link();
        let known = link.and(self.tier.site()).and_then(Site::record::<Constant>);
        if let Some(constant) = known.filter(|_| kind != Kind::Reference) {
            return self
                .push_as(kind, Value::Constant(constant.bits.load(std::sync::atomic::Ordering::Relaxed) as i64));
        }
        let cell = link.map_or(Rax.at(0), |link| Mem::absolute(link.low()));
        let register = self.in_register(Source::Mem(cell));
        self.push_as(kind, Value::Reg(register));
    }

    pub(super) fn load(&mut self, kind: Kind) {
        let value = match self.tier.site() {
            Some(site) => Value::Local(site.operand),
            None => {
                let place = self.local_place();
                Value::Reg(self.in_register(Source::Mem(place)))
            }
        };
        self.push_as(kind, value);
    }

    pub(super) fn store(&mut self, kind: Kind) {
        let value = self.pop(kind);
        // The second slot is not written, but it leaves the reference map, so the collector no longer updates it.
        if let Some(site) = self.tier.site().filter(|_| kind.slots() == 2) {
            self.forget_local(site.operand + 1);
        }
        let place = self.local_to_write();
        value.store(&mut self.a, place);
    }

    pub(super) fn increment(&mut self) {
        let place = self.local_to_write();
        if let Some(increment) = self.tier.site().and_then(Site::record::<Increment>) {
            return self.a.add(S64, place, increment.by);
        }
        self.a.mov(S32, Rcx, self.field(offset!(Increment, by)));
        self.a.add(S64, place, Rcx);
    }

    pub(super) fn shuffle(&mut self, shuffle: Shuffle) {
        let (count, pattern) = shuffle.pattern();
        let base = self.stack.values.len() - count;
        let inputs: SmallVec<[Value; 4]> = self.stack.values[base..].into();
        let mut sources: SmallVec<[Source; 4]> = (0..count).map(|_| self.pop(Kind::Int)).collect();
        sources.reverse();
        // Nothing is pushed until all is read, since a value that is pushed may be written over another's slot.
        let mut outputs = SmallVec::<[Value; 6]>::new();
        for (position, &input) in pattern.iter().enumerate() {
            outputs.push(match inputs[input] {
                Value::Frame if position == input => Value::Frame,
                value @ (Value::Unused | Value::Constant(_) | Value::Local(_)) => value,
                value @ (Value::Reg(_) | Value::Xmm(_)) if !outputs.contains(&value) => value,
                _ => {
                    let copy = self.take_register();
                    sources[input].load(&mut self.a, copy);
                    Value::Reg(copy)
                }
            });
        }
        self.stack.values.extend(outputs);
    }

    /// The interpreter has the local's index in `rax` then.
    fn local_place(&mut self) -> Mem {
        if let Some(site) = self.tier.site() {
            return local(site.operand);
        }
        self.a.movzx(S16, Rax, SITE.at(offset!(Site, operand)));
        local(0).indexed(Rax, 8)
    }

    fn local_to_write(&mut self) -> Mem {
        if let Some(site) = self.tier.site() {
            self.forget_local(site.operand);
        }
        self.local_place()
    }
}
