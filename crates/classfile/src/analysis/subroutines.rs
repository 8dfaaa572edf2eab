//! Removes `jsr` and `ret` by giving each call its own copy of the subroutine.
//!
//! A subroutine has no marked end, and may be left by a branch or an exception. So an instruction belongs to the
//! outermost active routine that can reach it without entering a subroutine. `jsr` becomes `aconst_null; goto`, which
//! leaves a value for the subroutine to store, and `ret` becomes `goto`.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::{Decoded, Instruction, decode, instructions, opcode};
use crate::{Error, Handler, Kind, LineNumber, LocalVariable};

const MAX_CODE_LENGTH: usize = u16::MAX as usize;

/// A method without subroutines. Its `max_locals` and `max_stack` are unchanged.
#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub code: Vec<u8>,
    pub handlers: Vec<Handler>,
    pub lines: Vec<LineNumber>,
    pub variables: Vec<LocalVariable>,
}

/// Gives nothing if the method has neither `jsr` nor `ret`. Only class files older than version 51 may have any.
pub fn expand_subroutines(
    code: &[u8],
    handlers: &[Handler],
    lines: &[LineNumber],
    variables: &[LocalVariable],
) -> Result<Option<Expanded>, Error> {
    let is_transfer = |decoded: Decoded| matches!(decoded.instruction, Instruction::Jsr(_) | Instruction::Ret(_));
    if !instructions(code).flatten().any(is_transfer) {
        return Ok(None);
    }
    let plan = Plan::new(code, handlers)?;
    let mut output = Output::write(&plan, false)?;
    if output.code.len() > i16::MAX as usize {
        output = Output::write(&plan, true)?;
    }
    if output.code.len() > MAX_CODE_LENGTH {
        return Err(too_large());
    }

    let mut expanded = Expanded::default();
    for handler in handlers {
        let target = |site: Site| handler.covers(site.bci).then(|| plan.site(site.call, handler.target.into()));
        expanded.handlers.extend(output.runs(target).into_iter().map(|(start, end, target)| Handler {
            start,
            end,
            target: output.positions[&target] as u16,
            ..*handler
        }));
    }
    let line_runs = output.runs(|site| LineNumber::find(lines, site.bci));
    expanded.lines = line_runs.into_iter().map(|(start, _, line)| LineNumber { start, line }).collect();
    for variable in variables {
        let range = u32::from(variable.start)..u32::from(variable.start) + u32::from(variable.length);
        let runs = output.runs(|site| range.contains(&site.bci).then_some(()));
        expanded.variables.extend(runs.into_iter().map(|(start, end, ())| LocalVariable {
            start,
            length: end - start,
            ..*variable
        }));
    }
    Ok(Some(Expanded { code: output.code, ..expanded }))
}

/// One copy of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Site {
    call: usize,
    bci: u32,
}

/// One copy of a routine. The first is the method itself.
struct Call {
    entry: u32,
    /// The calling copy, and the instruction after its `jsr`.
    returns_to: Option<Site>,
    /// Where the subroutine keeps its return address.
    address_local: Option<u16>,
}

/// The copies that the expanded method needs.
struct Plan<'a> {
    code: &'a [u8],
    handlers: &'a [Handler],
    calls: Vec<Call>,
    /// The instructions of each routine, by its entry.
    routines: FxHashMap<u32, FxHashSet<u32>>,
    sites: BTreeSet<Site>,
    /// Where each copy of a `jsr` or `ret` goes.
    jumps: FxHashMap<Site, Site>,
}

