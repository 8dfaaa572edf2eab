//! What earlier runs have verified.
//!
//! The verifier's result is a function of the class file and of the answers that it gets about other classes. A
//! *verdict* is the hash of a file that has passed, with those questions and answers. A later run asks the same
//! questions in the same order, which loads the same classes. If each answer is the same, the file passes again.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use calix_archive::{Decoder, Encoder};
use calix_classfile::Member;
use calix_classfile::verify::{self, ClassId, Hierarchy, Refusal};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::{ClassRef, Counter};

/// A verdict is dropped when this many writes in a row have not used it.
const MAX_AGE: u64 = 8;
/// So many new verdicts are worth a write of their own.
const WORTHWHILE: usize = 100;
/// A program that generates classes without end must not fill the memory with their verdicts.
const MAX_NEW: usize = 50_000;
const NO_TEXT: [&[u8]; 2] = [b"", b""];

/// Unset if no verdicts are kept.
static EARLIER: OnceLock<FxHashMap<u128, Verdict>> = OnceLock::new();
static NEW: Mutex<Vec<(u128, Vec<u8>)>> = Mutex::new(Vec::new());

struct Verdict {
    transcript: &'static [u8],
    age: u64,
    was_used: AtomicBool,
}

/// Starts to keep verdicts. `earlier` is empty, or what [`Harvest::encode`] has made.
pub fn resume(earlier: &'static [u8]) {
    let verdicts = Decoder::new(earlier).list(|from| {
        let hash = u128::from_le_bytes(from.bytes()?.try_into().ok()?);
        Some((hash, Verdict { age: from.number()?, transcript: from.bytes()?, was_used: AtomicBool::new(false) }))
    });
    EARLIER.get_or_init(|| verdicts.into_iter().flatten().collect());
}

/// Whether an earlier run has made all the format checks on this file.
pub(crate) fn is_well_formed(bytes: &[u8]) -> bool {
    EARLIER.get().is_some_and(|earlier| !earlier.is_empty() && earlier.contains_key(&xxh3_128(bytes)))
}

pub(super) fn verify(class: ClassRef, hierarchy: &mut dyn Hierarchy<'static>) -> Result<(), Refusal> {
    // The boot loader makes no format checks, and a hidden class has a new name in each run.
    let Some(earlier) = EARLIER.get().filter(|_| !class.loader.is_boot() && !class.is_hidden()) else {
        return verify::verify(&class.file(), hierarchy);
    };
    let hash = xxh3_128(&class.pool.bytes);
    let mut witness = Witness::new(hierarchy);
    if let Some(verdict) = earlier.get(&hash)
        && witness.confirms(verdict.transcript).is_some()
    {
        verdict.was_used.store(true, Relaxed);
        Counter::ClassesVerifiedEarlier.increment();
        return Ok(());
    }
    let missing = witness.missing;
    let mut witness = Witness { missing, ..Witness::new(hierarchy) };
    verify::verify(&class.file(), &mut witness)?;
    let mut new = NEW.lock().unwrap();
    if new.len() < MAX_NEW {
        new.push((hash, witness.notes.into_inner().transcript()));
    }
    Ok(())
}

/// The verdicts that this run leaves to the next.
pub struct Harvest(Vec<(u128, Vec<u8>)>);

impl Harvest {
    pub fn gather() -> Harvest {
        Harvest(std::mem::take(&mut NEW.lock().unwrap()))
    }

    pub fn is_worthwhile(&self) -> bool {
        self.0.len() >= WORTHWHILE
    }

    /// It takes no lock.
    pub fn encode(&self) -> Vec<u8> {
        let earlier = EARLIER.get().into_iter().flatten().map(|(&hash, verdict)| {
            (hash, (if verdict.was_used.load(Relaxed) { 0 } else { verdict.age + 1 }, verdict.transcript))
        });
        let new = self.0.iter().map(|(hash, transcript)| (*hash, (0, transcript.as_slice())));
        let all: FxHashMap<_, _> = earlier.filter(|(_, (age, _))| *age < MAX_AGE).chain(new).collect();
        let mut out = Encoder::default();
        out.list(all, |out, (hash, (age, transcript))| {
            out.bytes(&hash.to_le_bytes());
            out.number(age);
            out.bytes(transcript);
        });
        out.finish()
    }
}

/// A call of [`Hierarchy`]. A class is named by its position among those that the answers have brought up.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Question {
    Load,
    Name,
    IsInterface,
    Superclass,
    IsProtectedElsewhere,
}

impl Question {
    const ALL: [Question; 5] = {
        use Question::*;
        [Load, Name, IsInterface, Superclass, IsProtectedElsewhere]
    };
}

