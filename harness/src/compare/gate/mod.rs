//! Decides whether a candidate may ship, from the runs of it and of a baseline.

mod trial;
mod waiver;

use std::collections::BTreeSet;

use serde::Serialize;

pub use self::trial::{Repeats, run_pairs};
pub use self::waiver::Waiver;
use crate::model::verdict::{Exit, Outcome};
use crate::results::RunResult;

/// The runs of one scenario in one setting. Neither side is empty.
pub struct Pair {
    pub baseline: Vec<RunResult>,
    pub candidate: Vec<RunResult>,
}

/// One thing that the gate has to say about a pair.
#[derive(Debug, Serialize)]
pub struct Difference {
    pub kind: DifferenceKind,
    pub scenario: String,
    /// The candidate's versions and backend.
    pub setting: String,
    pub check: Option<String>,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DifferenceKind {
    Fixed,
    /// Only the candidate could run it.
    Uncompared,
    Waived,
    Flaky,
    /// An error on either side, or a skip on the candidate alone.
    NoVerdict,
    Regression,
}

impl Pair {
    /// Whether both sides have verdicts, and these disagree.
    fn needs_rerun(&self) -> bool {
        let failed = |run: &RunResult| run.failed.iter().cloned().collect::<BTreeSet<_>>();
        self.is_compared() && self.runs().any(|run| failed(run) != failed(&self.baseline[0]))
    }

    fn is_compared(&self) -> bool {
        self.runs().all(RunResult::has_verdict)
    }

    fn runs(&self) -> impl Iterator<Item = &RunResult> {
        self.baseline.iter().chain(&self.candidate)
    }

    fn differences(&self, waivers: &[Waiver]) -> Vec<Difference> {
        let (baseline, candidate) = (&self.baseline[0], &self.candidate[0]);
        let difference = |kind, check: Option<&String>, detail| Difference {
            kind,
            scenario: candidate.scenario.clone(),
            setting: candidate.setting(),
            check: check.cloned(),
            detail,
        };
        let whole = |kind, what: &str, run: &RunResult| {
            vec![difference(kind, None, format!("{what}: {}", run.short_message()))]
        };
        if let Some(run) = self.runs().find(|run| run.outcome == Outcome::Error) {
            return whole(DifferenceKind::NoVerdict, &format!("error with {}", run.setting()), run);
        }
        match (baseline.has_verdict(), candidate.has_verdict()) {
            (true, false) => return whole(DifferenceKind::NoVerdict, "skipped on the candidate", candidate),
            (false, true) => return whole(DifferenceKind::Uncompared, "skipped on the baseline", baseline),
            _ => {}
        }
        let of_check = |check: &String| {
            let tally = |runs: &[RunResult]| (runs.iter().filter(|run| run.failed.contains(check)).count(), runs.len());
            let ((before, of_before), (after, of_after)) = (tally(&self.baseline), tally(&self.candidate));
            let counts = format!("failed {before}/{of_before} on the baseline and {after}/{of_after} on the candidate");
            let (kind, detail) = match waivers.iter().find(|waiver| waiver.covers(candidate, check)) {
                _ if before == of_before && after == of_after => return None,
                _ if before == of_before && after == 0 => (DifferenceKind::Fixed, counts),
                _ if before > 0 || after < of_after => (DifferenceKind::Flaky, counts),
                Some(waiver) => (DifferenceKind::Waived, waiver.reason.to_string()),
                None => (DifferenceKind::Regression, counts),
            };
            Some(difference(kind, Some(check), detail))
        };
        self.runs().flat_map(|run| &run.failed).collect::<BTreeSet<_>>().into_iter().filter_map(of_check).collect()
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// How many pairs had a verdict on both sides.
    pub compared: usize,
    /// The gravest last.
    pub differences: Vec<Difference>,
    pub unused_waivers: Vec<Waiver>,
}

impl Decision {
    pub fn of(pairs: &[Pair], waivers: &[Waiver]) -> Self {
        let mut differences: Vec<_> = pairs.iter().flat_map(|pair| pair.differences(waivers)).collect();
        differences.sort_by_key(|difference| difference.kind);
        let is_used = |waiver: &Waiver| {
            let waives = |it: &Difference| it.scenario == waiver.scenario && it.check.as_ref() == Some(&waiver.check);
            differences.iter().any(|it| it.kind == DifferenceKind::Waived && waives(it))
        };
        let unused_waivers = waivers.iter().filter(|waiver| !is_used(waiver)).cloned().collect();
        Self { compared: pairs.iter().filter(|pair| pair.is_compared()).count(), differences, unused_waivers }
    }

