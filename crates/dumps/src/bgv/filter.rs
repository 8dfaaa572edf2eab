//! The patterns of Graal's `MethodFilter` option.

use calix_classfile::MethodDescriptor;

/// A list of `[~][[package.]Class.]method[(Type;Type)]`, with commas between them and with `*` and `?` in the names.
pub struct MethodFilter<'a>(pub &'a str);

impl MethodFilter<'_> {
    /// `class` has dots in it. A method matches if no negated pattern does, and another does or there is no other.
    pub fn matches(&self, class: &str, method: &str, descriptor: MethodDescriptor<'_>) -> bool {
        let fits = |pattern: &str| {
            let (names, types) = pattern.split_once('(').map_or((pattern, None), |(names, rest)| (names, Some(rest)));
            let (holder, name) = names.rsplit_once('.').unwrap_or(("", names));
            class_fits(holder, class)
                && (name.is_empty() || glob(name, method))
                && types.is_none_or(|types| parameters_fit(types.trim_end_matches(')'), descriptor))
        };
        let patterns = || self.0.split(',').map(str::trim).filter(|pattern| !pattern.is_empty());
        let mut wanted = patterns().filter(|pattern| !pattern.starts_with('~')).peekable();
        (wanted.peek().is_none() || wanted.any(fits)) && !patterns().filter_map(|it| it.strip_prefix('~')).any(fits)
    }
}

/// A pattern without a package fits in any package, and in any outer class.
fn class_fits(pattern: &str, class: &str) -> bool {
    let mut tails = class.match_indices(['.', '$']).map(|(index, _)| &class[index + 1..]);
    pattern.is_empty() || glob(pattern, class) || !pattern.contains('.') && tails.any(|tail| glob(pattern, tail))
}

fn parameters_fit(patterns: &str, descriptor: MethodDescriptor<'_>) -> bool {
    let patterns: Vec<_> = if patterns.is_empty() { Vec::new() } else { patterns.split(';').collect() };
    patterns.len() == descriptor.parameters().count()
        && descriptor.parameters().zip(patterns).all(|(parameter, pattern)| class_fits(pattern, &parameter.to_string()))
}

fn glob(pattern: &str, text: &str) -> bool {
    let text: Vec<_> = text.chars().collect();
    // Whether the pattern so far fits the first `n` characters.
    let mut fits: Vec<_> = (0..=text.len()).map(|n| n == 0).collect();
    for wanted in pattern.chars() {
        if wanted == '*' {
            (1..fits.len()).for_each(|n| fits[n] |= fits[n - 1]);
        } else {
            (1..fits.len()).rev().for_each(|n| fits[n] = fits[n - 1] && (wanted == '?' || wanted == text[n - 1]));
            fits[0] = false;
        }
    }
    fits[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns() {
        let descriptor = MethodDescriptor::new(b"(I[Ljava/lang/String;)V").unwrap();
        let check = |patterns: &[&str], expected| {
            for pattern in patterns {
                assert_eq!(
                    MethodFilter(pattern).matches("a.b.Outer$Inner", "visit", descriptor),
                    expected,
                    "{pattern}"
                );
            }
        };
        check(&["", "*", "visit", "v?s*", "Inner.*", "Outer$Inner.visit", "a.b.*.*", "*Inner.", "x,visit", "~x"], true);
        check(&["visit(int;String[])", "visit(;*)", "*(int;java.lang.*)"], true);
        check(&["vis", "Outer.*", "nner.*", "b.Outer$Inner.*", "*,~Inner.*", "visit()", "visit(long;)", "("], false);
    }
}
