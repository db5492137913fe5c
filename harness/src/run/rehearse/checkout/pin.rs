//! The version of Flux that a repository pins.

use semver::Version;

use super::entry::instance_settings;
use crate::flux;
use crate::model::object::{Kind, Object};
use crate::model::version::{Controller, Spec, Versions, parse_release};
use crate::tools::Tools;

pub enum Pin {
    /// From the images in gotk-components.yaml.
    Controllers(Box<Versions>),
    Flux(Version),
}

impl Pin {
    pub fn among(manifests: &[&Object]) -> Option<Self> {
        let deployed = |versions: Versions, controller: Controller| {
            let deployment = manifests.iter().find(|it| it.id() == flux::deployment_id(controller))?;
            let image = Spec::Image(deployment.text("/spec/template/spec/containers/0/image").into());
            Some(versions.with(controller.component(), Spec::Release(image.version()?)))
        };
        let is_flux = |it: &&&Object| it.is(Kind::OCI_REPOSITORY) && it.text("/spec/url").ends_with("/flux-manifests");
        let tags = manifests.iter().filter(is_flux).map(|source| source.text("/spec/ref/tag"));
        let distributions =
            instance_settings(manifests.iter().copied()).filter_map(|it| it["distribution"]["version"].as_str());
        let controllers =
            [Controller::Kustomize, Controller::Source].into_iter().try_fold(Versions::default(), deployed);
        controllers
            .map(Box::new)
            .map(Self::Controllers)
            .or_else(|| tags.chain(distributions).find_map(parse_release).map(Self::Flux))
    }

    pub async fn versions(&self, tools: &Tools) -> anyhow::Result<Versions> {
        let versions = match self {
            Self::Controllers(versions) => Versions::clone(versions),
            Self::Flux(version) => {
                Versions { helm: None, ..tools.shipped_with(&Spec::Release(version.clone())).await? }
            }
        };
        let is_supported = versions.kustomize.version().is_some_and(|it| it >= Version::new(1, 7, 0));
        anyhow::ensure!(is_supported, "the lab runs kustomize-controller v1.7 and later");
        Ok(versions)
    }

    /// Before Flux 2.9, a variable that is not set is empty unless a feature gate says otherwise.
    pub fn tolerates_unset_variables(&self) -> bool {
        match self {
            Self::Controllers(versions) => versions.kustomize.version().is_some_and(|it| it < Version::new(1, 9, 0)),
            Self::Flux(version) => *version < Version::new(2, 9, 0),
        }
    }
}

impl std::fmt::Display for Pin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Controllers(it) => {
                write!(f, "kustomize-controller {} and source-controller {}", it.kustomize, it.source)
            }
            Self::Flux(version) => write!(f, "Flux v{version}"),
        }
    }
}
