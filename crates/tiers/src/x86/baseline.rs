//! The baseline compiler: one pass over a program's sites.

use std::sync::atomic::Ordering::Release;

use calix_classfile::Kind;
use calix_classfile::bytecode::{Condition, Instruction};
use calix_codegen::x86::abi::{ARGUMENTS, RESULT, overflow_argument};
use calix_codegen::x86::*;
use calix_dumps::{Scope, SourceMap};
use calix_runtime::{MethodRef, flags};
use smallvec::SmallVec;

use super::generator::stack::{Source, Stack, Value, local};
use super::generator::{Generator, Tier};
use super::interpreter::SMALL_FRAME;
use super::intrinsics::Intrinsic;
use super::{Installed, stubs};
use crate::code_space::{self, BlobKind};
use crate::lower::frame::{self, SLOT_SIZE};
use crate::lower::program::{Format, Landing, Program, Site, Step};
use crate::native_tools;

/// Installs the code, lets the interpreter hand over to it, and gives its entry. `None` if the code space is full.
pub(crate) fn compile(program: &'static Program, profiles: bool) -> Option<usize> {
    if let Some(getter) = Intrinsic::getter(program) {
        let entry = getter.install(program.method, stubs().interpreter.entry);
        code_space::tie_to_method(entry, program.method);
        return Some(entry);
    }
    let mut a = super::assembler();
    let tier = Baseline::new(&mut a, program);
    let counts = flags().optimize;
    let mut g = Generator { a, tier, stack: Stack::default(), stubs: &stubs().lower, counts, profiles };
    emit_prologue(&mut g.a, program);
    let receiver_bit = u64::from(g.tier.keeps_receiver());
    let mut falls_through = true;
    let mut starts = native_tools::want_sources().then(Vec::new);
    while let Some(&(site, label)) = g.tier.sites.get(g.tier.current) {
        if let Some(label) = label {
            if falls_through {
                g.flush();
            }
            g.a.bind(label);
            g.stack.reset(site.depth.into());
            g.stack.non_null_locals = receiver_bit;
        }
        debug_assert_eq!(g.stack.values.len(), usize::from(site.depth), "{} at {}", program.method, site.bci);
        if let Some(starts) = &mut starts {
            starts.extend([(g.a.position(), site.bci), (g.a.cold_position(), site.bci)]);
        }
        let step = site.opcode.step();
        g.emit(step);
        falls_through = step.falls_through();
        g.tier.current += 1;
    }

    let (kind, code) = (BlobKind::Baseline(program.method), g.a.finish());
    let source = starts.map(|starts| source_map(program.method, &code, starts));
    let installed = Installed::try_new(code, kind, kind, source.as_ref())?;
    code_space::tie_to_method(installed.start as usize, program.method);
    for (site, label) in g.tier.sites {
        if let (Some(landing), Some(label)) = (site.record::<Landing>(), label) {
            landing.baseline.store(installed.address(label), Release);
        }
    }
    // The interpreter's entry checks the stack for a large frame, and then hands over.
    Some(if program.frame_size > SMALL_FRAME { stubs().interpreter.entry } else { installed.start as usize })
}

/// `starts` tells where the code for each bci begins.
fn source_map(method: MethodRef, code: &Code, mut starts: Vec<(Position, u16)>) -> SourceMap {
    starts.sort_by_key(|&(position, _)| position);
    let file = method.holder.source_file_text();
    let line = |(position, bci): (_, u16)| (code.offset_at(position), method.line_number(bci.into()).unwrap_or(0));
    SourceMap::flat(Scope::new(&method.holder.name, &method.name, file), starts.into_iter().map(line))
}

fn emit_prologue(a: &mut Assembler, program: &'static Program) {
    a.sub(S64, Rsp, program.frame_size);
    a.mov(S32, Rsp.at(frame::PROGRAM), program.address());
    for slot in 0..program.argument_slots {
        let in_register = ARGUMENTS.get(usize::from(slot)).map(|&register| Source::Reg(register));
        in_register.unwrap_or(Source::Mem(overflow_argument(slot.into()))).store(a, local(slot));
    }
}

