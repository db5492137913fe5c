//! A cluster that serves one lab after another, on either backend.

pub mod embedded;
pub mod install;
pub mod kind;
mod pool;
mod reset;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::sync::OnceCell;

use self::embedded::{ControlPlane, provisioned_folder};
use self::kind::Node;
pub use self::pool::Pool;
use self::reset::Baseline;
use super::api::{Api, Endpoint};
use super::net::http::Network;
use super::recording::journal::Journal;
use super::recording::recorder::Recorder;
use super::workspace::dir::LabDir;
use super::workspace::programs::Platform;
use super::workspace::service;
use super::{Activity, Programs};
use crate::model::history::History;
use crate::model::object::{Kind, Object};

pub struct Cluster {
    pub host: Host,
    /// Raised when one of its own processes ends.
    pub(super) alarm: Activity,
    programs: Arc<Programs>,
    api: Api,
    manifests: OnceCell<Vec<Object>>,
    /// `None` if it is to serve only one lab.
    baseline: Option<Baseline>,
    dir: LabDir,
}

#[derive(Clone)]
pub enum Host {
    /// Holds all of Flux's manifests between labs.
    Embedded(Arc<ControlPlane>),
    /// Holds only Flux's CRDs between labs, since the Deployments name a lab's own servers.
    Kind(Arc<Node>),
}

impl Cluster {
    async fn start(programs: Arc<Programs>, is_reused: bool, activity: &Activity) -> Result<Self> {
        let (dir, alarm) = (LabDir::create()?, activity.sibling());
        let boot = async {
            Ok(match &programs.platform {
                Platform::Embedded(own) => {
                    Host::Embedded(Arc::new(ControlPlane::start(own, &programs, dir.path(), &alarm).await?))
                }
                Platform::Kind { program, node_image } => {
                    let kubernetes = &programs.versions.kubernetes;
                    Host::Kind(Arc::new(Node::create(program, node_image, kubernetes, dir.path(), &alarm).await?))
                }
            })
        };
        let host = alarm.unless_raised(Box::pin(boot)).await?;
        let api = Api::new(host.endpoint().client()?);
        let baseline = is_reused.then(Baseline::default);
        let mut cluster = Self { host, alarm, programs, api, manifests: OnceCell::new(), baseline, dir };
        cluster.prepare(activity).await?;
        Ok(cluster)
    }

    /// Takes away all that a lab left. An error means that the cluster cannot serve another.
    async fn reset(&mut self, activity: &Activity) -> Result<()> {
        let has_controllers = self.host.runs_pods();
        let baseline = self.baseline.as_ref().context("it was made for one lab")?;
        let lost = self.alarm.unless_raised(baseline.restore(&self.api, has_controllers, activity)).await?;
        if !lost.is_empty() {
            ensure!(has_controllers && lost.iter().all(|id| id.is(Kind::CRD)), "{} is not as it was", lost[0]);
            self.prepare(activity).await?;
        }
        Ok(service::clear_logs(self.dir.path())?)
    }

    /// Brings it to the state in which every lab finds it, and takes note of that.
    async fn prepare(&mut self, activity: &Activity) -> Result<()> {
        if let Host::Kind(_) = self.host {
            let crds: Vec<_> = self.manifests().await?.iter().filter(|it| it.is(Kind::CRD)).cloned().collect();
            install::apply_all(&self.api, activity, &crds).await?;
        }
        if let Some(baseline) = &mut self.baseline {
            *baseline = Baseline::take(&self.api).await?;
        }
        Ok(())
    }

    /// Whether a lab with this history has left alone all that a reset does not look at.
    pub fn can_be_reset_after(&self, history: &History) -> bool {
        let mut writes = history.requests().filter(|(_, request)| request.verb.writes() && request.succeeded());
        self.baseline.is_some()
            && !writes.any(|(_, request)| reset::is_beyond_reach(&request.object))
            && !matches!(&self.host, Host::Embedded(plane) if plane.has_run_controller_manager())
    }

    pub(super) async fn stop(self) {
        if let Host::Embedded(plane) = &self.host {
            plane.stop().await;
        }
        // Removing a node takes seconds.
        let _ = tokio::task::spawn_blocking(move || drop(self)).await;
    }

    /// What `flux install` would apply.
    pub async fn manifests(&self) -> Result<&[Object]> {
        Ok(self.manifests.get_or_try_init(|| install::manifests(&self.programs, self.dir.path())).await?)
    }

    pub(super) fn logs(&self) -> Result<Vec<(String, String)>> {
        service::logs(self.dir.path())
    }
}

impl Host {
    pub fn runs_pods(&self) -> bool {
        matches!(self, Self::Kind(_))
    }

    pub fn endpoint(&self) -> &Endpoint {
        match self {
            Self::Embedded(plane) => plane.endpoint(),
            Self::Kind(node) => &node.endpoint,
        }
    }

    /// Where the lab's servers have to listen for the controllers and the API server.
    pub fn network(&self) -> Network {
        match self {
            Self::Embedded(_) => Network::loopback(),
            Self::Kind(node) => node.network.clone(),
        }
    }

    /// Sees to cascades and volumes for as long as a lab lives.
    pub async fn supervise(self, journal: Journal, recorder: Arc<Recorder>) -> Result<()> {
        match self {
            Self::Embedded(plane) => plane.supervise(journal, recorder).await,
            Self::Kind(node) => {
                recorder.watch_kind(Kind::VOLUME).await?;
                node.place_claims(journal).await
            }
        }
    }

    pub fn folder_of<'a>(&self, volume: &'a Object) -> Option<&'a Path> {
        match self {
            Self::Embedded(_) => provisioned_folder(volume),
            Self::Kind(_) => Node::folder_of(volume),
        }
    }

    pub async fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Embedded(_) => Ok(std::fs::write(path, bytes)?),
            Self::Kind(node) => node.write_file(path, bytes).await,
        }
    }

    /// `None` if there is no such file. Any other failure says nothing about the data.
    pub async fn read_file(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let read = match self {
            Self::Embedded(_) => match std::fs::read(path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
                read => read.map(Some).map_err(Into::into),
            },
            Self::Kind(node) => node.read_file(path).await,
        };
        read.with_context(|| format!("cannot read {}", path.display()))
    }
}
