//! The rehearsal of one cluster: it plays the change as often as need be, and gives the record of that.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use futures::future::OptionFuture;

use super::fetch::supplier::Supplier;
use super::fetch::{Fetcher, Sources};
use super::judge;
use super::plan::cluster::ClusterPlan;
use super::plan::hosts::Hosts;
use super::plan::past::{self, Inquiry};
use super::plan::pin::Pin;
use super::plan::settings::Choice;
use super::plan::sleep::Scope;
use super::plan::{leftovers, limits, observed, standing, turns};
use super::play::labs::{Host, Labs, Played};
use super::play::script::Script;
use super::record::{ClusterRecord, Lag, Play, Premise};
use super::repository::change::{Change, Loaded};
use super::rounds::{Opening, Rounds};
use super::worlds;
use crate::lab::Lab;
use crate::model::object::{ObjectId, World};
use crate::model::rehearsal::{ClusterResult, Doubt, Order, Unrehearsed};
use crate::run::unless_interrupted;

/// What the rehearsals of all clusters share.
pub struct Shared<'a> {
    pub change: &'a Change,
    pub loaded: &'a Loaded,
    /// The large files that Flux reads.
    pub large: &'a BTreeSet<String>,
    pub sources: &'a Sources,
    pub plays_all: bool,
    pub host: Host<'a>,
}

/// What the plays of one cluster leave behind, beside its record.
#[derive(Default)]
pub struct Remains {
    /// For each play, the name and the text of each log.
    pub logs: Vec<Vec<(String, String)>>,
    /// The labs that are still up, each with its label.
    pub kept: Vec<(String, Arc<Lab>)>,
}

