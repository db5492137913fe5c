//! The history while it is being written, and the live objects that follow from it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::watch;

use crate::flux::helm::storage;
use crate::flux::settling::{Recollection, Restlessness, Rhythm, Stopwatches};
use crate::judge::redact::Redactor;
use crate::model::history::{Change, Entry, Event, FaultChange, History, Request};
use crate::model::object::{Object, World};

#[derive(Clone, Default)]
pub struct Journal {
    state: Arc<Mutex<State>>,
    /// Counts every change, also to entries that are already there.
    version: Arc<watch::Sender<u64>>,
}

#[derive(Default)]
pub struct State {
    pub history: History,
    pub world: World,
    /// The UIDs of deleted objects.
    pub deleted: HashSet<String>,
    pub redactor: Redactor,
    pub rhythm: Rhythm,
    pub recollection: Recollection,
    pub stopwatches: Stopwatches,
    pub restlessness: Restlessness,
    /// When an event last changed something.
    pub changed_at: f64,
    began: Option<Instant>,
    /// How many entries the lab's earlier histories had.
    forgotten: usize,
}

impl State {
    fn push(&mut self, event: Event) -> usize {
        self.began.get_or_insert_with(Instant::now);
        let (position, changes) = (self.history.entries.len(), self.rhythm.changes());
        let before = match &event {
            Event::Object { change: Change::Deleted, object } => self.world.remove(&object.id()),
            Event::Object { object, .. } => self.world.insert(object.clone()),
            _ => None,
        };
        self.rhythm.follow(&event, before.as_ref());
        self.recollection.follow(&event);
        let entry = Entry { at: self.now(), event };
        self.stopwatches.follow(position, &entry, before.as_ref());
        self.restlessness.follow(position, &entry, before.as_ref());
        if self.rhythm.changes() > changes {
            self.changed_at = entry.at;
        }
        self.history.entries.push(entry);
        position
    }

    /// On the clock of the history.
    pub fn now(&self) -> f64 {
        self.began.map_or(0.0, |began| began.elapsed().as_micros() as f64 / 1e6)
    }

    fn delete(&mut self, object: Object) {
        self.deleted.insert(object.uid().into());
        self.push(Event::Object { change: Change::Deleted, object });
    }

    pub fn world_if_still_settled(&self) -> Option<World> {
        let is_aside =
            |event: &&Event| matches!(event, Event::Step { .. } | Event::Commit { .. } | Event::Checked { .. });
        let last = self.history.entries.iter().rev().map(|entry| &entry.event).find(|event| !is_aside(event));
        matches!(last, Some(Event::Settled)).then(|| self.world.clone())
    }

    /// Whether this version of an object, or a later one, has been recorded.
    pub fn has_seen(&self, live: Option<&Object>, uid: &str, resource_version: u64) -> bool {
        self.deleted.contains(uid) || live.is_some_and(|live| live.resource_version() >= resource_version)
    }
}

