//! Lets Flux work until nothing more can succeed, and stands in for each thing that it turns out to lack.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::json;

use super::adapter::{HELD, SERVED, Stage, twin};
use super::checkout::snapshot::path_of;
use super::limits;
use super::play::Stagehand;
use super::stand_in::{kinds, variables};
use crate::flux::dependencies;
use crate::flux::{self, FluxObject, Owner};
use crate::lab::sources::git::{FIRST, MAIN};
use crate::model::history::{Event, History, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// Each round ends a failure or adds a stand-in, so real repositories need a handful.
const MAX_ROUNDS: usize = 100;
const STRICT: &str = "StrictPostBuildSubstitutions";
/// The flags of the repository's own kustomize-controller that change what it does, and reach nothing outside.
const COPIED_FLAGS: [&str; 2] = ["--default-service-account=", "--no-cross-namespace-refs"];

impl Stagehand<'_> {
    pub(super) async fn converge(&mut self) -> Result<World> {
        let mut last_retry = None;
        for _ in 0..MAX_ROUNDS {
            let world = self.settle().await?;
            if self.is_flux_down(&world) {
                return Ok(world);
            }
            if self.follow_flags(&world).await? || self.play_releases(&world).await? {
                continue;
            }
            let outdated = outdated(&self.lab.journal().read().history, &world);
            // A failure may be over once anything has come, gone or become Ready.
            let progress = Some(world.all().map(|it| (it.uid().to_owned(), it.holds("Ready"))).collect_vec());
            let retries = failing(&world).filter(|_| last_retry != progress).map(|it| it.id());
            let due: BTreeSet<_> = outdated.into_iter().chain(retries).collect();
            last_retry = progress;
            if due.is_empty() && !self.stand_in_for_one_lack(&world).await? {
                return Ok(world);
            }
            self.wake(due).await?;
        }
        bail!("Flux does not come to an end: two Kustomizations may keep undoing each other's work")
    }

    /// A HelmRelease may have been applied before its source was. Returns whether there was such a one.
    async fn play_releases(&self, world: &World) -> Result<bool> {
        let is_unplayed =
            |it: &Object| world.get(&it.id()).is_some_and(|it| it.label(SERVED).is_none() && !it.is_terminating());
        let mut late =
            self.adapter.state.lock().originals.values().filter(|it| it.is(Kind::HELM_RELEASE)).cloned().collect_vec();
        late.retain(|it| is_unplayed(it) && self.adapter.chart_of(it).is_some());
        for manifest in &late {
            self.adapter.apply(self.lab, manifest).await?;
        }
        Ok(!late.is_empty())
    }

    /// The surest explanation comes first. Returns whether there was any.
    async fn stand_in_for_one_lack(&mut self, world: &World) -> Result<bool> {
        let is_base = self.is_base();
        let out_of_reach =
            flux::owners(world).filter(|it| limits::out_of_reach(*it, world).is_some()).map(|it| it.id());
        if self.excuse(out_of_reach.collect()).await? || self.provide_variables(world).await? {
            return Ok(true);
        }
        let releases = failing(world).filter(|it| it.is(Kind::HELM_RELEASE)).map(|it| message(it.object)).join("\n");
        if !releases.is_empty()
            && kinds::provide_for_charts(&releases, &self.base, self.lab, self.stand_ins, self.subject).await?
        {
            return Ok(true);
        }
        if !is_base {
            let made_up = failing(world).filter(|it| limits::fails_on_a_stand_in(*it)).map(|it| it.id());
            return self.excuse(made_up.collect()).await;
        }
        if self.provide_sources(world).await? {
            return Ok(true);
        }
        // The real cluster runs the base, so its controller cannot be strict.
        if failing(world).any(|it| message(&it).contains("(strict mode)")) && !self.tolerates_unset_variables {
            self.tolerates_unset_variables = true;
            self.stand_ins.list("A variable that is not set is empty, as before Flux 2.9", Controller::Kustomize);
            return Ok(true);
        }
        let missing = flux::owners(world).flat_map(Owner::dependencies).filter(|id| world.get(id).is_none());
        let hopeless = failing(world).map(|it| it.id()).chain(missing).collect();
        self.excuse(hopeless).await
    }

    /// Nothing waits for these any more.
    async fn excuse(&self, mut ids: BTreeSet<ObjectId>) -> Result<bool> {
        ids.retain(|id| self.adapter.state.lock().excused.insert(id.clone()));
        let waits_for_one = |it: &Object| dependencies::of(it).any(|(id, _)| ids.contains(&id));
        self.adapter.adapt_again(self.lab, waits_for_one).await?;
        Ok(!ids.is_empty())
    }

    async fn provide_variables(&self, world: &World) -> Result<bool> {
        let is_base = self.is_base();
        let mut missing = failing(world).flat_map(Owner::value_holders).collect::<BTreeSet<_>>();
        // An operator may make a new Secret. What git had and has lost, or a new ConfigMap, is really missing.
        missing
            .retain(|id| world.get(id).is_none() && (is_base || (id.is(Kind::SECRET) && self.base.get(id).is_none())));
        let in_git = missing
            .iter()
            .filter(|_| is_base)
            .filter_map(|id| variables::written_in_git(id, self.subject))
            .collect_vec();
        for manifest in &in_git {
            self.adapter.apply(self.lab, manifest).await?;
            self.stand_ins.list("It was there before Flux needed it", manifest.id());
        }
        for kind in [Kind::CONFIG_MAP, Kind::SECRET] {
            self.lab.recorder.watch_kind(kind).await?;
        }
        Ok(!in_git.is_empty() || variables::provide(missing, world, self.stand_ins, self.subject).await?)
    }

    /// A GitRepository that is nowhere in git is taken for this repository, if the path asked of it is here.
    async fn provide_sources(&self, world: &World) -> Result<bool> {
        let is_here =
            |it: &Owner| !path_of(it).is_empty() && self.subject.own().files.base.tree.has_folder(&path_of(it));
        let sources = failing(world).filter(is_here).map(Owner::source).unique();
        let missing = sources.filter(|id| id.is(Kind::GIT_REPOSITORY) && world.get(id).is_none()).collect_vec();
        for source in &missing {
            self.serve(source, FIRST).await?;
        }
        Ok(!missing.is_empty())
    }

    pub(super) async fn serve(&self, source: &ObjectId, repository: &str) -> Result<()> {
        let spec = json!({"url": self.lab.sources.git.url(repository), "ref": {"branch": MAIN}, "interval": "24h"});
        let mut manifest = flux::manifest(&twin(source), spec);
        manifest["metadata"]["labels"] = json!({SERVED: repository});
        self.stand_ins.namespace(&source.namespace).await?;
        self.stand_ins.create("The lab serves it from local files", manifest).await.map(drop)
    }

    /// Restarts kustomize-controller if its Deployment now asks for other flags. Returns whether it did.
    pub(super) async fn follow_flags(&mut self, world: &World) -> Result<bool> {
        let deployment = world.get(&flux::deployment_id(Controller::Kustomize));
        let given = deployment.map(|it| it.items("/spec/template/spec/containers/0/args")).unwrap_or_default();
        let given = given.iter().filter_map(|it| it.as_str()).collect_vec();
        let gate = |value: &bool| given.iter().any(|it| it.contains(&format!("{STRICT}={value}")));
        let is_strict = [true, false].into_iter().find(gate).or(self.tolerates_unset_variables.then_some(false));

        let copied =
            given.iter().filter(|it| COPIED_FLAGS.iter().any(|flag| it.starts_with(flag))).map(ToString::to_string);
        let own = [
            format!("--watch-label-selector=!{HELD}"),
            "--min-retry-delay=100ms".into(),
            "--requeue-dependency=500ms".into(),
        ];
        let flags = copied.chain(own).chain(is_strict.map(|it| format!("--feature-gates={STRICT}={it}"))).collect_vec();
        if flags == self.flags {
            return Ok(false);
        }
        self.flags.clone_from(&flags);
        self.restart(Controller::Kustomize, flags).await.map(|()| true)
    }

    fn is_base(&self) -> bool {
        self.adapter.state.lock().stage == Stage::Warming
    }
}

