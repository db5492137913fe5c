//! The runs of one scenario on both sides, and how the two differ.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::behaviour::{Divergence, divergences};
use super::fixes::Fixes;
use crate::model::history::Location;
use crate::model::text::{count, some_of};
use crate::model::verdict::{Exit, Outcome};
use crate::results::{Breakoff, Comparison, RunResult, Side, Waiver};

/// Neither side is empty once it has been run.
#[derive(Clone, Debug, Default)]
pub struct Pair {
    pub id: String,
    pub baseline: Vec<RunResult>,
    pub candidate: Vec<RunResult>,
}

/// One thing that the gate has to say about a pair.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub kind: DifferenceKind,
    pub scenario: String,
    /// The candidate's versions and backend.
    pub setting: String,
    /// `timeout` and `crash` stand for a run that broke off.
    pub check: Option<String>,
    /// Once it is waived, the waiver's reason.
    pub detail: String,
    /// Its detail without the waiver.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    /// Those that only one side harms.
    pub objects: Vec<String>,
    /// The `known` entry that no longer holds after this fix.
    pub known_at: Option<Location>,
    pub pair: String,
    /// The other scenarios in which the same change of behaviour shows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_in: Vec<String>,
    /// What else differs in the scenario of this fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_changed: Vec<String>,
    /// Of a change of behaviour. It is the same wherever that shows.
    #[serde(skip)]
    pub cause: Option<String>,
    /// Of a change of behaviour: all of it, apart from the step at which it shows.
    #[serde(skip)]
    pub statement: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DifferenceKind {
    Fixed,
    /// A change of behaviour that comes with a fix in a related scenario.
    WithTheFix,
    /// Only the candidate could run it.
    Uncompared,
    Waived,
    Flaky,
    /// An error that is not shown to be the candidate's fault, or a skip on the candidate alone.
    NoVerdict,
    /// Something that a user can see differs in every run, and no check explains that.
    ChangedBehaviour,
    Regression,
}

impl DifferenceKind {
    pub fn exit(self) -> Exit {
        match self {
            Self::Fixed | Self::WithTheFix | Self::Uncompared | Self::Waived => Exit::Success,
            Self::Flaky | Self::NoVerdict => Exit::NoVerdict,
            Self::ChangedBehaviour | Self::Regression => Exit::Failure,
        }
    }
}

/// In how many runs of each side something happened, and out of how many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Tally {
    baseline: (usize, usize),
    candidate: (usize, usize),
}

impl Tally {
    /// `None` if it happened in every run.
    fn kind(self) -> Option<DifferenceKind> {
        let always = |(times, runs): (usize, usize)| times == runs;
        match (self.baseline, self.candidate) {
            (before, after) if always(before) && always(after) => None,
            (before, (0, _)) if always(before) => Some(DifferenceKind::Fixed),
            ((0, _), after) if always(after) => Some(DifferenceKind::Regression),
            _ => Some(DifferenceKind::Flaky),
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { baseline: (before, of_before), candidate: (after, of_after) } = self;
        write!(f, "{before}/{of_before} on the baseline and {after}/{of_after} on the candidate")
    }
}

impl Pair {
    /// From runs that say which pair and side they are of, in the order in which the pairs first appear.
    pub(super) fn all(runs: &[RunResult]) -> Vec<Self> {
        let pair = |id: &String| {
            let [baseline, candidate] = [Side::Baseline, Side::Candidate].map(|side| {
                let is_of_it = |it: &Comparison| it.pair == *id && it.side == side;
                runs.iter().filter(|run| run.comparison.as_ref().is_some_and(is_of_it)).cloned().collect_vec()
            });
            (!baseline.is_empty() && !candidate.is_empty()).then(|| Self { id: id.clone(), baseline, candidate })
        };
        runs.iter().filter_map(|run| Some(&run.comparison.as_ref()?.pair)).unique().filter_map(pair).collect()
    }

