//! One rehearsal from beginning to end: it reads the change, plays it as often as need be, and judges the record.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::facts::Facts;
use super::fetch::supplier::Supplier;
use super::fetch::{Fetcher, Sources};
use super::judge;
use super::plan::cluster::{Checkout, ClusterPlan};
use super::plan::hosts::Hosts;
use super::plan::past::{self, Inquiry};
use super::plan::settings::Choice;
use super::plan::{instance, leftovers, limits, turns};
use super::play::labs::{Labs, Played};
use super::play::runtime::Runtime;
use super::play::script::Script;
use super::record::{Play, Premise, Record};
use super::repository::change::{Change, Loaded, Location};
use super::rounds::Rounds;
use super::saved::Finished;
use super::sides::Sides;
use super::worlds;
use crate::model::object::{Kind, Object, ObjectId, ObjectPattern};
use crate::model::rehearsal::{Doubt, Order, Rehearsal, Unrehearsed};
use crate::model::version::{Component, Spec};
use crate::run::{Observer, unless_interrupted};
use crate::tools::Tools;

pub struct Request {
    pub location: Location,
    pub sources: Sources,
    pub allowed: Vec<ObjectPattern>,
    /// These outrank what the repository pins.
    pub versions: Vec<(Component, Spec)>,
    /// How long Flux may go without progress.
    pub timeout: Duration,
    /// Leaves each lab running.
    pub keep: bool,
}

/// The change, read and planned.
struct Prepared {
    change: Change,
    loaded: Loaded,
    settings: Choice,
    /// The large files that Flux reads.
    large: BTreeSet<String>,
}

pub async fn rehearse(
    request: Request,
    tools: &Tools,
    observer: &dyn Observer,
    interrupt: &CancellationToken,
) -> Result<Finished> {
    let fetcher = Fetcher::new(&request.sources, tools.cache_dir())?;
    let (prepared, mut plan) = unless_interrupted(interrupt, Prepared::read(&request.location)).await?;
    let mut record = prepared.begin_record(&plan, request.allowed.clone()).await?;
    let runtime = unless_interrupted(interrupt, Runtime::install(&plan, &request.versions, false, tools)).await?;
    plan.fill_components(&runtime.flux_manifests);
    // What is fetched may look like another entry point.
    let checkout = Checkout { entry: Some(plan.entry.clone()), ..prepared.loaded.checkout.clone() };

    let label = format!("{}..{}", record.names.base, record.names.head);
    let allowed_hosts = [&request.sources.hosts[..], &prepared.settings.in_force.fetch.hosts].concat();
    let mut rounds = Rounds {
        labs: Labs::new(runtime, label, request.timeout, request.keep, observer, interrupt),
        supplier: Supplier::new(fetcher, Hosts::new(plan.own(), allowed_hosts)),
        plan: Arc::new(plan),
        checkout,
        reached: BTreeSet::new(),
        trusts_variables: prepared.settings.in_force.variables == prepared.settings.written.base.variables,
        chosen: &request.versions,
        tools,
        interrupt,
    };
    let mut all = vec![rounds.play_first(&mut record).await?];
    record.notes.extend(rounds.labs.runtime.notes.iter().cloned());
    record.doubts.extend(rounds.labs.runtime.doubts.iter().cloned());
    if all[0].play.error.is_none() {
        let further = prepared.play_further(&mut rounds, &all[0].play, &mut record).await?;
        all.extend(further);
    }
    conclude(record, all, &prepared, &rounds.plan).await
}

impl Prepared {
    async fn read(location: &Location) -> Result<(Self, ClusterPlan)> {
        let change = Change::read(location).await?;
        let (mut large, mut earlier) = (BTreeSet::new(), None);
        loop {
            let loaded = change.load(&large).await?;
            let settings = Choice::read(loaded.checkout.files.map(|files| &files.tree))?;
            let plan = ClusterPlan::new(&loaded.checkout, Facts::new(settings.in_force.clone()), earlier.as_ref())?;
            limits::check(&plan)?;
            let wanted = limits::files_to_load(&plan);
            if wanted.is_subset(&large) {
                return Ok((Self { change, loaded, settings, large }, plan));
            }
            large.extend(wanted);
            earlier = Some(plan);
        }
    }

    /// With all that the files alone show.
    async fn begin_record(&self, plan: &ClusterPlan, allowed: Vec<ObjectPattern>) -> Result<Record> {
        let has_changed_files = !plan.own().changed.is_empty();
        let mut doubts = Vec::from_iter(self.loaded.conflict.clone());
        if has_changed_files && let Some(reference) = self.change.other_ref(plan).await {
            doubts.push(Doubt::FollowsOtherRef { reference });
        }
        let Sides { base, head } = plan.instance().map(|settings| settings.map(instance::unplayed_part));
        let has_lost_a_root = !root_ids(&plan.roots.base).is_subset(&root_ids(&plan.roots.head));
        if base != head || has_lost_a_root {
            doubts.push(Doubt::RootChanges);
        }
        let root = root_ids(&plan.roots.base).pop_first();
        let about_the_root = |doubt| Some(Unrehearsed::reached(root.clone()?, doubt));
        Ok(Record {
            names: self.change.names.clone(),
            entry: plan.entry.to_string(),
            facts: plan.facts.clone(),
            given_variables: self.settings.in_force.variables.keys().cloned().collect(),
            notes: [
                self.settings.notes.clone(),
                self.settings.check_kinds(plan)?,
                Vec::from_iter(self.loaded.merged.clone()),
            ]
            .concat(),
            doubts: doubts.into_iter().filter_map(about_the_root).collect(),
            allowed,
            has_changed_files,
            ..Record::default()
        })
    }

