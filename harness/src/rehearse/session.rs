//! One rehearsal from beginning to end: it reads the change, plays the clusters that it reaches, and judges the record.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::join_all;
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::cluster::{Remains, Shared};
use super::fetch::{Fetcher, Sources};
use super::plan::candidates::{self, Candidate};
use super::plan::clusters::{self, Selection};
use super::plan::limits;
use super::plan::settings::Written;
use super::play::labs::Host;
use super::record::{ClusterRecord, Record};
use super::repository::change::{Change, Loaded, Location};
use super::saved::Finished;
use super::{judge, snapshots};
use crate::lab::NotStarted;
use crate::model::object::ObjectPattern;
use crate::model::rehearsal::{Allowance, Cluster, Doubt, Note, Role, Unrehearsed};
use crate::model::version::{Component, Spec};
use crate::run::{Observer, unless_interrupted};
use crate::tools::Tools;

pub struct Request {
    pub location: Location,
    pub sources: Sources,
    pub snapshot: Option<PathBuf>,
    pub allowed: Vec<ObjectPattern>,
    pub ignores_trailers: bool,
    /// Plays every chosen cluster, and in each every Kustomization.
    pub plays_all: bool,
    /// These outrank what the repository pins.
    pub versions: Vec<(Component, Spec)>,
    /// How long Flux may go without progress.
    pub timeout: Duration,
    /// Leaves each lab running.
    pub keep: bool,
}

/// The change, read and planned.
struct Prepared {
    loaded: Loaded,
    settings: Written,
    /// The large files that Flux reads.
    large: BTreeSet<String>,
    candidates: Vec<Candidate>,
}

pub async fn rehearse(
    request: Request,
    tools: &Tools,
    observer: &dyn Observer,
    interrupt: &CancellationToken,
) -> Result<Finished> {
    // A mistake in the credentials is an error also where nothing needs them.
    Fetcher::new(&request.sources, tools.cache_dir())?;
    let change = unless_interrupted(interrupt, Change::read(&request.location)).await?;
    let mut prepared = unless_interrupted(interrupt, Prepared::read(&change)).await?;
    let notes = snapshots::attach(request.snapshot.as_deref(), &mut prepared.candidates, &change).await?;
    let mut record = prepared.begin_record(&change, &request).await?;
    record.notes.extend(notes);

    let shared = Shared {
        change: &change,
        loaded: &prepared.loaded,
        large: &prepared.large,
        sources: &request.sources,
        plays_all: request.plays_all,
        host: Host::new(tools, &request.versions, request.timeout, request.keep, observer, interrupt),
    };
    let is_one_of_many = prepared.candidates.iter().filter(|candidate| candidate.found.is_chosen).count() > 1;
    let rehearsals = prepared.candidates.into_iter().map(|candidate| rehearse_one(candidate, is_one_of_many, &shared));
    let mut remains = Vec::new();
    for outcome in join_all(rehearsals).await {
        let (cluster, left) = outcome?;
        record.clusters.push(cluster);
        remains.push(left);
    }
    ensure!(!interrupt.is_cancelled(), "interrupted");
    Ok(Finished::new(judge::verdict(&record), record, remains))
}

/// Among many, the trouble of one cluster takes only its own verdict away.
async fn rehearse_one(
    candidate: Candidate,
    is_one_of_many: bool,
    shared: &Shared<'_>,
) -> Result<(ClusterRecord, Remains)> {
    let mut record = begin_record_of(&candidate, shared).await;
    if record.cluster.role != Role::Played {
        return Ok((record, Remains::default()));
    }
    let names = &shared.change.names;
    let label = if is_one_of_many { candidate.found.name } else { format!("{}..{}", names.base, names.head) };
    let outcome = async { shared.rehearse(candidate.plan?, &candidate.settings, label, &mut record).await };
    match Box::pin(outcome).await {
        Ok(remains) => Ok((record, remains)),
        Err(error) if is_one_of_many || error.is::<NotStarted>() => {
            let remains = Remains { logs: vec![NotStarted::logs_of(&error).to_vec()], kept: Vec::new() };
            Ok((ClusterRecord { error: Some(format!("{error:#}")), ..record }, remains))
        }
        Err(error) => Err(error),
    }
}

