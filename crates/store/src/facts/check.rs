//! Holds stored facts against this run.

use calix_archive::Decoder;

use super::terms::{ById, Terms};
use super::witness::{ROOT, ask};
use super::{Question, Sort, Term, World};
use crate::keys::variant;

/// A check that may be under way. What has held so far stays true, so it resumes where it had to stop.
pub struct Check<'a> {
    /// From the first fact that has not held yet.
    rest: Decoder<'a>,
    pairs: Pairs,
    /// A bit for each question.
    asked: u64,
}

/// Which of this run's ids stands for each of the stored compilation's.
#[derive(Default)]
pub struct Pairs {
    current: ById<Option<u32>>,
    is_taken: ById<bool>,
}

/// Why a check has stopped. The arguments are in this run's ids.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The answer is not known yet.
    Unknown(Question, Vec<Term>),
    /// The answer is another.
    Differs(Question, Vec<Term>),
    Damaged,
}

impl<'a> Check<'a> {
    pub fn new(facts: &'a [u8]) -> Self {
        let mut pairs = Pairs::default();
        pairs.unify(ROOT, ROOT);
        Self { rest: Decoder::new(facts), pairs, asked: 0 }
    }

    /// Goes on to the last fact. The world's ids must mean what they did at earlier calls.
    pub fn resume(&mut self, world: &dyn World) -> Result<&Pairs, Obstacle> {
        let (mut arguments, mut expected) = (Terms::new(), Terms::new());
        while !self.rest.is_empty() {
            let mut from = self.rest.clone();
            let read = self.read(&mut from, &mut arguments, &mut expected);
            let (question, descriptor) = read.ok_or(Obstacle::Damaged)?;
            self.asked |= 1 << question as u32;
            let Some(answer) = ask(world, question, &arguments, descriptor) else {
                return Err(Obstacle::Unknown(question, arguments.to_vec()));
            };
            let mut terms = expected.iter().zip(&answer);
            if answer.len() != expected.len() || !terms.all(|(&stored, &current)| self.pairs.unify(stored, current)) {
                return Err(Obstacle::Differs(question, arguments.to_vec()));
            }
            self.rest = from;
        }
        Ok(&self.pairs)
    }

    pub fn has_asked(&self, question: Question) -> bool {
        self.asked & 1 << question as u32 != 0
    }

    fn read(&self, from: &mut Decoder<'a>, arguments: &mut Terms, answer: &mut Terms) -> Option<(Question, &'a [u8])> {
        let question = variant(from, Question::ALL)?;
        Term::decode_all(from, arguments)?;
        Term::decode_all(from, answer)?;
        for id in arguments.iter_mut().filter(|term| term.is_id()) {
            id.value = self.pairs.current.get(*id)?.into();
        }
        Some((question, if question == Question::DeclaredClass { from.bytes()? } else { &[] }))
    }
}

impl Pairs {
    /// This run's id for each stored id of a sort. The code uses none that lacks one.
    pub fn of(&self, sort: Sort) -> &[Option<u32>] {
        self.current.of(sort)
    }

    /// Whether the two terms can mean the same. If so, they do from now on.
    fn unify(&mut self, stored: Term, current: Term) -> bool {
        if !stored.is_id() || stored.sort != current.sort {
            return stored == current;
        }
        match self.current.replace(stored, Some(current.value as u32)) {
            Some(earlier) => u64::from(earlier) == current.value,
            // The compiler takes different ids for different things.
            None => !self.is_taken.replace(current, true),
        }
    }
}