impl Shared<'_> {
    /// Adds the redacted plays to the record.
    pub async fn rehearse(
        &self,
        mut plan: ClusterPlan,
        settings: &Choice,
        label: String,
        record: &mut ClusterRecord,
    ) -> Result<Remains> {
        limits::check(&plan)?;
        let fetcher = Fetcher::new(self.sources, self.host.tools.cache_dir())?;
        let runtime = unless_interrupted(self.host.interrupt, self.host.install(&plan, Pin::of(&plan), false)).await?;
        plan.fill_components(&runtime.flux_manifests);
        let allowed_hosts = [&self.sources.hosts[..], &settings.in_force.fetch.hosts].concat();
        let mut rounds = Rounds {
            labs: Labs { host: &self.host, runtime, label },
            supplier: Supplier::new(fetcher, Hosts::new(plan.own(), allowed_hosts)),
            scope: if self.plays_all { Scope::ALL } else { Scope::to_begin_with(&plan) },
            plan: Arc::new(plan),
            checkout: self.loaded.checkout.clone(),
            reached: BTreeSet::new(),
            trusts_variables: settings.in_force.variables == settings.written.base.variables,
        };

        let mut all = self.play(&mut rounds, settings, record).await?;
        if all.iter().skip(1).any(|played| !rounds.could_let_sleep(record, &played.play)) {
            for played in all {
                played.discard().await;
            }
            rounds.scope = Scope::ALL;
            all = self.play(&mut rounds, settings, record).await?;
        }
        record.notes.extend(rounds.labs.runtime.notes.iter().cloned());
        record.doubts.extend(rounds.labs.runtime.doubts.iter().cloned());
        record.later_fields = rounds.labs.runtime.later_fields.clone();
        self.conclude(all, &rounds.plan, record).await
    }

    /// The first play, and those that it shows to be needed.
    async fn play(
        &self,
        rounds: &mut Rounds<'_>,
        settings: &Choice,
        record: &mut ClusterRecord,
    ) -> Result<Vec<Played>> {
        let Opening { first, mut reverse } = rounds.open(record).await?;
        let play = &first.play;
        let (live, written) = worlds::live_and_written(play);
        let readings = play.readings.base.iter().filter(|reading| !reading.changed.is_empty());
        let touched = readings.map(|reading| reading.reader.clone()).collect();
        let needs_the_reverse = play.error.is_none() && turns::order_matters(live.as_ref(), &touched);
        if let Some(needless) = reverse.take_if(|_| !needs_the_reverse) {
            needless.discard().await;
        }
        if play.error.is_some() {
            return Ok(vec![first]);
        }

        let script = Script::new(rounds.plan.clone(), Scope::AllBut(play.asleep.clone()));
        let in_reverse = Script { order: Order::ChildrenFirst, ..script.clone() };
        let in_reverse = (needs_the_reverse && reverse.is_none()).then_some(in_reverse);
        let unexcused = match settings.without_new_variables(&rounds.plan) {
            Some(settings) => {
                Some(rounds.replan(&rounds.checkout, &rounds.plan, rounds.plan.facts.with_settings(settings))?)
            }
            None => None,
        };
        let unexcused = unexcused.map(|plan| Script { premise: Premise::BaseSettings, plan, ..script.clone() });
        let play_if_any = |script: Option<Script>| OptionFuture::from(script.map(|script| rounds.labs.play(script)));
        let (late_reverse, unexcused) = tokio::join!(play_if_any(in_reverse), play_if_any(unexcused));

        let replayed = match Inquiry::new(&rounds.plan, written.as_ref(), &touched, record.observation.as_ref()) {
            Some(inquiry) => self.replay(inquiry, script, &written.base, rounds, record).await?,
            None => None,
        };
        let further = [reverse, late_reverse.transpose()?, replayed, unexcused.transpose()?];
        Ok([first].into_iter().chain(further.into_iter().flatten()).collect())
    }

    /// `None` if no earlier commit matters.
    async fn replay(
        &self,
        inquiry: Inquiry,
        mut script: Script,
        base: &World,
        rounds: &mut Rounds<'_>,
        record: &mut ClusterRecord,
    ) -> Result<Option<Played>> {
        let log = self.change.log(&inquiry.paths, past::MAX_COMMITS).await?;
        let (mut commits, is_whole) = inquiry.stages(&log);
        record.has_whole_past = is_whole && !self.change.is_shallow().await;
        if !inquiry.lags.is_empty() {
            commits.extend(inquiry.lags.iter().filter_map(|lag| lag.commit.clone()));
            commits =
                self.change.ancestry().await?.into_iter().filter(|commit| commits.contains(commit)).rev().collect();
        }
        let (mut checkouts, mut replayed) = (Vec::new(), Vec::new());
        while let Some(commit) = commits.pop() {
            let mut checkout = self.change.load_earlier(&commit, self.large).await?;
            checkout.supply = rounds.checkout.supply.clone();
            // The cluster was not started from this entry point yet.
            let Ok(stage) = rounds.replan(&checkout, &rounds.plan, rounds.plan.facts.clone()) else { break };
            script.stages.insert(0, stage);
            replayed.insert(0, commit.clone());
            script.premise = Premise::Past(commit);
            checkouts.insert(0, checkout);
        }
        for Lag { owner, commit } in inquiry.lags {
            match replayed.iter().position(|stage| Some(stage) == commit.as_ref()) {
                // One that git breaks gets stuck in the lab by itself.
                Some(_) if base.get(&owner).is_some_and(standing::is_broken_in_git) => {}
                Some(position) => drop(script.frozen.insert(owner, position)),
                None => record.doubts.extend(observed::doubt_about_a_lag(owner, &rounds.plan.facts)),
            }
        }
        if checkouts.is_empty() {
            return Ok(None);
        }
        rounds.replay(Script { traced: inquiry.owners, ..script }, checkouts, record).await.map(Some)
    }

    /// The verdict is that of the redacted plays, which are the ones that are saved.
    async fn conclude(&self, all: Vec<Played>, plan: &ClusterPlan, record: &mut ClusterRecord) -> Result<Remains> {
        let (mut redacted, mut remains) = (Vec::<Play>::new(), Remains::default());
        for played in all {
            record.plays.push(played.play);
            redacted.push(played.redacted);
            remains.logs.push(played.logs);
            remains.kept.extend(played.kept);
        }
        let mut unredacted = judge::of_cluster(record);
        if unredacted.unrehearsed.iter().any(|unrehearsed| unrehearsed.doubt == Doubt::HistoryCutShort) {
            // An error here must not leave the values of Secrets in the record.
            let plays = std::mem::take(&mut record.plays);
            let log = self.change.log(&BTreeSet::new(), leftovers::MAX_COMMITS).await?;
            record.leftovers = Some(leftovers::among(&log, self.change.is_shallow().await, plan));
            record.plays = plays;
            unredacted = judge::of_cluster(record);
        }

        record.plays = redacted;
        let faults = faulted(&unredacted);
        if !faults.is_empty() {
            let missed = &faults - &faulted(&judge::of_cluster(record));
            record.doubts.extend(missed.into_iter().map(|id| Unrehearsed::reached(id, Doubt::RestsOnSecret)));
        }
        Ok(remains)
    }
}

/// The objects that keep the change from passing.
fn faulted(result: &ClusterResult) -> BTreeSet<ObjectId> {
    let harmed = result.objects.iter().filter(|change| change.fails()).map(|change| &change.object);
    let doubted = result.unrehearsed.iter().filter(|doubt| doubt.blocks()).map(|doubt| &doubt.object);
    harmed.chain(doubted).cloned().collect()
}
