//! The analyses, on small methods.

use calix_classfile::analysis::*;
use calix_classfile::bytecode::opcode::*;
use calix_classfile::bytecode::{Instruction, instructions, opcode};
use calix_classfile::{ConstantPool, Handler};
use proptest::prelude::*;

/// A static method of one reference and one `int`.
fn body<'a>(code: &'a [u8], handlers: &'a [Handler]) -> Body<'a> {
    Body { code, handlers, max_locals: 4, max_stack: 4, descriptor: b"(La;I)V", is_static: true }
}

fn finally(start: u16, end: u16, target: u16) -> Handler {
    Handler { start, end, target, catch_type: 0 }
}

#[test]
fn every_opcode_but_wide_has_a_template() {
    for byte in 0..=u8::MAX {
        assert_eq!(Instruction::template(byte).is_some(), opcode::name(byte).is_some() && byte != WIDE, "{byte}");
    }
}

#[test]
fn reference_maps() {
    #[track_caller]
    fn check(body: Body, bci: u32, stack_depth: u16, references: &[usize]) {
        let maps = ReferenceMaps::compute(body, &ConstantPool::default()).unwrap();
        let map = maps.before(bci).unwrap();
        assert_eq!((map.stack_depth, map.references().collect::<Vec<_>>()), (stack_depth, references.into()));
    }
    let shuffled = [ILOAD_1, ALOAD_0, DUP_X1, RETURN];
    check(body(&shuffled, &[]), 3, 3, &[0, 4, 6]);
    check(Body { max_locals: 70, ..body(&shuffled, &[]) }, 3, 3, &[0, 70, 72]);
    // The second half of a `long` ends a reference.
    check(body(&[ALOAD_0, ASTORE_3, LCONST_0, LSTORE_2, RETURN], &[]), 4, 0, &[0]);
    // So does a path on which it is not written.
    check(body(&[ILOAD_1, IFEQ, 0, 5, ALOAD_0, ASTORE_2, RETURN], &[]), 6, 0, &[0]);
    // A handler sees the stores of its range, except for one that ends it.
    let overwritten = [ICONST_0, ISTORE_0, RETURN, ATHROW];
    check(body(&overwritten, &[finally(0, 3, 3)]), 3, 1, &[4]);
    check(body(&overwritten, &[finally(0, 2, 3)]), 3, 1, &[0, 4]);
}

#[test]
fn senseless_code_is_refused() {
    for (code, expected) in [
        (&[POP, RETURN][..], "Operand stack underflow at bci 0"),
        (&[LCONST_0, DUP2, DUP2, RETURN], "Operand stack overflow at bci 2"),
        (&[LLOAD_3, RETURN], "Illegal local variable number at bci 0"),
        (&[NOP], "Control flow falls through code end at bci 0"),
        (&[GOTO, 0, 9], "Bad branch target at bci 9"),
        (&[ICONST_0, GOTO, 255, 255], "Inconsistent stack height at bci 0"),
        (&[BIPUSH], "Bad instruction at bci 0"),
    ] {
        let pool = ConstantPool::default();
        assert_eq!(StackDepths::compute(body(code, &[]), &pool).unwrap_err().message, expected);
        assert_eq!(ReferenceMaps::compute(body(code, &[]), &pool).unwrap_err().message, expected);
    }
}

#[test]
fn a_handler_keeps_its_locals_live_throughout_its_range() {
    let (code, handlers) = ([ACONST_NULL, ASTORE_0, ILOAD_1, IRETURN, ALOAD_0, ATHROW], [finally(0, 3, 4)]);
    let blocks = Blocks::compute(body(&code, &handlers)).unwrap();
    let liveness = Liveness::compute(body(&code, &handlers), &blocks);
    let live = [0, 1, 2, 3, 4, 5].map(|bci| liveness.before(&blocks, bci).iter().collect::<Vec<_>>());
    assert_eq!(live, [&[0, 1][..], &[0, 1], &[0, 1], &[], &[0], &[]]);
}

#[test]
fn monitor_balance() {
    #[track_caller]
    fn check(code: &[u8], handlers: &[Handler], max_depth: Option<u16>) {
        let blocks = Blocks::compute(body(code, handlers)).unwrap();
        let monitors = Monitors::compute(body(code, handlers), &blocks, &ConstantPool::default());
        assert_eq!(monitors.map(|monitors| monitors.max_depth), max_depth);
    }
    check(&[RETURN], &[], Some(0));
    check(&[ALOAD_0, DUP, ASTORE_2, MONITORENTER, ALOAD_2, MONITOREXIT, RETURN], &[], Some(1));
    check(&[ALOAD_0, MONITORENTER, RETURN], &[], None);
    check(&[ALOAD_0, MONITOREXIT, RETURN], &[], None);
    check(&[ALOAD_0, MONITORENTER, ACONST_NULL, MONITOREXIT, RETURN], &[], None);
    let throwing = [ALOAD_0, MONITORENTER, ALOAD_0, ATHROW, ALOAD_0, MONITOREXIT, ATHROW];
    check(&throwing, &[], None);
    check(&throwing, &[finally(2, 6, 4)], Some(1));
}

