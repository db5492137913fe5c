//! Lets Flux work until nothing more can succeed, and stands in for each thing that it turns out to lack.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::controllers::{self, Follower};
use super::kinds::Kinds;
use super::observed;
use super::pacing::Phase;
use super::sealed::SealedLab;
use super::stand_ins::{storage, variables};
use crate::flux::{self, FluxObject, Owner};
use crate::lab::sources::git::FIRST;
use crate::model::history::{Event, History, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::StandInKind;
use crate::model::version::Controller;
use crate::rehearse::boundary::objects::Route;
use crate::rehearse::facts::made_up;
use crate::rehearse::marks::{self, HELD};
use crate::rehearse::plan::reach::path_of;
use crate::rehearse::plan::{limits, standing};
use crate::rehearse::sides::Sides;

/// Each round ends a failure or adds a stand-in, so real repositories need a handful.
const MAX_ROUNDS: usize = 100;

pub struct Converger<'a> {
    pub lab: &'a SealedLab,
    pub controllers: Follower<'a>,
    pub kinds: Kinds<'a>,
    /// Both are empty until the base has been reached.
    pub base: World,
    pub vital: BTreeSet<ObjectId>,
}

impl Converger<'_> {
    pub async fn converge(&mut self) -> Result<World> {
        let (mut last_retry, mut tried_includes) = (None, BTreeSet::new());
        for _ in 0..MAX_ROUNDS {
            let world = self.lab.settle().await?;
            limits::require_few_enough(world.of(Kind::KUSTOMIZATION).count())?;
            if self.is_flux_down(&world) {
                return Ok(world);
            }
            if self.controllers.follow(self.lab, &world).await? || self.play_late_releases(&world).await? {
                continue;
            }
            if self.lab.rouse_needed(&world).await? {
                continue;
            }
            let stale = includers(&world).filter(|stale| tried_includes.insert(stale.clone()));
            if self.refresh(stale.map(|(source, _)| source).collect(), &world).await? {
                continue;
            }
            let mut due = outdated(&self.lab.lab.journal().read().history, &world);
            // A failure may be over once anything has come, gone or become Ready.
            let progress =
                Some(world.all().map(|object| (object.uid().to_owned(), object.holds("Ready"))).collect_vec());
            if progress != last_retry {
                due.extend(failing(&world).map(|owner| owner.id()));
                last_retry = progress;
            }
            if due.is_empty() && !self.stand_in_for_one_lack(&world).await? {
                return Ok(world);
            }
            self.lab.wake(due).await?;
        }
        bail!("Flux does not come to an end: two Kustomizations may keep undoing each other's work")
    }

    pub fn is_flux_down(&self, world: &World) -> bool {
        standing::is_flux_down(&self.vital, Sides { base: &self.base, head: world })
    }

    /// What a source includes is no part of its revision, so its users notice that only at their next interval. Returns
    /// whether there was any source.
    async fn refresh(&self, sources: Vec<ObjectId>, world: &World) -> Result<bool> {
        if sources.is_empty() {
            return Ok(false);
        }
        self.lab.wake(sources.clone()).await?;
        self.lab.settle().await?;
        let users = world.of(Kind::KUSTOMIZATION).chain(world.of(Kind::HELM_CHART));
        let reads_one = |user: &&Object| sources.contains(&flux::referent(&user["spec"]["sourceRef"], user));
        self.lab.wake(users.filter(reads_one).map(Object::id).collect_vec()).await?;
        Ok(true)
    }

    /// A HelmRelease may have been applied before its source or its HelmChart was. Returns whether there was such a one.
    async fn play_late_releases(&self, world: &World) -> Result<bool> {
        let gate = &self.lab.gate;
        let is_late = |manifest: &Object| {
            let (Route::Chart { spec, .. }, Some(live)) = (gate.route_of(manifest), world.get(&manifest.id())) else {
                return false;
            };
            let mut fields = spec.as_object().into_iter().flatten();
            !marks::is_served(live) || fields.any(|(field, value)| live["spec"]["chart"]["spec"][field] != *value)
        };
        gate.apply_again(is_late).await
    }

    /// The surest explanation comes first. Returns whether there was any.
    async fn stand_in_for_one_lack(&mut self, world: &World) -> Result<bool> {
        let (lab, phase) = (self.lab, self.lab.phase());
        let unplayed = world.of(Kind::HELM_RELEASE).filter(|release| !marks::is_served(release)).map(Object::id);
        let out_of_reach = flux::owners(world).filter(|owner| standing::out_of_reach(*owner, world).is_some());
        let excused = unplayed.chain(out_of_reach.map(|owner| owner.id())).collect();
        if lab.excuse(excused).await? || observed::provide(world, lab).await? || self.provide_variables(world).await? {
            return Ok(true);
        }
        let complaints = failing(world).map(|owner| standing::message(owner.object)).join("\n");
        if self.kinds.provide_missing(&complaints, &self.base, world, lab).await? {
            return Ok(true);
        }
        if self.kinds.correct_scopes(&complaints, world, lab).await? {
            // It remembers the scope of each kind that it has met.
            controllers::restart(lab, Controller::Kustomize, |_| {}).await?;
            // The objects of such a kind have gone with its CRD, and the base is not whole without them.
            let left = lab.settle().await?;
            let has_lost_one =
                |owner: &Owner| owner.inventory().iter().any(|id| world.get(id).is_some() && left.get(id).is_none());
            lab.wake(active(world).filter(has_lost_one).map(|owner| owner.id()).collect_vec()).await?;
            return Ok(true);
        }
        if !phase.is_before_the_head() {
            let is_the_labs_fault = |message: &str| made_up::is_in(message) || standing::is_trouble_of_the_lab(message);
            let excused = failing(world).filter(|owner| is_the_labs_fault(standing::message(owner)));
            return lab.excuse(excused.map(|owner| owner.id()).collect()).await;
        }
        if self.provide_sources(world).await? {
            return Ok(true);
        }
        // The real cluster runs the base, so its controller cannot be strict.
        if complaints.contains("(strict mode)") && !self.controllers.tolerates_unset_variables {
            self.controllers.tolerates_unset_variables = true;
            lab.stand_ins().list(StandInKind::LenientVariables, Controller::Kustomize);
            return Ok(true);
        }
        Ok(lab.excuse(hopeless(world, phase)).await?
            || storage::provision(world, &lab.plan(), &lab.lab, lab.stand_ins()).await?)
    }

    async fn provide_variables(&self, world: &World) -> Result<bool> {
        let (lab, plan) = (self.lab, self.lab.plan());
        let is_before_the_head = lab.phase().is_before_the_head();
        // An operator may make a new Secret. What git had and has lost, or a new ConfigMap, is really missing.
        let may_exist = |id: &ObjectId| {
            is_before_the_head
                || (id.is(Kind::SECRET) && self.base.get(id).is_none())
                || standing::maker_of(id, world).is_some()
        };
        let holders = failing(world).flat_map(Owner::value_holders);
        let missing: BTreeSet<_> = holders.filter(|id| world.get(id).is_none() && may_exist(id)).collect();
        if is_before_the_head {
            let in_git = missing.iter().filter_map(|id| variables::written_in_git(id, &plan)).collect_vec();
            for manifest in &in_git {
                lab.gate.apply(manifest).await?;
                lab.stand_ins().list(StandInKind::AppliedByHand, manifest.id());
            }
            if !in_git.is_empty() {
                return Ok(true);
            }
        }
        variables::provide(&missing, world, &plan, lab.stand_ins()).await
    }

    /// A GitRepository that is nowhere in git is taken for this repository, if the path asked of it is here.
    async fn provide_sources(&self, world: &World) -> Result<bool> {
        let plan = self.lab.plan();
        let is_here =
            |owner: &Owner| !path_of(owner).is_empty() && plan.own().revisions.base.tree().has_folder(&path_of(owner));
        let sources = failing(world).filter(is_here).map(Owner::source).unique();
        let missing = sources.filter(|id| id.is(Kind::GIT_REPOSITORY) && world.get(id).is_none()).collect_vec();
        for source in &missing {
            self.lab.serve(source, FIRST).await?;
        }
        Ok(!missing.is_empty())
    }
}

