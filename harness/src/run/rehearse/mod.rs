//! Plays a change to a user's repository on the real controllers, from its base to its head.

mod adapter;
mod checkout;
mod converge;
mod limits;
mod play;
mod stand_in;
mod subject;
mod turns;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use self::checkout::entry::Entry;
use self::checkout::git::{self, Repository};
use self::checkout::pin::Pin;
use self::checkout::{Sides, settings};
use self::play::Played;
use self::subject::{COMPONENTS_FILE, Subject};
use super::{Observer, unless_interrupted};
use crate::judge::rehearsal::{gravity, merge};
use crate::lab::cluster::install;
use crate::lab::sources::git::FIRST;
use crate::lab::workspace::dir::LabDir;
use crate::lab::{Activity, Extras, Lab, Pool, Programs};
use crate::model::backend::Backend;
use crate::model::object::{ObjectId, ObjectPattern};
use crate::model::rehearsal::{Order, Rehearsal};
use crate::model::tree::join;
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
    let mut notes = Vec::new();
    let (names, mut subject) = unless_interrupted(interrupt, read(&request, &mut notes)).await?;
    let manifests = subject.manifests(|it| &it.base).into_iter().map(|(manifest, _)| manifest).collect_vec();
    let pin = Pin::among(&manifests);
    let programs = Arc::new(unless_interrupted(interrupt, programs(pin.as_ref(), &request, tools, &mut notes)).await?);
    if let (Entry::Path(path), Some(own)) = (&subject.entry, subject.repositories.get_mut(FIRST)) {
        let flux = install::manifests(&programs, LabDir::create()?.path()).await?;
        subject.stand_ins.extend(own.fill_stub(&join(path, COMPONENTS_FILE), &flux));
    }

    crate::lab::sweep();
    let subject = Arc::new(subject);
    let is_lenient = pin.is_some_and(|pin| pin.tolerates_unset_variables());
    let play = async |order| {
        let activity = Activity::default();
        let announce = observer.started(format!("{}..{}", names.base, names.head), &activity);
        let start = activity.bound(request.timeout, async {
            Lab::start(&Pool::new(false), programs.clone(), None, activity.clone()).await
        });
        let lab = Arc::new(unless_interrupted(interrupt, start).await.context("cannot start the lab")?);
        let played = activity.bound(request.timeout, play::play(&lab, &subject, order, is_lenient, &announce));
        let played = redacted(unless_interrupted(interrupt, played).await, &lab);
        lab.close(None).await;
        played
    };
    let mut first = play(Order::ParentsFirst).await?;
    let second = if first.order_matters { Some(play(Order::ChildrenFirst).await?) } else { None };

    let orders = [Order::ParentsFirst].into_iter().chain(second.as_ref().map(|_| Order::ChildrenFirst)).collect();
    first.unrehearsed.extend(second.iter().flat_map(|it| it.unrehearsed.clone()));
    let mut objects = merge(first.changes, second.map(|it| it.changes));
    objects.sort_by_key(gravity);
    for change in objects.iter_mut().filter(|it| !it.harm.is_empty()) {
        change.allowed = request.allowed.iter().any(|pattern| pattern.matches(&change.object));
    }
    let is_unused = |pattern: &&ObjectPattern| !objects.iter().any(|it| it.allowed && pattern.matches(&it.object));
    notes.extend(request.allowed.iter().filter(is_unused).map(|pattern| format!("--allow {pattern} matches no harm.")));
    if objects.is_empty() && !subject.own().changed.is_empty() {
        let entry = &subject.entry;
        notes.push(format!(
            "No object changes with {entry}. A change for another cluster needs that one's entry point."
        ));
    }
    let unrehearsed = first.unrehearsed.into_iter().sorted_by_key(|it| !it.reached).unique_by(|it| it.object.clone());
    Ok(Rehearsal {
        base: names.base,
        head: names.head,
        versions: programs.versions.clone(),
        kustomizations: first.kustomizations,
        orders,
        objects,
        unrehearsed: unrehearsed.collect(),
        stand_ins: &first.stand_ins | &subject.stand_ins,
        notes,
    })
}

/// With what to call each side.
async fn read(request: &Request, notes: &mut Vec<String>) -> Result<(Sides<String>, Subject)> {
    let repository = Repository::open(&request.folder).await?;
    let head = match &request.head {
        Some(revision) => repository.tree(&repository.resolve(revision).await?).await?,
        None => repository.work_tree().await?,
    };
    let (base_name, base) = match &request.base {
        Some(revision) => (revision.clone(), repository.resolve(revision).await?),
        None => repository.fork_point(request.head.as_deref().unwrap_or("HEAD")).await?,
    };
    let trees = Sides { base: repository.tree(&base).await?, head };
    if trees.base.files().eq(trees.head.files()) {
        notes.push(
            "No file differs between the base and the head. Pass --base to compare with an earlier commit.".into(),
        );
    } else if trees.base.file(settings::FILE) != trees.head.file(settings::FILE) {
        notes.push(format!("The change itself edits {}, which decides what counts as harm.", settings::FILE));
    }

    let inside = |path: &Path| {
        let from_here =
            path.canonicalize().ok().and_then(|it| Some(it.strip_prefix(&repository.root).ok()?.to_owned()));
        let path = from_here.filter(|_| path != Path::new(".") || request.folder == path).unwrap_or(path.into());
        join("", &path.to_string_lossy())
    };
    let entry =
        request.path.as_deref().map(inside).map(Entry::Path).or(request.root.as_deref().map(inside).map(Entry::Root));
    let folders = request.mapped.iter().map(|(source, folder)| anyhow::Ok((source.clone(), git::folder(folder)?)));
    let subject = Subject::new(trees, entry, &repository.remote_urls().await, folders.try_collect()?)?;
    Ok((Sides { base: base_name, head: request.head.clone().unwrap_or("work tree".into()) }, subject))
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

/// Flux's messages can quote a Secret, and name the lab's folder.
fn redacted(played: Result<Played>, lab: &Lab) -> Result<Played> {
    let state = lab.journal().read();
    let redaction = state.redactor.compile(&state.history)?;
    let build_folder =
        regex::Regex::new(&format!(r"{}/[\w-]+/tmp/[\w-]+", regex::escape(&lab.workspace.path().to_string_lossy())))?;
    let clean = |text: &str| redaction.text(&build_folder.replace_all(text, "."));
    let mut played = played.map_err(|error| anyhow!(clean(&format!("{error:#}"))))?;
    let texts = played
        .changes
        .iter_mut()
        .flat_map(|it| &mut it.chain)
        .chain(played.unrehearsed.iter_mut().map(|it| &mut it.why));
    texts.for_each(|text| *text = clean(text));
    Ok(played)
}
