//! Every object passes here on its way from Flux to the API server. The gate checks it as the user wrote it, gives it
//! to the pacing and then to the boundary, and notes in the ledger what it was.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::Value;

use super::pacing::Pacing;
use super::stand_ins::maker::StandIns;
use crate::flux::helm::{self, HelmReleases, storage};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::lab::api::Api;
use crate::lab::sources::git::MAIN;
use crate::model::history::{Actor, Request, Verb};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::StandInKind;
use crate::model::text::sha256;
use crate::rehearse::boundary::objects::{self, Passage, Route};
use crate::rehearse::facts::made_up;
use crate::rehearse::marks::{self, CIPHERTEXT, DIGEST};
use crate::rehearse::plan::charts;
use crate::rehearse::plan::cluster::{ClusterPlan, twin};
use crate::rehearse::plan::retired::{self, Retired};

/// How many forms a made-up value is tried in.
const MAX_REFITS: usize = 4;

pub struct Gate {
    pub stand_ins: StandIns,
    /// Its requests are not in the history.
    pub backstage: Api,
    pub admin: Api,
    /// The URL of each of the lab's repositories is this and its name.
    pub git_url: String,
    pub has_helm: bool,
    pub retired: Retired,
    pub state: Mutex<State>,
}

pub struct State {
    /// That of the commit which the lab is at.
    pub plan: Arc<ClusterPlan>,
    /// Those of the controllers that run, which the repository's own must not replace.
    pub crds: Vec<Object>,
    pub pacing: Pacing,
    /// Each Kustomization, HelmRelease and source as it was last applied.
    pub applied: BTreeMap<ObjectId, Object>,
    /// By the digest of a manifest, what the API server has against it.
    pub objections: HashMap<String, Option<String>>,
}

impl Gate {
    /// The body to pass on, or `None` to refuse the request.
    pub async fn pass(self: Arc<Self>, request: Request, body: Bytes) -> Result<Option<Bytes>> {
        let sends_an_object = matches!(request.verb, Verb::DryRun | Verb::Apply | Verb::Create | Verb::Update);
        match request.actor {
            // A patch cannot be adapted.
            Actor::Helm if request.verb == Verb::Patch && !request.object.is(Kind::HELM_RELEASE) => return Ok(None),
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
        if is_dry_run && self.is_adapted_past_recognition(&manifest) && self.objection_to(&manifest).await?.is_some() {
            return Ok(Some(manifest.to_string().into()));
        }
        let adapted = self.adapt(&manifest, is_dry_run);
        Ok(adapted.map(|adapted| if adapted == sent { body } else { adapted.to_string().into() }))
    }

    /// Applies a manifest in Flux's name, so that Flux can later remove any field of it.
    pub async fn apply(&self, manifest: &Object) -> Result<()> {
        self.stand_ins.namespace(manifest.namespace()).await?;
        let manifest = self.as_meant(manifest).await?;
        if let Some(objection) = self.objection_to(&manifest).await? {
            bail!(objection);
        }
        let Some(adapted) = self.adapt(&manifest, false) else { bail!("the lab cannot have {}", manifest.id()) };
        self.admin.apply_as(Kustomizations.controller().name(), &adapted).await.map(drop)
    }

    /// Applies the live Kustomizations, releases and sources that `is_wanted` picks again, after the state has changed.
    pub async fn apply_again(&self, is_wanted: impl Fn(&Object) -> bool) -> Result<bool> {
        let applied: Vec<_> = self.state.lock().applied.values().cloned().collect();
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
        if id.is(Kind::HELM_RELEASE) && self.has_helm && !HelmReleases.is_remote(manifest) {
            let origin = helm::origin(manifest);
            if let Some(name) = plan.repository_for(&origin, state.applied.get(&origin)) {
                let spec = charts::local_spec(manifest, &twin(&origin), &plan.repositories[name].revisions.head);
                return Route::Chart { repository: name.into(), spec };
            }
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

    /// Whether the boundary takes out fields that the API server might have refused.
    fn is_adapted_past_recognition(&self, manifest: &Object) -> bool {
        match objects::adapt(manifest, self.route_of(manifest)) {
            Passage::Adapted(_, StandInKind::UnplayedChart | StandInKind::UnfetchedSource) => false,
            Passage::Adapted(..) => !manifest.is(Kind::CRD),
            Passage::Unchanged | Passage::Refused => false,
        }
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

    /// `None` if the boundary refuses it.
    fn adapt(&self, manifest: &Object, is_dry_run: bool) -> Option<Object> {
        let id = manifest.id();
        let is_live = self.stand_ins.live(&id).is_some();
        let paced = self.state.lock().pacing.apply(manifest, is_live);
        let (mut adapted, stand_in) = match objects::adapt(&paced, self.route_of(manifest)) {
            Passage::Adapted(adapted, stand_in) => (adapted, stand_in),
            Passage::Unchanged => return Some(paced),
            Passage::Refused => return None,
        };
        marks::set_annotation(&mut adapted, DIGEST, &sha256(manifest.to_string()));
        self.stand_ins.list(stand_in, &id);
        if !is_dry_run {
            self.stand_ins.note_original(manifest);
            if flux::is_reconciled(&id) {
                self.state.lock().applied.insert(id, manifest.clone());
            }
        }
        Some(adapted.into())
    }
}
