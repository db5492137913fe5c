//! Tells reconciles that only repeat themselves from those that change something.
//!
//! With intervals of a second a controller is never idle. It has still settled once its reconciles change nothing.

use std::collections::HashMap;

use serde_json::Value;

use crate::flux::{FluxObject, is_reconciled};
use crate::model::history::{Change, ControllerChange, Event, FaultChange};
use crate::model::object::{Object, ObjectId, World};

/// What a reconcile can change besides the conditions, which it rewrites every time.
const SUBSTANCE: [&str; 10] = [
    "/metadata/generation",
    "/metadata/annotations",
    "/metadata/finalizers",
    "/metadata/deletionTimestamp",
    "/status/artifact/digest",
    "/status/inventory",
    "/status/lastAppliedRevision",
    "/status/lastAttemptedRevision",
    "/status/lastHandledReconcileAt",
    "/status/observedGeneration",
];

#[derive(Default)]
pub struct Rhythm {
    /// How many events have changed something.
    changes: u64,
    /// Of each object that a controller reconciles.
    beats: HashMap<ObjectId, Beat>,
}

#[derive(Default)]
struct Beat {
    /// Its last version that showed the result of a reconcile.
    result: Option<Object>,
    /// `changes` as it was when the reconcile under way began.
    began: Option<u64>,
    /// The same for the last one that ended.
    last_began: Option<u64>,
}

impl Rhythm {
    /// `before` is the previous version of the event's object.
    pub fn follow(&mut self, event: &Event, before: Option<&Object>) {
        let changes_something = match (event, before) {
            (Event::Object { change: Change::Updated, object }, Some(before)) if is_reconciled(&object.id()) => {
                let differs = SUBSTANCE.iter().any(|field| before.pointer(field) != object.pointer(field));
                self.beats.entry(object.id()).or_default().follow(object, self.changes) || differs
            }
            (Event::Object { object, .. }, _) => {
                self.beats.remove(&object.id());
                true
            }
            (Event::Commit { .. } | Event::Published { .. } | Event::Command { .. }, _) => true,
            (Event::Fault { change, .. }, _) => *change != FaultChange::Fired,
            (Event::Controller { change, .. }, _) => !matches!(change, ControllerChange::Erred { .. }),
            _ => false,
        };
        self.changes += u64::from(changes_something);
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Whether a whole reconcile of it has begun and ended since anything last changed.
    pub fn repeats(&self, id: &ObjectId) -> bool {
        self.beats.get(id).is_some_and(|beat| beat.last_began == Some(self.changes))
    }

    /// The world in which each object that only repeats itself shows its last result. `None` if that is `world`.
    pub fn steadied(&self, world: &World) -> Option<World> {
        let mut steadied = None;
        for (id, beat) in self.beats.iter().filter(|(id, _)| self.repeats(id)) {
            let Some((live, result)) = world.get(id).filter(|live| !has_result(live)).zip(beat.result.as_ref()) else {
                continue;
            };
            let mut steady = Value::clone(live);
            steady["status"]["conditions"] = result["status"]["conditions"].clone();
            steadied.get_or_insert_with(|| world.clone()).insert(steady.into());
        }
        steadied
    }
}

impl Beat {
    /// Returns whether a reconcile has ended differently from the last.
    fn follow(&mut self, object: &Object, changes: u64) -> bool {
        if object.is_progressing() {
            self.began.get_or_insert(changes);
        }
        if !has_result(object) {
            return false;
        }
        self.last_began = self.began.take().or(self.last_began);
        let reason = |object: &Object| object.condition("Ready").map(|ready| ready.reason.to_owned());
        self.result.replace(object.clone()).is_none_or(|last| reason(&last) != reason(object))
    }
}

/// A dependency that is reconciled often is not Ready just as often, so waiting for one is no result.
fn has_result(object: &Object) -> bool {
    object.condition("Ready").is_some_and(|ready| ready.status != "Unknown" && ready.reason != "DependencyNotReady")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};

    /// Whether `apps` repeats itself, and whether it then counts as Ready.
    fn standing(story: &Story) -> (bool, bool) {
        let (mut rhythm, apps) = (Rhythm::default(), kustomization_id("apps"));
        let end = story.history.replay(|moment| match moment.event {
            Event::Object { object, .. } => rhythm.follow(moment.event, moment.world.get(&object.id())),
            event => rhythm.follow(event, None),
        });
        (rhythm.repeats(&apps), rhythm.steadied(&end).unwrap_or(end).get(&apps).unwrap().holds("Ready"))
    }

    #[test]
    fn it_repeats_once_a_whole_reconcile_has_changed_nothing() {
        let mut story = Story::synced(&[map("a")]);
        assert_eq!(standing(&story), (false, true));
        assert_eq!(standing(story.attempt("apps", "1", None)), (false, false));
        assert_eq!(standing(story.finish("apps", &[map("a")]).attempt("apps", "1", None)), (true, true));
    }

    #[test]
    fn any_change_ends_that() {
        let repeating = || {
            let mut story = Story::synced(&[map("a")]);
            story.attempt("apps", "1", None).finish("apps", &[map("a")]).attempt("apps", "1", None);
            story
        };
        let failed = json!({"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "BuildFailed"}]}});
        assert!(!standing(repeating().set(&map("a"), json!({"data": {}}))).0);
        assert!(!standing(repeating().attempt("apps", "2", None)).0);
        assert!(!standing(repeating().finish("apps", &[])).0);
        assert!(!standing(repeating().set(&kustomization_id("apps"), failed)).0);
    }
}
