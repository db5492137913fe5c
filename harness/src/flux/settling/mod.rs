//! The rules that say when Flux and Kubernetes have nothing left to do. The lab gathers what they need, and waits.
//!
//! Idle metrics alone would come too early, since a controller may not have heard of a change yet. So would status
//! alone, since Ready is written before the inventory.

mod awaited;
pub mod cascade;
mod load;
mod owed;
mod recollection;
mod restlessness;
mod rhythm;
mod stopwatches;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use self::load::{Load, Pace, Paces};
pub use self::owed::requeued;
pub use self::recollection::Recollection;
pub use self::restlessness::Restlessness;
pub use self::rhythm::Rhythm;
pub use self::stopwatches::Stopwatches;
use super::{Owner, Work, describe, is_reconciled, owner_of};
use crate::model::history::{History, Request, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// The history so far, and the little else that the rules look at.
pub struct Situation<'a> {
    pub history: &'a History,
    pub world: &'a World,
    pub rhythm: &'a Rhythm,
    pub recollection: &'a Recollection,
    /// The controllers that have started their workers.
    pub working: &'a [Controller],
    /// The requests that a fault keeps until the scenario lifts it.
    pub held: &'a [Request],
    /// The other requests that have no answer yet.
    pub moving: &'a [Request],
    /// The newest resource version of a kind that a controller has been sent. `None` if a fault keeps it from
    /// hearing of that kind.
    pub heard: &'a dyn Fn(Controller, &str) -> Option<u64>,
    /// The objects whose waiting the scenario does not wait for.
    pub detached: &'a BTreeSet<ObjectId>,
    /// The owners whose reconciles have run far past their timeouts, and are not waited for any more.
    pub overdue: &'a [ObjectId],
    pub pods_run: bool,
}

/// What is left for the controllers' metrics to decide. Each text completes "waiting for …".
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    /// For each working controller, how many of its reconciles cannot end until the scenario moves on.
    pub blocked: Vec<(Controller, usize)>,
    /// A reconcile that has not ended, and that may change something.
    pub in_progress: Option<String>,
    /// A read that has no answer yet.
    pub unanswered: Option<String>,
}

/// The objects whose reconciles are blocked. `None` is one that cannot be named, and so stands for any.
type Blocked = BTreeSet<Option<ObjectId>>;

impl Situation<'_> {
    /// An error is work that is certain to come, whatever the metrics say.
    pub fn outlook(&self) -> Result<Outlook, String> {
        let steadied = self.rhythm.steadied(self.world);
        let world = steadied.as_ref().unwrap_or(self.world);
        let blocked: Vec<_> = self.working.iter().map(|&it| (it, self.blocked(it, world))).collect();

        let is_free = |object: &&Object| blocked.iter().all(|(_, ids)| !ids.contains(&Some(object.id())));
        // A reconcile that waits for health holds up all that follows, so it is the one to name.
        let waits_for_health = |object: &&Object| Owner::of(object).is_some_and(Owner::is_checking_health);
        let may_change_something = self.recollection.progressing.iter().filter(|id| !self.rhythm.repeats(id));
        let in_progress =
            may_change_something.filter_map(|id| world.get(id)).filter(is_free).max_by_key(waits_for_health);
        let describe = |object| awaited::by(object, world, self.pods_run);
        for (controller, blocked) in &blocked {
            if let Some(work) = owed::first(*controller, self, world, blocked) {
                return Err(in_progress.filter(waits_for_health).map_or(work, describe));
            }
        }

        let answer = |it: &Request| format!("the answer to {}'s {} {}", it.actor, it.verb, it.object);
        let may_change =
            |it: &&Request| it.verb.writes() && !(it.verb == Verb::Status && self.rhythm.repeats(&it.object));
        match (self.moving.iter().find(may_change), in_progress.map(describe)) {
            (Some(write), _) => Err(answer(write)),
            (None, Some(reconcile)) if !self.moving.is_empty() => Err(reconcile),
            (None, in_progress) => Ok(Outlook {
                blocked: blocked.iter().map(|(controller, ids)| (*controller, ids.len())).collect(),
                in_progress,
                unanswered: self.moving.first().map(answer),
            }),
        }
    }

    /// The objects that the controller has heard of and owes a reconcile at once, with the number of its reconciles
    /// that are blocked. `None` while a request or a watch event is on its way.
    pub fn arrears(&self, controller: Controller) -> Option<(Vec<ObjectId>, usize)> {
        let steadied = self.rhythm.steadied(self.world);
        let world = steadied.as_ref().unwrap_or(self.world);
        let blocked = self.blocked(controller, world);
        let is_on_its_way = self.moving.iter().any(|request| request.actor == controller.into())
            || owed::unheard(controller, self, world).is_some();
        let at_once = owed::all(controller, self, world, &blocked).filter(|(_, work)| *work != Work::Resume);
        (!is_on_its_way).then(|| (at_once.map(|(id, _)| id).collect(), blocked.len()))
    }

    fn blocked(&self, controller: Controller, world: &World) -> Blocked {
        let description = describe(controller);
        let held = self.held.iter().filter(|request| request.actor == controller.into());
        let is_its_own = |id: &&ObjectId| description.reconciles().iter().any(|kind: &Kind| id.is(*kind));
        let only_waits = |id: &&ObjectId| world.get(id).is_some_and(|live| description.only_waits(live, world));
        let waiting = self.detached.iter().filter(is_its_own).filter(only_waits).cloned().map(Some);
        let overdue = self.overdue.iter().filter(is_its_own).cloned().map(Some);
        held.map(|request| reconciled_for(request, world)).chain(waiting).chain(overdue).collect()
    }
}

/// The object in whose reconcile a request is made.
fn reconciled_for(request: &Request, world: &World) -> Option<ObjectId> {
    if is_reconciled(&request.object) && matches!(request.verb, Verb::Status | Verb::Patch) {
        return Some(request.object.clone());
    }
    request.owner.clone().or_else(|| owner_of(world.get(&request.object)?))
}
