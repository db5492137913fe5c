//! Outcomes, and the exit code that a set of them earns.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    Known,
    Skip,
    Fail,
    UnexpectedPass,
    #[default]
    Error,
}

impl Outcome {
    /// The outcome of a run that reached its end.
    pub fn of(failed: &[String], known: &[String]) -> Self {
        let (failed, known): (BTreeSet<_>, BTreeSet<_>) = (failed.iter().collect(), known.iter().collect());
        if !failed.is_subset(&known) {
            Self::Fail
        } else if failed != known {
            Self::UnexpectedPass
        } else if failed.is_empty() {
            Self::Pass
        } else {
            Self::Known
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Known => "known",
            Self::Skip => "skip",
            Self::Fail => "fail",
            Self::UnexpectedPass => "unexpected-pass",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// Flux did something that it should not.
    Failure = 1,
    NoVerdict = 2,
}

impl Exit {
    /// A failure outranks the lack of a verdict.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        if self == Self::Success || other == Self::Failure { other } else { self }
    }

    pub fn of(outcomes: impl IntoIterator<Item = Outcome>) -> Self {
        let seen: BTreeSet<_> = outcomes.into_iter().collect();
        if seen.contains(&Outcome::Fail) || seen.contains(&Outcome::UnexpectedPass) {
            Self::Failure
        } else if seen.contains(&Outcome::Error) || seen.iter().all(|outcome| *outcome == Outcome::Skip) {
            Self::NoVerdict
        } else {
            Self::Success
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Outcome::*;
    use super::*;

    #[rstest]
    #[case("", "", Pass)]
    #[case("a b", "b a", Known)]
    #[case("a", "", Fail)]
    #[case("a c", "a b", Fail)]
    #[case("a", "a b", UnexpectedPass)]
    #[case("", "a", UnexpectedPass)]
    fn outcome(#[case] failed: &str, #[case] known: &str, #[case] expected: Outcome) {
        let ids = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        assert_eq!(Outcome::of(&ids(failed), &ids(known)), expected);
    }

    #[rstest]
    #[case(&[Pass, Known, Skip], Exit::Success)]
    #[case(&[Pass, Error], Exit::NoVerdict)]
    #[case(&[Error, Fail], Exit::Failure)]
    #[case(&[Pass, UnexpectedPass], Exit::Failure)]
    #[case(&[Skip], Exit::NoVerdict)]
    #[case(&[], Exit::NoVerdict)]
    fn exit(#[case] outcomes: &[Outcome], #[case] expected: Exit) {
        assert_eq!(Exit::of(outcomes.iter().copied()), expected);
    }
}
