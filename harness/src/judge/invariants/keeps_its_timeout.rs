//! `keeps-its-timeout`: no stage of a reconcile may run far past `spec.timeout`, unless a fault holds it up.

use std::collections::BTreeMap;

use crate::flux::settling::Stopwatches;
use crate::model::history::{Cause, Failure, Harm, History};
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    let (mut stopwatches, mut overdue) = (Stopwatches::default(), BTreeMap::new());
    history.replay(|moment| {
        let entry = &history.entries[moment.index];
        for (id, watch) in stopwatches.overdue(entry.at) {
            overdue.insert(id.clone(), (watch.clone(), entry.at, moment.index));
        }
        stopwatches.follow(moment.index, entry, moment.previous_version());
    });
    let harms = overdue.iter().map(|(id, (watch, until, _))| {
        let (seconds, timeout) = (until - watch.since, humantime::format_duration(watch.timeout));
        (
            Harm::new(id.clone(), None, Cause::Overdue),
            format!("no progress for {seconds:.0}s, with a timeout of {timeout}"),
        )
    });
    let evidence = || overdue.values().flat_map(|(watch, _, last)| [watch.position, *last]).collect();
    Failure::of(harms, |harmed| format!("{} ran far past the timeout", count(harmed, "reconcile")), evidence)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::{Actor, ControllerChange, Event, FaultChange, Verb};

    fn fault(change: FaultChange) -> Event {
        Event::Fault { name: "hold".into(), change }
    }

    #[rstest]
    #[case::far_past(|it: &mut Story| _ = it.pause(60), true)]
    #[case::just_past(|it: &mut Story| _ = it.pause(41), false)]
    #[case::it_only_polls(|it: &mut Story| _ = it.pause(30).request(Actor::Kustomize, Verb::Get, &map("a"), 200).pause(30), true)]
    #[case::each_stage_is_in_time(|it: &mut Story| _ = it.pause(30).apply("apps", &map("a"), json!({})).pause(30), false)]
    #[case::another_makes_progress(|it: &mut Story| _ = it.pause(30).apply("other", &map("b"), json!({})).pause(30), true)]
    #[case::it_has_ended(|it: &mut Story| _ = it.finish("apps", &[]).pause(60), false)]
    #[case::it_ends_too_late(|it: &mut Story| _ = it.pause(60).finish("apps", &[]), true)]
    #[case::a_fault_holds_it(|it: &mut Story| _ = it.event(fault(FaultChange::Fired)).pause(60).event(fault(FaultChange::Lifted)), false)]
    #[case::and_is_lifted(|it: &mut Story| _ = it.event(fault(FaultChange::Fired)).event(fault(FaultChange::Lifted)).pause(60), true)]
    #[case::it_was_killed(|it: &mut Story| _ = it.controller(ControllerChange::Stopped { why: String::new() }).pause(60), false)]
    fn a_stage_has_to_end_at_the_timeout(#[case] tell: fn(&mut Story), #[case] fails: bool) {
        let mut story = Story::default();
        tell(story.kustomization("apps", json!({"timeout": "40s"})).attempt("apps", "1", None));
        assert_eq!(judge(&story.event(Event::Settled).history).is_some(), fails);
    }

    #[rstest]
    #[case::flux_raises_a_short_one(json!({"timeout": "1s"}), 30, false)]
    #[case::the_interval_stands_in(json!({"interval": "2m"}), 100, false)]
    #[case::less_half_a_minute(json!({"interval": "2m"}), 110, true)]
    fn the_timeout_is_the_one_that_flux_goes_by(
        #[case] spec: serde_json::Value,
        #[case] seconds: u32,
        #[case] fails: bool,
    ) {
        let mut story = Story::default();
        story.kustomization("apps", spec).attempt("apps", "1", None).pause(seconds).finish("apps", &[]);
        assert_eq!(judge(&story.history).is_some(), fails);
    }
}