    /// Its runs, each of which says which pair and side it is of.
    pub(super) fn into_runs(self) -> impl Iterator<Item = RunResult> {
        let sides = [(Side::Baseline, self.baseline), (Side::Candidate, self.candidate)];
        let runs = sides.into_iter().flat_map(|(side, runs)| runs.into_iter().map(move |run| (side, run)));
        let in_turns = runs.sorted_by_key(|(_, run)| run.repetition);
        in_turns
            .map(move |(side, run)| RunResult { comparison: Some(Comparison { pair: self.id.clone(), side }), ..run })
    }

    pub fn is_compared(&self) -> bool {
        self.runs().all(RunResult::has_verdict)
    }

    /// Whether the candidate ended a generated workload sooner than the baseline did.
    pub fn is_cut_short(&self) -> bool {
        let reached = |runs: &[RunResult]| runs[0].states.as_ref().map_or(0, Vec::len);
        self.candidate[0].is_generated() && reached(&self.candidate) < reached(&self.baseline)
    }

    /// Empty unless all that differs in its checks is fixed.
    pub(super) fn changes_beside_a_fix(&self) -> Vec<Difference> {
        let of_checks = if self.is_compared() && !self.candidate.is_empty() { self.of_checks() } else { Vec::new() };
        if of_checks.is_empty() || of_checks.iter().any(|difference| difference.kind != DifferenceKind::Fixed) {
            return Vec::new();
        }
        self.of_behaviour().into_iter().filter(|change| change.kind == DifferenceKind::ChangedBehaviour).collect()
    }

    pub(super) fn differences(&self, waivers: &[Waiver], fixes: &Fixes) -> Vec<Difference> {
        let (baseline, candidate) = (&self.baseline[0], &self.candidate[0]);
        let error = |runs: &[RunResult]| {
            let run = runs.iter().find(|run| run.outcome == Outcome::Error)?;
            Some(self.whole(DifferenceKind::NoVerdict, &format!("error with {}", run.setting()), run))
        };
        let mut differences = match (error(&self.baseline), error(&self.candidate)) {
            (Some(error), _) => vec![error],
            (None, Some(error)) if !baseline.has_verdict() => vec![error],
            (None, Some(error)) => self.despite(error),
            (None, None) => match (baseline.has_verdict(), candidate.has_verdict()) {
                (true, false) => vec![self.whole(DifferenceKind::NoVerdict, "skipped on the candidate", candidate)],
                (false, true) => vec![self.whole(DifferenceKind::Uncompared, "skipped on the baseline", baseline)],
                _ => self.of_whole_runs(),
            },
        };
        for change in differences.iter_mut().filter(|difference| fixes.explain(difference)) {
            change.kind = DifferenceKind::WithTheFix;
        }
        for regression in differences.iter_mut().filter(|it| it.kind.exit() == Exit::Failure) {
            let check = regression.check.as_deref().unwrap_or_default();
            if let Some(waiver) = waivers.iter().find(|waiver| waiver.covers(candidate, check, &regression.detail)) {
                regression.waived = Some(std::mem::replace(&mut regression.detail, waiver.reason.to_string()));
                regression.kind = DifferenceKind::Waived;
            }
        }
        differences
    }

    /// Where a check differs, much else does as a matter of course. A fix passes, so there the rest is listed with it.
    fn of_whole_runs(&self) -> Vec<Difference> {
        let mut differences = self.of_checks();
        if differences.is_empty() {
            return self.of_behaviour();
        }
        // A run that fails in a new way may have stopped short of the old harm, so it is no evidence of a fix.
        if differences.iter().any(|difference| difference.kind == DifferenceKind::Regression) {
            differences.retain(|difference| difference.kind != DifferenceKind::Fixed);
        }
        differences[0].also_changed = self.changes_beside_a_fix().into_iter().map(|change| change.detail).collect();
        differences
    }

