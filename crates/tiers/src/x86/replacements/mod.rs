//! The entry of a replaced method, and the replacements that are made of x86's own instructions.

mod aes;
mod blocks;
mod ghash;
pub(crate) mod quicksort;

use std::arch::x86_64::__m128i;
use std::cell::Cell;
use std::sync::{LazyLock, Mutex};

use calix_codegen::x86::abi::{ARGUMENTS, THREAD, overflow_argument, thread};
use calix_codegen::x86::*;
use calix_layout::thread::LAST_JAVA_SP;
use calix_runtime::MethodRef;
use rustc_hash::FxHashMap;

use super::install;
use crate::code_space::BlobKind;
use crate::replacements::{self, Replacement, Table};

/// The entry of a method that has a replacement. It goes on to the entry `general` where that gives up.
pub(super) fn entry(method: MethodRef, general: usize) -> Option<usize> {
    static ENTRIES: LazyLock<Mutex<FxHashMap<MethodRef, usize>>> = LazyLock::new(Mutex::default);
    let replacement = replacements::find(method)?;
    let make = || install(BlobKind::Stub, format_args!("{method} [replaced]"), |a| emit(a, replacement, general));
    Some(*ENTRIES.lock().unwrap().entry(method).or_insert_with(make))
}

fn emit(a: &mut Assembler, replacement: Replacement, general: usize) {
    let slots = || (0..).map(overflow_argument).zip(ARGUMENTS);
    let gives_up = a.cold(|a| {
        slots().for_each(|(slot, register)| a.mov(S64, register, slot));
        a.jump_to(general as u32);
    });
    slots().for_each(|(slot, register)| a.mov(S64, slot, register));
    a.lea(S64, Rax, Rsp.at(8));
    a.mov(S64, thread(LAST_JAVA_SP), Rax);
    a.mov(S64, Rdi, THREAD);
    a.lea(S64, Rsi, overflow_argument(0));
    a.mov_constant(Rdx, replacement as usize as i64);
    a.mov_constant(Rax, replacements::run as *const () as i64);
    a.push(Rax);
    a.call(Rax);
    a.pop(Rcx);
    // The test clears the carry flag.
    a.test(S32, Rdx, Rdx);
    a.jump_if(Cond::ZERO, gives_up);
    a.ret();
}

/// Those that this processor can run.
pub(crate) fn tables() -> impl Iterator<Item = Table> {
    let tables = [(is_x86_feature_detected!("aes"), aes::TABLE), (is_x86_feature_detected!("pclmulqdq"), ghash::TABLE)];
    tables.into_iter().filter_map(|(is_supported, table)| is_supported.then_some(table))
}

/// Sixteen bytes of the heap.
type Block = [Cell<u8>; 16];

fn load(block: &Block) -> __m128i {
    // SAFETY: the sizes agree, and any bits make a vector.
    unsafe { block.as_ptr().cast::<__m128i>().read_unaligned() }
}

fn store(block: &Block, value: __m128i) {
    // SAFETY: the sizes agree, and cells may be written through a shared reference.
    unsafe { (block.as_ptr() as *mut __m128i).write_unaligned(value) }
}

fn vector(bits: u128) -> __m128i {
    // SAFETY: any bits make either type.
    unsafe { std::mem::transmute(bits) }
}

fn bits(vector: __m128i) -> u128 {
    // SAFETY: any bits make either type.
    unsafe { std::mem::transmute(vector) }
}
