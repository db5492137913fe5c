//! The course of one play: through any earlier commits to the base, and then to the head in one order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::controllers::Follower;
use super::converge::Converger;
use super::kinds::Kinds;
use super::pacing::Phase;
use super::runtime::{self, Runtime};
use super::sealed::SealedLab;
use super::stand_ins::storage;
use super::{chance, observed};
use crate::flux::{self, FluxObject, Owner};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Order, StandInKind};
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::sleep::{self, Scope};
use crate::rehearse::plan::turns::Turns;
use crate::rehearse::plan::{readers, standing};
use crate::rehearse::record::{Play, Premise};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds;

#[derive(Clone)]
pub struct Script {
    pub premise: Premise,
    pub order: Order,
    pub scope: Scope,
    /// The commits before the base, the oldest first.
    pub stages: Vec<Arc<ClusterPlan>>,
    /// The owners that live through each of those. The others go from the first straight to the base.
    pub traced: BTreeSet<ObjectId>,
    /// The owners that stay at one of those commits until the head arrives, each with its position.
    pub frozen: BTreeMap<ObjectId, usize>,
    pub plan: Arc<ClusterPlan>,
}

/// A play under way.
struct Performance<'a> {
    script: &'a Script,
    lab: &'a SealedLab,
    converger: Converger<'a>,
    play: &'a mut Play,
}

impl Script {
    /// From the base, with parents first.
    pub fn new(plan: Arc<ClusterPlan>, scope: Scope) -> Self {
        let (stages, traced, frozen) = Default::default();
        Self { premise: Premise::Base, order: Order::ParentsFirst, scope, stages, traced, frozen, plan }
    }

    /// Those of all its commits up to the base.
    pub fn plans(&self) -> Vec<&Arc<ClusterPlan>> {
        self.stages.iter().chain([&self.plan]).collect()
    }

    /// Fills in `play` as it goes, apart from what the lab itself records.
    pub async fn perform(
        &self,
        lab: &SealedLab,
        runtime: &Runtime,
        controllers: Follower<'_>,
        announce: &(dyn Fn(&str) + Sync),
        play: &mut Play,
    ) -> Result<()> {
        announce(if self.stages.is_empty() { "sync the base" } else { "replay earlier commits, up to the base" });
        let kinds = self.set_up(lab, runtime).await?;
        let converger = Converger { lab, controllers, kinds, base: World::default(), vital: BTreeSet::new() };
        let mut performance = Performance { script: self, lab, converger, play };
        performance.reach_base().await?;
        announce(if self.order == Order::ParentsFirst {
            "play the head"
        } else {
            "play the head in the reverse order"
        });
        performance.take_turns().await?;
        announce("reconcile again");
        performance.close().await
    }

    async fn set_up<'a>(&self, lab: &SealedLab, runtime: &'a Runtime) -> Result<Kinds<'a>> {
        for kind in [Kind::CONFIG_MAP, Kind::SECRET] {
            lab.lab.recorder.watch_kind(kind).await?;
        }
        lab.install_crds(|crd| !lab.gate.retired.of(crd).is_empty() || runtime::is_helms(crd)).await?;
        for (kind, api_version) in &lab.gate.retired.0 {
            lab.stand_ins().list(StandInKind::RetiredVersion, format!("{kind} {api_version}"));
        }
        let plans = self.plans().into_iter().map(Arc::as_ref).collect_vec();
        observed::set_flags(lab, runtime).await?;
        storage::set_up(plans[0], lab.stand_ins()).await?;
        Kinds::provide(&plans, runtime, lab).await
    }
}

