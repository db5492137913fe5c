//! Waits until the lab has settled, by the rules in `flux::settling`.
//!
//! It has settled when status and metrics agree that no work is left, every cascade has run, the recorder has caught
//! up, and nothing was recorded while all that was checked.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use parking_lot::Mutex;

use super::Setup;
use super::controllers::{Controllers, Phase};
use super::proxy::Proxy;
use super::recording::recorder::Recorder;
use super::requeues::Requeues;
use super::stalls::{self, Stalls};
use crate::flux;
use crate::flux::settling::cascade::{self, Pending};
use crate::flux::settling::{Outlook, Pace, Paces, Situation};
use crate::model::object::{Object, ObjectId, World};
use crate::model::version::Controller;

pub struct Settler {
    controllers: Arc<Controllers>,
    proxy: Arc<Proxy>,
    recorder: Arc<Recorder>,
    pods_run: bool,
    requeues: Option<Requeues>,
    /// `None` if the lab waits for a stalled controller until its time is up.
    stalls: Option<Stalls>,
    detached: Mutex<BTreeSet<ObjectId>>,
    paces: Mutex<Paces>,
    /// The UIDs of the PVCs that Kubernetes has said it cannot bind.
    unbindable: Mutex<HashSet<String>>,
    /// As it was when the time limit last began.
    progress: AtomicUsize,
}

enum Probe {
    /// The text completes "waiting for …".
    Busy(String),
    Idle,
    /// Reconciles go on, and change nothing.
    Repeating,
}

impl Settler {
    pub(super) fn new(
        controllers: Arc<Controllers>,
        proxy: Arc<Proxy>,
        recorder: Arc<Recorder>,
        pods_run: bool,
        setup: &Setup,
    ) -> Self {
        let requeues = Requeues::if_held_by(setup.retry_delay);
        let stalls = setup.judges_stalls.then(Stalls::default);
        let (detached, paces, unbindable, progress) = Default::default();
        Self { controllers, proxy, recorder, pods_run, requeues, stalls, detached, paces, unbindable, progress }
    }

    /// Returns the objects as they were at the moment when the lab had settled.
    pub async fn settle(&self) -> Result<World> {
        let (journal, settled) = (&self.recorder.journal, Mutex::new(None));
        let began = journal.read().history.entries.len();
        let awaited = || async {
            loop {
                self.renew_time_limit_on_progress();
                if self.stalls.is_some() {
                    stalls::give_up_on_a_loop(journal, began)?;
                }
                let (version, changes) = journal.counts();
                let unchanged_since = match self.probe(changes).await? {
                    Probe::Busy(what) => return Ok(Some(what)),
                    Probe::Idle => Some(version),
                    Probe::Repeating => None,
                };
                if let Some(world) = journal.mark_settled(changes, unchanged_since) {
                    *settled.lock() = Some(world);
                    return Ok(None);
                }
            }
        };
        self.recorder.activity.until(awaited).await?;
        Ok(settled.into_inner().unwrap_or_default())
    }

    /// For the start of a step. If nothing has changed since the previous step settled, it does not wait again.
    pub async fn settle_if_changed(&self) -> Result<World> {
        let unchanged = self.recorder.journal.read().world_if_still_settled();
        match unchanged {
            Some(world) => Ok(world),
            None => self.settle().await,
        }
    }

    /// From now on the lab counts as settled while this object's reconcile only waits for other objects.
    pub fn detach(&self, id: ObjectId) {
        self.detached.lock().insert(id);
    }

    pub fn join(&self, id: &ObjectId) {
        self.detached.lock().remove(id);
    }

    pub fn join_all(&self) {
        self.detached.lock().clear();
    }

    /// An owner that the user has told to wait for its objects to terminate may go on waiting.
    pub fn join_all_but_deletions(&self) {
        let state = self.recorder.journal.read();
        self.detached.lock().retain(|id| state.world.get(id).is_some_and(Object::is_terminating));
    }

    /// One step can set a hundred owners to work, so each that applies a revision starts the time limit afresh.
    fn renew_time_limit_on_progress(&self) {
        let progress = self.recorder.journal.read().recollection.progress();
        if self.progress.swap(progress, Ordering::Relaxed) < progress {
            self.recorder.activity.renew_time_limit();
        }
    }