    pub fn exit(&self) -> Exit {
        match self.differences.last().map(|difference| difference.kind) {
            Some(DifferenceKind::Regression) => Exit::Failure,
            Some(DifferenceKind::Flaky | DifferenceKind::NoVerdict) => Exit::NoVerdict,
            _ if self.compared == 0 => Exit::NoVerdict,
            _ => Exit::Success,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// A word for each run: `ok`, `skip`, `error`, or the failed checks joined by `+`.
    fn pair(baseline: &str, candidate: &str) -> Pair {
        let run = |word: &str| match (word, RunResult::example("a", "v1.10.3", &[])) {
            ("ok", passed) => passed,
            ("skip", run) => run.without_verdict(Outcome::Skip, "needs more".into()),
            ("error", run) => run.without_verdict(Outcome::Error, "timed out".into()),
            _ => RunResult::example("a", "v1.10.3", &word.split('+').collect::<Vec<_>>()),
        };
        Pair { baseline: baseline.split(' ').map(run).collect(), candidate: candidate.split(' ').map(run).collect() }
    }

    fn kinds(decision: &Decision) -> Vec<DifferenceKind> {
        decision.differences.iter().map(|difference| difference.kind).collect()
    }

    #[rstest]
    #[case("x", "x", &[], Exit::Success)]
    #[case("ok ok", "x x", &[DifferenceKind::Regression], Exit::Failure)]
    #[case("x x", "ok ok", &[DifferenceKind::Fixed], Exit::Success)]
    #[case("x x", "y y", &[DifferenceKind::Fixed, DifferenceKind::Regression], Exit::Failure)]
    #[case("ok ok", "x ok", &[DifferenceKind::Flaky], Exit::NoVerdict)]
    #[case("ok x", "x x", &[DifferenceKind::Flaky], Exit::NoVerdict)]
    #[case("ok ok", "x+y x", &[DifferenceKind::Flaky, DifferenceKind::Regression], Exit::Failure)]
    #[case("ok ok", "x error", &[DifferenceKind::NoVerdict], Exit::NoVerdict)]
    #[case("error", "ok", &[DifferenceKind::NoVerdict], Exit::NoVerdict)]
    #[case("ok", "skip", &[DifferenceKind::NoVerdict], Exit::NoVerdict)]
    #[case("skip", "x", &[DifferenceKind::Uncompared], Exit::Success)]
    #[case("skip", "skip", &[], Exit::Success)]
    fn decides(
        #[case] baseline: &str,
        #[case] candidate: &str,
        #[case] expected: &[DifferenceKind],
        #[case] exit: Exit,
    ) {
        let decision = Decision::of(&[pair("ok", "ok"), pair(baseline, candidate)], &[]);
        assert_eq!((kinds(&decision).as_slice(), decision.exit()), (expected, exit));
    }

    #[test]
    fn nothing_compared_is_not_green() {
        assert_eq!(Decision::of(&[pair("skip", "skip"), pair("skip", "ok")], &[]).exit(), Exit::NoVerdict);
    }

    #[rstest]
    #[case("scenario: a, check: x", DifferenceKind::Waived)]
    #[case("scenario: a, check: x, candidate: {kustomize: '~1.10'}", DifferenceKind::Waived)]
    #[case("scenario: a, check: x, candidate: {kustomize: '~1.9'}", DifferenceKind::Regression)]
    #[case("scenario: a, check: y", DifferenceKind::Regression)]
    #[case("scenario: b, check: x", DifferenceKind::Regression)]
    fn a_waiver_covers_only_what_it_names(#[case] fields: &str, #[case] expected: DifferenceKind) {
        let waiver = crate::model::yaml::parse(&format!("{{{fields}, reason: intended}}")).unwrap();
        let decision = Decision::of(&[pair("ok ok", "x x")], &[waiver]);
        assert_eq!(kinds(&decision), [expected]);
        assert_eq!(decision.unused_waivers.is_empty(), expected == DifferenceKind::Waived);
    }

    #[rstest]
    fn a_waiver_needs_a_reason(#[values("", ", reason: ' '")] reason: &str) {
        let error = crate::model::yaml::parse::<Waiver>(&format!("{{scenario: a, check: x{reason}}}")).unwrap_err();
        assert!(error.to_string().contains("reason"), "{error}");
    }
}
