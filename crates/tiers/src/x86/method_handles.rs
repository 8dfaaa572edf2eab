//! `invokeBasic` and `linkTo…`. Each finds a method and jumps to it with the arguments as they are.

use std::sync::LazyLock;

use calix_codegen::x86::abi::{METHOD, overflow_argument};
use calix_codegen::x86::*;
use calix_layout::method::ENTRY;
use calix_runtime::metadata::{Method, Polymorphic};
use calix_runtime::{ClassRef, MethodRef, Outcome, Thread, Throws, linking, well_known};

use super::calls::{call_rust, save_arguments, select_method};
use super::{Installed, offset};
use crate::code_space::BlobKind;

pub(super) fn entry(kind: Polymorphic) -> u32 {
    // They embed the offsets of fields, which are unknown when the other stubs are made.
    static ENTRIES: LazyLock<[u32; 5]> = LazyLock::new(generate);
    let [basic, to_static, to_special, dispatched, to_native] = *ENTRIES;
    match kind {
        Polymorphic::InvokeBasic => basic,
        Polymorphic::LinkToStatic => to_static,
        Polymorphic::LinkToSpecial => to_special,
        Polymorphic::LinkToVirtual | Polymorphic::LinkToInterface => dispatched,
        Polymorphic::LinkToNative => to_native,
    }
}

fn generate() -> [u32; 5] {
    let mut assembler = Assembler::new();
    let (a, known) = (&mut assembler, well_known());
    let null_receiver = a.here();
    call_rust(a, throw_null_pointer as *const ());
    a.ret();

    let basic = a.here();
    a.load_reference(Rax, Rdi.at(known.method_handle_form as i32));
    a.load_reference(Rax, Rax.at(known.lambda_form_vmentry as i32));
    a.mov(S32, METHOD, Rax.at(known.member_name_target as i32));
    a.jump_to(METHOD.at(ENTRY));

    let to_special = a.here();
    a.test(S64, Rdi, Rdi);
    a.jump_if(Cond::ZERO, null_receiver);
    let to_static = a.here();
    load_member(a);
    a.jump_to(METHOD.at(ENTRY));

    let dispatched = a.here();
    a.test(S64, Rdi, Rdi);
    a.jump_if(Cond::ZERO, null_receiver);
    load_member(a);
    a.mov(S32, R10, Rax.at(known.member_name_dispatch as i32));
    a.load_class(Rax, Rdi);
    let missing = a.cold(|a| {
        a.mov(S32, Rsi, Rax);
        a.mov(S32, Rdx, METHOD);
        call_rust(a, throw_missing_interface as *const ());
        a.ret();
    });
    select_method(a, Rax, R10, R11, missing);
    a.jump_to(METHOD.at(ENTRY));

    let to_native = a.here();
    call_rust(a, throw_foreign_call as *const ());
    a.ret();

    let installed = Installed::new(assembler, BlobKind::Stub, "method handle stubs");
    [basic, to_static, to_special, dispatched, to_native].map(|label| installed.address(label))
}

/// Puts the last argument, a `MemberName`, in `rax` and its method in [`METHOD`].
fn load_member(a: &mut Assembler) {
    save_arguments(a);
    a.movzx(S16, Rax, METHOD.at(offset!(Method, argument_slots)));
    a.mov(S64, Rax, overflow_argument(0).plus(-8).indexed(Rax, 8));
    a.mov(S32, METHOD, Rax.at(well_known().member_name_target as i32));
}

extern "C" fn throw_null_pointer(t: &mut Thread) -> Outcome {
    t.from_java(|t| -> Throws<()> { Err(t.throw_null_pointer()) })
}

extern "C" fn throw_missing_interface(t: &mut Thread, receiver: ClassRef, method: MethodRef) -> Outcome {
    t.from_java(|t| -> Throws<()> {
        Err(linking::fail_receiver_check(t, receiver, method.holder, linking::Invoke::Interface))
    })
}

extern "C" fn throw_foreign_call(t: &mut Thread) -> Outcome {
    let message = "MethodHandle.linkToNative is not implemented";
    t.from_java(|t| -> Throws<()> { Err(t.throw("java/lang/UnsatisfiedLinkError", message)) })
}
