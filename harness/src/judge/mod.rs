//! Judges a history. Nothing here touches a cluster, so a saved history can be judged again.

pub mod behaviour;
pub mod declared;
pub mod deletions;
pub mod evidence;
mod invariants;
mod limits;
mod narrate;
mod reconciles;
pub mod redact;
mod writes;

use std::collections::BTreeMap;

pub use self::invariants::comes_to_rest::never_rested;
pub use self::invariants::invariants;
pub use self::limits::{blind_spot, notes};
pub use self::narrate::narrate;
use crate::model::format::ScenarioFormat;
use crate::model::history::{Event, Failure, FaultChange, Fires, History};

/// Every check that failed, by id: the scenario's own in order, then the invariants.
pub fn failures(history: &History, format: ScenarioFormat) -> Vec<(String, Failure)> {
    let expectations = history.events().filter_map(|(_, event)| match event {
        Event::Checked { id, failure, .. } => Some((id.clone(), failure.clone()?)),
        _ => None,
    });
    let forbidden = faults(history, Fires::Never).into_iter().filter_map(|(name, fired)| {
        let summary = "the fault fired, though it is declared `fires: never`".into();
        let requests = history.requests().filter(|(_, request)| request.fault.as_deref() == Some(name));
        let evidence = requests.map(|(index, _)| index).chain([fired?]).collect();
        Some((name.to_owned(), Failure { summary, evidence, ..Failure::default() }))
    });
    let is_whole = !never_rested(history);
    let invariants = invariants(format)
        .filter(|invariant| is_whole || invariant.is_of_progress)
        .filter_map(|invariant| Some((invariant.id.into(), (invariant.judge)(history)?)));
    let mut failures: Vec<_> = expectations.chain(forbidden).chain(invariants).collect();
    let failed: Vec<_> = failures.iter().map(|(id, _)| id.clone()).collect();
    for (id, _) in limits::failed_descriptions(history).filter(|(_, described)| !failed.contains(described)) {
        failures.retain(|(failed, _)| failed != id);
    }
    failures
}

pub fn has_crashed(history: &History) -> bool {
    invariants::no_crash::judge(history).is_some()
}

/// The required faults that never fired. With any, the run did not test what it set out to.
pub fn unfired_faults(history: &History) -> Vec<&str> {
    faults(history, Fires::Required).into_iter().filter(|(_, fired)| fired.is_none()).map(|(name, _)| name).collect()
}

/// The faults that were injected with this `fires`, and where each first fired.
fn faults(history: &History, wanted: Fires) -> BTreeMap<&str, Option<usize>> {
    let mut faults = BTreeMap::new();
    for (index, event) in history.events() {
        match event {
            Event::Fault { name, change: FaultChange::Injected { fires, .. } } if *fires == wanted => {
                faults.insert(name.as_str(), None);
            }
            Event::Fault { name, change: FaultChange::Fired } => {
                faults.entry(name.as_str()).and_modify(|first: &mut Option<usize>| *first = first.or(Some(index)));
            }
            _ => {}
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::ControllerChange;

    #[rstest]
    #[case(Fires::Required, true, false, false)]
    #[case(Fires::Required, false, true, false)]
    #[case(Fires::Optional, true, false, false)]
    #[case(Fires::Optional, false, false, false)]
    #[case(Fires::Never, true, false, true)]
    #[case(Fires::Never, false, false, false)]
    fn faults_fire_as_declared(#[case] fires: Fires, #[case] fired: bool, #[case] unfired: bool, #[case] fails: bool) {
        let mut story = Story::default();
        story.event(Event::Fault { name: "f".into(), change: FaultChange::Injected { what: String::new(), fires } });
        if fired {
            story.event(Event::Fault { name: "f".into(), change: FaultChange::Fired });
        }
        assert_eq!(unfired_faults(&story.history) == ["f"], unfired);
        assert_eq!(failures(&story.history, ScenarioFormat::One).iter().any(|(id, _)| id == "f"), fails);
    }

    #[rstest]
    #[case(true, &["how", "harm"], 0)]
    #[case(false, &[], 1)]
    fn a_description_is_required_only_while_its_bug_occurs(
        #[case] harmed: bool,
        #[case] expected: &[&str],
        #[case] noted: usize,
    ) {
        let mut story = Story::default();
        story.event(Event::Checked {
            id: "how".into(),
            failure: Some(Failure::default()),
            describes: Some("harm".into()),
        });
        story.event(Event::Checked { id: "harm".into(), failure: harmed.then(Failure::default), describes: None });
        let failed: Vec<_> = failures(&story.history, ScenarioFormat::One).into_iter().map(|(id, _)| id).collect();
        assert_eq!(failed, expected);
        assert_eq!(notes(&story.history, &failed).len(), noted);
    }

    #[rstest]
    #[case(ScenarioFormat::One, 0)]
    #[case(ScenarioFormat::Two, 1)]
    fn format_1_is_not_judged_by_newer_invariants(#[case] format: ScenarioFormat, #[case] failed: usize) {
        let mut story = Story::default();
        story.kustomization("apps", serde_json::json!({"suspend": true})).sync("apps", "1", &[map("a")]);
        assert_eq!(failures(&story.history, format).len(), failed);
    }

    #[test]
    fn a_forbidden_fault_s_evidence_is_its_own_requests() {
        let (mut story, fault) = (Story::default(), |change| Event::Fault { name: "f".into(), change });
        story.event(fault(FaultChange::Injected { what: String::new(), fires: Fires::Never }));
        story.disturb(&map("a"), "other").disturb(&map("a"), "f").event(fault(FaultChange::Fired));
        assert_eq!(failures(&story.history, ScenarioFormat::One)[0].1.evidence, [2, 3]);
    }

    #[test]
    fn a_panic_is_a_crash_and_a_start_is_not() {
        let mut story = Story::default();
        assert!(!has_crashed(&story.start("").history));
        assert!(has_crashed(&story.controller(ControllerChange::Panicked { message: String::new() }).history));
    }
}
