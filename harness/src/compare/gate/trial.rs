//! Chooses the gate's runs: the baseline, then the candidate, and both again where they differ.
//!
//! It goes in waves that grow, so that a candidate that is plainly broken is blocked before the whole baseline has run.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::fixes::Fixes;
use super::{Difference, Pair};
use crate::compare::Rounds;
use crate::model::backend::Backend;
use crate::model::text::sha256;
use crate::model::verdict::Exit;
use crate::results::{Part, Results, RunResult, Shard, Waiver};
use crate::run::PlannedRun;

const WAVE_GROWTH: usize = 4;
/// Thousands of things are compared, so chance has to be ruled out with this many times the reruns of a check.
const BEHAVIOUR_RERUNS: u32 = 3;
/// A candidate that hangs or crashes in this many scenarios will do so in most, and each of those takes long.
const ENOUGH_BREAKOFFS: usize = 3;
/// One step of the candidate may take this many times as long as the baseline's whole run.
const PATIENCE: f64 = 3.0;

pub struct Trial {
    /// How often each side runs from the start.
    pub repeat: NonZeroU32,
    /// How many more times both run if they differ.
    pub reruns: NonZeroU32,
    pub fail_fast: bool,
    pub shard: Shard,
    /// The most that a step of the candidate gets, if its limit is to follow from the baseline's time.
    pub longest_step: Option<Duration>,
    pub baseline_results: Option<PathBuf>,
    pub waivers: Vec<Waiver>,
    pub first_wave: usize,
}

/// A pair, and what its runs are made from.
struct Case {
    baseline: PlannedRun,
    candidate: PlannedRun,
    pair: Pair,
}

impl Trial {
    /// The two lists have the same scenarios in the same order. `before_reruns` is called each time there are any.
    pub async fn run(
        &self,
        rounds: &mut Rounds,
        [baseline, candidate]: [Vec<PlannedRun>; 2],
        before_reruns: impl Fn(),
    ) -> Result<Results> {
        let mut all =
            baseline.into_iter().zip(candidate).map(Case::new).unique_by(|it| it.pair.id.clone()).collect_vec();
        // The same programs cannot differ, as in a scenario without Helm when only helm-controller is new.
        if all.iter().any(Case::has_two_settings) {
            all.retain(|it| it.has_two_settings() || it.baseline.skip_reason().is_some());
        }
        let plan = all.iter().map(|it| (it.pair.id.clone(), it.baseline.scenario.digest.clone())).collect_vec();
        // Whole scenarios are dealt out, since two of their pairs may share a run.
        let names = self.shard.select(all.iter().map(|it| it.baseline.scenario.name.clone()).unique().collect());
        let mut cases = all.into_iter().filter(|it| names.contains(&it.baseline.scenario.name)).collect_vec();

        // A fix is then known by the time that it shows in other scenarios.
        cases.sort_by_cached_key(|case| (case.theme(), !case.has_a_known_bug()));

        let (mut size, mut confirmed, mut fixes) = (self.first_wave, HashSet::new(), Fixes::default());
        while cases.iter().any(Case::is_waiting) && !self.is_enough(cases.iter().map(|it| &it.pair), &fixes) {
            let (mut wave, others): (Vec<_>, Vec<_>) = cases.iter_mut().partition(|case| case.is_waiting());
            wave.truncate(size);
            self.run_baseline(rounds, &mut wave).await?;
            self.run_candidate(rounds, &mut wave, &fixes).await?;
            if wave.iter().any(|case| case.has_other_checks() || !case.causes(&self.waivers, &fixes).is_empty()) {
                before_reruns();
                let mut suspects =
                    wave.iter_mut().filter(|case| case.has_other_checks()).map(|case| &mut **case).collect_vec();
                rerun(rounds, &mut suspects, self.reruns.get() as usize).await?;
                fixes = Fixes::among(others.iter().chain(&wave).map(|case| &case.pair));
                self.confirm_behaviour(rounds, wave, &mut confirmed, &fixes).await?;
            }
            size = size.saturating_mul(WAVE_GROWTH);
        }

        let left_out = cases.iter().filter(|it| it.is_waiting()).count();
        let runs = cases.into_iter().filter(|it| !it.is_waiting()).flat_map(|it| it.pair.into_runs()).collect_vec();
        let part = Part { left_out, waivers: Some(self.waivers.clone()), ..Part::new(plan, self.shard, runs.len()) };
        Ok(Results::new(vec![part], runs))
    }

    async fn run_baseline(&self, rounds: &mut Rounds, wave: &mut [&mut Case]) -> Result<()> {
        let times = self.repeat.get() as usize;
        let lacking = wave.iter_mut().filter(|it| it.pair.baseline.is_empty()).collect_vec();
        let plan = |it: &Case| PlannedRun { earlier_results: self.baseline_results.clone(), ..it.baseline.clone() };
        let runs = rounds.run(lacking.iter().flat_map(|it| vec![plan(it); times]).collect()).await?;
        for (case, runs) in lacking.into_iter().zip(runs.chunks(times)) {
            case.pair.baseline = runs.into();
            case.candidate.timeout = self.longest_step.map(|longest| time_for_a_step(runs).min(longest));
        }
        Ok(())
    }