#[test]
fn subroutines_are_copied_for_each_call() {
    let code = [JSR, 0, 7, JSR, 0, 4, RETURN, ASTORE_2, RET, 2, ATHROW];
    let expanded = expand_subroutines(&code, &[finally(3, 10, 10)], &[], &[]).unwrap().unwrap();
    let main = [ACONST_NULL, GOTO, 0, 9, ACONST_NULL, GOTO, 0, 9, RETURN, ATHROW];
    let copies = [ASTORE_2, GOTO, 255, 249, ASTORE_2, GOTO, 255, 249];
    assert_eq!(expanded.code, [&main[..], &copies].concat());
    assert_eq!(expanded.handlers, [finally(4, 9, 9), finally(10, 18, 9)]);

    let recursive = expand_subroutines(&[JSR, 0, 4, RETURN, JSR, 0, 0, RETURN], &[], &[], &[]);
    assert_eq!(recursive.unwrap_err().message, "Recursive call to jsr entry at bci 4");
}

#[test]
fn long_expansions_use_far_jumps() {
    let subroutine = [&[ASTORE_2, ILOAD_1, IFLT, 0x4e, 0x23][..], &[NOP; 20_000], &[RET, 2]].concat();
    let code = [&[JSR, 0, 7, JSR, 0, 4, RETURN][..], &subroutine].concat();
    let expanded = expand_subroutines(&code, &[], &[], &[]).unwrap().unwrap().code;
    let opcodes = instructions(&expanded).map(|decoded| expanded[decoded.unwrap().bci as usize]);
    let copy = [ASTORE_2, ILOAD_1, IFGE, GOTO_W, GOTO_W];
    let expected = [[ACONST_NULL, GOTO_W, ACONST_NULL, GOTO_W, RETURN], copy, copy].concat();
    assert_eq!(opcodes.filter(|&opcode| opcode != NOP).collect::<Vec<_>>(), expected);
    StackDepths::compute(body(&expanded, &[]), &ConstantPool::default()).unwrap();
}

/// A method whose node `n` has the two given successors.
fn graph(edges: &[(usize, usize)]) -> Vec<u8> {
    const NODE_SIZE: usize = 7;
    let node = |(node, &(first, second)): (usize, &(usize, usize))| {
        let offset = |to: usize, from: usize| {
            ((to % edges.len() * NODE_SIZE) as i16 - (node * NODE_SIZE + from) as i16).to_be_bytes()
        };
        [&[ILOAD_1, IFEQ][..], &offset(first, 1), &[GOTO], &offset(second, 4)].concat()
    };
    edges.iter().enumerate().flat_map(node).collect()
}

/// Whether `to` can be reached from `from` by one edge or more, passing only through allowed blocks.
fn reaches(blocks: &Blocks, from: BlockId, to: BlockId, allowed: impl Fn(BlockId) -> bool) -> bool {
    let (mut seen, mut work) = (Vec::new(), vec![from]);
    while let Some(block) = work.pop() {
        let new: Vec<_> = blocks[block].edges().filter(|&next| allowed(next) && !seen.contains(&next)).collect();
        seen.extend(&new);
        work.extend(new);
    }
    seen.contains(&to)
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn loops_of_any_graph(edges in prop::collection::vec((0..12usize, 0..12usize), 1..12), entry in 0..12u32) {
        let code = graph(&edges);
        let blocks = Blocks::compute(body(&code, &[])).unwrap();
        let entry = BlockId(entry % blocks.all().len() as u32);
        let loops = Loops::compute(&blocks, entry);
        assert_eq!(loops.order()[0], entry);
        let mut has_undominated_member = false;
        for (position, &block) in loops.order().iter().enumerate() {
            assert_eq!(loops.position(block), Some(position));
            for next in blocks[block].edges() {
                assert!(loops.position(next).unwrap() > position || loops.contains(next, block));
            }
            let headers = std::iter::successors(loops.innermost(block), |&header| loops.parent(header));
            let around = loops.order().iter().filter(|&&other| loops.contains(other, block));
            assert_eq!(headers.clone().count(), around.count());
            for header in headers {
                assert!(reaches(&blocks, block, header, |other| loops.contains(header, other)));
                has_undominated_member |= header != entry && reaches(&blocks, entry, block, |other| other != header);
            }
        }
        assert_eq!(loops.is_irreducible(), has_undominated_member);
    }
}
