//! A small Flux installation in which everything is recorded and anything can be broken. Each part has a file or a
//! folder, and this one only starts them and takes them down.

mod access;
mod activity;
pub mod admission;
pub mod api;
mod canaries;
pub mod cluster;
pub mod controllers;
pub mod net;
mod not_started;
pub mod proxy;
pub mod recording;
mod requeues;
mod settler;
pub mod sources;
mod stalls;
pub mod workspace;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio_util::task::AbortOnDropHandle;

use self::access::Access;
pub use self::activity::{Activity, TimedOut};
use self::api::Api;
pub use self::api::discovery::Resource;
use self::canaries::Canaries;
pub use self::cluster::Pool;
use self::cluster::{Cluster, install};
use self::controllers::{Controllers, Launchers};
pub use self::not_started::NotStarted;
use self::proxy::Proxy;
use self::recording::journal::Journal;
use self::recording::recorder::Recorder;
use self::settler::Settler;
use self::sources::Sources;
pub use self::stalls::NeverRests;
use self::workspace::Workspace;
pub use self::workspace::dir::sweep;
pub use self::workspace::programs::{Extras, Programs};
use crate::model::object::{Kind, Object};
use crate::model::version::Controller;

/// How a lab's controllers start.
#[derive(Default)]
pub struct Setup {
    pub retry_delay: Option<Duration>,
    /// They can run no program and reach no other host for as long as the lab lives. It holds only for processes.
    pub is_sealed: bool,
    /// A controller that stalls is recorded as such, and is not waited for any longer.
    pub judges_stalls: bool,
    /// The folder into which controllers that are processes write their coverage counters.
    pub coverage: Option<PathBuf>,
    pub flags: BTreeMap<Controller, Vec<String>>,
}

pub struct Lab {
    pub activity: Activity,
    pub access: Access,
    pub proxy: Arc<Proxy>,
    pub recorder: Arc<Recorder>,
    pub sources: Sources,
    pub controllers: Arc<Controllers>,
    pub settler: Settler,
    pub canaries: Canaries,
    supervisors: [AbortOnDropHandle<()>; 3],
    // These two come last, since fields are dropped in order and the others use them.
    pub workspace: Workspace,
    pub cluster: Cluster,
}

impl Lab {
    /// Everything but the cluster is new: the controllers, the proxy, the repositories and the history.
    pub async fn start(pool: &Pool, programs: Arc<Programs>, setup: Setup, activity: Activity) -> Result<Self> {
        let cluster = Box::pin(pool.take(&programs, &activity)).await?;
        let (host, workspace, journal) = (&cluster.host, Workspace::create(programs)?, Journal::default());
        journal.keep_secret(&host.endpoint().token);
        let recorder = Arc::new(Recorder::new(Api::new(host.endpoint().client()?), journal.clone(), activity.clone()));
        let proxy = Arc::new(Proxy::start(host.endpoint(), &host.network(), recorder.clone()).await?);

        let launchers = Launchers::new(host, &workspace, &proxy, &recorder, &setup)?;
        let start_sources = Sources::start(host, &workspace, launchers.of_artifacts()?, &recorder);
        let (sources, ()) =
            tokio::try_join!(start_sources, recorder.watch_flux(workspace.programs.running().collect()))?;
        let controllers = Arc::new(Controllers::new(launchers, sources.artifacts.address(), &setup)?);

        let lab = Self {
            access: Access::new(host.endpoint(), proxy.clone(), &recorder, workspace.path())?,
            settler: Settler::new(controllers.clone(), proxy.clone(), recorder.clone(), host.runs_pods(), &setup),
            canaries: Canaries::new(host.clone(), journal.clone()),
            supervisors: [
                activity.guard(cluster.alarm.clone().raised()),
                activity.guard(host.clone().supervise(journal, recorder.clone())),
                activity.guard(controllers.clone().supervise()),
            ],
            activity,
            proxy,
            recorder,
            sources,
            controllers,
            workspace,
            cluster,
        };
        if lab.cluster.host.runs_pods() {
            let all_but_crds: Vec<_> = lab.manifests().await?.into_iter().filter(|it| !it.is(Kind::CRD)).collect();
            install::apply_all(&lab.access.backstage, &lab.activity, &all_but_crds).await?;
        }
        Ok(lab)
    }

    pub fn journal(&self) -> &Journal {
        &self.recorder.journal
    }

    /// What `flux install` would apply, with Deployments that run this lab's controllers.
    pub async fn manifests(&self) -> Result<Vec<Object>> {
        self.controllers.adapt(self.cluster.manifests().await?).await
    }

    /// Each process's name and output.
    pub fn logs(&self) -> Result<Vec<(String, String)>> {
        Ok([self.workspace.logs()?, self.cluster.logs()?].concat())
    }

    /// Ends the controllers, so that their logs are complete.
    pub async fn halt(&self) {
        self.supervisors.iter().for_each(AbortOnDropHandle::abort);
        self.controllers.shut_down().await;
    }

    /// Takes the lab down. Its cluster goes to `pool` if it can be reset, and is taken down too otherwise.
    pub async fn close(self: Arc<Self>, pool: Option<&Pool>) {
        self.halt().await;
        let pool = pool.filter(|_| self.cluster.can_be_reset_after(&self.journal().read().history));
        // All other parts are dropped here, and with them every way into the cluster.
        match (Arc::into_inner(self).map(|lab| lab.cluster), pool) {
            (Some(cluster), Some(pool)) => pool.put(cluster),
            (Some(cluster), None) => cluster.stop().await,
            (None, _) => {}
        }
    }
}
