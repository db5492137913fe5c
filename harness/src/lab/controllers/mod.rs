//! Runs Flux's controllers. Each lives as long as its Deployment does.

mod deployment;
mod launcher;
mod log;
mod metrics;
mod pod;
mod process;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rustix::process::Signal;
use tokio::sync::Mutex;

use self::launcher::Running;
pub use self::launcher::{Launch, Launcher, Launchers, Listener};
use self::log::LogReader;
use super::Setup;
use super::proxy::Feeds;
use super::recording::journal::Journal;
use crate::flux::deployment_id;
use crate::flux::settling::Load;
use crate::model::history::{ControllerChange, Event};
use crate::model::object::Object;
use crate::model::version::{Controller, Versions};

/// After this many crashes in a row a controller is left down, as a back-off would leave it.
const MAX_CRASHES: u32 = 3;
const TIME_TO_END: Duration = Duration::from_secs(10);

pub struct Controllers {
    slots: BTreeMap<Controller, Mutex<Slot>>,
    journal: Journal,
    feeds: Arc<Feeds>,
    counts_coverage: bool,
}

/// How far a controller has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Down,
    Starting,
    Working,
}

struct Slot {
    controller: Controller,
    launcher: Arc<Launcher>,
    launch: Launch,
    running: Option<Running>,
    /// Whether the running one has started its workers.
    working: Arc<AtomicBool>,
    /// The UID of the Deployment that it last ran for.
    deployment: String,
    kept_down: bool,
    /// The fault that lets it outlive its Deployment, and whether that has fired.
    outlives: Option<(String, bool)>,
    crashes: u32,
}

impl Slot {
    fn new(controller: Controller, launcher: Arc<Launcher>, launch: Launch) -> Self {
        let (running, working, deployment, kept_down, outlives, crashes) = Default::default();
        Self { controller, launcher, launch, running, working, deployment, kept_down, outlives, crashes }
    }
}

impl Controllers {
    /// None starts before `supervise` or `converge` is called. They download artifacts from `artifacts_address`.
    pub(super) fn new(launchers: Launchers, artifacts_address: &str, setup: &Setup) -> Result<Self> {
        let Launchers { each, programs, journal, feeds } = launchers;
        let slot = |(controller, launcher)| {
            let launch =
                Launch::new(controller, programs.controller(controller, None)?.clone(), artifacts_address, setup);
            Ok((controller, Mutex::new(Slot::new(controller, launcher, launch))))
        };
        let slots = each.into_iter().map(slot).collect::<Result<_>>()?;
        Ok(Self { slots, journal, feeds, counts_coverage: setup.coverage.is_some() })
    }

    /// Those that this lab has, whether or not they are up.
    pub fn all(&self) -> impl Iterator<Item = Controller> {
        self.slots.keys().copied()
    }

    /// Follows their Deployments for as long as the lab lives.
    pub(super) async fn supervise(self: Arc<Self>) -> Result<()> {
        let follow = async |controller| -> Result<()> {
            let mut version = self.journal.version();
            loop {
                self.converge(controller).await?;
                version.changed().await?;
            }
        };
        futures::future::try_join_all(self.all().map(follow)).await.map(drop)
    }

    /// Starts or stops the controller if its Deployment calls for that.
    pub async fn converge(&self, controller: Controller) -> Result<Phase> {
        let Some(slot) = self.slots.get(&controller) else { return Ok(Phase::Down) };
        let mut slot = slot.lock().await;
        let deployment = self.deployment(controller);
        let is_abandoned = deployment.as_ref() != Some(&slot.deployment);
        if let Slot { outlives: Some((fault, fired)), running: Some(running), .. } = &mut *slot
            && running.is_alive()
        {
            if is_abandoned && !std::mem::replace(fired, true) {
                self.journal.fire(fault);
            }
        } else if is_abandoned {
            self.stop(&mut slot, Signal::TERM, "its Deployment is gone").await?;
            if let Some(uid) = &deployment {
                (slot.deployment, slot.crashes) = (uid.clone(), 0);
                slot.launcher.empty_storage()?;
            }
        } else if let Some(ended) = slot.running.take_if(|running| !running.is_alive()) {
            slot.launcher.stop(ended, Signal::TERM).await?;
            slot.crashes += 1;
        }
        if slot.running.is_none() && deployment.is_some() && !slot.kept_down && slot.crashes < MAX_CRASHES {
            slot.working = Arc::default();
            slot.running = slot.launcher.start(&slot.launch, || self.announce(&slot)).await?;
        }
        Ok(match slot.running {
            None => Phase::Down,
            Some(_) if slot.working.load(Ordering::SeqCst) => Phase::Working,
            Some(_) => Phase::Starting,
        })
    }

    /// Sends SIGKILL. It comes straight back, unless it is to stay down until the next restart.
    pub async fn kill(&self, controller: Controller, stay_down: bool) -> Result<()> {
        let mut slot = self.slot(controller).lock().await;
        slot.kept_down |= stay_down;
        self.stop(&mut slot, Signal::KILL, "killed").await
    }

