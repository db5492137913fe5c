//! A scenario that is suspected of showing a symptom, and the runs that put that to the test.

use std::collections::HashSet;

use futures::future::join_all;
use serde_json::json;

use super::draft::{Draft, Line, Role};
use super::end_state::Deviation;
use super::symptom::{Symptom, Violation, violations};
use crate::flux;
use crate::judge::{failures, unfired_faults};
use crate::model::format::ScenarioFormat;
use crate::model::history::{Event, History, Verb};
use crate::results::RunResult;
use crate::run::{Player, Recording, Reuse};

pub const CONFIRMATIONS: usize = 3;
/// Where timing may decide, three runs can all be lucky.
const CONFIRMATIONS_OF_A_RACE: usize = 30;

#[derive(Clone, Debug)]
pub struct Case {
    pub draft: Draft,
    pub symptom: Symptom,
    /// What should have held, as the start of a sentence.
    promise: &'static str,
    /// What the first run showed.
    detail: String,
}

impl Case {
    pub fn of_harm(draft: Draft, Violation { symptom, promise, detail, .. }: Violation) -> Self {
        Self { draft, symptom, promise, detail }
    }

    /// Flux gets two more rounds, since one Kustomization may have to repair what another undoes in the first.
    pub fn of_difference(mut draft: Draft, difference: &Deviation, history: &History) -> Self {
        let steps = [json!({"reconcileAll": {}}), json!({"reconcileAll": {}}), difference.expectation()];
        draft.lines.extend(steps.map(|step| Line { step, role: Role::Comparison }));
        let symptom = Symptom::of_end_state(difference.check(), &difference.object, history);
        Self { draft, symptom, promise: difference.promise(), detail: difference.object.to_string() }
    }

    #[must_use]
    pub fn with(&self, draft: Draft) -> Self {
        Self { draft, symptom: self.symptom.clone(), promise: self.promise, detail: self.detail.clone() }
    }

    pub fn suspicion(&self) -> String {
        format!("it failed {}: {}", self.symptom.check, self.detail)
    }

    pub fn title(&self) -> String {
        format!("{} when {}", self.promise, self.draft.faults().join(", and "))
    }

    /// One of the runs, if every one of them shows the symptom. Each has new controllers.
    pub async fn confirm(&self, player: &Player) -> Option<RunResult> {
        let mut runs = Vec::new();
        while runs.len() < self.confirmations(&runs) {
            let round = join_all((0..CONFIRMATIONS).map(|_| self.reproduce(player, Reuse::Cluster))).await;
            runs.extend(round.into_iter().collect::<Option<Vec<_>>>()?);
        }
        player.result(self.draft.scenario(&self.title()).ok()?, runs.first()?).ok()
    }

    /// After a bare hold the next reconcile follows at once, and races its own cache.
    fn confirmations(&self, runs: &[Recording]) -> usize {
        let is_a_race = self.draft.has_a_bare_hold() || runs.iter().any(|run| reconciles_overlap(&run.history));
        if is_a_race { CONFIRMATIONS_OF_A_RACE } else { CONFIRMATIONS }
    }

    /// The run, if it shows the symptom.
    pub async fn reproduce(&self, player: &Player, reuse: Reuse) -> Option<Recording> {
        let recording = play(&self.draft, player, reuse).await?;
        let shows_it = if self.compares() {
            self.fails(&recording.history)
        } else {
            violations(&recording.history).iter().any(|harm| harm.symptom == self.symptom)
        };
        shows_it.then_some(recording)
    }

    /// Whether the check holds without the faults, and a difference is not just that of a Flux that is late.
    pub async fn needs_its_faults(&self, player: &Player) -> bool {
        let (sound, late) = (self.draft.without_faults(), self.draft.merely_late());
        let fails = async |draft| Some(self.fails(&play(draft, player, Reuse::Controllers).await?.history));
        let (sound, late) = tokio::join!(fails(&sound), async { self.compares() && fails(&late).await == Some(true) });
        sound == Some(false) && !late
    }

    fn compares(&self) -> bool {
        self.draft.lines.iter().any(|line| line.role == Role::Comparison)
    }

    fn fails(&self, history: &History) -> bool {
        failures(history, ScenarioFormat::NEWEST).iter().any(|(id, _)| id == self.symptom.check)
    }
}

/// `None` if `fluxquake run` would call it an error.
async fn play(draft: &Draft, player: &Player, reuse: Reuse) -> Option<Recording> {
    draft.play(player, reuse).await.ok().filter(|recording| unfired_faults(&recording.history).is_empty())
}

/// Whether two owners were at work before the lab next settled, as they are after a restart.
fn reconciles_overlap(history: &History) -> bool {
    let mut at_work = HashSet::new();
    history.events().any(|(_, event)| {
        match event {
            Event::Settled => at_work.clear(),
            Event::Request(it) if it.verb == Verb::Status && flux::applier(it.actor).is_some() => {
                at_work.extend([&it.object])
            }
            _ => {}
        }
        at_work.len() > 1
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::Story;
    use crate::model::history::Actor;

    #[test]
    fn reconciles_overlap_unless_a_rest_parts_them() {
        let (mut story, [a, b]) = (Story::default(), ["a", "b"].map(kustomization_id));
        story.request(Actor::Kustomize, Verb::Status, &a, 200).request(Actor::Kustomize, Verb::Status, &a, 200);
        story.event(Event::Settled).request(Actor::Kustomize, Verb::Status, &b, 200);
        assert!(!reconciles_overlap(&story.history));
        assert!(reconciles_overlap(&story.request(Actor::Kustomize, Verb::Status, &a, 200).history));
    }
}