    /// What the candidate's runs show though some have no verdict. A check that they did not reach is not fixed.
    fn despite(&self, error: Difference) -> Vec<Difference> {
        // Without its fault the scenario is another one, in which its checks need not hold.
        if self.candidate.iter().any(|run| run.untested && run.breakoff != Some(Breakoff::Crash)) {
            return vec![error];
        }
        let mut differences = self.of_checks();
        differences.retain(|difference| difference.kind == DifferenceKind::Regression);
        let (first, tally) = (&self.candidate[0], self.tally(|run| run.breakoff.is_some()));
        let repeated = first.breakoff.filter(|_| tally.kind() == Some(DifferenceKind::Regression));
        differences.push(repeated.map_or(error, |breakoff| {
            let detail = format!("broke off {tally}: {}", first.short_message());
            self.difference(DifferenceKind::Regression, Some(&breakoff.to_string()), detail)
        }));
        differences
    }

    fn of_checks(&self) -> Vec<Difference> {
        let checks: BTreeSet<_> = self.runs().flat_map(|run| &run.failed).collect();
        checks.into_iter().flat_map(|check| self.of_check(check)).collect()
    }

    fn of_check(&self, check: &String) -> Vec<Difference> {
        let harmed: BTreeSet<_> = self.runs().flat_map(|run| run.harmed(check)).collect();
        let tally = self.tally(|run| run.failed.contains(check));
        if let Some(kind) = tally.kind() {
            let known_at = self.candidate[0].known_at.get(check).filter(|_| kind == DifferenceKind::Fixed).cloned();
            let objects = harmed.into_iter().cloned().collect();
            return vec![Difference {
                objects,
                known_at,
                ..self.difference(kind, Some(check), format!("failed {tally}"))
            }];
        }
        // It fails on both sides, so only its objects can differ.
        let tally_of = |object: &String| self.tally(|run| run.harmed(check).contains(object));
        let alike = harmed.into_iter().cloned().sorted_by_cached_key(tally_of).chunk_by(tally_of);
        let difference = |(tally, objects): (Tally, Vec<String>)| {
            let detail = format!("failed for {} {tally}: {}", count(objects.len(), "object"), some_of(&objects));
            Some(Difference { objects, ..self.difference(tally.kind()?, Some(check), detail) })
        };
        alike.into_iter().map(|(tally, objects)| (tally, objects.collect())).filter_map(difference).collect()
    }

    fn of_behaviour(&self) -> Vec<Difference> {
        let runs = self.candidate.len();
        let difference = |divergence: Divergence| {
            let (kind, detail) = if divergence.times == runs {
                (DifferenceKind::ChangedBehaviour, divergence.to_string())
            } else if divergence.aspect.lasts() && self.candidate[0].is_generated() {
                // Nothing races in a generated workload, so chance must not decide what it settles on.
                (DifferenceKind::Flaky, format!("{divergence}, but only in {} of {runs} runs", divergence.times))
            } else {
                return None;
            };
            Some(Difference {
                objects: vec![divergence.object.into()],
                cause: Some(divergence.cause()),
                statement: Some(divergence.statement()),
                ..self.difference(kind, Some(&divergence.aspect.check().into()), detail)
            })
        };
        divergences(&self.baseline, &self.candidate).into_iter().filter_map(difference).collect()
    }

    fn tally(&self, happened: impl Fn(&RunResult) -> bool) -> Tally {
        let of = |runs: &[RunResult]| (runs.iter().filter(|run| happened(run)).count(), runs.len());
        Tally { baseline: of(&self.baseline), candidate: of(&self.candidate) }
    }

    fn runs(&self) -> impl Iterator<Item = &RunResult> {
        self.baseline.iter().chain(&self.candidate)
    }

    /// One that is about no single check.
    fn whole(&self, kind: DifferenceKind, what: &str, run: &RunResult) -> Difference {
        self.difference(kind, None, format!("{what}: {}", run.short_message()))
    }

    fn difference(&self, kind: DifferenceKind, check: Option<&String>, detail: String) -> Difference {
        Difference {
            kind,
            scenario: self.candidate[0].scenario.clone(),
            setting: self.candidate[0].setting_beside(&self.baseline[0]),
            check: check.cloned(),
            detail,
            waived: None,
            objects: Vec::new(),
            known_at: None,
            pair: self.id.clone(),
            also_in: Vec::new(),
            also_changed: Vec::new(),
            cause: None,
            statement: None,
        }
    }
}
