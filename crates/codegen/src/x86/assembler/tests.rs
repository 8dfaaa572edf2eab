use super::vector_ops::Form;
use super::*;
use crate::x86::Precision::{Double, Single};
use crate::x86::*;

fn listing(cpu: Cpu, emit: impl FnOnce(&mut Assembler)) -> Vec<String> {
    let mut a = Assembler::for_cpu(cpu);
    emit(&mut a);
    let mut code = a.finish();
    code.relocate(0x1000);
    disassemble(&code.bytes[..code.instructions_size as usize], 0x1000).into_iter().map(|line| line.1).collect()
}

/// Each row is a call of the assembler, and the instructions that must come of it.
macro_rules! check {
    ($cpu:expr; $($method:ident($($argument:expr),*) => $expected:literal,)*) => {
        $(assert_eq!(listing($cpu, |a| a.$method($($argument),*)).join("; "), $expected);)*
    };
}

#[test]
fn addresses() {
    check! { Cpu::V3;
        mov(S64, Rax, Rsp.at(0)) => "mov rax, [rsp]",
        mov(S64, Rax, R12.at(-128)) => "mov rax, [r12-0x80]",
        mov(S32, R9, R13.at(0)) => "mov r9d, [r13]",
        mov(S32, Rbp.at(128).indexed(R12, 4), Rsi) => "mov [rbp+r12*4+0x80], esi",
        mov(S64, Rax, Mem::absolute(0x2800_0000)) => "mov rax, [0x28000000]",
        lea(S64, Rax, Mem::absolute(12).indexed(R8, 8)) => "lea rax, [r8*8+0xc]",
    }
}

#[test]
fn integers() {
    check! { Cpu::V3;
        mov(S8, Rax.at(0), Rsi) => "mov [rax], sil",
        mov(S16, Rax.at(0), -2) => "mov word ptr [rax], 0xfffe",
        mov(S64, R8, -1) => "mov r8, 0xffffffffffffffff",
        mov_constant(R8, 1 << 31) => "mov r8d, 0x80000000",
        mov_constant(R8, 1 << 32) => "mov r8, 0x100000000",
        movzx(S8, Rax, Rdi) => "movzx eax, dil",
        movsx(S64, S16, R8, Rdi.at(2)) => "movsx r8, word ptr [rdi+2]",
        movsx(S64, S32, Rax, R9) => "movsxd rax, r9d",
        sub(S64, Rsp, 128) => "sub rsp, 0x80",
        cmp(S8, Rax.at(24), 4) => "cmp byte ptr [rax+0x18], 4",
        test(S32, Rax, Rcx.at(0)) => "test [rcx], eax",
        imul_by(S32, Rax, R10, 1000) => "imul eax, r10d, 0x3e8",
        sar(S64, R11, Rcx) => "sar r11, cl",
        shift_by(Shift::Shr, S64, R8, R9, R10) => "shrx r8, r9, r10",
        rorx(S32, Rax, R9, 3) => "rorx eax, r9d, 3",
        andn(S32, Rax, Rbx, Rcx) => "andn eax, ebx, ecx",
        bts(S64, Rax, Rcx) => "bts rax, rcx",
        popcnt(S64, R8, Rax) => "popcnt r8, rax",
        bswap(S64, R9) => "bswap r9",
        set(Cond::Less, Rsi) => "setl sil",
        cmov(!Cond::Above, S32, Rax, R8) => "cmovbe eax, r8d",
        lock_cmpxchg(S16, Rdi.at(0), R8) => "lock cmpxchg [rdi], r8w",
        push(R15) => "push r15",
        call(0x2000) => "call 0x2000",
        call(Rbx.at(0)) => "call qword ptr [rbx]",
        jump_to_if(Cond::CARRY, 0x10) => "jb 0x10",
    }
}

#[test]
fn floats() {
    check! { Cpu::V3;
        float(FloatOp::Sub, Double, Xmm(1), Xmm(9), Xmm(1)) => "vsubsd xmm1, xmm9, xmm1",
        load_float(Single, Xmm(8), R8.at(0)) => "vmovss xmm8, [r8]",
        bits_from_xmm(S64, Rax, Xmm(2)) => "vmovq rax, xmm2",
        fused_multiply_add(Double, Xmm(0), Xmm(1), Xmm(2)) => "vfmadd231sd xmm0, xmm1, xmm2",
        store_vector(Width::V256, Rax.at(0), Xmm(3)) => "vmovups [rax], ymm3",
    }
    check! { Cpu::V2;
        float(FloatOp::Sub, Double, Xmm(1), Xmm(9), Xmm(1)) => "movaps xmm15, xmm1; movaps xmm1, xmm9; subsd xmm1, xmm15",
        int_to_float(Single, S64, Xmm(0), Rax) => "xorps xmm0, xmm0; cvtsi2ss xmm0, rax",
        round(Double, Xmm(8), Xmm(8), 1) => "roundsd xmm8, xmm8, 9",
    }
}

#[test]
fn a_jump_is_short_whenever_it_can_be() {
    for (gap, expected) in [(127, "je short 0x1081"), (128, "je 0x1086")] {
        let lines = listing(Cpu::V3, |a| {
            let end = a.label();
            a.jump_if(Cond::Equal, end);
            (0..gap).for_each(|_| a.nop());
            a.bind(end);
        });
        assert_eq!(lines[0], expected);
    }
}