impl<'a> Plan<'a> {
    fn new(code: &'a [u8], handlers: &'a [Handler]) -> Result<Self, Error> {
        let (routines, sites, jumps) = Default::default();
        let mut plan = Self { code, handlers, calls: Vec::new(), routines, sites, jumps };
        let mut work = vec![plan.call(0, None)?];
        while let Some(site) = work.pop() {
            if !plan.sites.insert(site) {
                continue;
            }
            if plan.sites.len() > MAX_CODE_LENGTH {
                return Err(too_large());
            }
            let decoded = decode(code, site.bci)?;
            work.extend(plan.successors(&decoded).into_iter().map(|bci| plan.site(site.call, bci)));
            let target = match decoded.instruction {
                Instruction::Jsr(entry) => plan.call(entry, Some(Site { bci: decoded.next, ..site }))?,
                Instruction::Ret(local) => plan.return_site(site, local)?,
                _ => continue,
            };
            plan.jumps.insert(site, target);
            work.push(target);
        }
        Ok(plan)
    }

    /// Where control may go from an instruction, other than into or out of a subroutine.
    fn successors(&self, decoded: &Decoded) -> Vec<u32> {
        let covering = self.handlers.iter().filter(|handler| handler.covers(decoded.bci));
        let mut targets: Vec<u32> = covering.map(|handler| handler.target.into()).collect();
        if !matches!(decoded.instruction, Instruction::Jsr(_)) {
            decoded.instruction.for_each_target(|target| targets.push(target));
        }
        targets.extend(decoded.instruction.falls_through().then_some(decoded.next));
        targets
    }

    /// Starts a copy of the routine at `entry`.
    fn call(&mut self, entry: u32, returns_to: Option<Site>) -> Result<Site, Error> {
        if returns_to.is_some_and(|site| self.active(site.call).any(|call| self.calls[call].entry == entry)) {
            return Err(Error::bad_code("Recursive call to jsr entry", entry));
        }
        if !self.routines.contains_key(&entry) {
            self.routines.insert(entry, self.routine(entry));
        }
        let address_local = match decode(self.code, entry)?.instruction {
            Instruction::Store(Kind::Reference, local) => Some(local),
            _ => None,
        };
        self.calls.push(Call { entry, returns_to, address_local });
        Ok(Site { call: self.calls.len() - 1, bci: entry })
    }

    fn routine(&self, entry: u32) -> FxHashSet<u32> {
        let (mut members, mut work) = (FxHashSet::default(), vec![entry]);
        while let Some(bci) = work.pop() {
            if let Ok(decoded) = decode(self.code, bci)
                && members.insert(bci)
            {
                work.extend(self.successors(&decoded));
                work.extend(matches!(decoded.instruction, Instruction::Jsr(_)).then_some(decoded.next));
            }
        }
        members
    }

    /// A `ret` may leave several subroutines at once: its local tells which is the last.
    fn return_site(&self, site: Site, local: u16) -> Result<Site, Error> {
        let call = self.active(site.call).find(|&call| self.calls[call].address_local == Some(local));
        let after = self.calls[call.unwrap_or(site.call)].returns_to;
        after
            .map(|after| self.site(after.call, after.bci))
            .ok_or_else(|| Error::bad_code("Illegal return from subroutine", site.bci))
    }

    /// The copy of the instruction at `bci` that `call` continues with.
    fn site(&self, call: usize, bci: u32) -> Site {
        let owner = self.active(call).filter(|&call| self.routines[&self.calls[call].entry].contains(&bci)).last();
        Site { call: owner.unwrap_or(call), bci }
    }

    /// The call and its callers.
    fn active(&self, call: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(call), |&call| Some(self.calls[call].returns_to?.call))
    }
}

#[derive(Default)]
struct Output {
    code: Vec<u8>,
    positions: BTreeMap<Site, usize>,
    /// Whether jumps take 32-bit offsets.
    far: bool,
    fixups: Vec<Fixup>,
}

struct Fixup {
    instruction: usize,
    operand: std::ops::Range<usize>,
    target: Site,
}