/// Stands between the verifier and the hierarchy, and notes what is asked.
struct Witness<'a> {
    hierarchy: &'a mut dyn Hierarchy<'static>,
    notes: RefCell<Notes>,
    /// A class that has just failed to load. The verifier will ask for it too, and the loader must see one attempt.
    missing: Option<&'static [u8]>,
}

#[derive(Default)]
struct Notes {
    classes: Vec<ClassId>,
    lines: Vec<Vec<u8>>,
    seen: FxHashSet<u128>,
}

impl Notes {
    /// Zero stands for no class.
    fn number(&mut self, class: Option<ClassId>) -> u64 {
        let Some(class) = class else { return 0 };
        let position = self.classes.iter().position(|&known| known == class).unwrap_or_else(|| {
            self.classes.push(class);
            self.classes.len() - 1
        });
        position as u64 + 1
    }

    /// The number of lines, then the lines.
    fn transcript(self) -> Vec<u8> {
        let mut count = Encoder::default();
        count.size(self.lines.len());
        [count.finish(), self.lines.concat()].concat()
    }
}

impl<'a> Witness<'a> {
    fn new(hierarchy: &'a mut dyn Hierarchy<'static>) -> Self {
        let notes = Notes { classes: vec![hierarchy.this_class()], ..Notes::default() };
        Witness { hierarchy, notes: RefCell::new(notes), missing: None }
    }

    /// Asks the questions of a transcript again, up to the first that gets another answer.
    fn confirms(&mut self, transcript: &'static [u8]) -> Option<()> {
        let (mut from, notes) = (Decoder::new(transcript), self.notes.get_mut());
        for _ in 0..from.size()? {
            let question = Question::ALL.get(from.size()?)?;
            let class = *notes.classes.get(from.size()?.checked_sub(1)?)?;
            let (name, descriptor) = (from.bytes()?, from.bytes()?);
            let answer = match question {
                Question::Load => {
                    let loaded = self.hierarchy.load(name);
                    self.missing = loaded.is_none().then_some(name);
                    notes.number(Some(loaded?))
                }
                Question::Name => xxh3_64(self.hierarchy.name(class)),
                Question::IsInterface => self.hierarchy.is_interface(class).into(),
                Question::Superclass => notes.number(self.hierarchy.superclass(class)),
                Question::IsProtectedElsewhere => {
                    let member = Member { class: self.hierarchy.name(class), name, descriptor };
                    self.hierarchy.is_protected_elsewhere(class, member).into()
                }
            };
            (answer == from.number()?).then_some(())?;
        }
        Some(())
    }

    fn note(&self, question: Question, class: ClassId, texts: [&[u8]; 2], answer: impl FnOnce(&mut Notes) -> u64) {
        let (notes, mut line) = (&mut *self.notes.borrow_mut(), Encoder::default());
        line.size(question as usize);
        line.number(notes.number(Some(class)));
        texts.iter().for_each(|text| line.bytes(text));
        line.number(answer(notes));
        let line = line.finish();
        if notes.seen.insert(xxh3_128(&line)) {
            notes.lines.push(line);
        }
    }
}

impl Hierarchy<'static> for Witness<'_> {
    fn this_class(&self) -> ClassId {
        self.hierarchy.this_class()
    }

    fn is_hidden(&self) -> bool {
        self.hierarchy.is_hidden()
    }

    fn load(&mut self, name: &[u8]) -> Option<ClassId> {
        let has_failed = self.missing.take_if(|missing| *missing == name).is_some();
        let loaded = if has_failed { None } else { self.hierarchy.load(name) };
        self.note(Question::Load, self.this_class(), [name, b""], |notes| notes.number(loaded));
        loaded
    }

    fn name(&self, class: ClassId) -> &'static [u8] {
        let name = self.hierarchy.name(class);
        self.note(Question::Name, class, NO_TEXT, |_| xxh3_64(name));
        name
    }

    fn is_interface(&self, class: ClassId) -> bool {
        let is_interface = self.hierarchy.is_interface(class);
        self.note(Question::IsInterface, class, NO_TEXT, |_| is_interface.into());
        is_interface
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        let superclass = self.hierarchy.superclass(class);
        self.note(Question::Superclass, class, NO_TEXT, |notes| notes.number(superclass));
        superclass
    }

    fn is_protected_elsewhere(&self, class: ClassId, member: Member) -> bool {
        let is_protected = self.hierarchy.is_protected_elsewhere(class, member);
        self.note(Question::IsProtectedElsewhere, class, [member.name, member.descriptor], |_| is_protected.into());
        is_protected
    }
}
