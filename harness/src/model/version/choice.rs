//! Versions as a matrix file names them: one by one, or by a rule over the published ones.

use semver::Version;
use serde::{Deserialize, Serialize};

use super::{Range, Spec};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "serde_json::Value")]
pub enum Choice {
    One(Spec),
    Published(Rule),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    Every(Range),
    /// The newest patch of each minor.
    NewestPatches(Range),
    Newest(Range),
}

/// An untagged enum would hide why neither form fits.
impl TryFrom<serde_json::Value> for Choice {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        let choice = if value.is_object() {
            serde_json::from_value(value).map(Self::Published)
        } else {
            serde_json::from_value(value).map(Self::One)
        };
        choice.map_err(|error| crate::model::complaint::about_json(&error))
    }
}

impl Rule {
    pub fn range(&self) -> &Range {
        let (Self::Every(range) | Self::NewestPatches(range) | Self::Newest(range)) = self;
        range
    }

    /// `published` is in ascending order, and so is the result.
    pub fn pick(&self, published: &[Version]) -> Vec<Version> {
        let is_within = |version: &&Version| self.range().contains(&Spec::Release((*version).clone()));
        let within: Vec<_> = published.iter().filter(is_within).cloned().collect();
        let competes = |a: &Version, b: &Version| match self {
            Self::Every(_) => false,
            Self::NewestPatches(_) => (a.major, a.minor) == (b.major, b.minor),
            Self::Newest(_) => true,
        };
        within.chunk_by(competes).filter_map(<[_]>::last).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("{newestPatches: '>=1.7.0'}", "1.7.3 1.9.6 1.10.3")]
    #[case("{newestPatches: '<1.9.6'}", "1.6.1 1.7.3 1.9.0")]
    #[case("{every: '~1.9'}", "1.9.0 1.9.6")]
    #[case("{newest: '*'}", "1.10.3")]
    #[case("{newest: '>=2.0.0'}", "")]
    fn a_rule_picks_from_the_published_versions(#[case] rule: &str, #[case] expected: &str) {
        let published = ["1.6.1", "1.7.3", "1.9.0", "1.9.6", "1.10.0", "1.10.3"].map(|text| text.parse().unwrap());
        let Choice::Published(rule) = crate::model::yaml::parse(rule).unwrap() else { panic!("not a rule") };
        assert_eq!(rule.pick(&published).iter().map(Version::to_string).collect::<Vec<_>>().join(" "), expected);
    }

    #[rstest]
    #[case("{latest: '*'}", "expected one of `every`, `newestPatches`, `newest`")]
    #[case("{every: soon}", "`soon` is not a version range")]
    #[case("v1.9", "`v1.9` is not a release")]
    fn a_bad_choice_says_why(#[case] text: &str, #[case] why: &str) {
        let error = crate::model::yaml::parse::<Choice>(text).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