pub fn message(kustomization: &Object) -> &str {
    kustomization.condition("Ready").map_or("", |ready| ready.message.trim())
}

/// One that waits for a dependency tries again by itself.
fn failing(world: &World) -> impl Iterator<Item = Owner<'_>> {
    let waits = |it: &Owner| it.condition("Ready").is_some_and(|ready| ready.reason == "DependencyNotReady");
    let may_succeed = move |it: &Owner| !it.is_suspended() && !waits(it) && limits::out_of_reach(*it, world).is_none();
    flux::owners(world).filter(|it| !it.holds("Ready") && !it.is_terminating()).filter(may_succeed)
}

/// The owners whose variables have changed, or that have lost an object, since Flux last wrote their status.
fn outdated(history: &History, world: &World) -> Vec<ObjectId> {
    let (mut changed, mut reconciled) = (HashMap::new(), HashMap::new());
    for (index, event) in history.events() {
        match event {
            Event::Object { object, .. } => drop(changed.insert(object.id(), index)),
            Event::Request(it) if flux::applier(it.actor).is_some() && it.verb == Verb::Status => {
                reconciled.insert(it.object.clone(), index);
            }
            _ => {}
        }
    }
    let is_outdated = |owner: &Owner| {
        let lost = owner.inventory().into_iter().filter(|id| world.get(id).is_none());
        owner.value_holders().into_iter().chain(lost).any(|id| changed.get(&id) > reconciled.get(&owner.id()))
    };
    let active = flux::owners(world).filter(|it| !it.is_suspended() && !it.is_terminating());
    active.filter(|it| limits::out_of_reach(*it, world).is_none()).filter(is_outdated).map(|it| it.id()).collect()
}