#[test]
fn cold_code_and_data_follow_the_main_path() {
    let lines = listing(Cpu::V3, |a| {
        let start = a.here();
        a.rarely(Cond::Sign, |a| a.call(start));
        a.align(4);
        let table = a.jump_table([start]);
        a.jump_to(Mem::of(table).indexed(Rax, 8));
    });
    let expected =
        ["js short 0x100b", "xchg ax, ax", "jmp qword ptr [rax*8+0x1040]", "call 0x1000", "jmp short 0x1002"];
    assert_eq!(lines, expected);
}

/// The decoder must find the instruction of each name, with the registers that it was given, in every encoding.
#[test]
fn the_table_of_vector_instructions() {
    for &(name, op) in VectorOp::ALL {
        let stem = name.split('_').next().unwrap().to_lowercase();
        let (is_for_masks, is_indexed) = (name.starts_with('K'), name.contains("GATHER") || name.contains("SCATTER"));
        // The decoder has no special name for a comparison with this predicate.
        let op = if op.opcode.map == 3 || matches!(op.form, Form::Extended(_)) { op.with(0x37) } else { op };
        let op = if ["CMPPS", "CMPPD", "PSHUFD"].contains(&name) { op.with(0x37) } else { op };
        let compares = name.contains("CMP");
        let lacks_evex = is_for_masks || ["MSK", "MASKMOV", "BLENDV", "PTEST"].iter().any(|part| name.contains(part));
        let is_from_general = name.contains("GENERAL") || ["MOVD", "MOVQ"].contains(&name);
        let is_to_general = ["MOVD_OUT", "MOVQ_OUT"].contains(&name);
        for (width, high) in [(Width::V256, 0), (Width::V512, 24)].into_iter().take(2 - usize::from(lacks_evex)) {
            let width = if name == "EXTRACTI64X4" { Width::V512 } else { width };
            let number = |low: u8, stays_low: bool| Rm::Register(if stays_low { low } else { low + high });
            let mut operands = Operands::new(number(1, compares || is_to_general), number(3, is_from_general));
            let has_left = op.form == Form::Binary || name == "MASKMOVPS_OUT";
            operands.left = has_left.then_some(2 + high);
            let mut expected =
                Vec::from_iter([Some(operands.to), operands.left.map(Rm::Register), Some(operands.from)]);
            if is_indexed || name.starts_with("MASKMOV") || name == "KMOVQ_OUT" {
                let memory = if is_indexed { R9.at(64).indexed_by_lanes(Xmm(4 + high), 4) } else { R9.at(64) };
                let place = if op.form == Form::Outward { 0 } else { 2 };
                *[&mut operands.to, &mut operands.from][place / 2] = memory.into();
                expected[place] = None;
            }
            if is_indexed && (high > 0 || op.needs_evex) {
                (operands.left, operands.mask, expected[1]) = (Some(high & 16), Some(Masking::Keeping(5)), None);
            }
            let mut a = Assembler::for_cpu(Cpu::V4);
            a.packed(op, width, operands);
            let bytes = a.finish().bytes;
            let found = iced_x86::Decoder::new(64, &bytes, iced_x86::DecoderOptions::NONE).decode();
            let text = &disassemble(&bytes, 0)[0].1;
            let mnemonic = text.split(' ').next().unwrap().replace("rndscale", "round");
            let known_as = mnemonic.replace("32x4", "128").replace("vpopcnt", "popcnt");
            let suffix = known_as.trim_start_matches('v').strip_prefix(&stem);
            let registers = (0..found.op_count())
                .map(|index| found.op_register(index))
                .filter(|&it| it != iced_x86::Register::None);
            let numbers = Vec::from_iter(registers.map(number_of).take(expected.iter().flatten().count()));
            assert!(matches!(suffix, Some("" | "d")), "{name} is {text}");
            assert_eq!(numbers, Vec::from_iter(expected.iter().flatten().map(|rm| rm.register())), "{name} is {text}");
        }
    }
}

/// The registers of one kind are listed by number.
fn number_of(register: iced_x86::Register) -> u8 {
    use iced_x86::Register::*;
    [K0, ZMM0, YMM0, XMM0, RAX, EAX].into_iter().find_map(|first| (register as u8).checked_sub(first as u8)).unwrap()
}

#[test]
fn masks_and_displacements_of_avx_512() {
    let masked = |to: Rm, from: Rm, mask| Operands { mask: Some(mask), ..Operands::new(to, from) };
    check! { Cpu::V4;
        load_vector(Width::V512, Xmm(31), R13.at(0)) => "vmovups zmm31, [r13]",
        load_vector(Width::V128, Xmm(16), Rsp.at(8)) => "vmovups xmm16, [rsp+8]",
        store_vector(Width::V512, R8.at(-64).indexed(R14, 8), Xmm(9)) => "vmovups [r8+r14*8-0x40], zmm9",
        vector(VectorOp::PADDQ, Width::V256, Xmm(8), Xmm(15), Xmm(23)) => "vpaddq ymm8, ymm15, ymm23",
        packed(VectorOp::MOVDQU8, Width::V256, masked(Xmm(1).into(), Rax.at(1).into(), Masking::Zeroing(6)))
            => "vmovdqu8 ymm1{k6}{z}, [rax+1]",
        packed(VectorOp::MOVDQU64_OUT, Width::V512, masked(Rax.at(0).into(), Xmm(17).into(), Masking::Keeping(1)))
            => "vmovdqu64 [rax]{k1}, zmm17",
    }
}
