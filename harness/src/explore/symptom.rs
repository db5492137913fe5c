//! Describes harm without names and without its trigger, so that plans with one cause look alike.

use std::collections::BTreeSet;

use crate::check::{self, INVARIANTS};
use crate::history::{Actor, Change, Event, History};
use crate::object::{Kind, ObjectId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    pub check: &'static str,
    /// What the check says of the object.
    wording: String,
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
pub struct Harm {
    pub symptom: Symptom,
    pub promise: &'static str,
    pub object: Option<ObjectId>,
    pub detail: String,
}

impl Symptom {
    /// For a check of the end state, which has one wording.
    pub fn of_end_state(check: &'static str, object: &ObjectId, history: &History) -> Self {
        Self::new(check, String::new(), Some(object), history)
    }

    fn new(check: &'static str, wording: String, object: Option<&ObjectId>, history: &History) -> Self {
        let tracking = object.map_or(Tracking::Never, |object| tracking(object, history));
        Self { check, wording, tracking, failure: object.and_then(|object| failure(object, history)) }
    }
}

pub fn harms(history: &History) -> Vec<Harm> {
    let objects: BTreeSet<_> = history.changes().map(|(.., object)| object.id()).collect();
    let kustomizations: Vec<_> = objects.iter().filter(|id| id.is(Kind::KUSTOMIZATION)).map(|id| &*id.name).collect();
    let mut harms = Vec::new();
    for (id, failure) in check::failures(history) {
        let Some(invariant) = INVARIANTS.iter().find(|invariant| invariant.id == id) else { continue };
        for detail in &failure.details {
            let (subject, said) = detail.split_once("   ").unwrap_or(("", detail));
            let object = objects.iter().find(|id| id.to_string() == subject).cloned();
            let symptom = Symptom::new(invariant.id, without_names(said, &kustomizations), object.as_ref(), history);
            harms.push(Harm { symptom, promise: invariant.promise, object, detail: detail.clone() });
        }
    }
    harms
}

/// Kustomizations become numbers, which keeps "the same one" apart from "another".
fn without_names(said: &str, kustomizations: &[&str]) -> String {
    let mut named = Vec::new();
    let words = said.split([' ', ',']).filter(|word| !word.contains('/')).map(|word| {
        if !kustomizations.contains(&word) {
            return word.replace(|c: char| c.is_ascii_digit(), "");
        }
        named.push(word);
        named.iter().take_while(|name| **name != word).count().to_string()
    });
    words.collect::<Vec<_>>().join(" ")
}

fn tracking(object: &ObjectId, history: &History) -> Tracking {
    let mut last = Tracking::Never;
    let end = history.replay(|moment| {
        let Event::Object { change, object: after } = moment.event else { return };
        if moment.world.get(&after.id()).is_some_and(|before| before.inventory().contains(object)) {
            last = if *change == Change::Deleted { Tracking::OwnerDeleted } else { Tracking::Dropped };
        }
    });
    if end.of(Kind::KUSTOMIZATION).any(|live| live.inventory().contains(object)) { Tracking::Tracked } else { last }
}

fn failure(object: &ObjectId, history: &History) -> Option<String> {
    let mut writes = history.requests().filter(|(_, it)| it.actor == Actor::Kustomize && it.verb.writes());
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
    use crate::history::fixture::{Story, map};

    fn symptoms(story: &mut Story) -> Vec<Symptom> {
        harms(&story.history).into_iter().map(|harm| harm.symptom).collect()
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
        story.apply("apps", &map("a"), json!({})).set(&crate::object::flux::kustomization_id("apps"), failed);
        assert_eq!(symptoms(story.sync("apps", "2", &[]))[0].failure.as_deref(), Some("Failed"));
        assert_eq!(never_recorded("apps", "a")[0].failure, None);
    }

    #[test]
    fn harm_to_its_own_object_differs_from_harm_to_another_s() {
        let wording = |said| without_names(said, &["a", "b"]);
        assert_eq!(wording("declared by a, deleted by b"), wording("declared by b, deleted by a"));
        assert_ne!(wording("declared by a, deleted by b"), wording("declared by a, deleted by a"));
    }
}
