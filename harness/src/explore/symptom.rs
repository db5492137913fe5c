//! Describes harm without names and without its trigger, so that plans with one cause look alike.

use crate::flux::{self, Owner};
use crate::judge;
use crate::model::format::ScenarioFormat;
use crate::model::history::{self, Cause, Change, Event, History, Means};
use crate::model::object::ObjectId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    pub check: &'static str,
    /// `None` for a check of the end state.
    cause: Option<Cause>,
    /// How Flux deleted the object, and whether its own owner did.
    deletion: Option<(Means, bool)>,
    tracking: Tracking,
    /// The reason that Flux gave, if the reconcile that last wrote to the object ended as a failure.
    failure: Option<String>,
}

/// What the inventories made of the object that was harmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Tracking {
    Never,
    Tracked,
    Dropped,
    OwnerDeleted,
}

/// One way in which a run broke an invariant.
pub struct Violation {
    pub symptom: Symptom,
    pub promise: &'static str,
    pub object: ObjectId,
    pub detail: String,
}

impl Symptom {
    pub fn of_end_state(check: &'static str, object: &ObjectId, history: &History) -> Self {
        Self {
            check,
            cause: None,
            deletion: None,
            tracking: tracking(object, history),
            failure: failure(object, history),
        }
    }

    fn of_harm(check: &'static str, harm: &history::Harm, history: &History) -> Self {
        let deletion = harm.deleted.as_ref().map(|deleted| (deleted.means, deleted.by == harm.owner));
        Self { cause: Some(harm.cause), deletion, ..Self::of_end_state(check, &harm.object, history) }
    }
}

pub fn violations(history: &History) -> Vec<Violation> {
    let mut harms = Vec::new();
    for (id, failure) in judge::failures(history, ScenarioFormat::NEWEST) {
        let Some(invariant) = judge::invariants(ScenarioFormat::NEWEST).find(|invariant| invariant.id == id) else {
            continue;
        };
        for (harm, detail) in failure.objects.into_iter().zip(failure.details) {
            let symptom = Symptom::of_harm(invariant.id, &harm, history);
            harms.push(Violation { symptom, promise: invariant.promise, object: harm.object, detail });
        }
    }
    harms
}

fn tracking(object: &ObjectId, history: &History) -> Tracking {
    let mut last = Tracking::Never;
    let end = history.replay(|moment| {
        let Event::Object { change, object: after } = moment.event else { return };
        if Owner::find(&after.id(), moment.world).is_some_and(|before| before.tracked(moment.world).contains(object)) {
            last = if *change == Change::Deleted { Tracking::OwnerDeleted } else { Tracking::Dropped };
        }
    });
    if flux::owners(&end).any(|live| live.tracked(&end).contains(object)) { Tracking::Tracked } else { last }
}

fn failure(object: &ObjectId, history: &History) -> Option<String> {
    let mut writes = history.requests().filter(|(_, it)| flux::applier(it.actor).is_some() && it.verb.writes());
    let (written, _) = writes.rfind(|(_, request)| request.object == *object)?;
    let requests = history.requests().filter(|(index, it)| *index <= written && it.object == *object);
    let owner = requests.rev().find_map(|(_, request)| request.owner.as_ref())?;
    let later = history.changes().filter(|(index, _, after)| *index > written && after.id() == *owner);
    let ready = later.filter_map(|(.., owner)| owner.condition("Ready")).find(|ready| ready.status != "Unknown")?;
    (ready.status == "False").then(|| ready.reason.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    fn symptoms(story: &mut Story) -> Vec<Symptom> {
        violations(&story.history).into_iter().map(|harm| harm.symptom).collect()
    }

    fn never_recorded(owner: &str, name: &str) -> Vec<Symptom> {
        let mut story = Story::default();
        story.kustomization(owner, json!({"prune": true})).attempt(owner, "1", Some(&[map(name)]));
        symptoms(story.apply(owner, &map(name), json!({})).sync(owner, "2", &[]))
    }

    #[test]
    fn names_do_not_tell_symptoms_apart_and_what_the_inventory_did_does() {
        let dropped = symptoms(Story::synced(&[map("a")]).sync("apps", "2", &[]));
        assert_eq!(never_recorded("apps", "a"), never_recorded("infra", "b"));
        assert_eq!([never_recorded("apps", "a")[0].check, dropped[0].check], ["no-orphan"; 2]);
        assert_ne!(never_recorded("apps", "a"), dropped);
    }

    #[test]
    fn an_object_that_a_failed_reconcile_forgot_differs_from_one_whose_record_was_lost() {
        let mut story = Story::default();
        story.kustomization("apps", json!({"prune": true})).attempt("apps", "1", Some(&[map("a")]));
        let failed = json!({"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Failed"}]}});
        story.apply("apps", &map("a"), json!({})).set(&crate::flux::kustomize::kustomization_id("apps"), failed);
        assert_eq!(symptoms(story.sync("apps", "2", &[]))[0].failure.as_deref(), Some("Failed"));
        assert_eq!(never_recorded("apps", "a")[0].failure, None);
    }

    #[test]
    fn harm_to_its_own_object_differs_from_harm_to_another_s() {
        let deleted_from = |declarer: &str| {
            let mut story = Story::synced(&[map("a")]);
            story.kustomization("b", json!({})).sync("b", "1", &[]);
            let declared = |name: &str| Vec::from_iter((name == declarer).then(|| map("a")));
            story.declare("b", "2", Some(&declared("b"))).attempt("apps", "2", Some(&declared("apps")));
            symptoms(story.delete(Actor::Kustomize, &map("a")))[0].deletion
        };
        assert_eq!(["apps", "b"].map(deleted_from), [true, false].map(|is_own| Some((Means::Prune, is_own))));
    }
}
