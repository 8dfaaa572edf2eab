//! Applies `rules.txt`, which says what the bytecode of the JDK does not show.

use rustc_hash::FxHashMap;

use super::{Analysis, Cause, Class, ClassId, Fact, MemberId, Pattern};

#[derive(Default)]
pub struct Rules {
    always: Vec<Pattern>,
    fields: Vec<Pattern>,
    whole: Vec<Pattern>,
    /// What each `when` and `when-called` keeps. It is emptied when it has been applied.
    consequences: Vec<Vec<Pattern>>,
    /// What each `cut` does not follow.
    targets: Vec<Pattern>,
    about_methods: Vec<(Pattern, Effect)>,
    /// The indices of those of `about_methods` that match a class.
    by_class: FxHashMap<ClassId, Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Skip,
    Data,
    Cut { target: usize },
    When { is_called_by_application: bool, consequences: usize },
}

impl Rules {
    pub fn of_jdk() -> Rules {
        let mut rules = Rules::default();
        let lines = include_str!("rules.txt").lines().filter(|line| !line.starts_with('#'));
        let (mut verb, mut is_conditional) = ("", false);
        for word in lines.flat_map(str::split_whitespace) {
            if let Some(next) = word.strip_suffix(':') {
                if next.starts_with("when") {
                    rules.consequences.push(Vec::new());
                }
                (verb, is_conditional) = (next, next == "then");
                continue;
            }
            let (word, target) = word.split_once('>').filter(|_| verb == "cut").unwrap_or((word, ""));
            let (pattern, consequences) = (Pattern::new(word), rules.consequences.len().wrapping_sub(1));
            match verb {
                _ if is_conditional => rules.consequences[consequences].push(pattern),
                "keep" => rules.always.push(pattern),
                "fields" => rules.fields.push(pattern),
                "whole" => rules.whole.push(pattern),
                "skip" => rules.about_methods.push((pattern, Effect::Skip)),
                "data" => rules.about_methods.push((pattern, Effect::Data)),
                "cut" => {
                    rules.about_methods.push((pattern, Effect::Cut { target: rules.targets.len() }));
                    rules.targets.push(Pattern::new(target));
                }
                "when" | "when-called" => {
                    let effect = Effect::When { is_called_by_application: verb == "when-called", consequences };
                    rules.about_methods.push((pattern, effect));
                }
                _ => panic!("the rules have an unknown verb: {verb}"),
            }
        }
        rules
    }

    /// All that some rule keeps.
    #[cfg(test)]
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.consequences.iter().flatten().chain(&self.always)
    }

    fn effects(&mut self, class: &Class, method: MemberId) -> impl Iterator<Item = Effect> {
        let (rules, (name, _)) = (&self.about_methods, class.method_signature(method.index));
        let matching = || (0..rules.len()).filter(|&index| rules[index].0.matches_class(class.file.name)).collect();
        let of_class = self.by_class.entry(class.id).or_insert_with(matching).iter().map(|&index| &rules[index]);
        of_class.filter(move |(pattern, _)| pattern.matches_member(name)).map(|&(_, effect)| effect)
    }
}

impl<'p> Analysis<'p> {
    /// Starts from what the VM and its launcher call.
    pub fn add_vm(&mut self) {
        for pattern in std::mem::take(&mut self.rules.always) {
            self.keep(&pattern, Cause::Root("is needed by the VM"));
        }
        self.load_library(b"libjava.so");
    }

    pub(super) fn is_skipped(&mut self, method: MemberId) -> bool {
        self.rules.effects(self.program.holder(method), method).any(|effect| effect == Effect::Skip)
    }

    pub(super) fn has_only_data(&mut self, method: MemberId) -> bool {
        self.rules.effects(self.program.holder(method), method).any(|effect| effect == Effect::Data)
    }

    /// What the analysis does not follow from this method.
    pub(super) fn cuts(&mut self, method: MemberId) -> Vec<Pattern> {
        let effects: Vec<_> = self.rules.effects(self.program.holder(method), method).collect();
        let target =
            |effect| if let Effect::Cut { target } = effect { Some(&self.rules.targets[target]) } else { None };
        effects.into_iter().filter_map(target).cloned().collect()
    }

    pub(super) fn apply_method_rules(&mut self, method: MemberId, by_application: bool, fact: Fact) {
        for effect in self.rules.effects(self.program.holder(method), method).collect::<Vec<_>>() {
            if let Effect::When { is_called_by_application, consequences } = effect
                && is_called_by_application == by_application
            {
                for pattern in std::mem::take(&mut self.rules.consequences[consequences]) {
                    self.keep(&pattern, Cause::Because("is needed by", fact));
                }
            }
        }
    }

    pub(super) fn apply_field_rules(&mut self, class: &'p Class) {
        if self.rules.fields.iter().any(|pattern| pattern.matches_class(class.file.name)) {
            let cause = Cause::Because("may be read by the VM, and belongs to", Fact::Loaded(class.id));
            class.fields().for_each(|field| self.add(Fact::Accessed(field), cause));
        }
    }

    pub(super) fn apply_class_rules(&mut self, class: &'p Class) {
        if self.rules.whole.iter().any(|pattern| pattern.matches_class(class.file.name)) {
            let cause = Cause::Because("may be used by generated code, and belongs to", Fact::Initialized(class.id));
            self.reach_members(class, |_| true, cause);
        }
    }
}
