//! The programs under test, and how a user names a version of each.

mod choice;
mod constraint;
mod range;
mod spec;
mod upgrade;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::EnumCount;

pub use self::choice::Choice;
pub use self::constraint::Constraint;
pub use self::range::Range;
pub use self::spec::{Spec, parse_release};
pub use self::upgrade::Upgrade;

/// A part of the system whose version can be chosen.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum, EnumCount,
)]
#[serde(rename_all = "lowercase")]
pub enum Component {
    Kustomize,
    Source,
    Helm,
    Flux,
    Kubernetes,
}

impl Component {
    pub const ALL: [Self; Self::COUNT] = [Self::Kustomize, Self::Source, Self::Helm, Self::Flux, Self::Kubernetes];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize",
            Self::Source => "source",
            Self::Helm => "helm",
            Self::Flux => "flux",
            Self::Kubernetes => "kubernetes",
        }
    }

    /// `None` if it does not run in a lab as a controller.
    pub fn controller(self) -> Option<Controller> {
        Controller::ALL.into_iter().find(|controller| controller.component() == self)
    }

    /// Pinned, so that a command means the same on every machine.
    pub fn default_spec(self) -> Spec {
        Spec::Release(match self {
            Self::Kustomize | Self::Source => semver::Version::new(1, 10, 3),
            Self::Helm => semver::Version::new(1, 5, 5),
            Self::Flux => semver::Version::new(2, 8, 8),
            Self::Kubernetes => semver::Version::new(1, 34, 3),
        })
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A Flux controller that runs in a lab.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, EnumCount)]
#[serde(rename_all = "lowercase")]
pub enum Controller {
    Kustomize,
    Source,
    Helm,
}

impl Controller {
    pub const ALL: [Self; Self::COUNT] = [Self::Kustomize, Self::Source, Self::Helm];

    /// The name of its repository, Deployment and ServiceAccount.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize-controller",
            Self::Source => "source-controller",
            Self::Helm => "helm-controller",
        }
    }

    pub fn component(self) -> Component {
        match self {
            Self::Kustomize => Component::Kustomize,
            Self::Source => Component::Source,
            Self::Helm => Component::Helm,
        }
    }
}

impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One choice for every component.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Versions {
    pub kustomize: Spec,
    pub source: Spec,
    /// `None` where helm-controller does not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helm: Option<Spec>,
    pub flux: Spec,
    pub kubernetes: Spec,
}

impl Versions {
    pub fn get(&self, component: Component) -> Option<&Spec> {
        match component {
            Component::Kustomize => Some(&self.kustomize),
            Component::Source => Some(&self.source),
            Component::Helm => self.helm.as_ref(),
            Component::Flux => Some(&self.flux),
            Component::Kubernetes => Some(&self.kubernetes),
        }
    }

    /// Such as `v1.10.3`, for people.
    pub fn describe(&self, component: Component) -> String {
        self.get(component).map_or("none".into(), Spec::to_string)
    }

    pub fn is_within(&self, component: Component, range: &Range) -> bool {
        self.get(component).is_some_and(|spec| range.contains(spec))
    }

    /// Those that run.
    pub fn controllers(&self) -> impl Iterator<Item = (Controller, &Spec)> {
        Controller::ALL.into_iter().filter_map(|controller| Some((controller, self.get(controller.component())?)))
    }

    #[must_use]
    pub fn with(mut self, component: Component, spec: Spec) -> Self {
        match component {
            Component::Kustomize => self.kustomize = spec,
            Component::Source => self.source = spec,
            Component::Helm => self.helm = Some(spec),
            Component::Flux => self.flux = spec,
            Component::Kubernetes => self.kubernetes = spec,
        }
        self
    }

    /// The choices that set this apart from the defaults. kustomize-controller and helm-controller always count.
    pub fn notable(&self) -> impl Iterator<Item = (Component, &Spec)> {
        let chosen = Component::ALL.into_iter().filter_map(|component| Some((component, self.get(component)?)));
        chosen.filter(|(it, spec)| matches!(it, Component::Kustomize | Component::Helm) || **spec != it.default_spec())
    }
}

impl Default for Versions {
    fn default() -> Self {
        Self {
            kustomize: Component::Kustomize.default_spec(),
            source: Component::Source.default_spec(),
            helm: None,
            flux: Component::Flux.default_spec(),
            kubernetes: Component::Kubernetes.default_spec(),
        }
    }
}