    /// The plays that the first has shown to be needed.
    async fn play_further(&self, rounds: &mut Rounds<'_>, first: &Play, record: &mut Record) -> Result<Vec<Played>> {
        let plan = rounds.plan.clone();
        let live = first.settled.map(|position| worlds::live_at(first, *position));
        let written = worlds::both_as_written(live.as_ref(), &first.ledger.originals, first.settled);
        let readings = first.readings.base.iter().filter(|reading| !reading.changed.is_empty());
        let touched = readings.map(|reading| reading.reader.clone()).collect();

        let mut plays = Vec::new();
        if turns::order_matters(live.as_ref(), &touched) {
            plays.push(rounds.labs.play(Script::from_the_base(plan.clone(), Order::ChildrenFirst)).await?);
        }
        if let Some(inquiry) = Inquiry::new(&plan, written.as_ref(), &touched) {
            plays.extend(self.replay(inquiry, rounds, record).await?);
        }
        if let Some(settings) = self.settings.without_new_variables(&plan) {
            let mut unexcused = ClusterPlan::new(&rounds.checkout, Facts::new(settings), Some(&plan))?;
            unexcused.fill_components(&rounds.labs.runtime.flux_manifests);
            let script = Script::from_the_base(Arc::new(unexcused), Order::ParentsFirst);
            plays.push(rounds.labs.play(Script { premise: Premise::BaseSettings, ..script }).await?);
        }
        Ok(plays)
    }

    /// `None` if no earlier commit matters.
    async fn replay(&self, inquiry: Inquiry, rounds: &mut Rounds<'_>, record: &mut Record) -> Result<Option<Played>> {
        let log = self.change.log(&inquiry.paths, past::MAX_COMMITS).await?;
        let (mut commits, is_whole) = inquiry.stages(&log);
        record.has_whole_past = is_whole && !self.change.is_shallow().await;
        let mut script = Script::from_the_base(rounds.plan.clone(), Order::ParentsFirst);
        let mut checkouts = Vec::new();
        while let Some(commit) = commits.pop() {
            let mut checkout = self.change.load_earlier(&commit, &rounds.plan.entry, &self.large).await?;
            checkout.supply = rounds.checkout.supply.clone();
            // The cluster was not started from this entry point yet.
            let Ok(stage) = rounds.replan(&checkout, &rounds.plan) else { break };
            script.stages.insert(0, stage);
            script.premise = Premise::Past(commit);
            checkouts.insert(0, checkout);
        }
        if checkouts.is_empty() {
            return Ok(None);
        }
        rounds.replay(Script { traced: inquiry.owners, ..script }, checkouts, record).await.map(Some)
    }
}

/// The verdict is that of the redacted record, which is the one that is saved.
async fn conclude(mut record: Record, all: Vec<Played>, prepared: &Prepared, plan: &ClusterPlan) -> Result<Finished> {
    let (mut redacted, mut logs, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for played in all {
        record.plays.push(played.play);
        redacted.push(played.redacted);
        logs.push(played.logs);
        kept.extend(played.kept);
    }
    let mut unredacted = judge::verdict(&record);
    if unredacted.unrehearsed.iter().any(|unrehearsed| unrehearsed.doubt == Doubt::HistoryCutShort) {
        let log = prepared.change.log(&BTreeSet::new(), leftovers::MAX_COMMITS).await?;
        record.leftovers = Some(leftovers::among(&log, prepared.change.is_shallow().await, plan));
        unredacted = judge::verdict(&record);
    }

    record.plays = redacted;
    let mut rehearsal = judge::verdict(&record);
    let missed = &faulted(&unredacted) - &faulted(&rehearsal);
    if !missed.is_empty() {
        record.doubts.extend(missed.into_iter().map(|id| Unrehearsed::reached(id, Doubt::RestsOnSecret)));
        rehearsal = judge::verdict(&record);
    }
    Ok(Finished { rehearsal, record, logs, kept })
}

/// The objects that keep the change from passing.
fn faulted(rehearsal: &Rehearsal) -> BTreeSet<ObjectId> {
    let harmed = rehearsal.objects.iter().filter(|change| change.fails()).map(|change| &change.object);
    let doubted = rehearsal.unrehearsed.iter().filter(|doubt| doubt.blocks()).map(|doubt| &doubt.object);
    harmed.chain(doubted).cloned().collect()
}

fn root_ids(manifests: &[Object]) -> BTreeSet<ObjectId> {
    manifests.iter().map(Object::id).filter(|id| id.is(Kind::KUSTOMIZATION)).collect()
}
