//! The two ways in which a controller runs: as a child process, or in a pod.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use http::StatusCode;
use rustix::process::Signal;

use super::log::LogReader;
use super::{pod, process};
use crate::lab::Activity;
use crate::lab::api::{Api, Endpoint};
use crate::lab::cluster::Host;
use crate::lab::journal::Journal;
use crate::lab::programs::ControllerBuild;
use crate::lab::service::{Service, log_path};
use crate::object::Object;
use crate::version::Controller;

/// What a controller is wired to.
pub struct Site {
    pub controller: Controller,
    pub lab: PathBuf,
    /// Its own port of the proxy, without a token.
    pub proxy: Endpoint,
    pub api: Api,
    pub journal: Journal,
    pub activity: Activity,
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

pub enum Launcher {
    Process(Box<process::Launcher>),
    Pod(Box<pod::Launcher>),
}

pub enum Running {
    Process(Service),
    Pod(pod::Running),
}

impl Launch {
    /// `artifacts` is the address that source-controller has to advertise.
    pub fn new(
        controller: Controller,
        version: ControllerBuild,
        artifacts: &str,
        retry_delay: Option<Duration>,
    ) -> Self {
        let common = ["--log-encoding=json", "--interval-jitter-percentage=0", "--requeue-dependency=1s"];
        let own = match controller {
            Controller::Kustomize => vec!["--http-retry=0".into(), "--no-remote-bases=true".into()],
            Controller::Source => vec![format!("--storage-adv-addr={artifacts}")],
        };
        let retries =
            retry_delay.map(|delay| ["min", "max"].map(|end| format!("--{end}-retry-delay={}ms", delay.as_millis())));
        let lab_flags = common.map(String::from).into_iter().chain(own).chain(retries.into_iter().flatten());
        Self { version, flags: Vec::new(), lab_flags: lab_flags.collect() }
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.lab_flags.iter().chain(&self.flags).map(String::as_str)
    }
}

impl Launcher {
    pub fn new(host: &Host, site: Site) -> Result<Self> {
        Ok(match host {
            Host::Embedded(_) => Self::Process(process::Launcher::new(site)?.into()),
            Host::Kind(node) => Self::Pod(pod::Launcher::new(site, node.clone()).into()),
        })
    }

    /// Calls `announce` just before the controller starts. `None` if it cannot, for want of its ServiceAccount.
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

impl Site {
    pub fn log(&self) -> PathBuf {
        log_path(&self.lab, self.controller.name())
    }
}
