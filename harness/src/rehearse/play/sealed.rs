//! The only kind of lab that a rehearsal can get: its controllers are sealed, and its proxy has the gate.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};

use super::gate::{Gate, State};
use super::pacing::{Pacing, Phase};
use super::runtime::Runtime;
use super::stand_ins::maker::StandIns;
use super::stand_ins::storage;
use crate::flux;
use crate::lab::api::found;
use crate::lab::cluster::install;
use crate::lab::sources::git::MAIN;
use crate::lab::{Activity, Lab, Pool, Setup, admission};
use crate::model::history::Event;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::StandInKind;
use crate::model::version::Controller;
use crate::rehearse::boundary::objects::Route;
use crate::rehearse::marks::{self, HELD, SERVED};
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::retired::Retired;
use crate::rehearse::plan::revision::Revision;
use crate::rehearse::plan::sleep::{Dormitory, Scope};
use crate::rehearse::plan::supply::twin;
use crate::rehearse::worlds::{self, FORCE_AT};
use crate::scenario::driver::NEVER;

const SIDE_BY_SIDE: usize = 8;

pub struct SealedLab {
    pub lab: Arc<Lab>,
    pub gate: Arc<Gate>,
}

impl SealedLab {
    /// `plans` are those of all the commits that it will get, the oldest first.
    pub async fn start(
        runtime: &Runtime,
        plans: &[&Arc<ClusterPlan>],
        scope: Scope,
        flags: BTreeMap<Controller, Vec<String>>,
        activity: Activity,
    ) -> Result<Self> {
        let setup = Setup { is_sealed: true, flags, ..Setup::default() };
        let lab = Lab::start(&Pool::new(false), runtime.programs.clone(), setup, activity).await?;
        let crds = runtime.flux_manifests.iter().filter(|manifest| manifest.is(Kind::CRD)).cloned().collect_vec();
        let gate = Arc::new(Gate {
            stand_ins: StandIns::new(&lab, plans.iter().flat_map(|plan| plan.made_up_values()).cloned().collect()),
            backstage: lab.access.backstage.clone(),
            admin: lab.access.admin.clone(),
            git_url: lab.sources.git.url(""),
            helm: runtime.versions.base.helm.clone(),
            retired: Retired::in_use(&crds, &plans.iter().map(|plan| plan.as_ref()).collect_vec()),
            state: State {
                plan: plans[0].clone(),
                crds,
                pacing: Pacing::new(scope),
                applied: World::default(),
                adapted: World::default(),
                objections: HashMap::new(),
                accepted: HashSet::new(),
            }
            .into(),
        });
        let guard = gate.clone();
        lab.proxy.set_guard(Box::new(move |request, body| guard.clone().pass(request, body).boxed()))?;
        Ok(Self { lab: Arc::new(lab), gate })
    }

    pub fn stand_ins(&self) -> &StandIns {
        &self.gate.stand_ins
    }

    pub fn plan(&self) -> Arc<ClusterPlan> {
        self.gate.state.lock().plan.clone()
    }

    pub fn phase(&self) -> Phase {
        self.gate.state.lock().pacing.phase
    }

    pub fn enter(&self, phase: Phase) {
        self.gate.state.lock().pacing.phase = phase;
    }

    /// Waits for Flux and Kubernetes, and does what the StatefulSet controller would.
    pub async fn settle(&self) -> Result<World> {
        loop {
            let world = self.lab.settler.settle().await?;
            self.lab.activity.renew_time_limit();
            let has_served = self.serve_twins(&world).await?;
            if !storage::keep_pvcs_of_stateful_sets(&world, self.stand_ins()).await? && !has_served {
                return Ok(world);
            }
        }
    }

    /// Each waits for its namespace, which the change may be the one to create. Returns whether any is new.
    async fn serve_twins(&self, world: &World) -> Result<bool> {
        let mut has_acted = false;
        for (twin, repository) in &self.plan().twins {
            let namespace = world.get(&Kind::NAMESPACE.id("", &twin.namespace));
            if world.get(twin).is_none() && namespace.is_some_and(|namespace| !namespace.is_terminating()) {
                has_acted |= self.serve(twin, repository).await?;
            }
        }
        Ok(has_acted)
    }

    /// Otherwise a new admission policy would refuse something only by chance.
    pub async fn await_policies(&self) -> Result<()> {
        if self.stand_ins().has_policies() { admission::await_policies(&self.lab).await } else { Ok(()) }
    }

    /// The position in the history just after the lab last settled.
    pub fn settled_at(&self) -> usize {
        let state = self.lab.journal().read();
        state
            .history
            .events()
            .rfind(|(_, event)| matches!(event, Event::Settled))
            .map_or(0, |(position, _)| position + 1)
    }

    pub fn asleep(&self) -> BTreeSet<ObjectId> {
        self.gate.state.lock().pacing.asleep.clone()
    }

    /// The objects as the user wrote them.
    pub fn as_written(&self, live: &World) -> World {
        worlds::as_written(live, &self.stand_ins().ledger.lock().originals, usize::MAX)
    }

