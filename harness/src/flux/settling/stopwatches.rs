//! Times each reconcile, to tell one that has run far past its `spec.timeout`.
//!
//! The timeout holds for each stage of a reconcile by itself, so a watch starts afresh with each sign of progress.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use crate::flux::{self, Owner, Phase};
use crate::model::history::{Change, ControllerChange, Entry, Event, FaultChange};
use crate::model::object::{Object, ObjectId};

/// A reconcile may take this many times its timeout, for the last poll and the write of its result.
const LEEWAY: f64 = 1.2;
/// The same leeway for a timeout that is short.
const LEAST_LEEWAY: f64 = 6.0;

#[derive(Default)]
pub struct Stopwatches {
    running: BTreeMap<ObjectId, Stopwatch>,
    /// The faults in force that have fired. Any of them may be what a reconcile waits for.
    obstacles: HashSet<String>,
}

#[derive(Clone)]
pub struct Stopwatch {
    /// The position in the history of the last sign of progress.
    pub position: usize,
    pub since: f64,
    pub timeout: Duration,
}

impl Stopwatches {
    /// `before` is the previous version of the entry's object.
    pub fn follow(&mut self, position: usize, Entry { at, event }: &Entry, before: Option<&Object>) {
        let restart = |watch: &mut Stopwatch| (watch.position, watch.since) = (position, *at);
        match event {
            Event::Object { change: Change::Deleted, object } => {
                self.running.remove(&object.id());
            }
            Event::Object { object, .. } => {
                let Some(owner) = Owner::of(object) else { return };
                let has_progressed = before.is_some_and(|old| old["status"] != object["status"]);
                if owner.phase().is_none_or(|(phase, _)| phase == Phase::Idle) {
                    self.running.remove(&object.id());
                } else if has_progressed && let Some(timeout) = owner.timeout() {
                    // A reconcile goes by the spec that it began with.
                    let timeout = self.running.get(&object.id()).map_or(timeout, |watch| watch.timeout.max(timeout));
                    self.running.insert(object.id(), Stopwatch { position, since: *at, timeout });
                }
            }
            // A request does not always say whose reconcile sends it.
            Event::Request(request) if request.verb.writes() && flux::on_behalf_of_an_owner(request).is_some() => {
                let may_be_its_own = |id: &ObjectId| request.owner.as_ref().is_none_or(|owner| owner == id);
                if !flux::is_reconciled(&request.object) || request.owner.is_some() {
                    self.running.iter_mut().filter(|(id, _)| may_be_its_own(id)).for_each(|(_, watch)| restart(watch));
                }
            }
            Event::Fault { name, change: FaultChange::Fired } => {
                self.obstacles.insert(name.clone());
            }
            Event::Fault { name, change: FaultChange::Lifted } if self.obstacles.remove(name) => {
                self.running.values_mut().for_each(restart);
            }
            Event::Controller { change: ControllerChange::Erred { object, .. }, .. } => {
                self.running.remove(object);
            }
            Event::Controller {
                controller,
                change: ControllerChange::Stopped { .. } | ControllerChange::Exited { .. },
            } => {
                let kinds = flux::describe(*controller).reconciles();
                self.running.retain(|id, _| !kinds.iter().any(|kind| id.is(*kind)));
            }
            _ => {}
        }
    }

    pub fn overdue(&self, now: f64) -> impl Iterator<Item = (&ObjectId, &Stopwatch)> {
        self.running.iter().filter(move |(_, watch)| self.obstacles.is_empty() && watch.is_overdue(now))
    }
}

impl Stopwatch {
    fn is_overdue(&self, now: f64) -> bool {
        let timeout = self.timeout.as_secs_f64();
        now - self.since > (timeout * LEEWAY).max(timeout + LEAST_LEEWAY)
    }
}
