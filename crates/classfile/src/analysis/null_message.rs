//! The helpful message of a `NullPointerException`: what failed, and an expression for what was null.
//!
//! The wording is that of `java`, and so is the precision. The code is scanned in order only until the failed
//! instruction is reached, so a store later in a loop does not turn `<parameter1>` into `<local1>`.

use super::{Body, Descriptors, StackEffect};
use crate::bytecode::{Decoded, Instruction, decode, instructions};
use crate::mutf8::to_str;
use crate::{BasicType, Kind, LocalVariable, Member, MethodDescriptor};

/// An expression names no more dereferences than this.
const MAX_DETAIL: u32 = 5;
/// The scan gives up when its stacks hold more slots than this.
const MAX_SLOTS: usize = 1_000_000;
/// An index nested deeper than this is shown as `...`, so that no code can exhaust the stack.
const MAX_INDEX_NESTING: u32 = 64;

/// What a message reads of a constant pool.
pub trait Names: Descriptors {
    fn utf8(&self, index: u16) -> Option<&[u8]>;
    fn member(&self, index: u16) -> Option<Member<'_>>;
}

/// The message for the instruction at `bci`, unless it is one that never fails on null.
pub fn null_pointer_message(body: Body, variables: &[LocalVariable], pool: &dyn Names, bci: u32) -> Option<String> {
    let instruction = decode(body.code, bci).ok()?.instruction;
    let action = failed_action(&instruction, pool)?;
    let null_slot = StackEffect::of(&instruction, pool)?.pops.checked_sub(1)?;
    let explainer = Explainer { body, variables, pool, states: scan(body, pool, bci) };
    let Some(source) = explainer.source(bci, null_slot) else { return Some(action) };
    let subject = if matches!(source.instruction, Instruction::Invoke(..)) { "the return value of " } else { "" };
    Some(match explainer.expression(bci, null_slot, MAX_DETAIL, 0) {
        Some(expression) => format!("{action} because {subject}\"{expression}\" is null"),
        None => action,
    })
}

fn failed_action(instruction: &Instruction, pool: &dyn Names) -> Option<String> {
    let array = |element| match element {
        BasicType::Byte => "byte/boolean",
        BasicType::Reference => "object",
        _ => element.name(),
    };
    Some(match *instruction {
        Instruction::ArrayLoad(element) => format!("Cannot load from {} array", array(element)),
        Instruction::ArrayStore(element) => format!("Cannot store to {} array", array(element)),
        Instruction::ArrayLength => "Cannot read the array length".into(),
        Instruction::Throw => "Cannot throw exception".into(),
        Instruction::MonitorEnter => "Cannot enter synchronized block".into(),
        Instruction::MonitorExit => "Cannot exit synchronized block".into(),
        Instruction::GetField(index) => format!("Cannot read field \"{}\"", to_str(pool.member(index)?.name)),
        Instruction::PutField(index) => format!("Cannot assign field \"{}\"", to_str(pool.member(index)?.name)),
        // At a constructor call, the program has made the exception itself.
        Instruction::Invoke(kind, index) if kind.has_receiver() && pool.member(index)?.name != b"<init>" => {
            format!("Cannot invoke \"{}\"", method_name(pool.member(index)?)?)
        }
        _ => return None,
    })
}

/// What is known before an instruction.
#[derive(Clone, Default)]
struct State {
    /// The instruction that pushed each stack slot, where all paths agree.
    sources: Vec<Option<u32>>,
    /// Which of the first 64 locals have been stored to.
    written: u64,
}

impl State {
    fn step(&mut self, decoded: &Decoded, pool: &dyn Descriptors) -> Option<()> {
        let effect = StackEffect::of(&decoded.instruction, pool)?;
        let operands = self.sources.split_off(self.sources.len().checked_sub(effect.pops.into())?);
        match decoded.instruction {
            Instruction::Shuffle(shuffle) => {
                self.sources.extend(shuffle.pattern().1.iter().map(|&slot| operands[slot]))
            }
            Instruction::CheckCast(_) => self.sources.extend(operands),
            Instruction::Store(kind, local) => self.written |= ((1u64 << kind.slots()) - 1).unbounded_shl(local.into()),
            _ => self.sources.extend(std::iter::repeat_n(Some(decoded.bci), effect.pushes.into())),
        }
        Some(())
    }

    fn merge(&mut self, other: &Self) {
        self.written |= other.written;
        for (source, other) in self.sources.iter_mut().zip(&other.sources) {
            *source = source.filter(|_| source == other);
        }
    }
}