struct Baseline {
    program: &'static Program,
    /// Each site, with a label if anything but the one before it leads there.
    sites: Vec<(&'static Site, Option<Label>)>,
    current: usize,
}

impl Baseline {
    fn new(a: &mut Assembler, program: &'static Program) -> Self {
        let mut tier = Self { program, sites: program.sites().map(|site| (site, None)).collect(), current: 0 };
        for index in 0..tier.sites.len() {
            let site = tier.sites[index].0;
            let landing = (site.opcode.format() == Format::Landing).then_some(site.address());
            for target in site.edges().map(|edge| edge.target).chain(landing) {
                let index = tier.index_of(target);
                tier.sites[index].1.get_or_insert_with(|| a.label());
            }
        }
        tier
    }

    /// Whether local 0 is the receiver throughout.
    fn keeps_receiver(&self) -> bool {
        let stores_first =
            |site: &Site| site.operand == 0 && matches!(site.opcode.step(), Step::Instruction(Instruction::Store(..)));
        !self.program.method.is_static() && !self.sites.iter().any(|(site, _)| stores_first(site))
    }

    fn current_site(&self) -> &'static Site {
        self.sites[self.current].0
    }

    fn index_of(&self, address: u32) -> usize {
        self.sites.partition_point(|(site, _)| site.address() < address)
    }

    fn labels(&self) -> impl Iterator<Item = Label> {
        self.current_site().edges().map(|edge| self.sites[self.index_of(edge.target)].1.expect("a target has a label"))
    }
}

impl Tier for Baseline {
    fn site(&self) -> Option<&'static Site> {
        Some(self.current_site())
    }

    fn stack_slot(&self, position: usize) -> Mem {
        Rsp.at(self.program.stack_offset as i32 + SLOT_SIZE * position as i32)
    }

    fn jump(g: &mut Generator<Self>, _: i32) {
        g.a.jump(g.tier.labels().next().expect("the site jumps"));
    }

    fn jump_to_case(g: &mut Generator<Self>) {
        let table = g.a.jump_table(g.tier.labels());
        g.a.jump_to(Mem::of(table).indexed(Rax, 1));
    }

    fn take_branch_on_sign(g: &mut Generator<Self>) -> Option<Condition> {
        let (next, None) = g.tier.sites[g.tier.current + 1] else { return None };
        let Step::Instruction(Instruction::IfZero { condition, .. }) = next.opcode.step() else { return None };
        g.tier.current += 1;
        Some(condition)
    }

    fn land(_: &mut Generator<Self>) {}

    fn pass_arguments(g: &mut Generator<Self>, extra: u16) {
        let first = g.stack.values.len() - usize::from(g.tier.current_site().operand + extra);
        let mut moves = SmallVec::<[(Reg, Source); ARGUMENTS.len()]>::new();
        for (slot, position) in (first..g.stack.values.len()).enumerate() {
            let source = g.stack.source(&g.tier, position);
            match ARGUMENTS.get(slot) {
                _ if g.stack.values[position] == Value::Unused => {}
                Some(&register) => moves.push((register, source)),
                None => source.store(&mut g.a, overflow_argument(slot)),
            }
        }
        g.stack.values.truncate(first);
        g.flush();
        move_in_parallel(&mut g.a, &mut moves);
    }

    fn recover_registers(_: &mut Generator<Self>) {}

    fn take_result(g: &mut Generator<Self>) {
        g.stack.start_step();
        match usize::from(g.tier.sites[g.tier.current + 1].0.depth) - g.stack.values.len() {
            0 => {}
            1 => g.push_copy(Kind::Int, RESULT),
            _ => g.push_copy(Kind::Long, RESULT),
        }
    }

    fn pop_frame(g: &mut Generator<Self>) {
        g.a.add(S64, Rsp, g.tier.program.frame_size);
    }
}

/// Loads each register from its source as if all at once. `rax` breaks cycles.
fn move_in_parallel(a: &mut Assembler, mut moves: &mut [(Reg, Source)]) {
    while !moves.is_empty() {
        let is_read = |register| moves.iter().any(|&(to, from)| to != register && from == Source::Reg(register));
        if let Some(ready) = moves.iter().position(|&(to, _)| !is_read(to)) {
            moves.swap(0, ready);
            moves[0].1.load(a, moves[0].0);
            moves = &mut moves[1..];
        } else {
            moves[0].1.load(a, Rax);
            moves[0].1 = Source::Reg(Rax);
        }
    }
}
