//! `invokeBasic` and `linkTo…`. Each finds a method and jumps to it with the arguments as they are.

use std::sync::{LazyLock, Mutex};

use calix_codegen::x86::abi::{ARGUMENTS, METHOD, overflow_argument};
use calix_codegen::x86::*;
use calix_layout::method::ENTRY;
use calix_runtime::metadata::Polymorphic;
use calix_runtime::{MethodRef, Obj, Outcome, Thread, Throws, linking, well_known};
use rustc_hash::FxHashMap;

use super::calls::{call_rust, select_method};
use super::install;
use crate::code_space::BlobKind;

/// The entry of all methods of this kind that take this many slots.
pub(super) fn entry(kind: Polymorphic, slots: usize) -> usize {
    static ENTRIES: LazyLock<Mutex<FxHashMap<(Polymorphic, usize), usize>>> = LazyLock::new(Mutex::default);
    *ENTRIES.lock().unwrap().entry((kind, slots)).or_insert_with(|| {
        install(BlobKind::Stub, format_args!("{kind:?} of {slots} slots"), |a| {
            let failed = a.cold(|a| {
                a.mov(S64, Rsi, Rdi);
                a.mov(S32, Rdx, METHOD);
                call_rust(a, bad_receiver as *const ());
                a.ret();
            });
            select_target(a, kind, slots, failed);
            a.jump_to(METHOD.at(ENTRY));
        })
    })
}

/// Puts the method to call in [`METHOD`], and keeps the arguments. Where the call must throw it goes to `failed`, with
/// the member's method there.
pub(super) fn select_target(a: &mut Assembler, kind: Polymorphic, slots: usize, failed: Label) {
    let known = well_known();
    let member = match (kind, ARGUMENTS.get(slots - 1)) {
        (Polymorphic::InvokeBasic, _) => {
            a.load_reference(Rax, Rdi.at(known.method_handle_form as i32));
            a.load_reference(Rax, Rax.at(known.lambda_form_vmentry as i32));
            Rax
        }
        (_, Some(&last)) => last,
        (_, None) => {
            a.mov(S64, Rax, overflow_argument(slots - 1));
            Rax
        }
    };
    if kind == Polymorphic::LinkToNative {
        return a.mov(S32, METHOD, member.at(known.native_entry_point_target as i32));
    }
    a.mov(S32, METHOD, member.at(known.member_name_target as i32));
    if !matches!(kind, Polymorphic::InvokeBasic | Polymorphic::LinkToStatic) {
        a.test(S64, Rdi, Rdi);
        a.jump_if(Cond::ZERO, failed);
    }
    if matches!(kind, Polymorphic::LinkToVirtual | Polymorphic::LinkToInterface) {
        a.mov(S32, R10, member.at(known.member_name_dispatch as i32));
        a.load_class(Rax, Rdi);
        select_method(a, Rax, R10, R11, failed);
    }
}

/// The receiver is null, or lacks the method's interface.
extern "C" fn bad_receiver(t: &mut Thread, receiver: usize, method: MethodRef) -> Outcome {
    // SAFETY: the stub passes the receiver, and nothing has collected since.
    let class = unsafe { Obj::from_address(t, receiver) }.map(Obj::class);
    t.from_java(|t| -> Throws<()> {
        let class = t.non_null(class)?;
        Err(linking::fail_receiver_check(t, class, method.holder, linking::Invoke::Interface))
    })
}
