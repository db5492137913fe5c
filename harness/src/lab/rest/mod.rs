//! Decides when the controllers have nothing left to do.
//!
//! Idle metrics alone would be too early, since a controller may not have heard of a change yet. Status
//! alone would be too, since Ready is written before the inventory. Rest is when both agree, every
//! cascade has run, the recorder has caught up, and nothing was recorded while all that was checked.

mod cascade;
mod owed;

use std::collections::BTreeSet;

use anyhow::Result;
use parking_lot::Mutex;

use super::Lab;
use super::controllers::Phase;
use super::proxy::Open;
use crate::history::{Request, Verb};
use crate::object::{Kind, Object, ObjectId, World};
use crate::version::Controller;

impl Lab {
    /// Waits for rest, and returns the objects as they were at that very moment.
    pub async fn rest(&self) -> Result<World> {
        let rested = Mutex::new(None);
        let unrest = || async {
            loop {
                let version = *self.journal.version().borrow();
                if let Some(what) = self.unrest().await? {
                    return Ok(Some(what));
                }
                if let Some(world) = self.journal.rest_if_still(version) {
                    *rested.lock() = Some(world);
                    return Ok(None);
                }
            }
        };
        self.activity.until(unrest).await?;
        Ok(rested.into_inner().unwrap_or_default())
    }

    /// For the start of a step: the rest with which the last one ended serves, if the cluster has not stirred since.
    pub async fn still_at_rest(&self) -> Result<World> {
        let unchanged = self.journal.read().world_if_unchanged_since_rest();
        match unchanged {
            Some(world) => Ok(world),
            None => self.rest().await,
        }
    }

    /// While detached, a Kustomization that only waits for health or termination counts as resting.
    pub fn detach(&self, kustomization: ObjectId, detached: bool) {
        let mut all = self.detached.lock();
        if detached {
            all.insert(kustomization)
        } else {
            all.remove(&kustomization)
        };
    }

    async fn unrest(&self) -> Result<Option<String>> {
        let mut working = Vec::new();
        for controller in Controller::ALL {
            match self.controllers.converge(controller).await? {
                Phase::Starting if !self.proxy.feeds().is_locked_out(controller.into()) => {
                    return Ok(Some(format!("{controller} to start")));
                }
                Phase::Working => working.push(controller),
                Phase::Starting | Phase::Down => {}
            }
        }
        let (held, moving): (Vec<_>, Vec<_>) = self.proxy.open_requests().into_iter().partition(Open::is_held);
        let mut allowances = Vec::new();
        {
            let state = self.journal.read();
            for controller in working {
                let blocked = self.blocked(controller, &state.world, &held);
                if let Some(what) = owed::first(controller, &state, self.proxy.feeds(), &blocked) {
                    return Ok(Some(what));
                }
                allowances.push((controller, blocked.len()));
            }
            if let Some(Open { request, .. }) = moving.first() {
                return Ok(Some(format!("the answer to {}'s {} {}", request.actor, request.verb, request.object)));
            }
            if let Some(what) = cascade::first(&state) {
                return Ok(Some(what));
            }
        }
        for (controller, blocked) in allowances {
            let load = self.controllers.load(controller).await;
            if load.is_none_or(|load| load.reconciling > blocked || load.queued > blocked) {
                return Ok(Some(format!("{controller} to finish its work")));
            }
        }
        Ok(self.recorder.lagging().await?.map(|kind| format!("the recorder to catch up on {kind}")))
    }

    /// The objects whose reconcile cannot end until the scenario moves on. `None` is one that cannot be named.
    fn blocked(&self, controller: Controller, world: &World, held: &[Open]) -> BTreeSet<Option<ObjectId>> {
        let requests = held.iter().map(|open| &open.request).filter(|request| request.actor == controller.into());
        let mut blocked: BTreeSet<_> = requests.map(|request| reconciled_for(request, world)).collect();
        if controller == Controller::Kustomize {
            let detached = self.detached.lock();
            let waiting = detached.iter().filter(|id| world.get(id).is_some_and(|live| only_waits(live, world)));
            blocked.extend(waiting.cloned().map(Some));
        }
        blocked
    }
}

/// The object in whose reconcile a request is made.
fn reconciled_for(request: &Request, world: &World) -> Option<ObjectId> {
    let is_flux = request.object.is(Kind::KUSTOMIZATION) || request.object.group == Kind::GIT_REPOSITORY.group;
    if is_flux && matches!(request.verb, Verb::Status | Verb::Patch) {
        return Some(request.object.clone());
    }
    request.owner.clone().or_else(|| world.get(&request.object)?.flux_owner())
}

fn only_waits(kustomization: &Object, world: &World) -> bool {
    if kustomization.is_terminating() {
        let is_deleted = |id| world.get(id).is_none_or(|live| live.is_terminating() || live.protection().is_some());
        kustomization.text("/spec/deletionPolicy") == "WaitForTermination"
            && kustomization.inventory().iter().all(is_deleted)
    } else {
        ["Ready", "Healthy"].iter().all(|kind| kustomization.condition(kind).is_some_and(|c| c.status == "Unknown"))
    }
}