impl Performance<'_> {
    async fn reach_base(&mut self) -> Result<()> {
        let Script { stages, traced, frozen, plan, .. } = self.script;
        for (position, stage) in stages.iter().enumerate() {
            let may_act = |id: &ObjectId| traced.contains(id) && frozen.get(id).is_none_or(|last| position <= *last);
            let world = self.sync(stage, may_act).await?;
            self.play.stages.push(self.lab.settled_at());
            if self.lab.phase() == Phase::Warming {
                self.lab.stop_excusing(|id| world.get(id).is_some_and(standing::is_broken_in_git)).await?;
                self.end_warming().await?;
            }
        }
        let world = self.sync(plan, |id| !frozen.contains_key(id)).await?;
        if stages.is_empty() {
            require_a_working_root(plan, &world)?;
            self.end_warming().await?;
        }
        self.lab.await_policies().await?;
        let world = observed::take_over(self.lab).await?;
        self.play.settled.base = self.lab.settled_at();
        self.play.roots = plan.roots.base.iter().map(Object::id).filter(flux::is_owner).collect();
        self.play.unfollowed_flags.base = self.converger.controllers.unfollowed(&world);
        self.converger.vital = standing::vital(&self.play.roots, &world);
        self.converger.base = world;
        Ok(())
    }

    /// Lets Flux get as far as it can with the plan's base. Of the owners that are there, only those that `may_act` do.
    async fn sync(&mut self, plan: &Arc<ClusterPlan>, may_act: impl Fn(&ObjectId) -> bool) -> Result<World> {
        let before = self.lab.settle().await?;
        self.lab.hold_all(&before).await?;
        self.lab.settle().await?;

        self.lab.gate.state.lock().plan = plan.clone();
        self.converger.controllers.instance = plan.instance().base.cloned();
        for (name, served) in &plan.repositories {
            self.play.commits.insert(name.clone(), self.lab.commit(name, &served.revisions.base).await?);
        }
        for (source, repository) in plan.mapped.iter().filter(|(source, _)| !plan.is_fetched(source)) {
            self.lab.serve(source, repository).await?;
        }
        for manifest in &plan.roots.base {
            let is_managed =
                self.lab.stand_ins().live(&manifest.id()).is_some_and(|live| flux::owner_of(&live).is_some());
            if !is_managed {
                let applied = self.lab.gate.apply(manifest).await;
                // What a root was like before the base is no reason to refuse the change.
                if Arc::ptr_eq(plan, &self.script.plan) {
                    applied.with_context(|| format!("the base at {} is not valid", plan.entry))?;
                }
            }
        }
        if self.lab.phase() != Phase::Warming {
            self.lab.fetch().await?;
        }
        // Parents go first, so that a commit which suspends a child keeps its files from that child.
        let owners = flux::owners(&before).map(|owner| owner.id()).filter(may_act);
        let by_depth = owners.into_group_map_by(|id| flux::lineage(id, &before).count());
        for (_, generation) in by_depth.into_iter().sorted_by_key(|(depth, _)| *depth) {
            self.lab.settle().await?;
            self.lab.wake(generation).await?;
        }
        self.converger.converge().await
    }

    async fn end_warming(&self) -> Result<()> {
        self.lab.enter(Phase::Living);
        self.lab.gate.apply_again(FluxObject::is_suspended).await?;
        self.lab.settle().await.map(drop)
    }

    /// Gives the new revision to the Kustomizations in their order.
    async fn take_turns(&mut self) -> Result<()> {
        let (lab, plan, base) = (self.lab, &self.script.plan, &self.converger.base);
        let written = lab.as_written(base);
        let touched = flux::owners(&written).filter(|owner| readers::reads_a_changed_file(owner, &written, plan));
        let turns = Turns {
            plan,
            order: self.script.order,
            touched: touched.map(|owner| owner.id()).collect(),
            asleep: lab.asleep(),
            plays_releases: lab.gate.helm.is_some(),
        };
        lab.hold_all(base).await?;
        lab.enter(Phase::InTurns);
        lab.settle().await?;

        self.converger.controllers.upgrade_crds(lab).await?;
        for (name, served) in plan.repositories.iter().filter(|(_, served)| !served.changed.is_empty()) {
            self.play.commits.insert(name.clone(), lab.commit(name, &served.revisions.head).await?);
        }
        self.apply_roots_by_hand().await?;
        lab.fetch().await?;
        loop {
            let world = lab.settle().await?;
            let turn =
                turns.next(Sides { base, head: &world }, Sides { base: &written, head: &lab.as_written(&world) });
            // A controller that has lost its root still finalizes what was deleted.
            let only_finalizes = turn.iter().all(|id| world.get(id).is_some_and(Object::is_terminating));
            if turn.is_empty() || (self.converger.is_flux_down(&world) && !only_finalizes) {
                return Ok(());
            }
            lab.wake(turn).await?;
        }
    }

    /// Someone has to apply the changed roots that Flux does not manage itself, and new ones beside those.
    async fn apply_roots_by_hand(&self) -> Result<()> {
        let Sides { base, head } = &self.script.plan.roots;
        let is_by_hand =
            |manifest: &Object| self.converger.base.get(&manifest.id()).map(|live| flux::owner_of(live).is_none());
        let has_such_root = base.iter().any(|root| root.is(Kind::KUSTOMIZATION) && is_by_hand(root) == Some(true));
        for manifest in
            head.iter().filter(|manifest| !base.contains(manifest) && is_by_hand(manifest).unwrap_or(has_such_root))
        {
            self.lab.gate.apply(manifest).await.context("a root of the head is not valid")?;
        }
        Ok(())
    }

    /// All the others get the new revision, and those that had their turn see what came after it.
    async fn close(&mut self) -> Result<()> {
        let (lab, plan) = (self.lab, &self.script.plan);
        lab.enter(Phase::Closing);
        self.play.closing = lab.stand_ins().now();
        self.converger.controllers.instance = plan.instance().head.cloned();
        let world = lab.settle().await?;
        if !self.converger.is_flux_down(&world) {
            self.converger.controllers.upgrade(lab, &world).await?;
            lab.await_policies().await?;
            lab.settle().await?;
        }
        observed::resume(lab).await?;
        let head = self.reconcile_again(world).await?;

        self.play.settled.head = lab.settled_at();
        self.play.unfollowed_flags.head = self.converger.controllers.unfollowed(&head);
        let live = Sides { base: &self.converger.base, head: &head };
        let written = worlds::both_as_written(live, &lab.stand_ins().ledger.lock().originals, self.play.settled);
        self.play.readings = readers::readings(plan, written.as_ref());
        self.play.has_unread_changes = readers::has_unread_changes(plan, written.as_ref());
        self.play.fetched_for = plan.fetched.keys().cloned().collect();
        self.play.changed_by_chance = chance::changed_by_chance(lab, written.as_ref(), &head).await?;
        Ok(())
    }

    /// Where some are asleep, a parent that nothing has disturbed is spared too, since it may have hundreds of children.
    async fn reconcile_again(&mut self, mut world: World) -> Result<World> {
        let (lab, mut woken) = (self.lab, BTreeSet::new());
        loop {
            let live = Sides { base: &self.converger.base, head: &world };
            let mut due = if lab.asleep().is_empty() {
                flux::owners(&world).map(|owner| owner.id()).collect()
            } else {
                sleep::disturbed(&lab.asleep(), live, &lab.as_written(&world), &self.script.plan)
            };
            due.retain(|id| woken.insert(id.clone()));
            if self.converger.is_flux_down(&world) {
                due.clear();
            }
            let is_last = due.is_empty() || lab.asleep().is_empty();
            lab.wake(due).await?;
            world = self.converger.converge().await?;
            if is_last {
                return Ok(world);
            }
        }
    }
}

fn require_a_working_root(plan: &ClusterPlan, world: &World) -> Result<()> {
    let roots = plan.roots.base.iter().filter_map(|root| Owner::find(&root.id(), world)).collect_vec();
    if roots.iter().any(|root| root.holds("Ready") && !root.inventory().is_empty()) {
        return Ok(());
    }
    let why = |root: &Owner| match standing::out_of_reach(*root, world) {
        Some(_) => format!("{} reads another repository, or applies to another cluster", root.id()),
        None if root.holds("Ready") => format!("{} applies nothing", root.id()),
        None => {
            let failed_source = world.get(&root.source()).filter(|source| !source.holds("Ready"));
            format!("{}: {}", root.id(), standing::message(failed_source.unwrap_or(root)))
        }
    };
    let reasons = roots.iter().map(why).join("\n");
    bail!(
        "the base does not build with {}. {reasons}\nPass a --base that the cluster runs, or another entry point",
        plan.entry
    )
}