    /// Replaces it, after `change` has had its say in how the next one starts. `stock` are Flux's manifests.
    pub async fn restart(
        &self,
        controller: Controller,
        stock: impl Future<Output = Result<&[Object]>>,
        empty_storage: bool,
        change: impl FnOnce(&mut Launch),
    ) -> Result<()> {
        let mut slot = self.slot(controller).lock().await;
        change(&mut slot.launch);
        if let Launcher::Pod(pods) = &*slot.launcher {
            let stock = stock.await?.iter().find(|manifest| manifest.id() == deployment_id(controller));
            pods.roll_out(stock.context("Flux's manifests lack a Deployment")?, &slot.launch).await?;
        }
        self.stop(&mut slot, Signal::TERM, "restarted").await?;
        (slot.kept_down, slot.crashes) = (false, 0);
        if empty_storage { slot.launcher.empty_storage() } else { Ok(()) }
    }

    /// Flux's manifests, with each Deployment as its controller runs now.
    pub(super) async fn adapt(&self, stock: &[Object]) -> Result<Vec<Object>> {
        let mut manifests = stock.to_vec();
        for controller in self.all() {
            let slot = self.slot(controller).lock().await;
            for manifest in manifests.iter_mut().filter(|manifest| manifest.id() == deployment_id(controller)) {
                *manifest = slot.launcher.deployment(manifest, &slot.launch).await?;
            }
        }
        Ok(manifests)
    }

    pub async fn let_outlive_deployment(&self, controller: Controller, fault: Option<String>) -> Result<()> {
        let mut slot = self.slot(controller).lock().await;
        if let (Some(_), Launcher::Pod(pods), Some(Running::Pod(pod))) = (&fault, &*slot.launcher, &slot.running) {
            pods.release(pod).await?;
        }
        slot.outlives = fault.map(|fault| (fault, false));
        Ok(())
    }

    /// Whether all run, in the versions under test and without a scenario's flags, and none has crashed.
    pub async fn are_as_first_started(&self, versions: &Versions) -> bool {
        let slots = futures::future::join_all(self.slots.values().map(Mutex::lock)).await;
        slots.iter().all(|slot| {
            let is_tested = Some(&slot.launch.version.spec) == versions.get(slot.controller.component());
            slot.running.is_some() && slot.crashes == 0 && is_tested && slot.launch.flags.is_empty()
        })
    }

    /// `None` if it does not answer, as when it has just died.
    pub async fn load(&self, controller: Controller) -> Result<Option<Load>> {
        let launcher = self.slot(controller).lock().await.launcher.clone();
        let answer = launcher.get(Listener::Metrics, "metrics").await.ok().filter(|(status, _)| status.is_success());
        let load = answer.map(|(_, body)| metrics::read(&String::from_utf8_lossy(&body))).transpose();
        load.map_err(|series| {
            anyhow!("the metrics of {controller} lack {series}, so there is no telling when it is idle")
        })
    }

    /// A pod goes with the reset or the end of its cluster, and has no way to the API server until then.
    pub(super) async fn shut_down(&self) {
        for slot in self.slots.values() {
            let mut slot = slot.lock().await;
            slot.kept_down = true;
            if let Some(Running::Process(service)) = slot.running.take() {
                if self.counts_coverage {
                    // It writes its counters only if it ends by itself.
                    let _ = tokio::time::timeout(TIME_TO_END, service.stop(Signal::TERM)).await;
                }
                service.stop(Signal::KILL).await;
            }
        }
    }

    fn announce(&self, Slot { controller, launch, working, .. }: &Slot) -> LogReader {
        tracing::info!("starting {controller} {}", launch.version.spec);
        self.feeds.reset((*controller).into());
        let change =
            ControllerChange::Started { version: launch.version.spec.to_string(), flags: launch.chosen_flags() };
        self.journal.record(Event::Controller { controller: *controller, change });
        LogReader::new(*controller, self.journal.clone(), self.feeds.clone(), working.clone())
    }

    async fn stop(&self, slot: &mut Slot, signal: Signal, why: &str) -> Result<()> {
        if let Some(running) = slot.running.take() {
            tracing::info!("stopping {}: {why}", slot.controller);
            slot.launcher.stop(running, signal).await?;
            let change = ControllerChange::Stopped { why: why.into() };
            self.journal.record(Event::Controller { controller: slot.controller, change });
        }
        Ok(())
    }

    /// The UID of the controller's Deployment, if that asks for a pod.
    fn deployment(&self, controller: Controller) -> Option<String> {
        let state = self.journal.read();
        let deployment = state.world.get(&deployment_id(controller))?;
        (!deployment.is_terminating() && deployment["spec"]["replicas"] != 0).then(|| deployment.uid().into())
    }

    fn slot(&self, controller: Controller) -> &Mutex<Slot> {
        &self.slots[&controller]
    }
}
