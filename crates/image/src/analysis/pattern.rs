//! How users and rules name classes and members: `a.B`, `a.B::member`, `a.B::new`, `a.*`.

use calix_classfile::mutf8;

use super::{Analysis, Cause, Class, ClassId, Fact, Program};

#[derive(Clone, Debug)]
pub struct Pattern {
    class: Vec<u8>,
    member: Option<Vec<u8>>,
}

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        let (class, member) = text.split_once("::").map_or((text, None), |(class, member)| (class, Some(member)));
        let member = member.map(|member| match member {
            "new" => "<init>",
            "static" => "<clinit>",
            other => other,
        });
        Pattern { class: mutf8::from_str(class).into(), member: member.map(|it| mutf8::from_str(it).into()) }
    }

    /// As [`new`](Self::new), but `a.B.member` names a member too if it names no class.
    pub fn of_user(text: &str, program: &Program) -> Pattern {
        let pattern = Pattern::new(text);
        match text.rsplit_once('.') {
            Some((class, member)) if pattern.member.is_none() && pattern.classes(program).is_empty() => {
                Pattern::new(&format!("{class}::{member}"))
            }
            _ => pattern,
        }
    }

    pub fn names_members(&self) -> bool {
        self.member.is_some()
    }

    pub fn matches_class(&self, name: &[u8]) -> bool {
        matches(&self.class, name)
    }

    /// A pattern for whole classes matches all members.
    pub fn matches_member(&self, name: &[u8]) -> bool {
        self.member.as_ref().is_none_or(|member| matches(member, name))
    }

    pub fn classes(&self, program: &Program) -> Vec<ClassId> {
        match program.named(&self.class) {
            Some(id) => vec![id],
            None => program.ids().filter(|&id| self.matches_class(program.name(id))).collect(),
        }
    }
}

impl<'p> Analysis<'p> {
    /// Takes all that matches as reachable, and returns whether anything did.
    pub fn keep(&mut self, pattern: &Pattern, cause: Cause) -> bool {
        let program = self.program;
        let classes = pattern.classes(program).into_iter().filter_map(|id| program.class(id));
        classes.filter(|class| self.keep_in(class, pattern, cause)).count() != 0
    }

    /// The same for the static initializers alone.
    pub fn keep_initializers(&mut self, pattern: &Pattern, cause: Cause) -> bool {
        let classes = if pattern.names_members() { Vec::new() } else { pattern.classes(self.program) };
        classes.iter().for_each(|&id| self.add(Fact::Initialized(id), cause));
        !classes.is_empty()
    }

    fn keep_in(&mut self, class: &'p Class, pattern: &Pattern, cause: Cause) -> bool {
        let is_matched =
            self.reach_members(class, |name| pattern.matches_member(name), cause) || !pattern.names_members();
        if is_matched {
            self.add(Fact::Initialized(class.id), cause);
        }
        is_matched
    }
}

/// `*` stands for any text. Dots, slashes and dollars are all alike, so that a name needs no quotes in a shell.
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let plain = |byte: u8| if matches!(byte, b'/' | b'$') { b'.' } else { byte };
    let (mut at, mut taken, mut last_star) = (0, 0, None);
    while taken < name.len() {
        match (pattern.get(at), last_star) {
            (Some(b'*'), _) => (at, last_star) = (at + 1, Some((at + 1, taken))),
            (Some(&byte), _) if plain(byte) == plain(name[taken]) => (at, taken) = (at + 1, taken + 1),
            (_, Some((after, start))) => (at, taken, last_star) = (after, start + 1, Some((after, start + 1))),
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}
