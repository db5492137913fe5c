//! The installed programs for one choice of versions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::tools::{self, ControlPlane, ControllerProgram, Tools, Utility};
use crate::version::{Controller, Spec, Versions};

#[derive(Clone)]
pub struct Programs {
    pub versions: Versions,
    pub control_plane: ControlPlane,
    pub flux: PathBuf,
    kustomize_controller: ControllerProgram,
    source_controller: ControllerProgram,
    /// The releases that the scenario switches to.
    others: HashMap<(Controller, Spec), ControllerProgram>,
    kustomize: PathBuf,
    /// Where labs keep what they have worked out from these programs.
    pub derived: PathBuf,
}

impl Programs {
    pub async fn install(
        tools: &Tools,
        versions: &Versions,
        other_releases: &[(Controller, Spec)],
    ) -> Result<Self, tools::Error> {
        let mut others = HashMap::new();
        for (controller, spec) in other_releases {
            others.insert((*controller, spec.clone()), tools.controller(*controller, spec).await?);
        }
        Ok(Self {
            control_plane: tools.control_plane(&versions.kubernetes).await?,
            flux: tools.flux(&versions.flux).await?,
            kustomize_controller: tools.controller(Controller::Kustomize, &versions.kustomize).await?,
            source_controller: tools.controller(Controller::Source, &versions.source).await?,
            others,
            kustomize: tools.utility(Utility::Kustomize).await?,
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

    /// One of the scenario's other releases, or with `None` the version under test.
    pub fn variant(&self, controller: Controller, release: Option<&Spec>) -> anyhow::Result<(Spec, ControllerProgram)> {
        let Some(release) = release else {
            return Ok((self.versions.get(controller.component()).clone(), self.controller(controller).clone()));
        };
        let program =
            self.others.get(&(controller, release.clone())).with_context(|| format!("{release} is not installed"))?;
        Ok((release.clone(), program.clone()))
    }

    /// What a scenario's commands find first on their `PATH`.
    pub fn on_path(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        [("flux", self.flux.as_path()), ("kubectl", &self.control_plane.kubectl), ("kustomize", &self.kustomize)]
            .into_iter()
    }
}
