//! `comes-to-rest`: while nothing changes, Flux must not reconcile sooner than an interval or a backoff asks.

use std::collections::BTreeMap;

use crate::flux::settling::Restlessness;
use crate::model::history::{Cause, ControllerChange, Event, Failure, Harm, History};
use crate::model::text::count;

/// What woke an owner during its last reconcile can rightly cause one more, and that another through a dependency.
const TOO_MANY: usize = 3;

pub fn judge(history: &History) -> Option<Failure> {
    let (mut restlessness, mut restless) = (Restlessness::default(), BTreeMap::new());
    history.replay(|moment| {
        restlessness.follow(moment.index, &history.entries[moment.index], moment.previous_version());
        for (id, streak) in restlessness.streaks(TOO_MANY) {
            restless.entry(id.clone()).or_insert_with(|| streak.to_vec());
        }
    });
    let words = || "reconciled again and again, though no change, interval or backoff asked for that".to_owned();
    let harms = restless.keys().map(|id| (Harm::new(id.clone(), None, Cause::Restless), words()));
    let evidence = || restless.values().flatten().copied().collect();
    Failure::of(harms, |harmed| format!("Flux does not leave {} alone", count(harmed, "object")), evidence)
}

/// Whether the run was given up because the lab could not settle.
pub fn never_rested(history: &History) -> bool {
    let is_the_end =
        |event: &Event| matches!(event, Event::Controller { change: ControllerChange::NeverRested { .. }, .. });
    history.events().any(|(_, event)| is_the_end(event))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::{Actor, Verb};

    fn fail(story: &mut Story) -> &mut Story {
        story.set(&kustomization_id("apps"), json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}))
    }

    /// Each event of a story takes a second.
    #[rstest]
    #[case::at_once("1h", 4, |it: &mut Story| _ = it.finish("apps", &[]), true)]
    #[case::only_a_few_times("1h", 3, |it: &mut Story| _ = it.finish("apps", &[]), false)]
    #[case::at_its_interval("1m", 9, |it: &mut Story| _ = it.finish("apps", &[]).pause(60), false)]
    #[case::well_before_its_interval("1h", 9, |it: &mut Story| _ = it.finish("apps", &[]).pause(60), true)]
    #[case::after_a_backoff("1h", 9, |it: &mut Story| _ = fail(it), false)]
    #[case::for_a_new_spec("1h", 9, |it: &mut Story| _ = it.finish("apps", &[]).kustomization("apps", json!({})), false)]
    #[case::after_a_person_s_write("1h", 9, |it: &mut Story| _ = it.finish("apps", &[]).write(Actor::Admin, Verb::Patch, &map("a"), json!({})), false)]
    #[case::after_its_own_write("1h", 9, |it: &mut Story| _ = it.apply("apps", &map("a"), json!({})).finish("apps", &[]), true)]
    fn a_reconcile_needs_a_reason(
        #[case] interval: &str,
        #[case] times: usize,
        #[case] ending: fn(&mut Story),
        #[case] fails: bool,
    ) {
        let mut story = Story::default();
        story.kustomization("apps", json!({"interval": interval}));
        for _ in 0..times {
            ending(story.attempt("apps", "1", None));
        }
        assert_eq!(judge(&story.history).is_some(), fails);
    }

    #[rstest]
    #[case("--concurrent=4", true)]
    #[case("--min-retry-delay=10ms", false)]
    fn a_failure_is_not_tried_again_before_its_backoff(#[case] flag: &str, #[case] fails: bool) {
        let mut story = Story::default();
        story.start(flag).kustomization("apps", json!({"interval": "1h"}));
        for _ in 0..9 {
            fail(story.attempt("apps", "1", None));
        }
        story.history.entries.iter_mut().for_each(|entry| entry.at /= 100.0);
        assert_eq!(judge(&story.history).is_some(), fails);
    }
}
