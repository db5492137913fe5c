//! Every object passes here on its way from Flux to the API server. The gate checks it as the user wrote it, gives it
//! to the pacing and then to the boundary, and notes in the ledger what it was.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::Value;

use super::pacing::Pacing;
use super::patches;
use super::stand_ins::maker::StandIns;
use crate::flux::helm::{HelmReleases, storage};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::lab::api::{Api, found};
use crate::lab::sources::git::MAIN;
use crate::model::history::{Actor, Request, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::StandInKind;
use crate::model::text::sha256;
use crate::model::version::Spec;
use crate::rehearse::boundary::objects::{self, Passage, Route};
use crate::rehearse::facts::made_up;
use crate::rehearse::marks::{self, CIPHERTEXT, DIGEST};
use crate::rehearse::plan::charts;
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::retired::{self, Retired};
use crate::rehearse::plan::supply::twin;

/// How many forms a made-up value is tried in.
const MAX_REFITS: usize = 4;

pub struct Gate {
    pub stand_ins: StandIns,
    /// Its requests are not in the history.
    pub backstage: Api,
    pub admin: Api,
    /// The URL of each of the lab's repositories is this and its name.
    pub git_url: String,
    /// The helm-controller that syncs the base, if any runs.
    pub helm: Option<Spec>,
    pub retired: Retired,
    pub state: Mutex<State>,
}

pub struct State {
    /// That of the commit which the lab is at.
    pub plan: Arc<ClusterPlan>,
    /// Those of the controllers that run, which the repository's own must not replace.
    pub crds: Vec<Object>,
    pub pacing: Pacing,
    /// Each object that the boundary adapts, as it was last applied.
    pub applied: World,
    /// The same, as the API server got them.
    pub adapted: World,
    /// By the digest of a manifest, what the API server has against it.
    pub objections: HashMap<String, Option<String>>,
    /// The sets of fields that the boundary has taken out of Kustomizations, and that the API server has accepted.
    pub accepted: HashSet<String>,
}

impl Gate {
    /// The body to pass on, or `None` to refuse the request.
    pub async fn pass(self: Arc<Self>, request: Request, body: Bytes) -> Result<Option<Bytes>> {
        let sends_an_object = matches!(request.verb, Verb::DryRun | Verb::Apply | Verb::Create | Verb::Update);
        match request.actor {
            Actor::Helm if request.verb == Verb::Patch => return self.pass_patch(&request.object, body).await,
            Actor::Helm if sends_an_object && !storage::is_revision(&request.object) => {}
            Actor::Kustomize if matches!(request.verb, Verb::DryRun | Verb::Apply) => {}
            _ => return Ok(Some(body)),
        }
        let Ok(sent) = serde_json::from_slice::<Object>(&body) else { return Ok(None) };
        if request.actor == Actor::Helm && objects::is_local_chart(&sent) {
            return Ok(Some(body));
        }
        let manifest = self.as_meant(&sent).await?;
        let is_dry_run = request.verb == Verb::DryRun;
        // A dry run stores nothing, and gives Flux the very refusal that the real cluster would.
        if is_dry_run && self.is_refused_as_written(&manifest).await? {
            return Ok(Some(manifest.to_string().into()));
        }
        let adapted = self.adapt(&manifest, is_dry_run);
        Ok(adapted.map(|adapted| if adapted == sent { body } else { adapted.to_string().into() }))
    }

    async fn pass_patch(&self, id: &ObjectId, body: Bytes) -> Result<Option<Bytes>> {
        let patch: Value = serde_json::from_slice(&body).unwrap_or_default();
        if patches::is_bookkeeping(&patch) {
            return Ok(Some(body));
        }
        let Some(live) = found(self.backstage.get(id).await)?.filter(|_| patch.is_object()) else { return Ok(None) };
        let known = {
            let state = self.state.lock();
            state.applied.get(id).cloned().zip(state.adapted.get(id).cloned())
        };
        let (written, sent) = known.clone().unwrap_or((live.clone(), live));
        let patched = patches::applied_to(&written, &patch);
        if patched.id() != *id {
            return Ok(None);
        }
        if known.is_none() && matches!(objects::adapt(&patched, self.route_of(&patched)), Passage::Unchanged) {
            return Ok(Some(body));
        }
        let adapted = self.adapt(&self.as_meant(&patched).await?, false);
        Ok(adapted.map(|adapted| patches::between(&sent, &adapted).to_string().into()))
    }

    /// Applies a manifest in Flux's name, so that Flux can later remove any field of it.
    pub async fn apply(&self, manifest: &Object) -> Result<()> {
        self.stand_ins.namespace(manifest.namespace()).await?;
        let manifest = self.as_meant(manifest).await?;
        if let Some(objection) = self.objection_to(&manifest).await? {
            bail!(objection);
        }
        let Some(adapted) = self.adapt(&manifest, false) else { bail!("the lab cannot have {}", manifest.id()) };
        let is_from_a_chart = HelmReleases.owner_of(&manifest).is_some();
        let applier = if is_from_a_chart { HelmReleases.controller() } else { Kustomizations.controller() };
        self.admin.apply_as(applier.name(), &adapted).await.map(drop)
    }

    /// Applies the live Kustomizations, releases and sources that `is_wanted` picks again, after the state has changed.
    pub async fn apply_again(&self, is_wanted: impl Fn(&Object) -> bool) -> Result<bool> {
        let applied: Vec<_> =
            self.state.lock().applied.all().filter(|manifest| flux::is_reconciled(&manifest.id())).cloned().collect();
        let is_live =
            |manifest: &Object| self.stand_ins.live(&manifest.id()).is_some_and(|live| !live.is_terminating());
        let mut has_acted = false;
        for manifest in applied.iter().filter(|manifest| is_live(manifest) && is_wanted(manifest)) {
            self.apply(manifest).await?;
            has_acted = true;
        }
        Ok(has_acted)
    }

    /// `Route::None` for a release that cannot be played.
    pub fn route_of(&self, manifest: &Object) -> Route {
        let state = self.state.lock();
        let (id, plan) = (manifest.id(), &state.plan);
        if id.is(Kind::GIT_REPOSITORY)
            && let Some(name) = plan.repository_for(&id, Some(manifest))
        {
            return Route::Repository { name: name.into(), url: format!("{}{name}", self.git_url), branch: MAIN };
        }
        if id.is(Kind::KUSTOMIZATION) && plan.mapped.contains_key(&Kustomizations.source(manifest)) {
            return Route::Source(twin(&Kustomizations.source(manifest)));
        }
        if id.is(Kind::HELM_RELEASE)
            && !HelmReleases.is_remote(manifest)
            && self.helm.as_ref().is_some_and(|helm| charts::field_unknown_to(helm, manifest).is_none())
            && let Some((repository, spec)) = plan.chart_for(manifest, &state.applied)
        {
            return Route::Chart { repository, spec };
        }
        match state.crds.iter().find(|own| id.is(Kind::CRD) && own.name() == id.name) {
            Some(own) => {
                // A CRD that the repository has written says itself which versions the real cluster serves.
                let assumed = if manifest["spec"] == own["spec"] { self.retired.of(own) } else { Vec::new() };
                Route::Crd(retired::widened(own, manifest.served_versions().into_iter().chain(assumed)))
            }
            None => Route::None,
        }
    }

    /// The manifest without what is the lab's doing, once the stand-ins that it needs are there.
    async fn as_meant(&self, sent: &Object) -> Result<Object> {
        let mut manifest = Value::clone(sent);
        marks::remove_labels(&mut manifest);
        let (mut manifest, phase) = {
            let state = self.state.lock();
            (self.retired.without_retired_fields(&manifest.into(), &state.crds), state.pacing.phase)
        };
        self.stand_ins.prepare_for(&manifest, phase.is_before_the_head()).await?;
        if manifest.annotation(CIPHERTEXT).is_some() && !manifest.is(Kind::SECRET) {
            manifest = self.refitted(manifest).await?;
        }
        Ok(manifest)
    }

    /// The real value of an encrypted field is valid, so the made-up one is given a form that is too.
    async fn refitted(&self, manifest: Object) -> Result<Object> {
        let mut candidate = Value::clone(&manifest);
        for _ in 0..MAX_REFITS {
            let Some(objection) = self.objection_to(&candidate.clone().into()).await? else { break };
            if !made_up::refit(&mut candidate, &objection) {
                break;
            }
        }
        Ok(candidate.into())
    }

    async fn objection_to(&self, manifest: &Object) -> Result<Option<String>> {
        let digest = sha256(manifest.to_string());
        if let Some(known) = self.state.lock().objections.get(&digest) {
            return Ok(known.clone());
        }
        let objection = self.backstage.objection_to(manifest).await?;
        self.state.lock().objections.insert(digest, objection.clone());
        Ok(objection)
    }

    /// Whether the API server might refuse the manifest for a field that the boundary takes out.
    async fn is_refused_as_written(&self, manifest: &Object) -> Result<bool> {
        let Passage::Adapted(adapted, stand_in) = objects::adapt(manifest, self.route_of(manifest)) else {
            return Ok(false);
        };
        if manifest.is(Kind::CRD) || matches!(stand_in, StandInKind::UnplayedChart | StandInKind::UnfetchedSource) {
            return Ok(false);
        }
        // Most Kustomizations lose the same fields, and the API server sees all the others in any case.
        let taken_out = manifest
            .is(Kind::KUSTOMIZATION)
            .then(|| format!("{} {}", manifest["apiVersion"], patches::between(&adapted["spec"], &manifest["spec"])));
        if taken_out.as_ref().is_some_and(|fields| self.state.lock().accepted.contains(fields))
            && !self.stand_ins.has_policies()
        {
            return Ok(false);
        }
        let is_refused = self.objection_to(manifest).await?.is_some();
        self.state.lock().accepted.extend(taken_out.filter(|_| !is_refused));
        Ok(is_refused)
    }

    /// `None` if the boundary refuses it.
    fn adapt(&self, manifest: &Object, is_dry_run: bool) -> Option<Object> {
        let id = manifest.id();
        let is_live = self.stand_ins.live(&id).is_some();
        let paced = self.state.lock().pacing.apply(manifest, is_live);
        let (mut adapted, stand_in) = match objects::adapt(&paced, self.route_of(manifest)) {
            Passage::Adapted(adapted, stand_in) => (adapted, stand_in),
            Passage::Unchanged => {
                if !is_dry_run {
                    self.state.lock().applied.remove(&id);
                }
                return Some(paced);
            }
            Passage::Refused => return None,
        };
        marks::set_annotation(&mut adapted, DIGEST, &sha256(manifest.to_string()));
        self.stand_ins.list(stand_in, &id);
        if !is_dry_run {
            self.stand_ins.note_original(manifest);
            let mut state = self.state.lock();
            state.applied.insert(without_version(manifest));
            state.adapted.insert(without_version(&adapted));
        }
        Some(adapted.into())
    }
}

/// Helm names the version that it replaces. To name it again later would be a conflict.
fn without_version(manifest: &Value) -> Object {
    let mut manifest = manifest.clone();
    json_patch::merge(&mut manifest, &serde_json::json!({"metadata": {"resourceVersion": null}}));
    manifest.into()
}