impl Journal {
    pub fn read(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn version(&self) -> watch::Receiver<u64> {
        self.version.subscribe()
    }

    /// The version, and how many events have changed something.
    pub fn counts(&self) -> (u64, u64) {
        // The state is always locked before the version, or two threads could wait for each other.
        let state = self.state.lock();
        (*self.version.borrow(), state.rhythm.changes())
    }

    /// Returns the event's position.
    pub fn record(&self, event: Event) -> usize {
        self.write(|state| state.push(event))
    }

    pub fn fire(&self, fault: &str) {
        self.record(Event::Fault { name: fault.into(), change: FaultChange::Fired });
    }

    /// Fills in what became of the request at this position.
    pub fn amend(&self, index: usize, amend: impl FnOnce(&mut Request)) {
        self.write(|state| {
            if let Event::Request(request) = &mut state.history.entries[index].event {
                amend(request);
            }
        });
    }

    /// Records a version of an object, unless a later one is known. Watches and replies both report
    /// them, in either order. `first` is what to call it if the object is new.
    pub fn observe(&self, object: Value, first: Change) {
        let object = Object::trimmed(storage::with_facts(object));
        if let Some(mut state) = self.if_unseen(&object) {
            let previous = state.world.get(&object.id()).cloned();
            let change = match previous {
                Some(previous) if previous.uid() == object.uid() => Change::Updated,
                Some(replaced) => {
                    state.delete(replaced);
                    first
                }
                None => first,
            };
            state.redactor.learn_object(&object);
            state.push(Event::Object { change, object });
            self.version.send_modify(|version| *version += 1);
        }
    }

    /// Records an object's end, with its last version.
    pub fn observe_deletion(&self, object: Value) {
        let object = Object::trimmed(storage::with_facts(object));
        self.write(|state| match state.world.get(&object.id()) {
            Some(live) if live.uid() == object.uid() => state.delete(object),
            // The reply to its creation may still be on its way.
            _ => drop(state.deleted.insert(object.uid().into())),
        });
    }

    /// The objects that were created or updated from position `read` on, which moves to the end.
    pub fn objects_since(&self, read: &mut usize) -> Vec<Object> {
        let state = self.read();
        let first = std::mem::replace(read, state.forgotten + state.history.entries.len());
        let unread = &state.history.entries[first.saturating_sub(state.forgotten)..];
        let objects = unread.iter().filter_map(|entry| match &entry.event {
            Event::Object { change: Change::Created | Change::Updated, object } => Some(object.clone()),
            _ => None,
        });
        objects.collect()
    }

    /// Begins a new history, which finds the objects that are live now.
    pub fn begin_anew(&self) {
        self.write(|state| {
            state.forgotten += std::mem::take(&mut state.history).entries.len();
            (state.began, state.stopwatches) = Default::default();
            for object in state.world.clone().all() {
                state.push(Event::Object { change: Change::Found, object: object.clone() });
            }
        });
    }

    /// Records that the lab has settled, and returns the objects. It does neither if anything has changed since the
    /// rhythm counted `changes`, or if anything at all has been recorded since `version`, when that is given.
    pub fn mark_settled(&self, changes: u64, version: Option<u64>) -> Option<World> {
        let mut state = self.state.lock();
        (state.rhythm.changes() == changes && version.is_none_or(|it| it == *self.version.borrow())).then(|| {
            if !matches!(state.history.entries.last(), Some(Entry { event: Event::Settled, .. })) {
                state.push(Event::Settled);
            }
            state.rhythm.steadied(&state.world).unwrap_or_else(|| state.world.clone())
        })
    }

    pub fn keep_secret(&self, secret: &str) {
        self.state.lock().redactor.learn(secret);
    }

    pub fn keep_secret_values(&self, values: &Value) {
        self.state.lock().redactor.learn_values(values);
    }

    pub fn keep_secrets_of(&self, object: &Object) {
        self.state.lock().redactor.learn_object(object);
    }

    /// Learns any tokens in `text`, and the values of any Secret manifests.
    pub fn keep_secrets_in(&self, text: &str) {
        self.state.lock().redactor.learn_text(text);
    }

    fn if_unseen(&self, object: &Object) -> Option<MutexGuard<'_, State>> {
        let state = self.state.lock();
        let seen = state.has_seen(state.world.get(&object.id()), object.uid(), object.resource_version());
        (!seen).then_some(state)
    }

    fn write<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        self.version.send_modify(|version| *version += 1);
        change(&mut state)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn map(uid: &str, version: u64) -> Value {
        json!({"kind": "ConfigMap", "metadata": {"name": "a", "uid": uid, "resourceVersion": version.to_string()}})
    }

    fn changes(journal: &Journal) -> Vec<(Change, u64)> {
        journal.read().history.changes().map(|(_, change, object)| (change, object.resource_version())).collect()
    }

    #[test]
    fn a_watch_that_lags_behind_the_replies_adds_nothing() {
        let journal = Journal::default();
        for object in [map("old", 1), map("old", 2), map("new", 4), map("old", 1), map("old", 2)] {
            journal.observe(object, Change::Created);
        }
        journal.observe_deletion(map("old", 3));
        journal.observe(map("new", 4), Change::Created);
        assert_eq!(
            changes(&journal),
            [(Change::Created, 1), (Change::Updated, 2), (Change::Deleted, 2), (Change::Created, 4)]
        );
    }

    #[test]
    fn of_a_helm_revision_only_the_names_of_its_objects_are_saved() {
        let journal = Journal::default();
        let revision = crate::flux::story::stored_revision(1, "deployed", "settings");
        journal.observe(revision.clone(), Change::Created);
        let state = journal.read();
        let saved = state.redactor.compile(&state.history).unwrap().history(&state.history);
        let (.., object) = saved.changes().next().unwrap();
        assert_eq!(storage::listed(object)[0].name, "settings");
        assert!(!object.to_string().contains(revision["data"]["release"].as_str().unwrap()));
    }

    #[test]
    fn a_late_reply_does_not_bring_a_deleted_object_back() {
        let journal = Journal::default();
        journal.observe(map("a", 1), Change::Created);
        journal.observe_deletion(map("a", 3));
        journal.observe(map("a", 2), Change::Created);
        assert_eq!(journal.read().world.all().count(), 0);
    }
}
