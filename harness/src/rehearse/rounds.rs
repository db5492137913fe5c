//! Only a play shows what a change reaches, and which versions that asks for, since patches, variables and charts all
//! have a say in it. So a script is played again whenever it has shown a need that can be met, be that something to
//! fetch, another controller to install or a Kustomization to wake.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use futures::future::OptionFuture;

use super::facts::Facts;
use super::fetch::supplier::Supplier;
use super::plan::cluster::{Checkout, ClusterPlan};
use super::plan::pin::Pin;
use super::plan::sleep::{self, Scope};
use super::plan::wants::Survey;
use super::plan::{bases, turns};
use super::play::labs::{Labs, Played};
use super::play::runtime;
use super::play::script::Script;
use super::record::{ClusterRecord, Play};
use super::sides::Sides;
use super::{judge, worlds};
use crate::judge::redact::Redaction;
use crate::model::object::{Kind, ObjectId, World};
use crate::model::rehearsal::{Doubt, Fetched, Order};
use crate::run::unless_interrupted;

/// Each further one follows a release that a release makes, or a source in a source.
const MAX_FETCHES: usize = 5;
/// After this many plays that had too few awake, the next has all.
const MAX_WIDENINGS: usize = 2;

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
    /// That of the next play.
    pub scope: Scope,
}

/// The plays from the base.
pub struct Opening {
    /// With parents first.
    pub first: Played,
    /// It has run beside the first if the files suggested that it would be needed.
    pub reverse: Option<Played>,
}

impl Rounds<'_> {
    /// Returns the last round.
    pub async fn open(&mut self, record: &mut ClusterRecord) -> Result<Opening> {
        let plays_both_orders = turns::order_seems_to_matter(&self.plan);
        let (mut fetches, mut widenings) = (0, 0);
        loop {
            let script = Script::new(self.plan.clone(), self.scope.clone());
            let reverse =
                plays_both_orders.then(|| self.labs.play(Script { order: Order::ChildrenFirst, ..script.clone() }));
            let (first, reverse) = tokio::join!(self.labs.play(script), OptionFuture::from(reverse));
            let (first, reverse) = (first?, reverse.transpose()?);

            let overlooked = sleep::overlooked(&first.play, &self.plan);
            let mut has_more = false;
            if first.play.error.is_none() && fetches < MAX_FETCHES {
                self.reached.extend(judge::worth_playing(record, &first.play));
                let interrupt = self.labs.host.interrupt;
                has_more = unless_interrupted(interrupt, self.provide_for_the_change(&first.play)).await?;
                has_more |= unless_interrupted(interrupt, self.follow_the_applied_pin(&first.play)).await?;
                fetches += usize::from(has_more);
            }
            record.fetched = self.fetched(&first.redaction);
            record.obstacles = self.obstacles(&first.redaction);
            if let Scope::AtLeast(awake) = &mut self.scope
                && !overlooked.is_empty()
            {
                widenings += 1;
                let is_all = overlooked == first.play.asleep || widenings > MAX_WIDENINGS;
                awake.extend(overlooked);
                if is_all {
                    self.scope = Scope::ALL;
                }
            } else if !has_more {
                if first.play.asleep.is_empty() || judge::is_plain(record, &first.play) {
                    return Ok(Opening { first, reverse });
                }
                self.scope = Scope::ALL;
            }
            for played in reverse.into_iter().chain([first]) {
                played.discard().await;
            }
        }
    }

    /// Whether a play with nothing asleep would have shown the same.
    pub fn could_let_sleep(&self, record: &ClusterRecord, play: &Play) -> bool {
        play.asleep.is_empty() || (judge::is_plain(record, play) && sleep::overlooked(play, &self.plan).is_empty())
    }

    /// Replays earlier commits, each with the versions that it asks for. `checkouts` are those of the script's stages.
    pub async fn replay(
        &mut self,
        mut script: Script,
        checkouts: Vec<Checkout>,
        record: &mut ClusterRecord,
    ) -> Result<Played> {
        let played = self.labs.play(script.clone()).await?;
        let (play, owners) = (&played.play, &self.reached & &script.traced);
        let (interrupt, mut has_more) = (self.labs.host.interrupt, false);
        let obstacles = std::mem::take(&mut self.supplier.obstacles);
        for ((position, stage), mut checkout) in play.stages.iter().zip(&mut script.stages).zip(checkouts) {
            let world = worlds::as_written(&worlds::live_at(play, *position), &play.ledger.originals, *position);
            self.supplier.supply.rewind_to(&checkout.supply);
            let provided = self.provide(&owners, stage, &mut checkout, play, Sides::same(&world));
            has_more |= !unless_interrupted(interrupt, provided).await?.is_empty();
        }
        record.fetched = self.fetched(&played.redaction);
        record.unfetched_past = std::mem::replace(&mut self.supplier.obstacles, obstacles).into_keys().collect();
        self.supplier.supply.deliveries.clone_from(&self.checkout.supply.deliveries);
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
            *plan = self.replan(checkout, plan, plan.facts.clone())?;
        }
        Ok(gainers)
    }

    /// Returns whether another play would show more.
    async fn provide_for_the_change(&mut self, play: &Play) -> Result<bool> {
        let owners = &self.reached.clone();
        if owners.is_empty() {
            return Ok(false);
        }
        let written = as_written(play);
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
        self.plan = if has_started_helm { self.replan(&checkout, &plan, plan.facts.clone())? } else { plan };
        self.checkout = checkout;
        Ok(true)
    }

    /// Returns whether the next play has other controllers.
    async fn follow_the_applied_pin(&mut self, play: &Play) -> Result<bool> {
        let runtime = &self.labs.runtime;
        let applied = Pin::as_applied(&self.plan, || as_written(play));
        let Some(pins) = applied.filter(|pins| *pins != runtime.pins) else { return Ok(false) };
        self.labs.runtime = self.labs.host.install(&self.plan, pins, runtime.versions.base.helm.is_some()).await?;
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
        match self.labs.host.install(plan, self.labs.runtime.pins.clone(), true).await {
            Ok(runtime) => {
                self.labs.runtime = runtime;
                true
            }
            Err(error) => {
                let doubt = Doubt::NoHelmController { message: runtime::summary_of(&error) };
                obstacles.extend(waiting.into_iter().map(|id| (id.clone(), doubt.clone())));
                false
            }
        }
    }

    pub fn replan(&self, checkout: &Checkout, earlier: &ClusterPlan, facts: Facts) -> Result<Arc<ClusterPlan>> {
        let mut plan = earlier.again(checkout, facts)?;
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

fn as_written(play: &Play) -> Sides<World> {
    let live = play.settled.map(|position| worlds::live_at(play, *position));
    worlds::both_as_written(live.as_ref(), &play.ledger.originals, play.settled)
}
