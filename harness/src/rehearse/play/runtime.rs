//! The programs that a rehearsal runs: the Flux that the base pins, and the one that the head upgrades it to.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::join_all;
use itertools::Itertools;
use semver::Version;
use tokio::sync::OnceCell;

use crate::flux;
use crate::lab::cluster::install;
use crate::lab::workspace::dir::LabDir;
use crate::lab::{Extras, Programs};
use crate::model::backend::Backend;
use crate::model::object::{Kind, Object};
use crate::model::rehearsal::{Doubt, Note, Unrehearsed};
use crate::model::version::{Component, Controller, Range, Spec, Versions, parse_release};
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::pin::Pin;
use crate::rehearse::plan::{fixed_bugs, kinds, later_fields, observed};
use crate::rehearse::record::LaterField;
use crate::rehearse::sides::Sides;
use crate::tools::Tools;

const PINNED: [Controller; 2] = [Controller::Kustomize, Controller::Source];
const OLDEST_PINNED: Version = Version::new(1, 7, 0);
/// It belongs to the same Flux.
const OLDEST_HELM: Version = Version::new(1, 4, 0);

/// The minor version from which on the lab can start its API server.
const OLDEST_KUBERNETES: u64 = 32;

pub struct Runtime {
    pub programs: Arc<Programs>,
    pub pins: Sides<Option<Pin>>,
    pub versions: Sides<Versions>,
    /// Whether the pinned Flux takes a variable that is not set for empty. The head has `None` if it keeps the pin.
    pub tolerance: Sides<Option<bool>>,
    /// What `flux install` would apply.
    pub flux_manifests: Vec<Object>,
    pub notes: Vec<Note>,
    pub doubts: Vec<Unrehearsed>,
    pub later_fields: Sides<Vec<LaterField>>,
    crds_of_the_cli: OnceCell<Vec<Object>>,
}

/// The version of each controller that a pin asks for and that is installed, and why the others are not.
#[derive(Default)]
struct Resolved {
    versions: BTreeMap<Controller, Spec>,
    failures: BTreeMap<Controller, String>,
}

