//! Switches: a search that halves the frequency with each test, down to jump tables and single targets.

use calix_ir::Case;

use super::Emitter;
use crate::x86::*;

/// Fewer runs of keys than this get no table: the processor learns a few branches better than one indirect jump.
const TABLE_RUNS: usize = 10;
/// A table may have this many entries for each run.
const TABLE_SPARSENESS: i64 = 8;

/// The keys from `first` up to the next run, which all have one successor.
#[derive(Clone, Copy)]
struct Run {
    first: i32,
    is_one_key: bool,
    successor: usize,
    frequency: f32,
}

impl Emitter<'_> {
    pub(super) fn switch(&mut self, key: Reg, cases: &[Case]) {
        let blocks = &self.function.blocks;
        let successors = &blocks[self.block].successors;
        let (mut runs, mut counts) = (runs_of(cases), vec![0; successors.len()]);
        runs.iter().for_each(|run| counts[run.successor] += 1);
        for run in &mut runs {
            run.frequency = blocks[successors[run.successor]].frequency / counts[run.successor] as f32;
        }
        self.search(key, runs, true);
    }

    /// No key outside the runs gets here, so the first and the last need no test of their outer ends.
    fn search(&mut self, key: Reg, mut runs: Vec<Run>, is_last: bool) {
        let total = |runs: &[Run]| runs.iter().map(|run| run.frequency).sum::<f32>();
        while let Some(index) = key_worth_a_test(&runs, total(&runs)) {
            let run = runs.remove(index);
            self.a.cmp(S32, key, run.first);
            self.a.jump_if(Cond::Equal, self.successor(run.successor));
            join_neighbours(&mut runs);
        }
        if let [run] = runs[..] {
            let target = self.successor(run.successor);
            return if is_last { self.go_to(target) } else { self.a.jump(target) };
        } else if suits_a_table(&runs) {
            return self.jump_through_table(key, &runs);
        }
        let (half, mut below) = (total(&runs) / 2.0, 0.0);
        let lighter = runs.iter().take_while(|run| {
            below += run.frequency;
            below - run.frequency / 2.0 < half
        });
        // Frequencies that fall steeply must not make the search deep.
        let margin = runs.len().div_ceil(TABLE_RUNS);
        let upper = runs.split_off(lighter.count().clamp(margin, runs.len() - margin));
        self.a.cmp(S32, key, upper[0].first);
        let is_upper_near = runs.len() == 1 || upper.len() > 1 && total(&upper) > total(&runs);
        let (near, far, leaves) =
            if is_upper_near { (upper, runs, Cond::Less) } else { (runs, upper, Cond::GreaterOrEqual) };
        if let [run] = far[..] {
            self.a.jump_if(leaves, self.successor(run.successor));
            return self.search(key, near, is_last);
        }
        let start_of_far = self.a.label();
        self.a.jump_if(leaves, start_of_far);
        self.search(key, near, false);
        self.a.bind(start_of_far);
        self.search(key, far, is_last);
    }

    /// The table holds the keys between the first run and the last.
    fn jump_through_table(&mut self, key: Reg, runs: &[Run]) {
        let (before, after) = (runs[0], runs[runs.len() - 1]);
        if before.successor != after.successor {
            self.a.cmp(S32, key, runs[1].first);
            self.a.jump_if(Cond::Less, self.successor(before.successor));
        }
        // A few more entries save the subtraction.
        let low = if (0..8).contains(&runs[1].first) { 0 } else { runs[1].first };
        let mut targets = Vec::new();
        for pair in runs.windows(2) {
            targets.resize((pair[1].first - low) as usize, self.successor(pair[0].successor));
        }
        let index = if low == 0 { key } else { self.temporary(0) };
        if low != 0 {
            self.a.lea(S32, index, key.at(low.wrapping_neg()));
        }
        self.a.cmp(S32, index, targets.len() as i32);
        self.a.jump_if(Cond::AboveOrEqual, self.successor(after.successor));
        let table = self.a.jump_table(targets);
        self.a.jump_to(Mem::of(table).indexed(index, 8));
    }
}

/// Covers all ints: the default has the gaps between the cases.
fn runs_of(cases: &[Case]) -> Vec<Run> {
    let gap = |first| Run { first, is_one_key: false, successor: 0, frequency: 0.0 };
    let mut runs = vec![gap(i32::MIN)];
    for case in cases {
        runs.pop_if(|run| run.first == case.key);
        runs.push(Run { is_one_key: true, successor: case.successor as usize, ..gap(case.key) });
        runs.extend(case.key.checked_add(1).map(gap));
    }
    join_neighbours(&mut runs);
    runs
}

fn join_neighbours(runs: &mut Vec<Run>) {
    runs.dedup_by(|next, run| {
        let is_same = next.successor == run.successor;
        if is_same {
            (run.frequency, run.is_one_key) = (run.frequency + next.frequency, false);
        }
        is_same
    });
}

/// A key that takes most of the runs' frequency, or the likeliest of a few.
fn key_worth_a_test(runs: &[Run], total: f32) -> Option<usize> {
    let keys = runs.iter().enumerate().filter(|(_, run)| run.is_one_key && runs.len() > 1);
    let (index, likeliest) = keys.max_by(|a, b| a.1.frequency.total_cmp(&b.1.frequency))?;
    let is_few = runs.iter().filter(|run| run.successor != 0).count() <= 2;
    (is_few || likeliest.frequency > total / 2.0).then_some(index)
}

fn suits_a_table(runs: &[Run]) -> bool {
    let span = i64::from(runs[runs.len() - 1].first) - i64::from(runs[1].first);
    runs.iter().filter(|run| run.successor != 0).count() >= TABLE_RUNS && span < TABLE_SPARSENESS * runs.len() as i64
}
