//! Makes Flux reconcile, exactly once. A second reconcile could repair, and so hide, what the first got wrong.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::flux::{self, FluxObject, Ownership};
use crate::lab::Lab;
use crate::lab::api::found;
use crate::lab::controllers::Phase;
use crate::lab::sources::git::{FIRST, MAIN};
use crate::lab::sources::registry::LATEST;
use crate::model::history::Verb;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// Longer than any run, so that only the scenario decides when Flux looks.
pub const NEVER: &str = "24h";

#[derive(Clone, Copy)]
pub struct Driver<'a>(pub &'a Lab);

impl Driver<'_> {
    /// Fetches the owner's source and waits for one reconcile. `world` is that of the settled lab.
    pub async fn reconcile(self, owner: &Object, world: &World) -> Result<()> {
        let (id, rules) = (owner.id(), rules_of(owner)?);
        self.require(rules.controller()).await?;
        let mark = self.mark();
        let fetched = self.fetch(flux::upstream(owner, world), world).await?;
        let source = rules.source(owner);
        let [before, after] = [world, &fetched].map(|world| world.get(&source).map(FluxObject::artifact_revision));
        // A new revision wakes it by itself.
        let woken = before != after && self.reconciled_since(mark, &id, rules);
        if !woken && fetched.get(&id).is_some() {
            self.request_reconcile(&id).await?;
        }
        Ok(())
    }

    /// Fetches each source and reconciles each owner that has not just been, as long as Flux runs.
    ///
    /// They take turns, so that chance does not decide between two that want the same object. Each turn has the time
    /// limit to itself.
    pub async fn reconcile_all(self) -> Result<()> {
        self.0.settler.settle().await?;
        let (mark, mut fetched) = (self.mark(), HashSet::new());
        for rules in flux::ownerships() {
            let all: Vec<_> = self.0.journal().read().world.of(rules.kind()).map(Object::id).collect();
            for id in all {
                self.0.activity.renew_time_limit();
                if self.0.controllers.converge(rules.controller()).await? != Phase::Working {
                    continue;
                }
                let world = self.0.settler.settle_if_changed().await?;
                let Some(owner) = world.get(&id).filter(|live| !live.is_suspended()) else { continue };
                let mut sources = flux::upstream(owner, &world);
                sources.retain(|source| fetched.insert(source.clone()));
                if self.fetch(sources, &world).await?.get(&id).is_some() && !self.reconciled_since(mark, &id, rules) {
                    self.request_reconcile(&id).await?;
                }
            }
        }
        Ok(())
    }

    /// Creates or updates a Kustomization, and waits for one reconcile of that spec at the latest commit.
    pub async fn put_kustomization(self, id: &ObjectId, spec: &Map<String, Value>) -> Result<()> {
        let world = self.0.settler.settle_if_changed().await?;
        let source = source_named_as(id, Kind::OCI_REPOSITORY, &world);
        let reference = json!({"kind": source.kind, "name": source.name});
        let defaults =
            json!({"prune": true, "suspend": false, "interval": NEVER, "retryInterval": NEVER, "sourceRef": reference});
        let own_source = (!spec.contains_key("sourceRef")).then_some(source);
        self.put_owner(&manifest(id, replaced(defaults, spec)), own_source, &world).await
    }

    /// The same for a HelmRelease.
    pub async fn put_release(self, id: &ObjectId, chart: Option<&str>, spec: &Value) -> Result<()> {
        let world = self.0.settler.settle_if_changed().await?;
        let (mut whole, mut own_source) = (json!({"suspend": false, "interval": NEVER}), None);
        if spec["chartRef"].is_null() {
            let source = source_named_as(id, Kind::HELM_REPOSITORY, &world);
            let strategy = if source.is(Kind::GIT_REPOSITORY) { "Revision" } else { "ChartVersion" };
            let reference = json!({"kind": source.kind, "name": source.name});
            whole["chart"] = json!({"spec": {"chart": chart, "sourceRef": reference, "reconcileStrategy": strategy}});
            own_source = spec["chart"]["spec"]["sourceRef"].is_null().then_some(source);
        }
        json_patch::merge(&mut whole, spec);
        // A null among the values is for Helm, which removes the chart's default for it.
        if let Some(values) = spec.get("values") {
            whole["values"] = values.clone();
        }
        self.put_owner(&manifest(id, whole), own_source, &world).await
    }

    /// `own_source` is created if it is missing.
    async fn put_owner(self, manifest: &Object, own_source: Option<ObjectId>, world: &World) -> Result<()> {
        self.require(rules_of(manifest)?.controller()).await?;
        if world.get(&manifest.id()).is_some_and(|live| !live.is_suspended()) {
            // Otherwise the fetch would wake it under its old spec.
            self.0.access.admin.merge(&manifest.id(), &json!({"spec": {"suspend": true}})).await?;
            self.0.settler.settle().await?;
        }
        match own_source.filter(|source| world.get(source).is_none()) {
            Some(source) => self.put_source(&source, &Map::new()).await?,
            None => drop(self.fetch(flux::upstream(manifest, world), world).await?),
        }
        self.put(manifest).await
    }

    /// Creates or updates a source on the scenario's repository or registry, and waits for its fetch.
    pub async fn put_source(self, id: &ObjectId, spec: &Map<String, Value>) -> Result<()> {
        self.0.settler.settle_if_changed().await?;
        self.require(Controller::Source).await?;
        let defaults = if id.is(Kind::OCI_REPOSITORY) {
            json!({"url": self.0.sources.registry().await?.url(), "interval": NEVER, "insecure": true, "ref": {"tag": LATEST}})
        } else if id.is(Kind::HELM_REPOSITORY) {
            let scheme = if spec.get("type").is_some_and(|it| it == "oci") { "oci" } else { "http" };
            json!({"url": self.0.sources.registry().await?.charts_url(scheme), "interval": NEVER, "insecure": true})
        } else {
            json!({"url": self.0.sources.git.url(FIRST), "interval": NEVER, "ref": {"branch": MAIN}})
        };
        self.put(&manifest(id, replaced(defaults, spec))).await
    }

    /// One write that wakes the controller, whether or not it changes the spec.
    async fn put(self, manifest: &Object) -> Result<()> {
        let mut manifest = Value::clone(manifest);
        manifest["metadata"]["annotations"] = json!({flux::REQUESTED_AT: self.mark().to_string()});
        self.0.access.admin.apply(&manifest.into()).await?;
        self.0.settler.settle().await.map(drop)
    }

    /// One after the other.
    async fn fetch(self, sources: Vec<ObjectId>, world: &World) -> Result<World> {
        let mut fetched = world.clone();
        for source in sources.iter().filter(|id| world.get(id).is_some_and(|live| !live.is_suspended())) {
            fetched = self.request_reconcile(source).await?;
        }
        Ok(fetched)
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

    fn reconciled_since(self, mark: usize, id: &ObjectId, rules: &dyn Ownership) -> bool {
        let state = self.0.journal().read();
        let mut recent = state.history.requests().rev().take_while(|(index, _)| *index >= mark);
        recent.any(|(_, it)| it.actor == rules.controller().into() && it.verb == Verb::Status && it.object == *id)
    }
}

/// The source that goes by an owner's name: one of the `preferred` kind if there is one, or else a GitRepository.
pub fn source_named_as(owner: &ObjectId, preferred: Kind, world: &World) -> ObjectId {
    Some(owner.sibling(preferred)).filter(|id| world.get(id).is_some()).unwrap_or(owner.sibling(Kind::GIT_REPOSITORY))
}

fn rules_of(owner: &Object) -> Result<&'static dyn Ownership> {
    flux::ownerships().find(|rules| owner.is(rules.kind())).with_context(|| format!("{} owns nothing", owner.id()))
}

fn replaced(mut spec: Value, overrides: &Map<String, Value>) -> Value {
    for (key, value) in overrides {
        spec[key] = value.clone();
    }
    spec
}

/// It has Flux's finalizer from the start, since the first reconcile would otherwise only add that.
fn manifest(id: &ObjectId, spec: Value) -> Object {
    let is_reconciled = spec["type"] != "oci";
    let mut manifest = flux::manifest(id, spec);
    if is_reconciled {
        manifest["metadata"]["finalizers"] = json!([flux::FINALIZER]);
    }
    manifest.into()
}