impl Output {
    fn write(plan: &Plan, far: bool) -> Result<Self, Error> {
        let mut output = Self { far, ..Self::default() };
        let mut sites = plan.sites.iter().copied().peekable();
        while let Some(site) = sites.next() {
            if output.code.len() > MAX_CODE_LENGTH {
                return Err(too_large());
            }
            output.positions.insert(site, output.code.len());
            let decoded = decode(plan.code, site.bci)?;
            output.instruction(plan, site, &decoded);
            let next = plan.site(site.call, decoded.next);
            if decoded.instruction.falls_through() && sites.peek() != Some(&next) {
                output.goto(next);
            }
        }
        for Fixup { instruction, operand, target } in std::mem::take(&mut output.fixups) {
            let offset = (output.positions[&target] as i32 - instruction as i32).to_be_bytes();
            output.code[operand.clone()].copy_from_slice(&offset[offset.len() - operand.len()..]);
        }
        Ok(output)
    }

    fn instruction(&mut self, plan: &Plan, site: Site, decoded: &Decoded) {
        let bytes = &plan.code[decoded.bci as usize..decoded.next as usize];
        let start = self.code.len();
        match decoded.instruction {
            Instruction::Jsr(_) => {
                self.code.push(opcode::ACONST_NULL);
                self.goto(plan.jumps[&site]);
            }
            Instruction::Ret(_) => self.goto(plan.jumps[&site]),
            Instruction::Goto(target) => self.goto(plan.site(site.call, target)),
            Instruction::If { target, .. } | Instruction::IfZero { target, .. } if self.far => {
                // The opposite test skips itself and a `goto_w`. Opposites are neighbours.
                let opposite = if bytes[0] >= opcode::IFNULL { bytes[0] ^ 1 } else { ((bytes[0] + 1) ^ 1) - 1 };
                self.code.extend([opposite, 0, 3 + 5]);
                self.goto(plan.site(site.call, target));
            }
            Instruction::If { target, .. } | Instruction::IfZero { target, .. } => {
                self.code.push(bytes[0]);
                self.offset(start, 2, plan.site(site.call, target));
            }
            Instruction::Switch(switch) => {
                self.code.push(bytes[0]);
                self.code.resize(self.code.len().next_multiple_of(4), 0);
                self.offset(start, 4, plan.site(site.call, switch.default));
                let count = switch.cases().len() as i32;
                self.code.extend(switch.low.iter().flat_map(|low| low.to_be_bytes()));
                self.code.extend(switch.low.map_or(count, |low| low + (count - 1)).to_be_bytes());
                for (key, target) in switch.cases() {
                    if switch.low.is_none() {
                        self.code.extend(key.to_be_bytes());
                    }
                    self.offset(start, 4, plan.site(site.call, target));
                }
            }
            _ => self.code.extend(bytes),
        }
    }

    fn goto(&mut self, target: Site) {
        let (opcode, width) = if self.far { (opcode::GOTO_W, 4) } else { (opcode::GOTO, 2) };
        self.code.push(opcode);
        self.offset(self.code.len() - 1, width, target);
    }

    fn offset(&mut self, instruction: usize, width: usize, target: Site) {
        let operand = self.code.len()..self.code.len() + width;
        self.code.resize(operand.end, 0);
        self.fixups.push(Fixup { instruction, operand, target });
    }

    /// The longest ranges of code whose instructions have one and the same key.
    fn runs<K: PartialEq>(&self, key: impl Fn(Site) -> Option<K>) -> Vec<(u16, u16, K)> {
        let ends = self.positions.values().copied().skip(1).chain([self.code.len()]);
        let mut runs: Vec<(u16, u16, K)> = Vec::new();
        for ((&site, &start), end) in self.positions.iter().zip(ends) {
            let Some(key) = key(site) else { continue };
            match runs.last_mut() {
                Some(run) if run.1 == start as u16 && run.2 == key => run.1 = end as u16,
                _ => runs.push((start as u16, end as u16, key)),
            }
        }
        runs
    }
}

fn too_large() -> Error {
    Error::bad_code("Method too large after expanding its subroutines", 0)
}
