//! The programs that a rehearsal runs: the Flux that the base pins, and the one that the head upgrades it to.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use semver::Version;
use tokio::sync::OnceCell;

use crate::flux;
use crate::lab::cluster::install;
use crate::lab::workspace::dir::LabDir;
use crate::lab::{Extras, Programs};
use crate::model::backend::Backend;
use crate::model::object::Object;
use crate::model::rehearsal::{Doubt, Note, Unrehearsed};
use crate::model::version::{Component, Controller, Range, Spec, Versions, parse_release};
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::pin::Pin;
use crate::rehearse::sides::Sides;
use crate::tools::Tools;

const PINNED: [Controller; 2] = [Controller::Kustomize, Controller::Source];
const OLDEST_PINNED: Version = Version::new(1, 7, 0);
/// The lab can only adapt an object that is applied whole, and Helm 3 sends patches.
const OLDEST_HELM: Version = Version::new(1, 5, 0);

pub struct Runtime {
    pub programs: Arc<Programs>,
    pub versions: Sides<Versions>,
    /// Whether the pinned Flux takes a variable that is not set for empty. The head has `None` if it keeps the pin.
    pub tolerance: Sides<Option<bool>>,
    /// What `flux install` would apply.
    pub flux_manifests: Vec<Object>,
    pub notes: Vec<Note>,
    pub doubts: Vec<Unrehearsed>,
    crds_of_the_cli: OnceCell<Vec<Object>>,
}

/// The version of each controller that a pin asks for and that is installed, and why the others are not.
#[derive(Default)]
struct Resolved {
    versions: BTreeMap<Controller, Spec>,
    failures: Vec<String>,
}

impl Runtime {
    /// `chosen` outrank what the repository pins.
    pub async fn install(plan: &ClusterPlan, chosen: &[(Component, Spec)], tools: &Tools) -> Result<Self> {
        let mut base =
            chosen.iter().fold(Versions::default(), |all, (component, spec)| all.with(*component, spec.clone()));
        if let Some(helm) = &base.helm {
            let is_supported = helm.version().is_none_or(|version| version >= OLDEST_HELM);
            ensure!(is_supported, "a rehearsal needs helm-controller v1.5 or later, and this is {helm}");
        }
        let is_open =
            |controller: &Controller| chosen.iter().all(|(component, _)| *component != controller.component());
        let open: Vec<_> = PINNED.into_iter().filter(is_open).collect();
        let pins = Pin::of(plan);
        let (mut notes, mut doubts) = (Vec::new(), Vec::new());

        if let Some(pin) = &pins.base {
            let resolved = resolve(pin, &open, tools).await;
            base = resolved.apply_to(base);
            notes.extend(
                resolved.failures.into_iter().take(1).map(|why| Note::PinDidNotRun { pin: pin.to_string(), why }),
            );
        }
        let mut head = base.clone();
        let upgrade = pins.head.as_ref().filter(|_| pins.head != pins.base);
        if let Some(pin) = upgrade {
            let resolved = resolve(pin, &open, tools).await;
            head = resolved.apply_to(head);
            notes.extend(
                resolved
                    .failures
                    .iter()
                    .take(1)
                    .map(|why| Note::PinDidNotRun { pin: pin.to_string(), why: why.clone() }),
            );
            // The images of pinned controllers are live in the lab, and the judge compares those itself.
            if matches!(pin, Pin::Flux(_)) && resolved.versions.len() < PINNED.len() {
                let doubt = Doubt::UpgradeNotPlayed { to: pin.to_string() };
                doubts.push(Unrehearsed::reached(flux::deployment_id(Controller::Kustomize), doubt));
            }
        }

        let releases = head.controllers().map(|(controller, spec)| (controller, spec.clone()));
        let extras = Extras {
            releases: releases.filter(|(controller, spec)| base.get(controller.component()) != Some(spec)).collect(),
            ..Extras::default()
        };
        let mut programs = Programs::install(tools, Backend::Embedded, &base, &extras).await?;
        programs.api_server_flags = plan.facts.api_server_flags();
        Ok(Self {
            flux_manifests: install::manifests(&programs, LabDir::create()?.path()).await?,
            programs: Arc::new(programs),
            versions: Sides { base, head },
            tolerance: Sides { base: pins.base.as_ref(), head: upgrade }
                .map(|pin| pin.map(Pin::tolerates_unset_variables)),
            crds_of_the_cli: OnceCell::new(),
            notes,
            doubts,
        })
    }

    /// Those of all Flux's controllers, also of the ones that do not run.
    pub async fn crds_of_the_cli(&self) -> Result<&[Object]> {
        let export = || async { install::crds_of_the_cli(&self.programs, LabDir::create()?.path()).await };
        Ok(self.crds_of_the_cli.get_or_try_init(export).await?)
    }
}

impl Resolved {
    fn apply_to(&self, versions: Versions) -> Versions {
        self.versions.iter().fold(versions, |all, (controller, spec)| all.with(controller.component(), spec.clone()))
    }
}

async fn resolve(pin: &Pin, controllers: &[Controller], tools: &Tools) -> Resolved {
    let mut resolved = Resolved::default();
    let wanted = match pin {
        _ if controllers.is_empty() => return resolved,
        Pin::Controllers(versions) => {
            Ok(versions.iter().map(|(controller, version)| (*controller, Spec::Release(version.clone()))).collect())
        }
        Pin::Flux(_) if pin.allows_the_default() => Ok(controllers_of(&Versions::default())),
        Pin::Flux(range) => shipped_with(range, tools).await.map(|versions| controllers_of(&versions)),
    };
    for &controller in controllers {
        let installed = match &wanted {
            Ok(wanted) => {
                let Some(spec) = wanted.get(&controller) else { continue };
                install(controller, spec, tools).await.map(|()| spec.clone()).map_err(|error| first_line(&error))
            }
            Err(error) => Err(first_line(error)),
        };
        match installed {
            Ok(spec) => drop(resolved.versions.insert(controller, spec)),
            Err(why) => resolved.failures.push(why),
        }
    }
    resolved
}

fn controllers_of(versions: &Versions) -> BTreeMap<Controller, Spec> {
    versions.controllers().map(|(controller, spec)| (controller, spec.clone())).collect()
}

/// The controllers of the newest Flux in the range.
async fn shipped_with(range: &Range, tools: &Tools) -> Result<Versions> {
    let release = match parse_release(&range.to_string()) {
        Some(exact) => Spec::Release(exact),
        None => {
            let mut published = tools.published(Component::Flux).await?.into_iter().map(Spec::Release);
            published.rfind(|release| range.contains(release)).context("no such release is published")?
        }
    };
    Ok(tools.shipped_with(&release).await?)
}

async fn install(controller: Controller, spec: &Spec, tools: &Tools) -> Result<()> {
    let is_supported = spec.version().is_some_and(|version| version >= OLDEST_PINNED);
    ensure!(is_supported, "the lab runs {controller} v1.7 and later");
    tools.controller(controller, spec).await?;
    Ok(())
}

fn first_line(error: &anyhow::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().trim_end_matches([':', '.']).to_owned()
}
