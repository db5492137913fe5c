//! The installed programs for one choice of versions.

use std::path::{Path, PathBuf};

use crate::tools::{self, ControlPlane, ControllerProgram, Tools};
use crate::version::{Controller, Versions};

#[derive(Clone)]
pub struct Programs {
    pub versions: Versions,
    pub control_plane: ControlPlane,
    pub flux: PathBuf,
    kustomize_controller: ControllerProgram,
    source_controller: ControllerProgram,
    /// Where labs keep what they have worked out from these programs.
    pub derived: PathBuf,
}

impl Programs {
    pub async fn install(tools: &Tools, versions: &Versions) -> Result<Self, tools::Error> {
        Ok(Self {
            control_plane: tools.control_plane(&versions.kubernetes).await?,
            flux: tools.flux(&versions.flux).await?,
            kustomize_controller: tools.controller(Controller::Kustomize, &versions.kustomize).await?,
            source_controller: tools.controller(Controller::Source, &versions.source).await?,
            versions: versions.clone(),
            derived: tools.cache_dir().join("derived"),
        })
    }

    pub fn controller(&self, controller: Controller) -> &ControllerProgram {
        match controller {
            Controller::Kustomize => &self.kustomize_controller,
            Controller::Source => &self.source_controller,
        }
    }

    /// What a scenario's commands find first on their `PATH`.
    pub fn on_path(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        [("flux", self.flux.as_path()), ("kubectl", &self.control_plane.kubectl)].into_iter()
    }
}
