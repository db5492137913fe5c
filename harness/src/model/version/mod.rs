//! The programs under test, and how a user names a version of each.

mod choice;
mod range;
mod spec;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::EnumCount;

pub use self::choice::Choice;
pub use self::range::Range;
pub use self::spec::{Spec, parse_release};

/// A part of the system whose version can be chosen.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum, EnumCount,
)]
#[serde(rename_all = "lowercase")]
pub enum Component {
    Kustomize,
    Source,
    Flux,
    Kubernetes,
}

impl Component {
    pub const ALL: [Self; Self::COUNT] = [Self::Kustomize, Self::Source, Self::Flux, Self::Kubernetes];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize",
            Self::Source => "source",
            Self::Flux => "flux",
            Self::Kubernetes => "kubernetes",
        }
    }

    /// Pinned, so that a command means the same on every machine.
    pub fn default_spec(self) -> Spec {
        Spec::Release(match self {
            Self::Kustomize | Self::Source => semver::Version::new(1, 10, 3),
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
}

impl Controller {
    pub const ALL: [Self; Self::COUNT] = [Self::Kustomize, Self::Source];

    /// The name of its repository, Deployment and ServiceAccount.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize-controller",
            Self::Source => "source-controller",
        }
    }

    pub fn component(self) -> Component {
        match self {
            Self::Kustomize => Component::Kustomize,
            Self::Source => Component::Source,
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
    pub flux: Spec,
    pub kubernetes: Spec,
}

impl Versions {
    pub fn get(&self, component: Component) -> &Spec {
        match component {
            Component::Kustomize => &self.kustomize,
            Component::Source => &self.source,
            Component::Flux => &self.flux,
            Component::Kubernetes => &self.kubernetes,
        }
    }

    #[must_use]
    pub fn with(mut self, component: Component, spec: Spec) -> Self {
        *match component {
            Component::Kustomize => &mut self.kustomize,
            Component::Source => &mut self.source,
            Component::Flux => &mut self.flux,
            Component::Kubernetes => &mut self.kubernetes,
        } = spec;
        self
    }

    /// The choices that set this apart from the defaults. kustomize-controller is always among them.
    pub fn notable(&self) -> impl Iterator<Item = (Component, &Spec)> {
        Component::ALL
            .into_iter()
            .map(|component| (component, self.get(component)))
            .filter(|(component, spec)| *component == Component::Kustomize || **spec != component.default_spec())
    }
}

impl Default for Versions {
    fn default() -> Self {
        Self {
            kustomize: Component::Kustomize.default_spec(),
            source: Component::Source.default_spec(),
            flux: Component::Flux.default_spec(),
            kubernetes: Component::Kubernetes.default_spec(),
        }
    }
}