    /// Breaks off once it suspects enough to stop, so that the reruns can confirm that.
    async fn run_candidate(&self, rounds: &mut Rounds, wave: &mut [&mut Case], fixes: &Fixes) -> Result<()> {
        let times = self.repeat.get() as usize;
        let plans = wave.iter().flat_map(|it| vec![it.candidate.clone(); times]).collect();
        let mut suspects = Vec::new();
        let is_enough = |position: usize, run: &RunResult| {
            let pair = Pair { candidate: vec![run.clone()], ..wave[position / times].pair.clone() };
            suspects.extend(self.is_blocked_by(&pair, fixes).then_some(pair));
            self.is_enough(suspects.iter(), fixes)
        };
        let runs = rounds.run_until(plans, is_enough).await?;
        for (case, runs) in wave.iter_mut().zip(runs.chunks(times)) {
            case.pair.candidate.extend(runs.iter().flatten().cloned());
        }
        Ok(())
    }

    /// Runs both sides again for as long as they differ, until each cause is gone or is confirmed in some scenario.
    async fn confirm_behaviour(
        &self,
        rounds: &mut Rounds,
        mut wave: Vec<&mut Case>,
        confirmed: &mut HashSet<String>,
        fixes: &Fixes,
    ) -> Result<()> {
        let enough = (self.repeat.get() + BEHAVIOUR_RERUNS * self.reruns.get()) as usize;
        loop {
            for case in wave.iter().filter(|case| case.pair.candidate.len() >= enough) {
                confirmed.extend(case.causes(&self.waivers, fixes));
            }
            let is_open = |case: &Case| {
                let has_new_cause = !case.causes(&self.waivers, fixes).is_subset(confirmed);
                has_new_cause && case.pair.candidate.len() < enough
            };
            wave.retain(|case| is_open(case));
            let mut taken = HashSet::new();
            let brings_a_cause = |case: &&mut &mut Case| {
                let known = taken.len();
                taken.extend(&case.causes(&self.waivers, fixes) - confirmed);
                taken.len() > known
            };
            let mut suspects = wave.iter_mut().filter(brings_a_cause).map(|case| &mut **case).collect_vec();
            if suspects.is_empty() {
                return Ok(());
            }
            rerun(rounds, &mut suspects, 1).await?;
        }
    }

    fn is_enough<'p>(&self, pairs: impl Iterator<Item = &'p Pair>, fixes: &Fixes) -> bool {
        let blocking = pairs.filter(|pair| self.is_blocked_by(pair, fixes)).collect_vec();
        let breakoffs = blocking.iter().filter(|pair| pair.candidate[0].breakoff.is_some());
        (self.fail_fast && !blocking.is_empty()) || breakoffs.count() >= ENOUGH_BREAKOFFS
    }

    fn is_blocked_by(&self, pair: &Pair, fixes: &Fixes) -> bool {
        !pair.candidate.is_empty()
            && pair.differences(&self.waivers, fixes).iter().any(|it| it.kind.exit() == Exit::Failure)
    }
}

impl Case {
    fn new((baseline, candidate): (PlannedRun, PlannedRun)) -> Self {
        let id = format!("{:.16}", sha256(json!([baseline.key(), candidate.key()]).to_string()));
        let [baseline, candidate] = [baseline, candidate].map(|plan| PlannedRun { is_compared: true, ..plan });
        Self { baseline: PlannedRun { is_baseline: true, ..baseline }, candidate, pair: Pair { id, ..Pair::default() } }
    }

    fn has_two_settings(&self) -> bool {
        self.baseline.versions != self.candidate.versions
    }

    fn theme(&self) -> Option<String> {
        Some(self.baseline.scenario.name.rsplit_once('/')?.0.into())
    }

    fn has_a_known_bug(&self) -> bool {
        self.baseline.scenario.known_for(&self.baseline.versions).next().is_some()
    }

    fn is_waiting(&self) -> bool {
        self.pair.candidate.is_empty()
    }

    fn has_other_checks(&self) -> bool {
        let is_of_a_check = |difference: &Difference| difference.check.is_some() && difference.cause.is_none();
        !self.is_waiting() && self.pair.differences(&[], &Fixes::default()).iter().any(is_of_a_check)
    }

    /// Those of the changes of behaviour that would keep the candidate from shipping.
    fn causes(&self, waivers: &[Waiver], fixes: &Fixes) -> HashSet<String> {
        let differences = if self.is_waiting() { Vec::new() } else { self.pair.differences(waivers, fixes) };
        let blocking = differences.into_iter().filter(|difference| difference.kind.exit() != Exit::Success);
        blocking.filter_map(|difference| Some(format!("{} {}", difference.kind, difference.cause?))).collect()
    }
}

async fn rerun(rounds: &mut Rounds, cases: &mut [&mut Case], times: usize) -> Result<()> {
    let sides = cases.iter().flat_map(|case| [&case.baseline, &case.candidate]);
    let mut runs = rounds.run(sides.flat_map(|plan| vec![plan.clone(); times]).collect()).await?.into_iter();
    for Case { pair, .. } in cases.iter_mut().map(|case| &mut **case) {
        pair.baseline.extend(runs.by_ref().take(times));
        pair.candidate.extend(runs.by_ref().take(times));
    }
    Ok(())
}

fn time_for_a_step(baseline: &[RunResult]) -> Duration {
    let at_least = match baseline[0].backend {
        Backend::Embedded => 15.0,
        // A step there may have to load an image and start its pod.
        Backend::Kind => 60.0,
    };
    Duration::from_secs(baseline.iter().map(|run| run.seconds * PATIENCE).fold(at_least, f64::max) as u64)
}