    /// Hides all owners from their controllers.
    pub async fn hold_all(&self, world: &World) -> Result<()> {
        let unheld = flux::owners(world).filter(|owner| owner.label(HELD).is_none());
        self.patch_all(unheld.map(|owner| owner.id()), json!({"metadata": {"labels": {HELD: ""}}})).await
    }

    /// Asks for a reconcile of each that is not asleep, and lets the controller see those that were held.
    pub async fn wake(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let (token, asleep) = (self.stand_ins().now().to_string(), self.asleep());
        let patch = json!({"metadata": {"labels": {HELD: null}, "annotations": {flux::REQUESTED_AT: token}}});
        self.patch_all(ids.into_iter().filter(|id| !asleep.contains(id)), patch).await
    }

    /// Ends the sleep of the Kustomizations that the play turns out to need. Returns whether there was any.
    pub async fn rouse_needed(&self, world: &World) -> Result<bool> {
        let is_open = matches!(self.gate.state.lock().pacing.scope, Scope::AtLeast(_));
        if !is_open || !self.phase().is_before_the_head() {
            return Ok(false);
        }
        let (written, plan) = (self.as_written(world), self.plan());
        let needed = Dormitory::new(&self.asleep(), &written, &plan, self.gate.helm.is_some()).needed();
        self.gate.state.lock().pacing.rouse(&needed);
        self.wake(needed.iter().cloned()).await?;
        Ok(!needed.is_empty())
    }

    /// Has Helm upgrade these releases, though nothing has changed.
    pub async fn force(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let token = self.stand_ins().now().to_string();
        self.patch_all(ids, json!({"metadata": {"annotations": {flux::REQUESTED_AT: token, FORCE_AT: token}}})).await
    }

    /// Returns the id of the commit.
    pub async fn commit(&self, repository: &str, revision: &Revision) -> Result<String> {
        self.lab.sources.git.select(repository).await?;
        self.lab.sources.git.commit_tree(revision.tree()).await?;
        self.lab.sources.git.resolve(MAIN).await
    }

    pub async fn fetch(&self) -> Result<()> {
        let served = |world: &World| {
            world.of(Kind::GIT_REPOSITORY).filter(|source| marks::is_served(source)).map(Object::id).collect_vec()
        };
        let sources = served(&self.lab.journal().read().world);
        self.wake(sources).await
    }

    /// Makes the GitRepository that stands for a source. Returns whether the API server took it.
    pub async fn serve(&self, source: &ObjectId, repository: &str) -> Result<bool> {
        let spec = json!({"url": self.lab.sources.git.url(repository), "ref": {"branch": MAIN}, "interval": NEVER});
        let mut manifest = flux::manifest(&twin(source), spec);
        marks::set_label(&mut manifest, SERVED, repository);
        self.stand_ins().namespace(&source.namespace).await?;
        Ok(self.stand_ins().create(StandInKind::ServedSource, manifest).await?.is_some())
    }

    /// Installs those of the controllers' CRDs that `is_wanted` picks, with the retired versions that the base uses.
    pub async fn install_crds(&self, is_wanted: impl Fn(&Object) -> bool) -> Result<()> {
        let crds = self.gate.state.lock().crds.clone();
        for crd in crds.iter().filter(|crd| is_wanted(crd)) {
            let mut widened = Value::clone(crd);
            if let Route::Crd(spec) = self.gate.route_of(crd) {
                widened["spec"] = spec;
            }
            install::apply_all(&self.lab.access.admin, &self.lab.activity, &[widened.into()]).await?;
        }
        Ok(())
    }

    /// Nothing waits for these owners any more. Returns whether any is new among them.
    pub async fn excuse(&self, mut ids: BTreeSet<ObjectId>) -> Result<bool> {
        ids.retain(|id| self.gate.state.lock().pacing.excused.insert(id.clone()));
        self.apply_dependents_of(&ids).await?;
        Ok(!ids.is_empty())
    }

    /// Others wait for these owners again.
    pub async fn stop_excusing(&self, is_wanted: impl Fn(&ObjectId) -> bool) -> Result<()> {
        let ids = self.gate.state.lock().pacing.excused.extract_if(.., is_wanted).collect();
        self.apply_dependents_of(&ids).await
    }

    async fn apply_dependents_of(&self, ids: &BTreeSet<ObjectId>) -> Result<()> {
        let waits_for_one = |owner: &Object| flux::dependencies::of(owner).any(|(id, _)| ids.contains(&id));
        self.gate.apply_again(waits_for_one).await.map(drop)
    }

    async fn patch_all(&self, ids: impl IntoIterator<Item = ObjectId>, patch: Value) -> Result<()> {
        let (admin, patch) = (&self.lab.access.admin, &patch);
        let patches = ids.into_iter().map(|id| async move { found(admin.merge(&id, patch).await).map(drop) });
        stream::iter(patches.collect_vec()).buffer_unordered(SIDE_BY_SIDE).try_collect().await
    }
}
