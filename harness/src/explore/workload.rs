//! A scenario that has been recorded without added faults, and so can judge runs with them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::case::Case;
use super::draft::Draft;
use super::end_state::{Deviation, EndState};
use super::fault::Fault;
use super::site::Survey;
use super::symptom::{Violation, violations};
use crate::judge::unfired_faults;
use crate::model::history::{Event, History};
use crate::run::{Player, Reuse};
use crate::scenario::step::Step;

/// A step under a fault may take this many times as long as the slowest step without.
const PATIENCE: u32 = 10;
/// It lets a reconcile with Flux's shortest timeout be seen to overrun that.
const LEAST_PATIENCE: Duration = Duration::from_secs(45);

pub struct Workload {
    pub player: Player,
    pub survey: Survey,
    draft: Draft,
    end: EndState,
    /// What differs between two runs without faults, such as generated values.
    noise: Vec<Deviation>,
    /// What fails without added faults.
    own_violations: Vec<Violation>,
    /// By the steps that Flux misses.
    late_ends: Mutex<HashMap<Vec<usize>, Arc<OnceCell<EndState>>>>,
}

/// What came of a run with added faults.
pub enum Reading {
    /// A fault never fired.
    NotReached,
    /// One case for each symptom, if there is any.
    Symptoms(Vec<Case>),
}

impl Workload {
    pub async fn record(mut player: Player) -> Result<Self> {
        let as_written = Draft::of(&player.plan.scenario)?;
        let first = as_written.play(&player, Reuse::Cluster).await?.history;
        player.timeout = (slowest_step(&first) * PATIENCE).max(LEAST_PATIENCE).min(player.timeout);
        let mut draft = as_written.clone().holding_retries();
        let second = match draft.play(&player, Reuse::Cluster).await {
            Ok(second) => second.history,
            // It cannot go on without Flux's retries.
            Err(_) => {
                draft = as_written;
                draft.play(&player, Reuse::Cluster).await?.history
            }
        };
        let end = EndState::of(&second);
        Ok(Self {
            survey: Survey::of(&second).shared_with(&Survey::of(&first)),
            noise: end.differences(&EndState::of(&first)),
            own_violations: [first, second].iter().flat_map(violations).collect(),
            late_ends: Mutex::default(),
            player,
            draft,
            end,
        })
    }

    pub fn name(&self) -> &str {
        &self.player.plan.scenario.name
    }

    /// A few words for the step at this position.
    pub fn step(&self, position: usize) -> String {
        let own = self.player.plan.scenario.steps.iter().filter(|(_, step)| !matches!(step, Step::Expect(_)));
        own.map(|(at, step)| format!("{} ({at})", step.summary())).nth(position).unwrap_or_default()
    }

    /// An error is a run without a verdict.
    pub async fn judge(&self, faults: &[Fault]) -> Result<Reading> {
        let draft = self.draft.with_faults(faults);
        let history = draft.play(&self.player, Reuse::Controllers).await?.history;
        if !unfired_faults(&history).is_empty() {
            return Ok(Reading::NotReached);
        }
        let is_new = |harm: &Violation| self.own_violations.iter().all(|own| own.symptom.check != harm.symptom.check);
        let broken = violations(&history).into_iter().filter(is_new);
        let mut cases: Vec<_> = broken.map(|harm| Case::of_harm(draft.clone(), harm)).collect();
        // Where an invariant breaks, the end state differs as a matter of course.
        if cases.is_empty() {
            let gravest = self.unexplained_differences(&history, &draft, faults).await?.into_iter().next();
            cases.extend(gravest.map(|difference| Case::of_difference(draft, &difference, &history)));
        }
        Ok(Reading::Symptoms(cases))
    }

    async fn unexplained_differences(
        &self,
        history: &History,
        draft: &Draft,
        faults: &[Fault],
    ) -> Result<Vec<Deviation>> {
        let end = EndState::of(history);
        if end.has_given_up() && !self.end.has_given_up() {
            return Ok(Vec::new());
        }
        let mut differences = self.end.differences(&end);
        let is_harmed_anyway = |it: &Deviation| self.own_violations.iter().any(|own| own.object == it.object);
        differences.retain(|difference| !self.noise.contains(difference) && !is_harmed_anyway(difference));
        if !differences.is_empty() {
            let late = self.late_ends.lock().entry(faults.iter().map(Fault::step).collect()).or_default().clone();
            let play = || async {
                anyhow::Ok(EndState::of(&draft.merely_late().play(&self.player, Reuse::Controllers).await?.history))
            };
            // If the workload cannot go on after a step that did nothing, that explains nothing.
            if let Ok(late) = late.get_or_try_init(play).await {
                let excuses = self.end.differences(late);
                differences.retain(|difference| !excuses.iter().any(|excuse| difference.follows_from(excuse)));
            }
        }
        Ok(differences)
    }
}

fn slowest_step(history: &History) -> Duration {
    let starts = history.entries.iter().filter(|entry| matches!(entry.event, Event::Step { .. }));
    let times: Vec<_> = starts.chain(history.entries.last()).map(|entry| entry.at).collect();
    Duration::from_secs_f64(times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max))
}
