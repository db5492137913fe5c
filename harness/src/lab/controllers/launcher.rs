//! The two ways in which a controller runs: as a child process, or in a pod.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::StatusCode;
use rustix::process::Signal;

use super::log::LogReader;
use super::pod::{PodLauncher, RunningPod};
use super::process::ProcessLauncher;
use crate::flux::describe;
use crate::lab::api::{Api, Endpoint};
use crate::lab::cluster::Host;
use crate::lab::proxy::{Feeds, Proxy};
use crate::lab::recording::journal::Journal;
use crate::lab::recording::recorder::Recorder;
use crate::lab::workspace::Workspace;
use crate::lab::workspace::programs::ControllerBuild;
use crate::lab::workspace::service::{Service, log_path};
use crate::lab::{Activity, Programs, Setup};
use crate::model::object::Object;
use crate::model::version::Controller;

/// What a controller is wired to.
pub struct Wiring {
    pub controller: Controller,
    pub lab: PathBuf,
    /// Its own port of the proxy, without a token.
    pub proxy: Endpoint,
    pub api: Api,
    pub journal: Journal,
    pub activity: Activity,
    pub is_sealed: bool,
    pub coverage: Option<PathBuf>,
}

/// How a controller is started.
#[derive(Clone)]
pub struct Launch {
    pub version: ControllerBuild,
    /// Those that the scenario adds.
    pub flags: Vec<String>,
    lab_flags: Vec<String>,
}

/// What a controller serves over HTTP.
#[derive(Clone, Copy)]
pub enum Listener {
    Metrics,
    Artifacts,
}

/// A launcher for each controller. They exist before the controllers, since the artifact server needs one.
pub struct Launchers {
    pub(super) each: BTreeMap<Controller, Arc<Launcher>>,
    pub(super) programs: Arc<Programs>,
    pub(super) journal: Journal,
    pub(super) feeds: Arc<Feeds>,
}

pub enum Launcher {
    Process(Box<ProcessLauncher>),
    Pod(Box<PodLauncher>),
}

pub enum Running {
    Process(Service),
    Pod(RunningPod),
}

impl Launch {
    /// `artifacts` is the address that source-controller has to advertise.
    pub fn new(controller: Controller, version: ControllerBuild, artifacts: &str, setup: &Setup) -> Self {
        let common = ["--log-encoding=json", "--interval-jitter-percentage=0", "--requeue-dependency=1s"];
        let own = describe(controller).flags(artifacts);
        let retries = setup
            .retry_delay
            .map(|delay| ["min", "max"].map(|end| format!("--{end}-retry-delay={}ms", delay.as_millis())));
        let lab_flags = common.map(String::from).into_iter().chain(own).chain(retries.into_iter().flatten());
        let flags = setup.flags.get(&controller).cloned().unwrap_or_default();
        Self { version, flags, lab_flags: lab_flags.collect() }
    }

    /// Those that follow from the scenario.
    pub fn chosen_flags(&self) -> Vec<String> {
        let retry_delay = self.lab_flags.iter().filter(|flag| flag.starts_with("--min-retry-delay"));
        retry_delay.chain(&self.flags).cloned().collect()
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.lab_flags.iter().chain(&self.flags).map(String::as_str)
    }
}

impl Launchers {
    pub fn new(host: &Host, workspace: &Workspace, proxy: &Proxy, recorder: &Recorder, setup: &Setup) -> Result<Self> {
        let launcher = |controller: Controller| {
            let wiring = Wiring {
                controller,
                lab: workspace.path().into(),
                proxy: proxy.endpoint(controller.into(), ""),
                api: recorder.api.clone(),
                journal: recorder.journal.clone(),
                activity: recorder.activity.clone(),
                is_sealed: setup.is_sealed,
                coverage: setup.coverage.clone(),
            };
            Ok((controller, Arc::new(Launcher::new(host, wiring)?)))
        };
        let each = workspace.programs.running().map(launcher).collect::<Result<_>>()?;
        Ok(Self {
            each,
            programs: workspace.programs.clone(),
            journal: recorder.journal.clone(),
            feeds: proxy.feeds().clone(),
        })
    }

    /// That of the controller which serves artifacts.
    pub fn of_artifacts(&self) -> Result<Arc<Launcher>> {
        let found = self.each.iter().find(|(controller, _)| describe(**controller).stores_artifacts());
        found.map(|(_, launcher)| launcher.clone()).context("no controller serves artifacts")
    }
}

impl Launcher {
    fn new(host: &Host, wiring: Wiring) -> Result<Self> {
        Ok(match host {
            Host::Embedded(_) => Self::Process(ProcessLauncher::new(wiring)?.into()),
            Host::Kind(node) => Self::Pod(PodLauncher::new(wiring, node.clone()).into()),
        })
    }

    /// Calls `announce` just before the controller starts. `None` if its ServiceAccount is gone, so that it cannot.
    pub(super) async fn start(&self, launch: &Launch, announce: impl Fn() -> LogReader) -> Result<Option<Running>> {
        Ok(match self {
            Self::Process(launcher) => launcher.start(launch, announce).await?.map(Running::Process),
            Self::Pod(launcher) => launcher.start(announce).await?.map(Running::Pod),
        })
    }

    /// Returns once it has ended and its log is complete.
    pub(super) async fn stop(&self, running: Running, signal: Signal) -> Result<()> {
        match (self, running) {
            (Self::Pod(launcher), Running::Pod(pod)) => return launcher.stop(pod, signal).await,
            (_, Running::Process(service)) => service.stop(signal).await,
            (Self::Process(_), Running::Pod(_)) => unreachable!("only pod launchers start pods"),
        }
        Ok(())
    }

    /// The controller's stock Deployment, as it has to be applied for this launch.
    pub(super) async fn deployment(&self, stock: &Object, launch: &Launch) -> Result<Object> {
        match self {
            Self::Process(_) => Ok(stock.clone()),
            Self::Pod(launcher) => launcher.deployment(stock, launch).await,
        }
    }

    /// A new pod always starts with empty storage.
    pub(super) fn empty_storage(&self) -> Result<()> {
        match self {
            Self::Process(launcher) => launcher.empty_storage(),
            Self::Pod(_) => Ok(()),
        }
    }

    pub async fn get(&self, listener: Listener, path: &str) -> Result<(StatusCode, Bytes)> {
        match self {
            Self::Process(launcher) => launcher.get(listener, path).await,
            Self::Pod(launcher) => launcher.get(listener, path).await,
        }
    }
}

impl Running {
    pub fn is_alive(&self) -> bool {
        match self {
            Self::Process(service) => service.is_running(),
            Self::Pod(pod) => pod.is_alive(),
        }
    }
}

impl Wiring {
    pub fn log(&self) -> PathBuf {
        log_path(&self.lab, self.controller.name())
    }
}
