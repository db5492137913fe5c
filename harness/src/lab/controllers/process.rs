//! Starts a controller as a child process, under its own ServiceAccount.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use rustix::process::Signal;

use super::log::LogReader;
use super::{Launch, Phase, Site};
use crate::history::{ControllerChange, Event};
use crate::lab::Activity;
use crate::lab::api::{Api, Endpoint};
use crate::lab::command::isolated;
use crate::lab::embedded::Port;
use crate::lab::http::PlainClient;
use crate::lab::journal::Journal;
use crate::lab::proxy::Feeds;
use crate::lab::service::{Service, log_path};
use crate::object::flux;
use crate::version::Controller;

pub struct Launcher {
    controller: Controller,
    lab: PathBuf,
    proxy: Endpoint,
    feeds: Arc<Feeds>,
    api: Api,
    journal: Journal,
    activity: Activity,
    metrics: Port,
    /// Where source-controller listens, and what it advertises.
    storage: (SocketAddr, SocketAddr),
    client: PlainClient,
}

pub struct Running {
    service: Service,
    working: Arc<AtomicBool>,
}

impl Launcher {
    pub fn new(controller: Controller, site: &Site) -> Result<Self> {
        Ok(Self {
            controller,
            lab: site.lab.into(),
            proxy: site.proxy.endpoint(controller.into(), ""),
            feeds: site.proxy.feeds().clone(),
            api: site.api.clone(),
            journal: site.journal.clone(),
            activity: site.activity.clone(),
            metrics: Port::reserve()?,
            storage: site.artifacts.addresses(),
            client: PlainClient::default(),
        })
    }

    /// `None` while its ServiceAccount is missing, which keeps a pod from being created too.
    pub async fn start(&self, launch: &Launch) -> Result<Option<Running>> {
        let Some(token) = self.api.token(flux::NAMESPACE, self.controller.name()).await? else { return Ok(None) };
        self.journal.keep_secret(&token);
        let (kubeconfig, tmp, storage) = (self.folder("kubeconfig"), self.folder("tmp"), self.folder("storage"));
        [&tmp, &storage]
            .into_iter()
            .try_for_each(fs::create_dir_all)
            .context("cannot create a controller's folders")?;
        Endpoint { token, ..self.proxy.clone() }.write_kubeconfig(&kubeconfig)?;

        let mut command = isolated(&self.lab, &launch.program.path);
        command.env("KUBECONFIG", kubeconfig).env("TMPDIR", tmp).env("RUNTIME_NAMESPACE", flux::NAMESPACE);
        // Their defaults listen on every interface.
        command.arg(format!("--metrics-addr={}", self.metrics)).arg("--health-addr=0");
        command.args(["--log-encoding=json", "--interval-jitter-percentage=0", "--requeue-dependency=1s"]);
        match self.controller {
            Controller::Kustomize => command.args(["--http-retry=0", "--no-remote-bases=true"]),
            Controller::Source => command
                .arg("--storage-path")
                .arg(storage)
                .args([format!("--storage-addr={}", self.storage.0), format!("--storage-adv-addr={}", self.storage.1)]),
        };
        command.args(&launch.flags);

        self.feeds.reset(self.controller.into());
        let change = ControllerChange::Started { version: launch.spec.to_string() };
        self.journal.record(Event::Controller { controller: self.controller, change });
        let working = Arc::new(AtomicBool::new(false));
        let reader = LogReader::new(self.controller, self.journal.clone(), self.feeds.clone(), working.clone());
        let service = Service::spawn(command, &log_path(&self.lab, self.controller.name()), &self.activity, reader)?;
        Ok(Some(Running { service, working }))
    }

    pub fn empty_storage(&self) -> Result<()> {
        let storage = self.folder("storage");
        if storage.exists() {
            fs::remove_dir_all(storage).context("cannot empty a controller's storage")
        } else {
            Ok(())
        }
    }

    pub async fn metrics(&self) -> Option<String> {
        let (status, body) = self.client.get(&format!("http://{}/metrics", self.metrics)).await.ok()?;
        status.is_success().then(|| String::from_utf8_lossy(&body).into_owned())
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.lab.join(self.controller.name()).join(name)
    }
}

impl Running {
    pub fn is_alive(&self) -> bool {
        self.service.is_running()
    }

    pub fn phase(&self) -> Phase {
        if self.working.load(Ordering::SeqCst) { Phase::Working } else { Phase::Starting }
    }

    pub async fn stop(self, signal: Signal) {
        self.service.stop(signal).await;
    }
}
