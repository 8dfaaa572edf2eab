//! The remarks on calls.

use std::fmt;

use calix_code::MethodId;
use calix_ir::{Node, RemarkKind};

use super::Builder;

impl Builder<'_> {
    /// Leaves a remark on the current instruction's call of `callee`.
    pub(super) fn remark_call(&mut self, kind: RemarkKind, callee: MethodId, text: fmt::Arguments<'_>) {
        if let Some(remark) = self.e.remarks.add_as(kind, self.e.position, text) {
            remark.callee = Some(callee);
        }
    }

    /// Says why a call goes through the receiver's table, after tests for `tested` methods.
    pub(super) fn remark_dispatch(&mut self, callee: MethodId, receiver: Node, tested: usize) {
        if self.e.remarks.listening {
            let (name, why) = (self.e.named(callee), self.describe_receivers(receiver));
            let which = if tested > 0 { " for the rarer receivers" } else { "" };
            self.remark_call(RemarkKind::NotInlined, callee, format_args!("{name} not inlined{which}: {why}"));
        }
    }

    fn describe_receivers(&self, receiver: Node) -> String {
        let Some(profile) = self.type_profile(receiver) else { return "no receiver has been seen here".to_owned() };
        let total = profile.rows.iter().map(|row| f64::from(row.1)).sum::<f64>() + f64::from(profile.others);
        let percent = |count: u32| (f64::from(count) * 100.0 / total.max(1.0)).ceil();
        let (commonest, count) = (self.e.named(profile.rows[0].0), profile.rows[0].1);
        let over = if profile.others > 0 { "more than " } else { "" };
        let receivers = match profile.rows.len() {
            1 if over.is_empty() => return format!("only {commonest} has been seen, but others are possible"),
            1 => "one receiver".to_owned(),
            2 => "two receivers".to_owned(),
            3 => "three receivers".to_owned(),
            4 => "four receivers".to_owned(),
            many => format!("{many} receivers"),
        };
        match percent(count) {
            share if share < 50.0 => format!("{over}{receivers}, none above {share}%"),
            share => format!("{over}{receivers}, of which {commonest} has {share}%"),
        }
    }
}
