//! Versions that a flag gives as `C=SPEC`.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;

use crate::model::version::{Component, Spec, Versions};
use crate::run::PlannedRun;
use crate::tools::Tools;

#[derive(Clone)]
pub enum Override {
    Release(Spec),
    Component(Component, Spec),
}

/// What is laid over the versions of each row. Later ones win.
pub struct Specs(pub Vec<(Component, Spec)>);

impl FromStr for Override {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, spec) = text.split_once('=').context("write C=SPEC, such as kustomize=v1.10.3")?;
        if name == "release" {
            return Ok(Self::Release(spec.parse()?));
        }
        let unknown = |_| anyhow!("`{name}` is not kustomize, source, helm, flux, kubernetes or release");
        Ok(Self::Component(Component::from_str(name, false).map_err(unknown)?, spec.parse()?))
    }
}

impl Override {
    pub fn helm(&self) -> Option<&Spec> {
        match self {
            Self::Component(Component::Helm, spec) => Some(spec),
            _ => None,
        }
    }
}

impl Specs {
    pub async fn of(overrides: &[Override], tools: &Tools) -> Result<Self> {
        let mut specs = Vec::new();
        for choice in overrides {
            match choice {
                Override::Component(component, spec) => specs.push((*component, spec.clone())),
                Override::Release(flux) => {
                    let shipped = tools.shipped_with(flux).await?;
                    specs
                        .extend(shipped.controllers().map(|(controller, spec)| (controller.component(), spec.clone())));
                    specs.push((Component::Flux, flux.clone()));
                }
            }
        }
        Ok(Self(specs))
    }

    pub fn laid_over(&self, row: &Versions) -> Versions {
        self.0.iter().fold(row.clone(), |versions, (component, spec)| versions.with(*component, spec.clone()))
    }

    pub fn applied_to(&self, plan: &PlannedRun) -> PlannedRun {
        self.0.iter().fold(plan.clone(), |plan, (component, spec)| plan.with(*component, spec))
    }
}
