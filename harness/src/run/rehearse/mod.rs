//! Plays a change to a user's repository on the real controllers, from its base to its head.

mod adapter;
mod checkout;
mod converge;
mod labs;
mod limits;
mod past;
mod play;
mod releases;
mod stand_in;
mod subject;
mod turns;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use self::checkout::change::Change;
use self::checkout::pin::Pin;
use self::labs::Labs;
use self::past::Past;
use super::{Observer, unless_interrupted};
use crate::judge::rehearsal::{gravity, merge};
use crate::lab::cluster::install;
use crate::lab::workspace::dir::LabDir;
use crate::lab::{Extras, Programs};
use crate::model::backend::Backend;
use crate::model::object::{ObjectId, ObjectPattern};
use crate::model::rehearsal::{Order, Rehearsal};
use crate::model::version::{Component, Spec, Versions};
use crate::tools::Tools;

pub struct Request {
    pub folder: PathBuf,
    pub base: Option<String>,
    pub head: Option<String>,
    pub path: Option<PathBuf>,
    pub root: Option<PathBuf>,
    pub allowed: Vec<ObjectPattern>,
    /// Other sources, each with the folder that has its files.
    pub mapped: Vec<(ObjectId, PathBuf)>,
    /// These outrank what the repository pins.
    pub versions: Vec<(Component, Spec)>,
    /// How long Flux may go without progress.
    pub timeout: Duration,
}

pub async fn rehearse(
    request: Request,
    tools: &Tools,
    observer: &dyn Observer,
    interrupt: &CancellationToken,
) -> Result<Rehearsal> {
    request
        .versions
        .iter()
        .filter(|(it, _)| *it == Component::Helm)
        .try_for_each(|(_, spec)| releases::require(spec))?;
    let change = unless_interrupted(interrupt, Change::read(&request)).await?;
    let (mut subject, mut notes) = (change.subject()?, Vec::from_iter(change.note()));
    let manifests = subject.manifests(|it| &it.base).into_iter().map(|(manifest, _)| manifest).collect_vec();
    let pin = Pin::among(&manifests);
    let programs = Arc::new(unless_interrupted(interrupt, programs(pin.as_ref(), &request, tools, &mut notes)).await?);
    let flux = install::manifests(&programs, LabDir::create()?.path()).await?;
    subject.fill_components(&flux);

    crate::lab::sweep();
    let labs = Labs {
        programs: programs.clone(),
        tolerates_unset_variables: pin.is_some_and(|pin| pin.tolerates_unset_variables()),
        timeout: request.timeout,
        label: format!("{}..{}", change.names.base, change.names.head),
        observer,
        interrupt,
    };
    let (subject, mut past) = (Arc::new(subject), Past::default());
    let mut first = labs.play(&subject, &past, Order::ParentsFirst).await?;
    if let Some(traced) = past::trace(&first, &subject, &change, &flux, &labs).await? {
        past = traced;
        first = labs.play(&subject, &past, Order::ParentsFirst).await?;
    }
    let second = if first.order_matters { Some(labs.play(&subject, &past, Order::ChildrenFirst).await?) } else { None };
    notes.append(&mut first.notes);

    let orders = [Order::ParentsFirst].into_iter().chain(second.as_ref().map(|_| Order::ChildrenFirst)).collect();
    first.unrehearsed.extend(second.iter().flat_map(|it| it.unrehearsed.clone()));
    let mut objects = merge(first.changes, second.map(|it| it.changes));
    objects.sort_by_key(gravity);
    for change in objects.iter_mut().filter(|it| !it.harm.is_empty()) {
        change.allowed = request.allowed.iter().any(|pattern| pattern.matches(&change.object));
    }
    let is_unused = |pattern: &&ObjectPattern| !objects.iter().any(|it| it.allowed && pattern.matches(&it.object));
    notes.extend(request.allowed.iter().filter(is_unused).map(|pattern| format!("--allow {pattern} matches no harm.")));
    if objects.is_empty() && !first.is_reached && !subject.own().changed.is_empty() {
        let entry = &subject.entry;
        notes.push(format!(
            "No object changes with {entry}. A change for another cluster needs that one's entry point."
        ));
    }
    let unrehearsed = first.unrehearsed.into_iter().sorted_by_key(|it| !it.reached).unique_by(|it| it.object.clone());
    Ok(Rehearsal {
        base: change.names.base,
        head: change.names.head,
        versions: programs.versions.clone(),
        kustomizations: first.kustomizations,
        orders,
        objects,
        unrehearsed: unrehearsed.collect(),
        stand_ins: &first.stand_ins | &subject.stand_ins,
        notes,
    })
}

/// The pin is that of the base, which is what the cluster runs and what a pull request cannot change.
async fn programs(pin: Option<&Pin>, request: &Request, tools: &Tools, notes: &mut Vec<String>) -> Result<Programs> {
    let install = async |versions: Versions| {
        let chosen =
            request.versions.iter().fold(versions, |all, (component, spec)| all.with(*component, spec.clone()));
        Programs::install(tools, Backend::Embedded, &chosen, &Extras::default()).await
    };
    if let Some(pin) = pin.filter(|_| request.versions.iter().all(|(component, _)| *component != Component::Kustomize))
    {
        match async { install(pin.versions(tools).await?).await }.await {
            Ok(programs) => return Ok(programs),
            Err(error) => {
                let why = error.to_string().lines().next().unwrap_or_default().trim_end_matches([':', '.']).to_owned();
                notes.push(format!("The repository pins {pin}, which did not run: {why}."));
            }
        }
    }
    install(Versions::default()).await
}
