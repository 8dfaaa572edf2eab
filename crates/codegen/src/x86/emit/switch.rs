//! Switches: a test for a dominant key, then a binary search down to jump tables and single keys.

use calix_ir::Case;

use super::Emitter;
use crate::x86::*;

/// Fewer keys than this are tested one by one.
const TABLE_KEYS: usize = 5;
/// A table may have this many entries for each key.
const TABLE_SPARSENESS: i64 = 8;

impl Emitter<'_> {
    pub(super) fn switch(&mut self, key: Reg, cases: &[Case]) {
        let blocks = &self.function.blocks;
        let (successors, frequency) = (&blocks[self.block].successors, blocks[self.block].frequency);
        let mut keys = vec![0; successors.len()];
        cases.iter().for_each(|case| keys[case.successor as usize] += 1);
        let share = |case: &Case| {
            let successor = case.successor as usize;
            blocks[successors[successor]].frequency / (keys[successor] as f32 * frequency)
        };
        let mut rest: Vec<_> = cases.iter().copied().filter(|case| case.successor != 0).collect();
        if let Some(dominant) = rest.iter().position(|case| share(case) > 0.5) {
            self.test_key(key, rest.remove(dominant));
        }
        self.search(key, &rest, &share, true);
    }

    fn search(&mut self, key: Reg, cases: &[Case], share: &impl Fn(&Case) -> f32, is_last: bool) {
        let default = self.successor(0);
        if cases.len() < TABLE_KEYS {
            let mut cases = cases.to_vec();
            cases.sort_by(|a, b| share(b).total_cmp(&share(a)));
            cases.into_iter().for_each(|case| self.test_key(key, case));
            return if is_last { self.go_to(default) } else { self.a.jump(default) };
        }
        let (low, high) = (cases[0].key, cases[cases.len() - 1].key);
        if i64::from(high) - i64::from(low) < TABLE_SPARSENESS * cases.len() as i64 {
            return self.jump_through_table(key, cases);
        }
        let (below, rest) = cases.split_at(cases.len() / 2);
        let upper_half = self.a.label();
        self.a.cmp(S32, key, rest[0].key);
        self.a.jump_if(Cond::GreaterOrEqual, upper_half);
        self.search(key, below, share, false);
        self.a.bind(upper_half);
        self.search(key, rest, share, is_last);
    }

    fn test_key(&mut self, key: Reg, case: Case) {
        self.a.cmp(S32, key, case.key);
        self.a.jump_if(Cond::Equal, self.successor(case.successor as usize));
    }

    fn jump_through_table(&mut self, key: Reg, cases: &[Case]) {
        // A few more entries save the subtraction.
        let low = if (0..8).contains(&cases[0].key) { 0 } else { cases[0].key };
        let last = cases[cases.len() - 1].key - low;
        let mut targets = vec![self.successor(0); last as usize + 1];
        for case in cases {
            targets[(case.key - low) as usize] = self.successor(case.successor as usize);
        }
        let index = if low == 0 { key } else { self.temporary(0) };
        if low != 0 {
            self.a.lea(S32, index, key.at(low.wrapping_neg()));
        }
        self.a.cmp(S32, index, last);
        self.a.jump_if(Cond::Above, self.successor(0));
        let table = self.a.jump_table(targets);
        self.a.jump_to(Mem::of(table).indexed(index, 8));
    }
}
