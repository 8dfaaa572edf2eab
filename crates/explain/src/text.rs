//! Names, numbers and foreign text, as people should see them.

use calix_runtime::MethodRef;

const TAB_WIDTH: usize = 4;

/// `java.util.HashMap::get`, which `--method` takes too.
pub fn qualified_name(method: MethodRef) -> String {
    format!("{}::{}", method.holder, method.name)
}

/// With a capital and a full stop.
pub fn sentence(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

pub fn times(count: u64) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        3 => "three times".to_owned(),
        _ => counted(count, "time"),
    }
}

/// `1 call`, `12,000 calls`
pub fn counted(count: u64, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
}

pub fn percent(part: u32, whole: u32) -> String {
    match f64::from(part) * 100.0 / f64::from(whole.max(1)) {
        share if part > 0 && share < 1.0 => "<1%".to_owned(),
        share => format!("{share:.0}%"),
    }
}

/// One line of text that cannot move the cursor, change the colours or reorder what follows.
pub fn printable(text: &str) -> String {
    let (mut shown, mut column) = (String::with_capacity(text.len()), 0);
    for character in text.chars() {
        let before = shown.len();
        match character {
            '\t' => shown.extend(std::iter::repeat_n(' ', TAB_WIDTH - column % TAB_WIDTH)),
            '\0'..' ' | '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => shown.push(character),
        }
        column += shown[before..].chars().count();
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_stays_text() {
        assert_eq!(printable("\ta\tbé\t\x1b[2J\r\n\u{202e}"), r"    a   bé  \u001b[2J\u000d\u000a\u202e");
    }

    #[test]
    fn numbers_read_as_words() {
        assert_eq!([1, 3, 1_234_567].map(times), ["once", "three times", "1,234,567 times"]);
        assert_eq!([0, 1, 500].map(|part| percent(part, 1000)), ["0%", "<1%", "50%"]);
    }
}