    /// The cheapest questions come first.
    async fn probe(&self, changes: u64) -> Result<Probe> {
        let mut working = Vec::new();
        for controller in self.controllers.all() {
            match self.controllers.converge(controller).await? {
                Phase::Starting if !self.proxy.feeds().is_locked_out(controller.into()) => {
                    return Ok(Probe::Busy(format!("{controller} to log that its workers have started")));
                }
                Phase::Working => working.push(controller),
                Phase::Starting | Phase::Down => {}
            }
        }
        if let Some(requeues) = &self.requeues {
            for controller in &working {
                requeues.answer(*controller, &self.controllers, &self.recorder).await?;
            }
        }
        let Outlook { blocked, in_progress, unanswered } = match self.ask(&working, |situation| situation.outlook()) {
            Ok(outlook) => outlook,
            Err(what) => {
                self.look_for_neglect(&working).await?;
                return Ok(Probe::Busy(what));
            }
        };
        if let Some(what) = self.pending_cascade().await? {
            return Ok(Probe::Busy(what));
        }

        let mut repeats = false;
        for (controller, blocked) in blocked {
            let Some(load) = self.controllers.load(controller).await? else {
                return Ok(Probe::Busy(format!("{controller} to serve its metrics")));
            };
            match self.paces.lock().of(controller, load, changes, blocked, in_progress.is_some()) {
                Pace::Busy => {
                    return Ok(Probe::Busy(in_progress.unwrap_or(format!("{controller} to finish its work"))));
                }
                Pace::Repeating => repeats = true,
                Pace::Idle => {}
            }
        }
        if let Some(what) = unanswered.filter(|_| !repeats) {
            return Ok(Probe::Busy(what));
        }
        // A repeating reconcile always has a newer status. Those are recorded from the replies, so none is lost.
        Ok(match self.recorder.lagging(|id| repeats && flux::is_reconciled(id)).await? {
            Some(id) => Probe::Busy(format!("the recorder to catch up on {id}")),
            None if repeats => Probe::Repeating,
            None => Probe::Idle,
        })
    }

    async fn look_for_neglect(&self, working: &[Controller]) -> Result<()> {
        let journal = &self.recorder.journal;
        let Some(stalls) = self.stalls.as_ref().filter(|_| stalls::is_quiet(&journal.read())) else { return Ok(()) };
        for &controller in working {
            let arrears = self.ask(working, |situation| situation.arrears(controller));
            if let Some((owed, blocked)) = arrears.filter(|(owed, _)| !owed.is_empty())
                && let Some(load) = self.controllers.load(controller).await?
                && load.queued == 0
                && load.reconciling <= blocked
            {
                stalls.note_idle(controller, owed, load, journal);
            }
        }
        Ok(())
    }

    fn ask<T>(&self, working: &[Controller], question: impl FnOnce(&Situation) -> T) -> T {
        let (held, moving) = self.proxy.held_and_moving_requests();
        let state = self.recorder.journal.read();
        let situation = Situation {
            history: &state.history,
            world: &state.world,
            rhythm: &state.rhythm,
            recollection: &state.recollection,
            working,
            held: &held,
            moving: &moving,
            heard: &|controller, kind| self.proxy.feeds().heard(controller.into(), kind),
            detached: &self.detached.lock(),
            overdue: &if self.stalls.is_some() { stalls::overdue(&state) } else { Vec::new() },
            pods_run: self.pods_run,
        };
        question(&situation)
    }

    async fn pending_cascade(&self) -> Result<Option<String>> {
        let first = {
            let state = self.recorder.journal.read();
            cascade::first(&state.world, &state.deleted, &self.unbindable.lock())
        };
        let Some((object, pending)) = first else { return Ok(None) };
        // Only its events tell a PVC that cannot be bound from one that is about to be.
        if pending == Pending::Binding {
            let is_warning =
                |event: &Object| event["type"] == "Warning" && event["involvedObject"]["uid"] == object.uid();
            if self.recorder.api.events(&object.id()).await?.iter().any(is_warning) {
                self.unbindable.lock().insert(object.uid().into());
            }
        }
        Ok(Some(format!("{} {pending}", object.id())))
    }
}
