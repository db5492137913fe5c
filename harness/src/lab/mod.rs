//! A small Flux installation in which everything is recorded and anything can be broken.

mod activity;
pub mod api;
pub mod archive;
pub mod artifacts;
mod audit;
mod backend;
mod canary;
mod cluster;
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
mod kind;
mod listing;
mod pki;
mod programs;
pub mod proxy;
mod reconcile;
mod recorder;
pub mod registry;
mod render;
mod rest;
mod rewind;
mod service;
pub mod sops;
mod switch;
pub mod tree;
pub mod wait;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio_util::task::AbortOnDropHandle;

pub use activity::Activity;
pub use backend::Backend;
pub use cluster::Pool;
pub use dir::sweep;
pub use discovery::Resource;
pub use kind::engine::examine as examine_engine;
pub use programs::{Extras, Programs};
pub use reconcile::NEVER;

use self::api::{Api, Endpoint};
use self::artifacts::Artifacts;
use self::canary::Canary;
use self::cluster::{Cluster, Host};
use self::controllers::{Controllers, Launch, Launcher, Site, Slot};
use self::dir::LabDir;
use self::git::Git;
use self::journal::Journal;
use self::pki::Pki;
use self::proxy::Proxy;
use self::recorder::Recorder;
use self::registry::Registry;
use self::rest::Progress;
use self::sops::Sops;
use crate::history::Actor;
use crate::object::{Kind, Object, ObjectId, ObjectName};
use crate::version::Controller;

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
    pub sops: Sops,
    pub programs: Arc<Programs>,
    recorder: Arc<Recorder>,
    registry: OnceCell<Registry>,
    detached: Mutex<BTreeSet<ObjectId>>,
    progress: Mutex<Progress>,
    canaries: Mutex<BTreeMap<ObjectId, Canary>>,
    supervisors: [AbortOnDropHandle<()>; 3],
    dir: LabDir,
    cluster: Cluster,
}

impl Lab {
    /// Everything but the cluster is new: the controllers, the proxy, the repository and the history.
    pub async fn start(
        pool: &Pool,
        programs: Arc<Programs>,
        retry_delay: Option<Duration>,
        activity: Activity,
    ) -> Result<Self> {
        let cluster = Box::pin(pool.take(&programs, &activity)).await?;
        let (direct, network) = (cluster.host.endpoint(), &cluster.host.network());
        let (dir, journal) = (LabDir::create()?, Journal::default());
        journal.keep_secret(&direct.token);
        let pki = Pki::generate(&[http::LOOPBACK.to_string(), network.bind.to_string(), network.host.clone()])?;
        let backstage = Api::new(direct.client()?);
        let recorder = Arc::new(Recorder::new(backstage.clone(), journal.clone(), activity.clone()));
        let proxy = Proxy::start(direct, network, &pki, recorder.clone(), journal.clone()).await?;
        let watch = async {
            for kind in [Kind::NAMESPACE, Kind::DEPLOYMENT, Kind::KUSTOMIZATION].into_iter().chain(Kind::SOURCES) {
                recorder.watch_kind(kind).await?;
            }
            Ok(())
        };
        let (git, ()) = tokio::try_join!(Git::start(dir.path(), network, journal.clone(), activity.clone()), watch)?;

        let launcher = |controller: Controller| {
            let (lab, proxy) = (dir.path().into(), proxy.endpoint(controller.into(), ""));
            let (api, journal, activity) = (backstage.clone(), journal.clone(), activity.clone());
            Launcher::new(&cluster.host, Site { controller, lab, proxy, api, journal, activity }).map(Arc::new)
        };
        let (kustomize, source) = (launcher(Controller::Kustomize)?, launcher(Controller::Source)?);
        let artifacts = Artifacts::start(network, source.clone(), journal.clone()).await?;
        let slot = |controller, launcher| {
            let version = programs.controller(controller, None)?.clone();
            anyhow::Ok(Slot::new(
                controller,
                launcher,
                Launch::new(controller, version, artifacts.address(), retry_delay),
            ))
        };
        let slots = [slot(Controller::Kustomize, kustomize)?, slot(Controller::Source, source)?];
        let controllers = Arc::new(Controllers::new(slots, journal.clone(), proxy.feeds().clone()));

        let lab = Self {
            admin: backstage.through(proxy.endpoint(Actor::Admin, &direct.token).client()?),
            supervisors: [
                activity.guard(cluster.alarm.clone().raised()),
                activity.guard(cluster.host.clone().supervise(journal.clone(), recorder.clone())),
                activity.guard(controllers.clone().supervise()),
            ],
            sops: Sops::new(programs.sops.clone(), dir.path())?,
            progress: Mutex::default(),
            backstage,
            journal,
            activity,
            proxy,
            git,
            artifacts,
            controllers,
            pki,
            programs,
            recorder,
            registry: OnceCell::new(),
            detached: Mutex::default(),
            canaries: Mutex::default(),
            dir,
            cluster,
        };
        lab.link_programs()?;
        if let Host::Kind(_) = lab.cluster.host {
            let all_but_crds: Vec<_> = lab.manifests().await?.into_iter().filter(|it| !it.is(Kind::CRD)).collect();
            install::apply_all(&lab.backstage, &lab.activity, &all_but_crds).await?;
        }
        Ok(lab)
    }

    /// Ends the controllers, so that their logs are complete.
    pub async fn halt(&self) {
        self.supervisors.iter().for_each(AbortOnDropHandle::abort);
        self.controllers.shut_down().await;
    }

    /// Takes the lab down. Its cluster goes to `pool` if it can be reset, and is taken down too otherwise.
    pub async fn close(self: Arc<Self>, pool: Option<&Pool>) {
        self.halt().await;
        let pool = pool.filter(|_| self.cluster.can_be_reset_after(&self.journal.read().history));
        // The rest of the lab is dropped here, and with it every way into the cluster.
        match (Arc::into_inner(self).map(|lab| lab.cluster), pool) {
            (Some(cluster), Some(pool)) => pool.put(cluster),
            (Some(cluster), None) => cluster.stop().await,
            (None, _) => {}
        }
    }

    /// What `flux install` would apply.
    pub async fn stock_manifests(&self) -> Result<&[Object]> {
        self.cluster.manifests().await
    }

    /// The same, with Deployments that run this lab's controllers.
    pub async fn manifests(&self) -> Result<Vec<Object>> {
        self.controllers.adapt(self.stock_manifests().await?).await
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Each process's name and output.
    pub fn logs(&self) -> Result<Vec<(String, String)>> {
        Ok([service::logs(self.path())?, self.cluster.logs()?].concat())
    }

    /// The object that a scenario means. From here on its kind is recorded.
    pub async fn resolve(&self, name: &ObjectName) -> Result<ObjectId> {
        let resource = self.backstage.discovery().named(name).await?;
        let id = name.in_group(&resource.group);
        self.recorder.watch(&resource, &id).await?;
        Ok(id)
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
        let server = http::Server::start(&self.cluster.host.network(), Some(self.pki.acceptor()?), handle).await?;
        Ok((format!("https://{}", server.address), server))
    }

    /// Writes a kubeconfig for a person who wants to look around, and returns its path.
    pub fn visitor_kubeconfig(&self) -> Result<PathBuf> {
        let path = self.path().join("admin.kubeconfig");
        self.direct().write_kubeconfig(&path)?;
        Ok(path)
    }

    fn direct(&self) -> &Endpoint {
        self.cluster.host.endpoint()
    }
}