/// The owners that will never be Ready, though others in the real cluster have got past them. Once the lab has lived
/// through a commit, one that git breaks holds its dependents back as it really does.
fn hopeless(world: &World, phase: Phase) -> BTreeSet<ObjectId> {
    if phase == Phase::Living {
        return failing(world).filter(|owner| !standing::is_broken_in_git(owner)).map(|owner| owner.id()).collect();
    }
    let missing = flux::owners(world).flat_map(Owner::dependencies).filter(|id| world.get(id).is_none());
    failing(world).map(|owner| owner.id()).chain(missing).collect()
}

/// The owners that the lab plays, and that may act now.
fn active(world: &World) -> impl Iterator<Item = Owner<'_>> {
    let may_act = |owner: &Owner| !owner.is_suspended() && !owner.is_terminating() && owner.label(HELD).is_none();
    flux::owners(world).filter(may_act).filter(|owner| standing::out_of_reach(*owner, world).is_none())
}

/// One that waits for a dependency tries again by itself.
fn failing(world: &World) -> impl Iterator<Item = Owner<'_>> {
    active(world).filter(|owner| !owner.holds("Ready") && !standing::waits_for_a_dependency(owner))
}

/// The GitRepositories that include others, each with the digests of those. They do not watch them.
fn includers(world: &World) -> impl Iterator<Item = (ObjectId, Vec<String>)> {
    let sources = world.of(Kind::GIT_REPOSITORY).filter(|source| marks::is_served(source) && !source.is_suspended());
    sources.filter_map(|source| {
        let digest_of = |id: &ObjectId| Some(world.get(id)?.pointer("/status/artifact/digest")?.as_str()?.to_owned());
        let digests: Vec<_> = standing::included_by(source).iter().map(digest_of).collect::<Option<_>>()?;
        (!digests.is_empty()).then(|| (source.id(), digests))
    })
}

/// The owners whose variables have changed, or that have lost an object, since Flux last wrote their status.
fn outdated(history: &History, world: &World) -> BTreeSet<ObjectId> {
    let (mut changed, mut reconciled) = (HashMap::new(), HashMap::new());
    for (position, event) in history.events() {
        match event {
            Event::Object { object, .. } => drop(changed.insert(object.id(), position)),
            Event::Request(request) if flux::applier(request.actor).is_some() && request.verb == Verb::Status => {
                reconciled.insert(request.object.clone(), position);
            }
            _ => {}
        }
    }
    let is_outdated = |owner: &Owner| {
        // Helm puts nothing back. Two HelmReleases for one release would only take it from each other for ever.
        let restores = owner.is(Kind::KUSTOMIZATION);
        let lost = owner.inventory().into_iter().filter(|id| restores && world.get(id).is_none());
        owner.value_holders().into_iter().chain(lost).any(|id| changed.get(&id) > reconciled.get(&owner.id()))
    };
    active(world).filter(is_outdated).map(|owner| owner.id()).collect()
}
