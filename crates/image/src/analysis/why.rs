//! `--why`: the chain of reasons from something reachable back to a root.

use calix_classfile::{MethodDescriptor, mutf8};

use super::{Analysis, Cause, Fact, MemberId, Pattern};

/// A pattern may match a whole package.
const MAX_CHAINS: usize = 10;

impl Analysis<'_> {
    /// `None` if nothing has that name.
    pub fn why(&self, pattern: &Pattern) -> Option<String> {
        let mut subjects: Vec<Vec<Fact>> = Vec::new();
        for class in pattern.classes(self.program).into_iter().filter_map(|id| self.program.class(id)) {
            if !pattern.names_members() {
                subjects.push([Fact::Instantiated, Fact::Initialized, Fact::Loaded].map(|fact| fact(class.id)).into());
                continue;
            }
            let methods = class.methods().filter(|it| pattern.matches_member(class.method_signature(it.index).0));
            subjects.extend(methods.map(|method| vec![Fact::Runs(method), Fact::Declared(method)]));
            let fields = class.fields().filter(|it| pattern.matches_member(class.field_signature(it.index).0));
            subjects.extend(fields.map(|field| vec![Fact::Accessed(field)]));
        }
        let strongest = |facts: &[Fact]| facts.iter().copied().find(|&fact| self.holds(fact));
        subjects.sort_by_key(|facts| strongest(facts).is_none());
        let explain = |facts: &Vec<Fact>| match strongest(facts) {
            Some(fact) => self.chain(fact),
            None => format!("{} is not reachable.\n", self.describe(facts[0])),
        };
        let mut text: String = subjects.iter().take(MAX_CHAINS).map(explain).collect();
        if let Some(rest @ 1..) = subjects.len().checked_sub(MAX_CHAINS) {
            text += &format!("{rest} more have that name.\n");
        }
        (!text.is_empty()).then_some(text)
    }

    fn chain(&self, mut fact: Fact) -> String {
        let mut text = self.describe(fact);
        let mut lead = "\n  ";
        loop {
            let (line, next) = match self.causes[&fact].1 {
                Cause::Root(reason) => return format!("{text}{lead}{reason}.\n"),
                // Another fact about the same thing.
                Cause::Because("", next) => {
                    fact = next;
                    continue;
                }
                Cause::Because(verb, next) => (format!("{verb} {}", self.describe(next)), next),
                Cause::Selected { call, instance } => {
                    let class = self.program.external_name(instance);
                    (format!("is what an instance of {class} runs for {}", self.describe(call)), call)
                }
            };
            text = text + lead + &line;
            (fact, lead) = (next, ",\n  which ");
        }
    }

    fn describe(&self, fact: Fact) -> String {
        match fact {
            Fact::Loaded(id) | Fact::Initialized(id) | Fact::Instantiated(id) => self.program.external_name(id),
            Fact::Runs(method) | Fact::Declared(method) | Fact::Dispatched(_, method) => self.describe_method(method),
            Fact::Accessed(field) => {
                let (name, _) = self.program.holder(field).field_signature(field.index);
                format!("{}::{}", self.program.external_name(field.class), mutf8::to_str(name))
            }
        }
    }

    pub fn describe_method(&self, method: MemberId) -> String {
        let (name, descriptor) = self.program.holder(method).method_signature(method.index);
        let class = self.program.external_name(method.class);
        let parameters = MethodDescriptor::new(descriptor).into_iter().flat_map(MethodDescriptor::parameters);
        let simple = |name: String| name.rsplit('.').next().unwrap_or_default().to_owned();
        let parameters = parameters.map(|it| simple(it.to_string())).collect::<Vec<_>>().join(", ");
        match name {
            b"<clinit>" => format!("the static initializer of {class}"),
            b"<init>" => format!("{class}::new({parameters})"),
            _ => format!("{class}::{}({parameters})", mutf8::to_str(name)),
        }
    }
}
