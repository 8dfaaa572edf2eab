//! Patterns of method names.

use std::fmt;
use std::str::FromStr;

use calix_runtime::MethodRef;
use calix_runtime::classes::loaded_classes;

use crate::text::qualified_name;

const MAX_SUGGESTIONS: usize = 5;

/// `Foo::bar` or `Foo.bar`, perhaps with a package and the start of a descriptor; or only a class, or only a method.
/// A `*` stands for any text.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    /// A class and a method. Without `::` there are several readings.
    readings: Vec<(String, String)>,
    descriptor: String,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let names = names.replace(['/', '$'], ".");
        let readings = match names.split_once("::").or_else(|| names.split_once('#')) {
            Some(reading) => vec![reading],
            None => {
                let splits = names.match_indices('.').map(|(dot, _)| (&names[..dot], &names[dot + 1..]));
                splits.chain([(&*names, "*"), ("*", &*names)]).collect()
            }
        };
        if readings.iter().any(|(class, method)| class.is_empty() || method.is_empty()) {
            return Err("expected a method, such as Foo::bar or 'Foo::*'".to_owned());
        }
        let readings = readings.into_iter().map(|(class, method)| (class.to_owned(), method.to_owned())).collect();
        // People write `bar()` for a method whatever it takes.
        let descriptor = if descriptor == "()" { String::new() } else { descriptor.replace('.', "/") };
        Ok(Self { text: text.to_owned(), readings, descriptor })
    }
}

impl Pattern {
    pub fn matches(&self, method: MethodRef) -> bool {
        self.matches_names(method.holder.name.as_bytes(), method.name.as_bytes(), method.descriptor.as_bytes())
    }

    /// Whether it matches the whole name of a guest function.
    pub fn names(&self, function: &str) -> bool {
        glob(self.text.as_bytes(), function.as_bytes())
    }

    /// The package and the enclosing classes may be left out.
    fn matches_names(&self, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        let starts = || (0..class.len()).filter(|&index| index == 0 || is_separator(class[index - 1]));
        descriptor.starts_with(self.descriptor.as_bytes())
            && self.readings.iter().any(|(class_glob, method_glob)| {
                glob(method_glob.as_bytes(), method)
                    && starts().any(|start| glob(class_glob.as_bytes(), &class[start..]))
            })
    }

    /// The methods of loaded classes that match.
    pub fn loaded_methods(&self) -> impl Iterator<Item = MethodRef> {
        all_methods().filter(|&method| self.matches(method))
    }

    /// The names of loaded methods that are most like this one.
    pub fn nearest_names(&self) -> Vec<String> {
        let (class, method) =
            self.readings.iter().rfind(|reading| reading.0 != "*" && reading.1 != "*").unwrap_or(&self.readings[0]);
        let last_part =
            |name: &str| name.rsplit(['.', '/', '$']).next().unwrap_or_default().replace('*', "").to_lowercase();
        let (class, method) = (last_part(class), last_part(method));
        let likeness = |candidate: MethodRef| {
            let (its_class, its_name) =
                (last_part(&candidate.holder.name.to_string()), last_part(&candidate.name.to_string()));
            let like = strsim::normalized_damerau_levenshtein;
            let score = match method.is_empty() {
                true => like(&class, &its_class).max(like(&class, &its_name)),
                false if class.is_empty() => like(&method, &its_name),
                false => (like(&class, &its_class) + like(&method, &its_name)) / 2.0,
            };
            if crate::hot::is_application(candidate) { score + 0.15 } else { score }
        };
        let visible = all_methods().filter(|&method| !crate::hot::is_hidden(method));
        let mut scored: Vec<_> = visible.map(|method| (likeness(method), method)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut names = Vec::new();
        for name in scored.into_iter().map(|(_, method)| qualified_name(method)) {
            if names.len() == MAX_SUGGESTIONS {
                break;
            } else if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub fn any_matches(patterns: &[Pattern], method: MethodRef) -> bool {
    patterns.iter().any(|pattern| pattern.matches(method))
}

pub fn any_names(patterns: &[Pattern], function: &str) -> bool {
    patterns.iter().any(|pattern| pattern.names(function))
}

fn all_methods() -> impl Iterator<Item = MethodRef> {
    loaded_classes().into_iter().flat_map(|class| class.methods.pointers())
}

fn is_separator(byte: u8) -> bool {
    byte == b'/' || byte == b'$'
}

/// A dot in the pattern stands for any separator.
fn glob(pattern: &[u8], text: &[u8]) -> bool {
    let is_like = |part: &[u8], text: &[u8]| {
        part.len() == text.len() && part.iter().zip(text).all(|(&a, &b)| a == b || a == b'.' && is_separator(b))
    };
    let mut parts = pattern.split(|&byte| byte == b'*');
    let first = parts.next().unwrap_or_default();
    let Some(last) = parts.next_back() else { return is_like(first, text) };
    let Some(middle) = text.len().checked_sub(last.len()).and_then(|end| text.get(first.len()..end)) else {
        return false;
    };
    is_like(first, &text[..first.len()])
        && is_like(last, &text[text.len() - last.len()..])
        && (parts.filter(|part| !part.is_empty()))
            .try_fold(middle, |rest, part| {
                rest.windows(part.len()).position(|window| is_like(part, window)).map(|at| &rest[at + part.len()..])
            })
            .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_name_a_method_in_many_ways() {
        let check = |text: &str| {
            let pattern: Pattern = text.parse().unwrap();
            pattern.matches_names(b"com/acme/Shop$Cart", b"lambda$total$0", b"(I)J")
        };
        let methods =
            "lambda$total$0 Cart::lambda$total$0 Cart.lambda$total$0 Cart#lambda* *total* Cart::*(I) Cart::*()";
        let classes = "Cart Shop$Cart Shop.Cart::* com.acme.* com/acme/Shop$Cart.* *Cart.* c*a*Cart::l*t*0 *::*";
        methods.split(' ').chain(classes.split(' ')).for_each(|text| assert!(check(text), "{text}"));
        for text in "art Shop Shop::* Cart::lambda Cart::*(J) org.* Cart*Cart::* total".split(' ') {
            assert!(!check(text), "{text}");
        }
        ["", "::", "Foo::", "::bar"].iter().for_each(|text| assert!(text.parse::<Pattern>().is_err(), "{text}"));
    }
}
