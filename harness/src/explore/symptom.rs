//! Describes harm without names and without its trigger, so that plans with one cause look alike.

use std::collections::BTreeSet;

use crate::check::{self, INVARIANTS};
use crate::history::{Change, Event, History};
use crate::object::{Kind, ObjectId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    pub check: &'static str,
    /// What the check says of the object.
    wording: String,
    tracking: Tracking,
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
}

impl Symptom {
    /// For a check of the end state, which has one wording.
    pub fn of_end_state(check: &'static str, object: &ObjectId, history: &History) -> Self {
        Self { check, wording: String::new(), tracking: tracking(object, history) }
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
            let tracking = object.as_ref().map_or(Tracking::Never, |object| tracking(object, history));
            let symptom = Symptom { check: invariant.id, wording: without_names(said, &kustomizations), tracking };
            harms.push(Harm { symptom, promise: invariant.promise, object });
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
    fn harm_to_its_own_object_differs_from_harm_to_another_s() {
        let wording = |said| without_names(said, &["a", "b"]);
        assert_eq!(wording("declared by a, deleted by b"), wording("declared by b, deleted by a"));
        assert_ne!(wording("declared by a, deleted by b"), wording("declared by a, deleted by a"));
    }
}
