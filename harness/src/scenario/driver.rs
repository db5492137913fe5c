//! Makes Flux reconcile, exactly once. A second reconcile could repair, and so hide, what the first got wrong.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::flux::kustomize::{Kustomizations, source_named_as};
use crate::flux::{self, FluxObject, Ownership};
use crate::lab::Lab;
use crate::lab::api::found;
use crate::lab::controllers::Phase;
use crate::lab::sources::git::{FIRST, MAIN};
use crate::lab::sources::registry::LATEST;
use crate::model::history::{Actor, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::text::closest;
use crate::model::version::Controller;

/// Longer than any run, so that only the scenario decides when Flux looks.
pub const NEVER: &str = "24h";

#[derive(Clone, Copy)]
pub struct Driver<'a>(pub &'a Lab);

impl Driver<'_> {
    /// Fetches the Kustomization's source and waits for one reconcile.
    pub async fn reconcile(self, id: &ObjectId) -> Result<()> {
        let world = self.0.settler.settle_if_changed().await?;
        let kustomization = world.get(id).with_context(|| no_such_kustomization(id, &world))?;
        self.require(Controller::Kustomize).await?;
        let mark = self.mark();
        let source = Kustomizations.source(kustomization);
        let fetched = self.fetch(&source, &world).await?;
        let [before, after] = [&world, &fetched].map(|world| world.get(&source).map(FluxObject::artifact_revision));
        // A new revision wakes it by itself.
        let woken = before != after && self.reconciled_since(mark, id);
        if !woken && fetched.get(id).is_some() {
            self.request_reconcile(id).await?;
        }
        Ok(())
    }

    /// Fetches each source and reconciles each Kustomization that has not just been, as long as Flux runs.
    ///
    /// They take turns, so that chance does not decide between two that want the same object. Each turn has the time
    /// limit to itself.
    pub async fn reconcile_all(self) -> Result<()> {
        let all: Vec<_> = self.0.settler.settle().await?.of(Kind::KUSTOMIZATION).map(Object::id).collect();
        let (mark, mut fetched) = (self.mark(), HashSet::new());
        for id in all {
            self.0.activity.renew_time_limit();
            let source = self
                .0
                .journal()
                .read()
                .world
                .get(&id)
                .filter(|live| !live.is_suspended())
                .map(|live| Kustomizations.source(live));
            let flux_runs = self.0.controllers.converge(Controller::Kustomize).await? == Phase::Working;
            let Some(source) = source.filter(|_| flux_runs) else { continue };
            if fetched.insert(source.clone()) {
                self.fetch(&source, &self.0.settler.settle_if_changed().await?).await?;
            }
            if !self.reconciled_since(mark, &id) && self.0.journal().read().world.get(&id).is_some() {
                self.request_reconcile(&id).await?;
            }
        }
        Ok(())
    }

    /// Creates or updates a Kustomization, and waits for one reconcile of that spec at the latest commit.
    pub async fn put_kustomization(self, id: &ObjectId, spec: &Map<String, Value>) -> Result<()> {
        let world = self.0.settler.settle_if_changed().await?;
        self.require(Controller::Kustomize).await?;
        let source = json!({"kind": source_named_as(id, &world).kind, "name": id.name});
        let defaults =
            json!({"prune": true, "suspend": false, "interval": NEVER, "retryInterval": NEVER, "sourceRef": source});
        let manifest = manifest(id, defaults, spec);
        let source = Kustomizations.source(&manifest);

        if world.get(id).is_some_and(|live| !live.is_suspended()) {
            // Otherwise the fetch would wake it under its old spec.
            self.0.access.admin.merge(id, &json!({"spec": {"suspend": true}})).await?;
            self.0.settler.settle().await?;
        }
        match world.get(&source) {
            None if !spec.contains_key("sourceRef") => self.put_source(&source, &Map::new()).await?,
            _ => drop(self.fetch(&source, &world).await?),
        }
        self.put(&manifest).await?;
        self.0.settler.settle().await.map(drop)
    }

    /// Creates or updates a source on the scenario's repository or registry, and waits for its fetch.
    pub async fn put_source(self, id: &ObjectId, spec: &Map<String, Value>) -> Result<()> {
        self.0.settler.settle_if_changed().await?;
        self.require(Controller::Source).await?;
        let defaults = if id.is(Kind::OCI_REPOSITORY) {
            json!({"url": self.0.sources.registry().await?.url(), "interval": NEVER, "insecure": true, "ref": {"tag": LATEST}})
        } else {
            json!({"url": self.0.sources.git.url(FIRST), "interval": NEVER, "ref": {"branch": MAIN}})
        };
        self.put(&manifest(id, defaults, spec)).await?;
        self.0.settler.settle().await.map(drop)
    }

    /// One write that wakes the controller, whether or not it changes the spec.
    async fn put(self, manifest: &Object) -> Result<()> {
        let mut manifest = Value::clone(manifest);
        manifest["metadata"]["annotations"] = json!({flux::REQUESTED_AT: self.mark().to_string()});
        self.0.access.admin.apply(&manifest.into()).await.map(drop)
    }

    async fn fetch(self, source: &ObjectId, world: &World) -> Result<World> {
        match world.get(source) {
            Some(live) if !live.is_suspended() => self.request_reconcile(source).await,
            _ => Ok(world.clone()),
        }
    }

    async fn request_reconcile(self, id: &ObjectId) -> Result<World> {
        let request = json!({"metadata": {"annotations": {flux::REQUESTED_AT: self.mark().to_string()}}});
        // One of Flux's own retries may just have finalized it.
        found(self.0.access.admin.merge(id, &request).await)?;
        self.0.settler.settle().await
    }

    async fn require(self, controller: Controller) -> Result<()> {
        if self.0.controllers.converge(controller).await? != Phase::Working {
            bail!("{controller} is not running, so it cannot reconcile");
        }
        Ok(())
    }

    /// The next position in the history.
    fn mark(self) -> usize {
        self.0.journal().read().history.entries.len()
    }

    fn reconciled_since(self, mark: usize, id: &ObjectId) -> bool {
        let state = self.0.journal().read();
        let mut recent = state.history.requests().rev().take_while(|(index, _)| *index >= mark);
        recent.any(|(_, request)| {
            request.actor == Actor::Kustomize && request.verb == Verb::Status && request.object == *id
        })
    }
}

/// It has Flux's finalizer from the start, since the first reconcile would otherwise only add that.
fn manifest(id: &ObjectId, mut spec: Value, overrides: &Map<String, Value>) -> Object {
    for (key, value) in overrides {
        spec[key] = value.clone();
    }
    let mut manifest = flux::manifest(id, spec);
    manifest["metadata"]["finalizers"] = json!([flux::FINALIZER]);
    manifest.into()
}

fn no_such_kustomization(id: &ObjectId, world: &World) -> String {
    let hint = closest(&id.name, world.of(Kind::KUSTOMIZATION).map(Object::name));
    format!("there is no {id}{}", hint.map(|name| format!(". Did you mean `{name}`?")).unwrap_or_default())
}