impl Runtime {
    /// `chosen` outrank what the repository pins. helm-controller is installed only if it is chosen or needed.
    pub async fn install(
        plan: &ClusterPlan,
        pins: Sides<Option<Pin>>,
        chosen: &[(Component, Spec)],
        needs_helm: bool,
        is_kept: bool,
        tools: &Tools,
    ) -> Result<Self> {
        let mut base =
            chosen.iter().fold(Versions::default(), |all, (component, spec)| all.with(*component, spec.clone()));
        if let Some(helm) = &base.helm {
            let is_supported = helm.version().is_none_or(|version| version >= OLDEST_HELM);
            ensure!(is_supported, "a rehearsal needs helm-controller v1.4 or later, and this is {helm}");
        }
        let is_open =
            |controller: &Controller| chosen.iter().all(|(component, _)| *component != controller.component());
        let open: Vec<_> = PINNED.into_iter().chain(needs_helm.then_some(Controller::Helm)).filter(is_open).collect();
        if needs_helm {
            base.helm.get_or_insert(Component::Helm.default_spec());
        }
        let (mut notes, mut doubts, mut later_than_the_pin) = (Vec::new(), Vec::new(), Vec::new());

        if let Some(snapshot) = &plan.facts.snapshot
            && chosen.iter().all(|(component, _)| *component != Component::Kubernetes)
        {
            notes.extend(follow_kubernetes(&snapshot.kubernetes, &mut base, tools).await);
        }
        if let Some(pin) = &pins.base {
            // These do not depend on the pin, and need not wait for it.
            let others = async { tokio::try_join!(tools.control_plane(&base.kubernetes), tools.flux(&base.flux)) };
            let (_, resolved) = tokio::try_join!(Box::pin(others), resolve(pin, &open, tools).map(Ok))?;
            base = resolved.apply_to(base);
            notes.extend(resolved.note(pin));
            let running = Pin::at(&base.kustomize);
            later_than_the_pin.extend(later_fields::than_pin(pin, &running));
            doubts.extend(fixed_bugs::doubts(pin, &running, plan));
            if let (Some(why), Some(default)) = (resolved.failures.get(&Controller::Helm), &base.helm) {
                tools.controller(Controller::Helm, default).await.context(why.clone())?;
            }
        }
        let mut head = base.clone();
        let upgrade = pins.head.as_ref().filter(|_| pins.head != pins.base);
        if let Some(pin) = upgrade {
            let resolved = resolve(pin, &open, tools).await;
            head = resolved.apply_to(head);
            notes.extend(resolved.note(pin));
            // The images of pinned controllers are live in the lab, and the judge compares those itself.
            if matches!(pin, Pin::Flux(_)) && (resolved.versions.len() < PINNED.len() || !resolved.failures.is_empty())
            {
                let doubt = Doubt::UpgradeNotPlayed { to: pin.to_string() };
                doubts.push(Unrehearsed::reached(flux::deployment_id(Controller::Kustomize), doubt));
            }
        }

        let releases = head.controllers().map(|(controller, spec)| (controller, spec.clone()));
        let extras = Extras {
            releases: releases.filter(|(controller, spec)| base.get(controller.component()) != Some(spec)).collect(),
            kubectl: is_kept,
            ..Extras::default()
        };
        let mut programs = Programs::install(tools, Backend::Embedded, &base, &extras).await?;
        programs.api_server_flags = plan.facts.api_server_flags();
        let flux_manifests = install::manifests(&programs, LabDir::create()?.path()).await?;
        let as_in_the_cluster = |manifest| observed::with_flags(&with_later_helm_fields(manifest), &plan.facts);
        let flux_manifests: Vec<_> = flux_manifests.iter().map(as_in_the_cluster).collect();
        let later_than_the_crds = plan.manifests().map(|in_git| later_fields::than_crds(in_git, &flux_manifests));
        Ok(Self {
            later_fields: later_than_the_crds.map(|fields| [&fields[..], &later_than_the_pin].concat()),
            flux_manifests,
            programs: Arc::new(programs),
            versions: Sides { base, head },
            tolerance: Sides { base: pins.base.as_ref(), head: upgrade }
                .map(|pin| pin.map(Pin::tolerates_unset_variables)),
            crds_of_the_cli: OnceCell::new(),
            pins,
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

pub fn is_helms(crd: &Object) -> bool {
    crd.is(Kind::CRD) && crd["spec"]["group"] == Kind::HELM_RELEASE.group
}

/// helm-controller v1.5 is the default, and so also runs for repositories whose releases have fields of v1.6.
pub fn with_later_helm_fields(manifest: &Object) -> Object {
    let mut versions = manifest.items("/spec/versions").iter();
    let has_helm_4 = versions
        .any(|version| version.pointer("/schema/openAPIV3Schema/properties/spec/properties/waitStrategy").is_some());
    if is_helms(manifest) && has_helm_4 { kinds::with_later_fields(manifest, false).into() } else { manifest.clone() }
}

impl Resolved {
    fn note(&self, pin: &Pin) -> Option<Note> {
        let why = self.failures.values().next()?.clone();
        let mut missed = pin.clone();
        if let Pin::Controllers(versions) = &mut missed {
            versions.retain(|controller, _| self.failures.contains_key(controller));
        }
        Some(Note::PinDidNotRun { pin: missed.to_string(), why })
    }

    fn apply_to(&self, versions: Versions) -> Versions {
        self.versions.iter().fold(versions, |all, (controller, spec)| all.with(controller.component(), spec.clone()))
    }
}

/// A patch release changes no API, so only another minor version is installed.
async fn follow_kubernetes(running: &str, versions: &mut Versions, tools: &Tools) -> Option<Note> {
    let Version { major, minor, patch, .. } = parse_release(running.split(['-', '+']).next()?)?;
    if versions.kubernetes.version().is_some_and(|default| default.minor == minor) {
        return None;
    }
    let wanted = Spec::Release(Version::new(major, minor, patch));
    if minor >= OLDEST_KUBERNETES && tools.control_plane(&wanted).await.is_ok() {
        versions.kubernetes = wanted;
        return None;
    }
    let (version, played) = (wanted.to_string(), versions.kubernetes.to_string());
    Some(Note::ClusterRuns { program: "Kubernetes".into(), version, played })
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
    let wanted: BTreeMap<_, _> = match wanted {
        Ok(wanted) => wanted,
        Err(error) => {
            resolved.failures.extend(controllers.iter().map(|controller| (*controller, summary_of(&error))));
            return resolved;
        }
    };
    let wanted: Vec<_> = wanted.into_iter().filter(|(controller, _)| controllers.contains(controller)).collect();
    let outcomes = join_all(wanted.iter().map(|(controller, spec)| install(*controller, spec, tools))).await;
    for ((controller, spec), outcome) in wanted.into_iter().zip(outcomes) {
        match outcome {
            Ok(()) => drop(resolved.versions.insert(controller, spec)),
            Err(error) => drop(resolved.failures.insert(controller, summary_of(&error))),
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
    let oldest = if controller == Controller::Helm { OLDEST_HELM } else { OLDEST_PINNED };
    let is_supported = spec.version().is_some_and(|version| version >= oldest);
    ensure!(is_supported, "the lab runs {controller} v{}.{} and later", oldest.major, oldest.minor);
    tools.controller(controller, spec).await?;
    Ok(())
}

/// Its first line, and the next if the first only introduces what a program has printed.
pub fn summary_of(error: &anyhow::Error) -> String {
    let text = error.to_string();
    let length = if text.lines().next().is_some_and(|first| first.ends_with(':')) { 2 } else { 1 };
    text.lines().take(length).map(str::trim).join(" ").trim_end_matches([':', '.']).to_owned()
}
