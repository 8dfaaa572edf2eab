//! The system properties with which Graal is asked for dumps of its graphs.

use calix_runtime::Flags;

use super::OptionError::{self, Invalid};

/// Any other property has no effect here.
pub(super) fn apply(flags: &mut Flags, key: &str, value: &str) -> Result<(), OptionError> {
    match key.strip_prefix("jdk.").unwrap_or(key) {
        "graal.Dump" => {
            let invalid = || Invalid(format!("Invalid dump level in -D{key}={value}"));
            flags.dump_graphs = is_dumping(value).ok_or_else(invalid)?;
        }
        "graal.MethodFilter" => flags.graph_dump_filter = value.to_owned(),
        "graal.DumpPath" => flags.graph_dump_folder = Some(value.into()),
        _ => {}
    }
    Ok(())
}

/// The value is a list of `scope[:level]` and `~scope`. The scopes are Graal's own, so only the levels count.
fn is_dumping(terms: &str) -> Option<bool> {
    let level = |term: &str| match term.split_once(':') {
        _ if term.starts_with('~') => Some(0),
        None | Some((_, "" | "basic" | "info" | "verbose")) => Some(1),
        Some((_, number)) => number.parse::<u32>().ok(),
    };
    terms.split(',').try_fold(false, |is_dumping, term| Some(level(term)? > 0 || is_dumping))
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_level_above_zero_dumps() {
        let values = ["", ":2", "*:verbose", "Inlining,:0", ":0", "~Inlining", ":x"];
        let expected = [Some(true), Some(true), Some(true), Some(true), Some(false), Some(false), None];
        assert_eq!(values.map(super::is_dumping), expected);
    }
}