/// With all that the files alone show.
async fn begin_record_of(candidate: &Candidate, shared: &Shared<'_>) -> ClusterRecord {
    let Candidate { found, settings, plan, changed_files, observation } = candidate;
    let is_reached = !changed_files.is_empty() || plan.is_err();
    let role = match (found.is_chosen, is_reached) {
        (true, _) if is_reached || shared.plays_all => Role::Played,
        (false, true) => Role::NotChosen,
        _ => Role::NotReached,
    };
    let cluster = Cluster { name: found.name.clone(), entry: found.entry.path().into(), role };
    let mut record = ClusterRecord { cluster, ..ClusterRecord::default() };
    let Some(plan) = plan.as_ref().ok().filter(|_| found.is_chosen) else { return record };

    let mut doubts = Vec::from_iter(shared.loaded.conflict.clone());
    if is_reached && let Some(reference) = shared.change.other_ref(plan).await {
        doubts.push(Doubt::FollowsOtherRef { reference });
    }
    doubts.extend(candidate.doubt_about_the_roots());
    let root = candidates::root_ids(&plan.roots.base).pop_first();
    record.doubts = doubts.into_iter().filter_map(|doubt| Some(Unrehearsed::reached(root.clone()?, doubt))).collect();
    record.facts = plan.facts.abridged();
    record.observation.clone_from(observation);
    record.given_variables = settings.in_force.variables.keys().cloned().collect();
    record
}

impl Prepared {
    async fn read(change: &Change) -> Result<Self> {
        let (mut large, mut parsed) = (BTreeSet::new(), None);
        loop {
            let loaded = change.load(&large).await?;
            let settings = Written::read(loaded.checkout.files.map(|files| &files.tree))?;
            let (own, candidates) = candidates::plan(&loaded.checkout, &settings, &change.selection, parsed.as_ref())?;
            let plans = candidates.iter().filter_map(|candidate| candidate.plan.as_ref().ok());
            let wanted: BTreeSet<_> = plans.flat_map(limits::files_to_load).collect();
            if wanted.is_subset(&large) {
                return Ok(Self { loaded, settings, large, candidates });
            }
            large.extend(wanted);
            parsed = Some(own);
        }
    }

    async fn begin_record(&self, change: &Change, request: &Request) -> Result<Record> {
        let mut notes = Vec::from_iter(self.settings.note.clone());
        for candidate in self.candidates.iter().filter(|candidate| candidate.found.is_chosen) {
            notes.extend(candidate.settings.note.clone());
            if let Ok(plan) = &candidate.plan {
                notes.extend(candidate.settings.check_kinds(plan)?);
            }
        }
        notes.extend(self.loaded.merged.clone());
        notes.extend(candidates::note_on_unread_files(&self.candidates));
        if matches!(change.selection, Selection::All)
            && let Some(plan) = self.candidates.iter().find_map(|candidate| candidate.plan.as_ref().ok())
        {
            let new = clusters::new_at_head(plan.own(), self.candidates.iter().map(|candidate| &candidate.found));
            notes.extend(new.iter().map(|entry| Note::NewCluster { entry: entry.path().into() }));
        }

        let flags = request.allowed.iter().map(|objects| Allowance { objects: objects.clone(), trailer: None });
        let mut allowances = flags.collect_vec();
        if !request.ignores_trailers {
            let trailers = change.trailers().await?;
            allowances.extend(trailers.allowances);
            notes.extend(trailers.notes);
        }
        let notes = notes.into_iter().unique_by(|note| format!("{note:?}")).collect();
        Ok(Record { names: change.names.clone(), allowances, notes, ..Record::default() })
    }
}
