//! Only a play shows what a change reaches, and which versions that asks for, since patches, variables and charts all
//! have a say in it. So a script is played again whenever it has shown a need that can be met.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::fetch::supplier::Supplier;
use super::plan::bases;
use super::plan::cluster::{Checkout, ClusterPlan};
use super::plan::wants::Survey;
use super::play::labs::{Labs, Played};
use super::play::runtime::{self, Runtime};
use super::play::script::Script;
use super::record::{Play, Record};
use super::sides::Sides;
use super::{judge, worlds};
use crate::judge::redact::Redaction;
use crate::model::object::{Kind, ObjectId, World};
use crate::model::rehearsal::{Doubt, Fetched, Order};
use crate::model::version::{Component, Spec};
use crate::run::unless_interrupted;
use crate::tools::Tools;

/// Each further one follows a release that a release makes, or a source in a source.
const MAX_ROUNDS: usize = 6;

pub struct Rounds<'a> {
    pub labs: Labs<'a>,
    pub supplier: Supplier,
    /// That of the last play.
    pub plan: Arc<ClusterPlan>,
    /// It gets the supply of the last play.
    pub checkout: Checkout,
    /// The owners that things are fetched for.
    pub reached: BTreeSet<ObjectId>,
    /// Whether the base's objects are free of variables that the change adds, which could name any host.
    pub trusts_variables: bool,
    pub chosen: &'a [(Component, Spec)],
    pub tools: &'a Tools,
    pub interrupt: &'a CancellationToken,
}

