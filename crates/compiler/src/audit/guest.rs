//! Remarks on the calls at which a partial evaluation has stopped.

use calix_ir::{Callee, Editor, Node, Op, RemarkKind};

use crate::{Guest, Host, Implementation, Treatment};

/// Also drops the remarks that are about the interpreter rather than about the guest function.
pub(crate) fn remark_on_calls(host: &dyn Host, guest: &dyn Guest, e: &mut Editor) {
    use RemarkKind::{AllocationDeferred, AllocationEscapes, GuestInlined, GuestNotInlined, LockKept};

    let kept = [AllocationDeferred, AllocationEscapes, GuestInlined, GuestNotInlined, LockKept];
    e.remarks.heard.retain(|remark| kept.contains(&remark.kind));
    let nodes: Vec<Node> = e.reverse_postorder().into_iter().flat_map(|block| e.block(block).nodes.clone()).collect();
    for node in nodes {
        let Op::Call { callee, .. } = e.op(node) else { continue };
        let (method, why) = match callee {
            Callee::Direct(method) if Some(method) == e.guest_call => {
                if !e.op(e.uncast(e.input(node, 0))).is_constant() {
                    let text = format_args!("a guest function is called indirectly: its target is not a constant");
                    e.remark_as(GuestNotInlined, node, text);
                }
                continue;
            }
            Callee::Direct(method) => match (host.method(method).implementation, guest.treatment(method)) {
                (_, Treatment::Boundary) => (method, "it is a `@TruffleBoundary`"),
                (Implementation::Bytecode(_), Treatment::Library) => (method, "it leads too far into the JDK"),
                (Implementation::Bytecode(_), _) => (method, "the compiler does not take its bytecode"),
                _ => (method, "it is native"),
            },
            Callee::Virtual { method, .. } | Callee::Interface { method, .. } => {
                (method, "the class of its receiver is not known")
            }
            Callee::Indirect | Callee::Stub(_) => continue,
        };
        let name = e.named(method);
        if let Some(remark) = e.remark_as(RemarkKind::JavaCall, node, format_args!("evaluation stops at {name}: {why}"))
        {
            remark.callee = Some(method);
        }
    }
}
