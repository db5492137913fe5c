//! A small Flux installation in which everything is recorded and anything can be broken.

mod activity;
pub mod api;
pub mod artifacts;
mod canary;
pub mod command;
pub mod controllers;
pub mod damage;
mod dir;
mod discovery;
mod embedded;
pub mod git;
pub mod http;
pub mod install;
pub mod journal;
mod pki;
mod programs;
pub mod proxy;
mod reconcile;
mod recorder;
mod render;
mod rest;
mod service;
mod switch;
pub mod wait;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

pub use activity::Activity;
pub use dir::sweep;
pub use discovery::Resource;
pub use programs::Programs;
pub use reconcile::NEVER;

use self::api::{Api, Endpoint};
use self::artifacts::Artifacts;
use self::canary::Canary;
use self::controllers::Controllers;
use self::dir::LabDir;
use self::discovery::Discovery;
use self::embedded::ControlPlane;
use self::git::Git;
use self::journal::Journal;
use self::pki::Pki;
use self::proxy::Proxy;
use self::recorder::Recorder;
use crate::history::Actor;
use crate::object::{Kind, ObjectId, ObjectName};

/// Where the cluster runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The control plane and the controllers as child processes. No pods run.
    #[default]
    Embedded,
}

impl Backend {
    pub fn runs_pods(self) -> bool {
        self != Self::Embedded
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Embedded => "embedded",
        }
    }
}

pub struct Lab {
    /// Cluster admin, through the proxy: what a scenario does is part of its history.
    pub admin: Api,
    /// Cluster admin, around the proxy: for the harness's own set-up and probes.
    pub backstage: Api,
    pub journal: Journal,
    pub activity: Activity,
    pub proxy: Proxy,
    pub git: Git,
    pub artifacts: Artifacts,
    pub controllers: Arc<Controllers>,
    pub pki: Pki,
    pub programs: Arc<Programs>,
    recorder: Arc<Recorder>,
    detached: Mutex<BTreeSet<ObjectId>>,
    canaries: Mutex<BTreeMap<ObjectId, Canary>>,
    control_plane: Arc<ControlPlane>,
    _supervisors: [AbortOnDropHandle<()>; 2],
    dir: LabDir,
}

impl Lab {
    pub async fn start(programs: Arc<Programs>, activity: Activity) -> Result<Self> {
        let dir = LabDir::create()?;
        let journal = Journal::default();
        let pki = Pki::generate(&[http::LOOPBACK.to_string()])?;
        let (control_plane, git) = tokio::try_join!(
            ControlPlane::start(&programs, dir.path(), &activity),
            Git::start(dir.path(), journal.clone())
        )?;
        let control_plane = Arc::new(control_plane);
        let direct = control_plane.endpoint();

        journal.keep_secret(&direct.token);
        let discovery = Arc::new(Discovery::new(direct.client()?));
        let backstage = Api::new(direct.client()?, discovery.clone());
        let recorder = Arc::new(Recorder::new(backstage.clone(), journal.clone(), activity.clone()));
        let proxy = Proxy::start(direct, &pki, recorder.clone(), journal.clone()).await?;
        let admin = Api::new(proxy.endpoint(Actor::Admin, &direct.token).client()?, discovery);

        let always_watched = [Kind::NAMESPACE, Kind::DEPLOYMENT, Kind::KUSTOMIZATION, Kind::GIT_REPOSITORY];
        for kind in always_watched {
            recorder.watch_kind(kind).await?;
        }
        let artifacts = Artifacts::start(journal.clone()).await?;
        let site = controllers::Site {
            lab: dir.path(),
            proxy: &proxy,
            artifacts: &artifacts,
            api: &backstage,
            journal: &journal,
            activity: &activity,
        };
        let controllers = Arc::new(Controllers::new(&programs, &site)?);
        let supervisors = [
            activity.guard(controllers.clone().supervise()),
            activity.guard(control_plane.clone().supervise(journal.clone(), recorder.clone())),
        ];
        let lab = Self {
            admin,
            backstage,
            journal,
            activity,
            proxy,
            git,
            controllers,
            pki,
            programs,
            recorder,
            detached: Mutex::default(),
            canaries: Mutex::default(),
            artifacts,
            control_plane,
            _supervisors: supervisors,
            dir,
        };
        lab.link_programs()?;
        Ok(lab)
    }

    /// Ends every process. The lab's files go when it is dropped.
    pub async fn stop(&self) {
        self.controllers.shut_down().await;
        self.control_plane.stop().await;
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Each process's name and output.
    pub fn logs(&self) -> Result<Vec<(String, String)>> {
        service::logs(self.path())
    }

    /// The object that a scenario means. From here on its kind is recorded.
    pub async fn resolve(&self, name: &ObjectName) -> Result<ObjectId> {
        let resource = self.backstage.discovery().named(name).await?;
        self.recorder.watch(&resource).await?;
        Ok(name.in_group(&resource.group))
    }

    pub async fn resolve_all(&self, names: impl IntoIterator<Item = &ObjectName>) -> Result<Vec<ObjectId>> {
        let resolving: Vec<_> = names.into_iter().map(|name| self.resolve(name)).collect();
        futures::future::try_join_all(resolving).await
    }

    /// Starts an HTTPS server that the API server can reach and that `pki.ca` vouches for, and gives its URL.
    pub async fn serve_to_cluster<H, F>(&self, handle: H) -> Result<(String, http::Server)>
    where
        H: Fn(http::Request) -> F + Clone + Send + 'static,
        F: Future<Output = Result<http::Response>> + Send + 'static,
    {
        let server = http::Server::start(http::LOOPBACK, Some(self.pki.acceptor()?), handle).await?;
        Ok((format!("https://{}", server.address), server))
    }

    /// Writes a kubeconfig for a person who wants to look around, and returns its path.
    pub fn visitor_kubeconfig(&self) -> Result<PathBuf> {
        let path = self.path().join("admin.kubeconfig");
        self.direct().write_kubeconfig(&path)?;
        Ok(path)
    }

    fn direct(&self) -> &Endpoint {
        self.control_plane.endpoint()
    }
}
