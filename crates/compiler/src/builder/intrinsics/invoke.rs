//! What method handles ask of the compiler.

use calix_code::Reason;
use calix_ir::Node;

use super::{Builder, Family, Invocation};
use crate::builder::branches::MATURE_COUNT;

pub(super) const FAMILIES: &[Family] = &[(
    "java/lang/invoke/MethodHandleImpl",
    &[("isCompileConstant", "", is_compile_constant), ("profileBoolean", "", profile_boolean)],
)];

fn is_compile_constant(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let is_constant = b.e.op(b.e.uncast(call.arguments[0])).is_constant();
    Some(b.e.int(is_constant.into()))
}

/// Uses the counts of one `guardWithTest` for the branch that follows, in place of those of its shared lambda form.
fn profile_boolean(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [result, counters] = call.first();
    let (falses, trues) = b.host.handle_counts(b.as_object(counters)?)?;
    let total = u64::from(falses) + u64::from(trues);
    if (falses == 0 || trues == 0) && total >= MATURE_COUNT && b.e.as_integer(result).is_none() {
        // The log is not asked, since all handles share this site. The lower tier counts the miss instead.
        let is_false = b.is_zero(result);
        b.guard(if trues == 0 { is_false } else { !is_false }, Reason::Unreached)?;
        return Some(b.e.int((trues != 0).into()));
    }
    b.injected_probabilities.insert(result, (trues as f32 + 0.5) / (total as f32 + 1.0));
    Some(result)
}
