//! Decides when the controllers have nothing left to do.
//!
//! Idle metrics alone would be too early, since a controller may not have heard of a change yet. Status
//! alone would be too, since Ready is written before the inventory. Rest is when both agree, every
//! cascade has run, the recorder has caught up, and nothing was recorded while all that was checked.

mod awaited;
mod cascade;
mod owed;
mod rhythm;

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use parking_lot::Mutex;

use self::cascade::Pending;
pub use self::rhythm::Rhythm;
use super::Lab;
use super::cluster::Host;
use super::controllers::{Load, Phase};
use super::proxy::Open;
use crate::history::{Request, Verb};
use crate::object::{Kind, Object, ObjectId, World};
use crate::version::Controller;

/// What earlier probes have learnt.
#[derive(Default)]
pub struct Progress {
    /// Each controller's first load since anything changed, with the number of changes until then.
    first_loads: HashMap<Controller, (u64, Load)>,
    /// The UIDs of the claims that Kubernetes has said it cannot bind.
    unbindable: HashSet<String>,
}

enum Probe {
    /// With what is waited for.
    Busy(String),
    Idle,
    /// Reconciles go on, and change nothing.
    Repeating,
}

/// What the history alone says.
struct Survey {
    /// How many reconciles of each working controller cannot end until the scenario moves on.
    blocked: Vec<(Controller, usize)>,
    /// A reconcile that has not ended and is no mere repetition, in words.
    in_progress: Option<String>,
    /// A request that has not been answered, in words.
    unanswered: Option<String>,
}

impl Progress {
    /// Whether the controller has worked off all that was in its queue, twice over, without changing anything.
    fn only_repeats(&mut self, controller: Controller, changes: u64, load: Load) -> bool {
        let first = self.first_loads.entry(controller).or_insert((changes, load));
        if first.0 != changes {
            *first = (changes, load);
        }
        load.finished.saturating_sub(first.1.finished) > 2 * (first.1.reconciling + first.1.queued).max(1)
    }
}

impl Lab {
    /// Waits for rest, and returns the objects as they were at that very moment.
    pub async fn rest(&self) -> Result<World> {
        let rested = Mutex::new(None);
        let unrest = || async {
            loop {
                let (version, changes) = self.journal.counts();
                let unchanged_since = match self.probe(changes).await? {
                    Probe::Busy(what) => return Ok(Some(what)),
                    Probe::Idle => Some(version),
                    Probe::Repeating => None,
                };
                if let Some(world) = self.journal.rest_if_still(changes, unchanged_since) {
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

    /// The cheapest questions come first.
    async fn probe(&self, changes: u64) -> Result<Probe> {
        let mut working = Vec::new();
        for controller in Controller::ALL {
            match self.controllers.converge(controller).await? {
                Phase::Starting if !self.proxy.feeds().is_locked_out(controller.into()) => {
                    return Ok(Probe::Busy(format!("{controller} to log that its workers have started")));
                }
                Phase::Working => working.push(controller),
                Phase::Starting | Phase::Down => {}
            }
        }
        let Survey { blocked, in_progress, unanswered } = match self.survey(&working) {
            Ok(survey) => survey,
            Err(what) => return Ok(Probe::Busy(what)),
        };
        if let Some(what) = self.pending_cascade().await? {
            return Ok(Probe::Busy(what));
        }
        let mut repeats = false;
        for (controller, blocked) in blocked {
            let Some(load) = self.controllers.load(controller).await? else {
                return Ok(Probe::Busy(format!("{controller} to serve its metrics")));
            };
            let only_repeats = self.progress.lock().only_repeats(controller, changes, load) && in_progress.is_none();
            if !only_repeats && (load.reconciling > blocked || load.queued > blocked) {
                return Ok(Probe::Busy(in_progress.unwrap_or_else(|| format!("{controller} to finish its work"))));
            }
            repeats |= only_repeats;
        }
        if let Some(what) = unanswered.filter(|_| !repeats) {
            return Ok(Probe::Busy(what));
        }
        // The replies to status writes are recorded, so only the very last can be missing.
        Ok(match self.recorder.lagging(|id| repeats && rhythm::is_reconciled(id)).await? {
            Some(id) => Probe::Busy(format!("the recorder to catch up on {id}")),
            None if repeats => Probe::Repeating,
            None => Probe::Idle,
        })
    }

    /// An error is what has to be waited for in any case.
    fn survey(&self, working: &[Controller]) -> Result<Survey, String> {
        let (held, moving): (Vec<_>, Vec<_>) = self.proxy.open_requests().into_iter().partition(Open::is_held);
        let state = self.journal.read();
        let steadied = state.rhythm.steadied(&state.world);
        let world = steadied.as_ref().unwrap_or(&state.world);
        let blocked: Vec<_> =
            working.iter().map(|&controller| (controller, self.blocked(controller, world, &held))).collect();

        let is_free = |object: &&Object| blocked.iter().all(|(_, ids)| !ids.contains(&Some(object.id())));
        // One that waits for health holds up all that follows, and is the one to name.
        let in_progress = state.rhythm.in_progress(world).filter(is_free).max_by_key(|it| it.is_checking_health());
        let describe = |object| awaited::by(object, world, matches!(self.cluster.host, Host::Kind(_)));
        for (controller, blocked) in &blocked {
            if let Some(what) = owed::first(*controller, &state.history, world, self.proxy.feeds(), blocked) {
                return Err(in_progress.filter(|it| it.is_checking_health()).map_or(what, describe));
            }
        }
        let in_progress = in_progress.map(describe);
        let answer = |Open { request, .. }: &Open| {
            format!("the answer to {}'s {} {}", request.actor, request.verb, request.object)
        };
        let may_change = |Open { request, .. }: &&Open| {
            request.verb.writes() && !(request.verb == Verb::Status && state.rhythm.repeats(&request.object))
        };
        match (moving.iter().find(may_change), in_progress) {
            (Some(write), _) => Err(answer(write)),
            (None, Some(reconcile)) if !moving.is_empty() => Err(reconcile),
            (None, in_progress) => Ok(Survey {
                blocked: blocked.iter().map(|(controller, ids)| (*controller, ids.len())).collect(),
                in_progress,
                unanswered: moving.first().map(answer),
            }),
        }
    }

    async fn pending_cascade(&self) -> Result<Option<String>> {
        let first = cascade::first(&self.journal.read(), &self.progress.lock().unbindable);
        let Some((object, pending)) = first else { return Ok(None) };
        // Only its events tell a claim that cannot be bound from one that is about to be.
        if pending == Pending::Binding {
            let is_warning =
                |event: &Object| event["type"] == "Warning" && event["involvedObject"]["uid"] == object.uid();
            if self.backstage.events(&object.id()).await?.iter().any(is_warning) {
                self.progress.lock().unbindable.insert(object.uid().into());
            }
        }
        Ok(Some(format!("{} {pending}", object.id())))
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
