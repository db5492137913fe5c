//! The two Flux controllers. Each lives as long as its Deployment does.

mod log;
mod metrics;
mod process;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rustix::process::Signal;
use tokio::sync::Mutex;

pub use metrics::Load;

use self::process::{Launcher, Running};
use super::api::Api;
use super::artifacts::Artifacts;
use super::journal::Journal;
use super::proxy::Proxy;
use super::{Activity, Programs};
use crate::history::{ControllerChange, Event};
use crate::object::{Kind, flux};
use crate::tools::ControllerProgram;
use crate::version::{Controller, Spec};

/// After this many crashes in a row a controller is left down, as a back-off would leave it.
const MAX_CRASHES: u32 = 3;

pub struct Controllers {
    kustomize: Mutex<Slot>,
    source: Mutex<Slot>,
    journal: Journal,
}

/// The parts of a lab that its controllers are wired to.
pub(super) struct Site<'a> {
    pub lab: &'a Path,
    pub proxy: &'a Proxy,
    pub artifacts: &'a Artifacts,
    pub api: &'a Api,
    pub journal: &'a Journal,
    pub activity: &'a Activity,
}

/// How a controller is started.
#[derive(Clone)]
pub struct Launch {
    pub spec: Spec,
    pub program: ControllerProgram,
    pub flags: Vec<String>,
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
    launcher: Launcher,
    launch: Launch,
    running: Option<Running>,
    /// The UID of the Deployment that it last ran for.
    deployment: String,
    kept_down: bool,
    /// The fault that lets it outlive its Deployment, and whether that has fired.
    outlives: Option<(String, bool)>,
    crashes: u32,
}

impl Controllers {
    pub(super) fn new(programs: &Programs, site: &Site) -> Result<Self> {
        let slot = |controller: Controller| -> Result<_> {
            let spec = programs.versions.get(controller.component()).clone();
            Ok(Mutex::new(Slot {
                controller,
                launcher: Launcher::new(controller, site)?,
                launch: Launch { spec, program: programs.controller(controller).clone(), flags: Vec::new() },
                running: None,
                deployment: String::new(),
                kept_down: false,
                outlives: None,
                crashes: 0,
            }))
        };
        Ok(Self {
            kustomize: slot(Controller::Kustomize)?,
            source: slot(Controller::Source)?,
            journal: site.journal.clone(),
        })
    }

    /// Plays the kubelet for as long as the lab lives.
    pub(super) async fn supervise(self: Arc<Self>) -> Result<()> {
        let follow = async |controller| -> Result<()> {
            let mut version = self.journal.version();
            loop {
                self.converge(controller).await?;
                version.changed().await?;
            }
        };
        tokio::try_join!(follow(Controller::Kustomize), follow(Controller::Source)).map(drop)
    }

    /// Starts or stops the controller if its Deployment calls for that.
    pub async fn converge(&self, controller: Controller) -> Result<Phase> {
        let mut slot = self.slot(controller).lock().await;
        let deployment = self.deployment(controller);
        if slot.running.take_if(|running| !running.is_alive()).is_some() {
            slot.crashes += 1;
        }
        let is_abandoned = deployment.as_ref() != Some(&slot.deployment);
        if let Slot { outlives: Some((fault, fired)), running: Some(_), .. } = &mut *slot {
            if is_abandoned && !std::mem::replace(fired, true) {
                self.journal.fire(fault);
            }
        } else if is_abandoned {
            self.stop(&mut slot, Signal::TERM, "its Deployment is gone").await;
            if let Some(uid) = &deployment {
                (slot.deployment, slot.crashes) = (uid.clone(), 0);
                slot.launcher.empty_storage()?;
            }
        }
        if slot.running.is_none() && deployment.is_some() && !slot.kept_down && slot.crashes < MAX_CRASHES {
            slot.running = slot.launcher.start(&slot.launch).await?;
        }
        Ok(slot.running.as_ref().map_or(Phase::Down, Running::phase))
    }

    /// Sends SIGKILL. It comes straight back, unless it is to stay down until the next restart.
    pub async fn kill(&self, controller: Controller, stay_down: bool) {
        let mut slot = self.slot(controller).lock().await;
        slot.kept_down |= stay_down;
        self.stop(&mut slot, Signal::KILL, "killed").await;
    }

    /// Replaces the process, after `change` has had its say in how the next one starts.
    pub async fn restart(
        &self,
        controller: Controller,
        empty_storage: bool,
        change: impl FnOnce(&mut Launch),
    ) -> Result<()> {
        let mut slot = self.slot(controller).lock().await;
        self.stop(&mut slot, Signal::TERM, "restarted").await;
        change(&mut slot.launch);
        (slot.kept_down, slot.crashes) = (false, 0);
        if empty_storage { slot.launcher.empty_storage() } else { Ok(()) }
    }

    pub async fn let_outlive_deployment(&self, controller: Controller, fault: Option<String>) {
        self.slot(controller).lock().await.outlives = fault.map(|fault| (fault, false));
    }

    /// `None` if it does not answer, as when it has just died.
    pub async fn load(&self, controller: Controller) -> Option<Load> {
        self.slot(controller).lock().await.launcher.metrics().await.map(|text| Load::read(&text))
    }

    pub(super) async fn shut_down(&self) {
        for controller in Controller::ALL {
            let mut slot = self.slot(controller).lock().await;
            slot.kept_down = true;
            if let Some(running) = slot.running.take() {
                running.stop(Signal::KILL).await;
            }
        }
    }

    async fn stop(&self, slot: &mut Slot, signal: Signal, why: &str) {
        if let Some(running) = slot.running.take() {
            running.stop(signal).await;
            let change = ControllerChange::Stopped { why: why.into() };
            self.journal.record(Event::Controller { controller: slot.controller, change });
        }
    }

    /// The UID of the controller's Deployment, if that asks for a pod.
    fn deployment(&self, controller: Controller) -> Option<String> {
        let state = self.journal.read();
        let deployment = state.world.get(&Kind::DEPLOYMENT.id(flux::NAMESPACE, controller.name()))?;
        (!deployment.is_terminating() && deployment["spec"]["replicas"] != 0).then(|| deployment.uid().into())
    }

    fn slot(&self, controller: Controller) -> &Mutex<Slot> {
        match controller {
            Controller::Kustomize => &self.kustomize,
            Controller::Source => &self.source,
        }
    }
}
