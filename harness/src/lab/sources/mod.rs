//! What Flux fetches from: git repositories, an OCI registry with a Helm repository, and the artifacts made of those.

pub mod artifacts;
pub mod git;
pub mod registry;
pub mod sops;
pub mod switch;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::OnceCell;

use self::artifacts::Artifacts;
use self::git::Git;
use self::registry::Registry;
use self::sops::Sops;
use super::cluster::Host;
use super::controllers::Launcher;
use super::recording::recorder::Recorder;
use super::workspace::Workspace;
use super::workspace::programs::Build;
use crate::model::tree::Tree;

pub struct Sources {
    pub git: Git,
    pub artifacts: Artifacts,
    pub sops: Sops,
    registry: OnceCell<Registry>,
    /// What the registry is started from. `None` if the scenario publishes nothing.
    crane: Option<Build>,
    host: Host,
    folder: PathBuf,
    recorder: Arc<Recorder>,
}

impl Sources {
    /// `origin` runs the controller that serves the real artifacts.
    pub(super) async fn start(
        host: &Host,
        workspace: &Workspace,
        origin: Arc<Launcher>,
        recorder: &Arc<Recorder>,
    ) -> Result<Self> {
        let (network, folder, journal) = (host.network(), workspace.path(), &recorder.journal);
        Ok(Self {
            git: Git::start(folder, &network, journal.clone(), recorder.activity.clone()).await?,
            artifacts: Artifacts::start(&network, origin, journal.clone()).await?,
            sops: Sops::new(workspace.programs.sops.clone(), folder)?,
            registry: OnceCell::new(),
            crane: workspace.programs.registry.clone(),
            host: host.clone(),
            folder: folder.into(),
            recorder: recorder.clone(),
        })
    }

    /// It is started on first use.
    pub async fn registry(&self) -> Result<&Registry> {
        let crane = self.crane.as_ref().context("the scenario publishes nothing, so it has no registry")?;
        self.registry.get_or_try_init(|| Registry::start(&self.host, crane, &self.folder, &self.recorder)).await
    }

    /// `None` until it has been used.
    pub fn registry_address(&self) -> Option<&str> {
        self.registry.get().map(Registry::address)
    }

    /// The files that were published with this digest, or committed with this id.
    pub async fn files(&self, id: &str) -> Result<Option<Tree>> {
        match self.registry.get().and_then(|registry| registry.published(id)) {
            Some(published) => Ok(Some(published)),
            None => self.git.tree(id).await,
        }
    }
}