impl Rounds<'_> {
    /// Plays from the base, with parents first. Returns the last round.
    pub async fn play_first(&mut self, record: &mut Record) -> Result<Played> {
        let mut round = 1;
        loop {
            let played = self.labs.play(Script::from_the_base(self.plan.clone(), Order::ParentsFirst)).await?;
            let mut has_more = false;
            if played.play.error.is_none() && round < MAX_ROUNDS {
                self.reached.extend(judge::worth_playing(record, &played.play));
                has_more = unless_interrupted(self.interrupt, self.provide_for_the_change(&played.play)).await?;
            }
            if !has_more {
                record.fetched = self.fetched(&played.redaction);
                record.obstacles = self.obstacles(&played.redaction);
                return Ok(played);
            }
            played.discard().await;
            round += 1;
        }
    }

    /// Replays earlier commits, each with the versions that it asks for. `checkouts` are those of the script's stages.
    pub async fn replay(
        &mut self,
        mut script: Script,
        checkouts: Vec<Checkout>,
        record: &mut Record,
    ) -> Result<Played> {
        let played = self.labs.play(script.clone()).await?;
        let (play, owners) = (&played.play, &self.reached & &script.traced);
        let (interrupt, mut has_more) = (self.interrupt, false);
        self.supplier.obstacles.clear();
        for ((position, stage), mut checkout) in play.stages.iter().zip(&mut script.stages).zip(checkouts) {
            let world = worlds::as_written(&worlds::live_at(play, *position), &play.ledger.originals, *position);
            self.supplier.supply.rewind_to(&checkout.supply);
            let provided = self.provide(&owners, stage, &mut checkout, play, Sides::same(&world));
            has_more |= !unless_interrupted(interrupt, provided).await?.is_empty();
        }
        record.fetched = self.fetched(&played.redaction);
        record.unfetched_past = self.supplier.obstacles.keys().cloned().collect();
        if !has_more {
            return Ok(played);
        }
        played.discard().await;
        self.labs.play(script).await
    }

    /// Fetches what the owners want, into the plan and the checkout. Returns those that have gained something.
    async fn provide(
        &mut self,
        owners: &BTreeSet<ObjectId>,
        plan: &mut Arc<ClusterPlan>,
        checkout: &mut Checkout,
        play: &Play,
        written: Sides<&World>,
    ) -> Result<BTreeSet<ObjectId>> {
        let mut gainers = BTreeSet::new();
        // A source may have remote bases, and those further ones.
        for _ in 0..=bases::MAX_DEPTH {
            let more = self.supplier.provide(owners, &Survey { plan, play, written }).await;
            if more.is_empty() {
                break;
            }
            gainers.extend(more);
            checkout.supply = self.supplier.supply.clone();
            *plan = self.replan(checkout, plan)?;
        }
        Ok(gainers)
    }

    /// Returns whether another play would show more.
    async fn provide_for_the_change(&mut self, play: &Play) -> Result<bool> {
        let owners = &self.reached.clone();
        if owners.is_empty() {
            return Ok(false);
        }
        let live = play.settled.map(|position| worlds::live_at(play, *position));
        let written = worlds::both_as_written(live.as_ref(), &play.ledger.originals, play.settled);
        if self.trusts_variables {
            self.supplier.hosts.add_sources(written.base.all());
        }
        let (mut plan, mut checkout) = (self.plan.clone(), self.checkout.clone());
        let gainers = self.provide(owners, &mut plan, &mut checkout, play, written.as_ref()).await?;

        let has_started_helm = self.start_helm_for(owners, &plan, play, written.as_ref()).await;
        let has_helm = self.labs.runtime.versions.base.helm.is_some();
        if !has_started_helm && !gainers.iter().any(|owner| has_helm || !owner.is(Kind::HELM_RELEASE)) {
            return Ok(false);
        }
        // The manifests of Flux itself have helm-controller's in them now.
        self.plan = if has_started_helm { self.replan(&checkout, &plan)? } else { plan };
        self.checkout = checkout;
        Ok(true)
    }

    /// Returns whether helm-controller is new to the next play.
    async fn start_helm_for(
        &mut self,
        owners: &BTreeSet<ObjectId>,
        plan: &ClusterPlan,
        play: &Play,
        written: Sides<&World>,
    ) -> bool {
        let survey = Survey { plan, play, written };
        let obstacles = &mut self.supplier.obstacles;
        let waiting: Vec<_> =
            owners.iter().filter(|id| !obstacles.contains_key(id) && survey.has_its_charts(id)).collect();
        if waiting.is_empty() || self.labs.runtime.versions.base.helm.is_some() {
            return false;
        }
        match Runtime::install(plan, self.chosen, true, self.tools).await {
            Ok(runtime) => {
                self.labs.runtime = runtime;
                true
            }
            Err(error) => {
                let doubt = Doubt::NoHelmController { message: runtime::first_line(&error) };
                obstacles.extend(waiting.into_iter().map(|id| (id.clone(), doubt.clone())));
                false
            }
        }
    }

    pub fn replan(&self, checkout: &Checkout, earlier: &ClusterPlan) -> Result<Arc<ClusterPlan>> {
        let mut plan = ClusterPlan::new(checkout, earlier.facts.clone(), Some(earlier))?;
        plan.fill_components(&self.labs.runtime.flux_manifests);
        Ok(Arc::new(plan))
    }

    /// A variable may have put the value of a Secret into an address.
    fn fetched(&self, redaction: &Redaction) -> BTreeSet<Fetched> {
        let redacted = |Fetched { source, version, digest }| Fetched {
            source: redaction.text(&source),
            version: redaction.text(&version),
            digest,
        };
        self.supplier.fetched().into_iter().map(redacted).collect()
    }

    fn obstacles(&self, redaction: &Redaction) -> Vec<(ObjectId, Doubt)> {
        let mut obstacles = Vec::from_iter(self.supplier.obstacles.clone());
        for (_, doubt) in &mut obstacles {
            let texts = match doubt {
                Doubt::HostNotAllowed { host } => vec![host],
                Doubt::NotCached { source } => vec![source],
                Doubt::FetchFailed { source, message } => vec![source, message],
                _ => Vec::new(),
            };
            texts.into_iter().for_each(|text| *text = redaction.text(text));
        }
        obstacles
    }
}