/// The states by bci, as far as they are needed for the one at `goal`.
fn scan(body: Body, pool: &dyn Descriptors, goal: u32) -> Vec<Option<State>> {
    let mut states = vec![None; body.code.len()];
    let handlers = body.handlers.iter().map(|handler| (handler.target.into(), vec![None]));
    for (bci, sources) in handlers.chain([(0usize, Vec::new())]) {
        if let Some(state) = states.get_mut(bci) {
            *state = Some(State { sources, written: 0 });
        }
    }
    let (mut slots, mut grew) = (0, true);
    while std::mem::take(&mut grew) {
        for decoded in instructions(body.code).flatten() {
            let Some(mut state) = states[decoded.bci as usize].clone() else { continue };
            if decoded.bci == goal || slots > MAX_SLOTS || state.step(&decoded, pool).is_none() {
                return states;
            }
            let mut flow_to = |bci: u32| match states.get_mut(bci as usize) {
                Some(Some(known)) => known.merge(&state),
                Some(unknown) => (*unknown, slots, grew) = (Some(state.clone()), slots + state.sources.len(), true),
                None => {}
            };
            if decoded.instruction.falls_through() {
                flow_to(decoded.next);
            }
            decoded.instruction.for_each_target(flow_to);
        }
    }
    states
}

struct Explainer<'a> {
    body: Body<'a>,
    variables: &'a [LocalVariable],
    pool: &'a dyn Names,
    states: Vec<Option<State>>,
}

impl Explainer<'_> {
    /// The instruction that pushed what lies `slot` places below the top before `bci`.
    fn source(&self, bci: u32, slot: u16) -> Option<Decoded<'_>> {
        let source = self.states[bci as usize].as_ref()?.sources.iter().rev().nth(slot.into())?;
        decode(self.body.code, (*source)?).ok()
    }

    fn expression(&self, bci: u32, slot: u16, detail: u32, nesting: u32) -> Option<String> {
        let source = self.source(bci, slot).filter(|_| detail > 0 && nesting < MAX_INDEX_NESTING)?;
        let holder = |slot| self.expression(source.bci, slot, detail - 1, nesting);
        Some(match source.instruction {
            Instruction::Null => "null".into(),
            Instruction::Int(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, local) => {
                let untouched = !self.states[bci as usize].as_ref()?.written;
                self.local_name(source.bci, local, untouched.unbounded_shr(local.into()) & 1 != 0)
            }
            Instruction::ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let index = self.expression(source.bci, 0, detail, nesting + 1);
                format!("{}[{}]", holder(1).as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => {
                let field = self.pool.member(index)?;
                format!("{}.{}", class_name(field.class), to_str(field.name))
            }
            Instruction::GetField(index) => {
                holder(0).map_or(String::new(), |holder| holder + ".") + &to_str(self.pool.member(index)?.name)
            }
            Instruction::Invoke(_, index) => method_name(self.pool.member(index)?)?,
            _ => return None,
        })
    }

    fn local_name(&self, bci: u32, local: u16, holds_argument: bool) -> String {
        let is_in_scope = |variable: &&LocalVariable| {
            variable.slot == local
                && bci.checked_sub(variable.start.into()).is_some_and(|at| at <= variable.length.into())
        };
        let declared = self.variables.iter().find(is_in_scope).and_then(|variable| self.pool.utf8(variable.name));
        let name = declared.map(|name| to_str(name).into_owned());
        name.or_else(|| self.argument_name(local).filter(|_| holds_argument))
            .unwrap_or_else(|| format!("<local{local}>"))
    }

    fn argument_name(&self, local: u16) -> Option<String> {
        let Some(slot) = local.checked_sub((!self.body.is_static).into()) else { return Some("this".into()) };
        let mut end = 0;
        let position = MethodDescriptor::new(self.body.descriptor)?.parameters().position(|parameter| {
            end += parameter.slots();
            slot < end
        })?;
        Some(format!("<parameter{}>", position + 1))
    }
}

fn method_name(method: Member) -> Option<String> {
    let parameters = MethodDescriptor::new(method.descriptor)?.parameters().map(|parameter| {
        // Unlike a holder's name, a parameter's is shortened if it merely starts like one of the two.
        let name = parameter.to_string();
        let short =
            name.strip_prefix("java.lang.").filter(|rest| rest.starts_with("Object") || rest.starts_with("String"));
        short.unwrap_or(&name).to_owned()
    });
    Some(format!("{}.{}({})", class_name(method.class), to_str(method.name), parameters.collect::<Vec<_>>().join(", ")))
}

fn class_name(name: &[u8]) -> String {
    match name {
        b"java/lang/Object" => "Object".into(),
        b"java/lang/String" => "String".into(),
        _ => to_str(name).replace('/', "."),
    }
}
