//! Version ranges, as `known` and `needs` write them.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Spec;

/// Comparisons joined by commas or spaces (and), and by `||` (or). A bare version means exactly that one.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String", description = "A version range, such as \"<1.9.0\" or \">=1.9.0, <1.9.6\".")]
pub struct Range {
    text: String,
    alternatives: Vec<VersionReq>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a version range; write one like \"<1.9.0\" or \">=1.9.0, <1.9.6\"")]
pub struct RangeError(String);

impl Range {
    /// A pre-release counts as its release, and a program without a version as newer than every release.
    pub fn contains(&self, spec: &Spec) -> bool {
        let version = spec.version().map_or(Version::new(u64::MAX, 0, 0), |v| Version::new(v.major, v.minor, v.patch));
        self.alternatives.iter().any(|requirement| requirement.matches(&version))
    }
}

/// Rewrites what people type into Cargo's dialect, where a bare version would mean "or compatible".
fn requirement(text: &str) -> Option<VersionReq> {
    let mut comparisons = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (operator, after) = rest.split_at(rest.find(|c| !"<>=~^".contains(c))?);
        let after = after.trim_start();
        let (version, after) = after.split_at(after.find([' ', ',']).unwrap_or(after.len()));
        let operator = if operator.is_empty() && version != "*" { "=" } else { operator };
        comparisons.push(format!("{operator}{}", version.strip_prefix('v').unwrap_or(version)));
        rest = after.trim_start_matches([' ', ',']);
    }
    comparisons.join(",").parse().ok()
}

impl FromStr for Range {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let alternatives = text.split("||").map(requirement).collect::<Option<_>>();
        Ok(Self { text: text.trim().into(), alternatives: alternatives.ok_or_else(|| RangeError(text.into()))? })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("<1.9.0", "v1.7.3", true)]
    #[case("<v1.9.0", "v1.9.0", false)]
    #[case("<1.9.0", "v1.9.0-rc.1", false)]
    #[case(">=1.9.0", "v1.9.0-rc.1", true)]
    #[case("1.9.0", "v1.9.6", false)]
    #[case("1.9", "v1.9.6", true)]
    #[case(">= 1.9.0 < 1.9.6", "v1.9.5", true)]
    #[case(">=1.9.0, <1.9.6", "v1.9.6", false)]
    #[case("<1.8.0 || >=1.10.0", "v1.10.3", true)]
    #[case("*", "v1.10.3", true)]
    #[case("<=2.9.6", "./flux", false)]
    #[case(">=2.9.0", "./flux", true)]
    #[case("<=2.9.6", "./flux@v2.9.4", true)]
    fn matches(#[case] range: &str, #[case] spec: &str, #[case] expected: bool) {
        assert_eq!(range.parse::<Range>().unwrap().contains(&spec.parse().unwrap()), expected);
    }

    #[rstest]
    fn refuses(#[values("", "<", "old", "=<1.9.0", "<1.9.0 ||")] text: &str) {
        assert!(text.parse::<Range>().is_err());
    }
}
