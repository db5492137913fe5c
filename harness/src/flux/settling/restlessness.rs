//! Counts the reconciles that nothing has asked for: no news, no interval and no backoff.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use crate::flux::{self, Flags, FluxObject, Owner, Phase};
use crate::model::history::{Change, ControllerChange, Entry, Event, FaultChange};
use crate::model::object::{Object, ObjectId};
use crate::model::version::Controller;

/// How long a controller waits by default before it first tries a failed reconcile again.
const BACKOFF: Duration = Duration::from_millis(750);

#[derive(Default)]
pub struct Restlessness {
    /// When each owner's last reconcile ended, and how long it should then have been left alone.
    rests: HashMap<ObjectId, (f64, Duration)>,
    /// The positions at which an owner's reconciles have begun too soon, one after the other.
    streaks: BTreeMap<ObjectId, Vec<usize>>,
    backoffs: HashMap<Controller, Duration>,
}

impl Restlessness {
    /// `before` is the previous version of the entry's object.
    pub fn follow(&mut self, position: usize, Entry { at, event }: &Entry, before: Option<&Object>) {
        if is_news(event, before) {
            self.rests.clear();
            self.streaks.clear();
        }
        match event {
            Event::Controller { controller, change: ControllerChange::Started { flags, .. } } => {
                let delays = ["min-retry-delay", "requeue-dependency"].map(|name| Flags(flags).duration(name));
                self.backoffs.insert(*controller, delays.into_iter().flatten().fold(BACKOFF, Duration::min));
            }
            // It may have failed to write all of its result, and then tries again though its status says Ready.
            Event::Controller { controller, change: ControllerChange::Erred { object, .. } } => {
                let backoff = self.backoff_of(*controller);
                self.rests.entry(object.clone()).and_modify(|(_, pause)| *pause = backoff.min(*pause));
            }
            Event::Object { change: Change::Updated, object } => {
                if let Some((before, after)) = before.and_then(Owner::of).zip(Owner::of(object)) {
                    self.follow_status(position, *at, before, after);
                }
            }
            _ => {}
        }
    }

    /// The owners with at least this many such reconciles in a row.
    pub fn streaks(&self, length: usize) -> impl Iterator<Item = (&ObjectId, &[usize])> {
        self.streaks.iter().filter(move |(_, streak)| streak.len() >= length).map(|(id, streak)| (id, &streak[..]))
    }

    fn follow_status(&mut self, position: usize, now: f64, before: Owner, after: Owner) {
        let [old, new] = [before, after].map(|owner| owner.phase().map_or(Phase::Idle, |(phase, _)| phase));
        if old != Phase::Idle && new == Phase::Idle {
            self.rests.insert(after.id(), (now, self.pause_after(after)));
        } else if old == Phase::Idle
            && new == Phase::Beginning
            && let Some((ended, pause)) = self.rests.remove(&after.id())
        {
            if now - ended < pause.as_secs_f64() / 2.0 {
                self.streaks.entry(after.id()).or_default().push(position);
            } else {
                self.streaks.remove(&after.id());
            }
        }
    }

    /// The shortest that its controller may rightly wait.
    fn pause_after(&self, owner: Owner) -> Duration {
        let interval = flux::duration_at(&owner, "/spec/interval").unwrap_or_default();
        if owner.holds("Ready") {
            return interval;
        }
        let retry_interval = flux::duration_at(&owner, "/spec/retryInterval").unwrap_or(interval);
        retry_interval.min(self.backoff_of(owner.rules.controller()))
    }

    fn backoff_of(&self, controller: Controller) -> Duration {
        self.backoffs.get(&controller).copied().unwrap_or(BACKOFF)
    }
}

/// Whether the event may rightly wake an owner. One owner's news can wake others, such as its dependencies.
fn is_news(event: &Event, before: Option<&Object>) -> bool {
    fn wish(object: &Object) -> (i64, Option<&str>, &str) {
        (object.generation(), object.annotation(flux::REQUESTED_AT), object.artifact_revision())
    }
    match event {
        Event::Object { object, .. } => flux::is_reconciled(&object.id()) && before.map(wish) != Some(wish(object)),
        Event::Request(request) => request.actor.controller().is_none() && request.verb.writes(),
        Event::Controller { change, .. } => matches!(change, ControllerChange::Started { .. }),
        Event::Fault { change, .. } => *change != FaultChange::Fired,
        _ => false,
    }
}
