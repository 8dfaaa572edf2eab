//! Ends an evaluation that would not end by itself, and names the Java stack at fault.

use std::fmt::Write;

use crate::builder::activation::Activation;
use crate::builder::{Builder, MAX_NODES};
use crate::{Bailout, MethodName};

/// Looking at the clock takes a system call.
const STEPS_PER_LOOK: u64 = 4096;
/// So many lines are given to the innermost frames.
const REPORTED_LINES: usize = 24;
/// The longest cycle of frames that is reported once, with its count.
const MAX_CYCLE: usize = 8;

impl Builder<'_> {
    /// Charges one step of building to the evaluation, if there is one.
    pub(in crate::builder) fn check_budget(&mut self) -> Result<(), Bailout> {
        let Some(evaluation) = &mut self.evaluation else { return Ok(()) };
        evaluation.steps += 1;
        if evaluation.steps.is_multiple_of(STEPS_PER_LOOK)
            && let Some(limit) = evaluation.guest.exceeded_time()
        {
            self.give_up(&format!("it has used up its {} s of processor time", limit.as_secs()));
        }
        self.evaluation().failure.take().map_or(Ok(()), Err)
    }

    pub(in crate::builder) fn too_many_nodes(&self) -> Bailout {
        match self.evaluation {
            Some(_) => Bailout::Overgrown(self.report(&format!("the graph has more than {MAX_NODES} nodes"))),
            None => Bailout::TooManyNodes,
        }
    }

    pub(super) fn give_up(&mut self, why: &str) {
        if self.evaluation().failure.is_none() {
            self.evaluation().failure = Some(Bailout::Endless(self.report(why)));
        }
    }

    fn report(&self, why: &str) -> String {
        let frames: Vec<_> = self.callers.iter().chain([&self.at]).rev().map(|at| self.describe(at)).collect();
        let mut report = format!("partial evaluation does not end: {why}");
        let (mut rest, mut lines) = (&frames[..], 0);
        while !rest.is_empty() && lines < REPORTED_LINES {
            let (length, rounds) = leading_cycle(rest);
            rest[..length].iter().for_each(|frame| report += &format!("\n\tat {frame}"));
            if rounds > 1 {
                let what = if length == 1 { "that frame".to_owned() } else { format!("those {length} frames") };
                write!(report, "\n\t... {what} {rounds} times").expect("it is a string");
            }
            (rest, lines) = (&rest[length * rounds..], lines + length);
        }
        if !rest.is_empty() {
            write!(report, "\n\t... {} more", rest.len()).expect("it is a string");
        }
        report
    }

    /// As in a stack trace.
    fn describe(&self, at: &Activation<'_>) -> String {
        let (host, method) = (self.host, at.method.id);
        match host.source_file(at.method.info.holder).zip(host.line_number(method, at.bci)) {
            Some((file, line)) => format!("{}({}:{line})", MethodName(host, method), String::from_utf8_lossy(file)),
            None => format!("{}(bci {})", MethodName(host, method), at.bci),
        }
    }
}

/// The length of the cycle that the frames start with, and how often it comes. Without one, a frame comes once.
fn leading_cycle<T: PartialEq>(frames: &[T]) -> (usize, usize) {
    let rounds = |length| frames.chunks_exact(length).take_while(|&round| round == &frames[..length]).count();
    (1..=MAX_CYCLE).map(|length| (length, rounds(length))).find(|&(_, rounds)| rounds > 2).unwrap_or((1, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recursion_is_told_once() {
        let cycles =
            ["a", "aaaab", "abababa", "aabaabaab", "abab", "xaaaa"].map(|frames| leading_cycle(frames.as_bytes()));
        assert_eq!(cycles, [(1, 1), (1, 4), (2, 3), (3, 3), (1, 1), (1, 1)]);
    }
}
