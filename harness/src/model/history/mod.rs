//! Everything that happened in a run, in order. Verdicts are pure functions of this.

mod event;
mod failure;
mod request;

use serde::{Deserialize, Serialize};

pub use self::event::{
    Announcement, CanaryState, Change, ControllerChange, Declaration, Declared, Event, FaultChange, Fires,
};
pub use self::failure::{Cause, Deleted, Failure, Harm, Location, Means};
pub use self::request::{Actor, Request, Verb};
use super::object::{Object, World};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct History {
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Seconds since the lab was ready.
    pub at: f64,
    pub event: Event,
}

/// An event, with the objects that were live just before it.
pub struct Moment<'h, 'w> {
    pub index: usize,
    pub event: &'h Event,
    pub world: &'w World,
}

impl<'w> Moment<'_, 'w> {
    /// Of the event's object, if it has one.
    pub fn previous_version(&self) -> Option<&'w Object> {
        match self.event {
            Event::Object { object, .. } => self.world.get(&object.id()),
            _ => None,
        }
    }
}

impl History {
    pub fn events(&self) -> impl DoubleEndedIterator<Item = (usize, &Event)> {
        self.entries.iter().map(|entry| &entry.event).enumerate()
    }

    pub fn requests(&self) -> impl DoubleEndedIterator<Item = (usize, &Request)> {
        self.events().filter_map(|(index, event)| match event {
            Event::Request(request) => Some((index, request)),
            _ => None,
        })
    }

    /// What the sender of `request` asked about the same object, from `start` until the lab next settled.
    pub fn follow_ups(&self, request: &Request, start: usize) -> impl Iterator<Item = (usize, &Request)> {
        let same_step = self.events().skip(start).take_while(|(_, event)| !matches!(event, Event::Settled));
        same_step.filter_map(|(index, event)| match event {
            Event::Request(later) if later.actor == request.actor && later.object == request.object => {
                Some((index, later))
            }
            _ => None,
        })
    }

    /// The first attempt to apply a refused object after its deletion that the API server itself has answered.
    pub fn retry_of(&self, refused: &Request, deleted_at: usize) -> Option<&Request> {
        let is_a_retry = |later: &&Request| {
            matches!(later.verb, Verb::DryRun | Verb::Apply) && later.code.is_some() && later.fault.is_none()
        };
        self.follow_ups(refused, deleted_at).map(|(_, later)| later).find(is_a_retry)
    }

    pub fn changes(&self) -> impl DoubleEndedIterator<Item = (usize, Change, &Object)> {
        self.events().filter_map(|(index, event)| match event {
            Event::Object { change, object } => Some((index, *change, object)),
            _ => None,
        })
    }

    /// Whether the run got as far as recording the Kubernetes events.
    pub fn has_announcements(&self) -> bool {
        self.events().any(|(_, event)| matches!(event, Event::Announcements(_)))
    }

    /// Visits every event in order, and returns the objects that are live at the end.
    pub fn replay<'h>(&'h self, mut visit: impl FnMut(Moment<'h, '_>)) -> World {
        let mut world = World::default();
        for (index, event) in self.events() {
            visit(Moment { index, event, world: &world });
            match event {
                Event::Object { change: Change::Deleted, object } => world.remove(&object.id()),
                Event::Object { object, .. } => world.insert(object.clone()),
                _ => None,
            };
        }
        world
    }
}
