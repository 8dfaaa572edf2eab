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
