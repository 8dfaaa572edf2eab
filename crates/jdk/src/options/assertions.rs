//! `-ea`, `-da`, `-esa`, `-dsa` and their long forms.

/// Which classes check their assertions. Names have dots, and a later entry replaces an earlier one.
#[derive(Default)]
pub(crate) struct Assertions {
    pub(crate) classes: Vec<(String, bool)>,
    /// Each covers its subpackages. The unnamed package has the empty name.
    pub(crate) packages: Vec<(String, bool)>,
    pub(crate) by_default: bool,
    in_system_classes: bool,
}

impl Assertions {
    /// Returns whether `option` is about assertions.
    pub(super) fn apply(&mut self, option: &str) -> bool {
        let (switch, target) = option.split_once(':').unwrap_or((option, ""));
        let enabled = switch.starts_with("-e");
        match switch {
            "-esa" | "-dsa" | "-enablesystemassertions" | "-disablesystemassertions" if switch == option => {
                self.in_system_classes = enabled;
            }
            "-ea" | "-da" | "-enableassertions" | "-disableassertions" => match target.strip_suffix("...") {
                Some(package) => self.packages.push((package.to_owned(), enabled)),
                None if target.is_empty() => self.by_default = enabled,
                None => self.classes.push((target.to_owned(), enabled)),
            },
            _ => return false,
        }
        true
    }

    /// Whether some class of the boot loader may check its assertions.
    pub(crate) fn may_reach_jdk(&self) -> bool {
        let mut enabled = self.classes.iter().chain(&self.packages).filter(|(_, is_enabled)| *is_enabled);
        let is_of_jdk = |name: &str| matches!(name.split('.').next(), Some("java" | "javax" | "jdk" | "sun"));
        self.in_system_classes || enabled.any(|(name, _)| is_of_jdk(name))
    }

    /// The most specific entry decides.
    pub(crate) fn are_enabled(&self, class: &str, is_system_class: bool) -> bool {
        let find = |entries: &[(String, bool)], name: &str| entries.iter().rfind(|e| e.0 == name).map(|e| e.1);
        let innermost = class.rsplit_once('.').map_or("", |(package, _)| package);
        let mut packages = std::iter::successors(Some(innermost), |package| Some(package.rsplit_once('.')?.0));
        find(&self.classes, class)
            .or_else(|| packages.find_map(|package| find(&self.packages, package)))
            .unwrap_or(if is_system_class { self.in_system_classes } else { self.by_default })
    }
}
