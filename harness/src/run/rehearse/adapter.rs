//! Changes objects on their way from Flux to the API server, so that they work in the lab and reach nothing outside it.
//!
//! The files would be the wrong place for that, since patches and variables can still change any field.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures::FutureExt;
use http::StatusCode;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::checkout::offline;
use super::releases::{self, LocalChart};
use super::stand_in::StandIns;
use super::stand_in::storage::PROVISIONER;
use super::stand_in::versions::{self, Retired};
use super::subject::Subject;
use crate::flux::dependencies;
use crate::flux::helm::{self, HelmReleases, storage};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, Ownership};
use crate::judge::rehearsal::ORIGINAL;
use crate::lab::Lab;
use crate::lab::cluster::install;
use crate::lab::proxy::{Effect, Rule};
use crate::lab::sources::git::MAIN;
use crate::model::history::{Actor, Request, Verb};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::text::sha256;
use crate::scenario::driver::NEVER;

/// source-controller and helm-controller see only what has this label. Its value is the name of the lab's repository.
pub const SERVED: &str = "fluxquake.invalid/served";
/// A controller does not see a Kustomization or a HelmRelease while it has this label.
pub const HELD: &str = "fluxquake.invalid/held";
const SOURCE_GROUP: &str = Kind::GIT_REPOSITORY.group;
/// What the judge needs of the fields that are changed here.
const REMEMBERED: [&str; 7] =
    ["url", "wait", "healthChecks", "kubeConfig", "chart", "chartRef", "persistentVolumeReclaimPolicy"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Even what is suspended is applied, since the real cluster has had it before.
    Warming,
    /// New Kustomizations wait until they are given their turn.
    InTurns,
    Free,
}

pub struct Adapter {
    subject: Arc<Subject>,
    stand_ins: Arc<StandIns>,
    /// By the name of the repository.
    urls: BTreeMap<String, String>,
    /// Those of the controllers that run, which the repository's own must not replace.
    crds: Vec<Object>,
    retired: Retired,
    has_helm: bool,
    pub state: Mutex<State>,
}

pub struct State {
    pub stage: Stage,
    /// The Kustomizations that will never be Ready in the lab, and that no other has to wait for.
    pub excused: BTreeSet<ObjectId>,
    /// Each Kustomization, HelmRelease and source as it was last applied.
    pub originals: BTreeMap<ObjectId, Object>,
}

impl Adapter {
    pub async fn install(lab: &Lab, subject: Arc<Subject>, stand_ins: Arc<StandIns>) -> Result<Arc<Self>> {
        let crds: Vec<_> = lab.manifests().await?.into_iter().filter(|it| it.is(Kind::CRD)).collect();
        let adapter = Arc::new(Self {
            urls: subject.repositories.keys().map(|name| (name.clone(), lab.sources.git.url(name))).collect(),
            retired: versions::in_use(&crds, &subject),
            has_helm: lab.workspace.programs.versions.helm.is_some(),
            crds,
            state: State { stage: Stage::Warming, excused: BTreeSet::new(), originals: BTreeMap::new() }.into(),
            subject,
            stand_ins,
        });
        let is_to_adapt = |it: &Request| flux::applier(it.actor).is_some() && !storage::is_revision(&it.object);
        for verb in [Verb::DryRun, Verb::Apply, Verb::Create, Verb::Update] {
            let (adapter, is_of_helm_alone) = (adapter.clone(), matches!(verb, Verb::Create | Verb::Update));
            let rewrite = Effect::Rewrite(Arc::new(move |body| adapter.clone().rewrite(verb, body).boxed()));
            let sends_whole_object =
                move |it: &Request| it.verb == verb && (it.actor == Actor::Helm || !is_of_helm_alone);
            lab.proxy
                .rules()
                .add(Rule::new("adapter", rewrite, move |it, _| is_to_adapt(it) && sends_whole_object(it)));
        }
        let cannot_be_adapted = |it: &Request, _: &[u8]| {
            it.actor == Actor::Helm && it.verb == Verb::Patch && !it.object.is(Kind::HELM_RELEASE)
        };
        lab.proxy.rules().add(Rule::new("adapter", Effect::Respond(StatusCode::FORBIDDEN), cannot_be_adapted));
        Ok(adapter)
    }

    pub async fn serve_retired_versions(&self, lab: &Lab) -> Result<()> {
        for crd in self.crds.iter().filter(|crd| self.retired_of(crd).next().is_some()) {
            let widened = self.adapt(Verb::Apply, crd);
            install::apply_all(&lab.access.admin, &lab.activity, widened.as_slice()).await?;
        }
        for (kind, api_version) in &self.retired {
            self.stand_ins.list("This retired API version is served", format!("{kind} {api_version}"));
        }
        Ok(())
    }

    fn retired_of(&self, crd: &Object) -> impl Iterator<Item = String> {
        self.retired.iter().filter(move |(kind, _)| crd.text("/spec/names/kind") == kind).map(|(_, it)| it.clone())
    }

    /// Applies a manifest in Flux's name, so that Flux can later remove any field of it.
    pub async fn apply(&self, lab: &Lab, manifest: &Object) -> Result<()> {
        self.stand_ins.namespace(manifest.namespace()).await?;
        let adapted = self.adapt(Verb::Apply, manifest).unwrap_or_else(|| manifest.clone());
        lab.access.admin.apply_as(Kustomizations.controller().name(), &adapted).await.map(drop)
    }

    /// Applies the live Kustomizations and sources that `wanted` picks again, after the state has changed.
    pub async fn adapt_again(&self, lab: &Lab, wanted: impl Fn(&Object) -> bool) -> Result<()> {
        let originals: Vec<_> = self.state.lock().originals.values().filter(|it| wanted(it)).cloned().collect();
        for original in originals {
            if lab.journal().read().world.get(&original.id()).is_some_and(|live| !live.is_terminating()) {
                self.apply(lab, &original).await?;
            }
        }
        Ok(())
    }

    async fn rewrite(self: Arc<Self>, verb: Verb, body: Bytes) -> Result<Bytes> {
        let manifest: Object = serde_json::from_slice(&body)?;
        let is_base = self.state.lock().stage == Stage::Warming;
        self.stand_ins.prepare_for(&manifest, is_base).await?;
        Ok(self.adapt(verb, &manifest).map_or(body, |adapted| adapted.to_string().into()))
    }

    /// `None` if it can stay as it is.
    fn adapt(&self, verb: Verb, manifest: &Object) -> Option<Object> {
        let (id, mut adapted) = (manifest.id(), Value::clone(manifest));
        let has_spec = manifest["spec"].is_object();
        let what = match (id.group.as_str(), id.kind.as_str()) {
            _ if id.is(Kind::KUSTOMIZATION) && has_spec => self.kustomization(manifest, &mut adapted),
            _ if id.is(Kind::HELM_RELEASE) && has_spec && self.has_helm => self.release(manifest, &mut adapted),
            _ if id.is(Kind::HELM_CHART) && is_of_a_played_release(manifest) => return None,
            (SOURCE_GROUP, _) if has_spec => self.source(manifest, &mut adapted),
            _ if id.is(Kind::CRD) && has_spec => self.crd(manifest, &mut adapted)?,
            _ if id.is(Kind::VOLUME) && has_spec => volume(&mut adapted["spec"]),
            ("storage.k8s.io", "StorageClass") => {
                adapted["provisioner"] = format!("{PROVISIONER}/{:.12}", sha256(manifest.text("/provisioner"))).into();
                adapted["volumeBindingMode"] = "Immediate".into();
                "The lab provisions its volumes"
            }
            ("admissionregistration.k8s.io", "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
                adapted["webhooks"] = json!([]);
                "Its webhooks are left out"
            }
            ("admissionregistration.k8s.io", "MutatingAdmissionPolicy") if has_spec => {
                adapted["spec"]["matchConditions"] = json!([{"name": "never", "expression": "false"}]);
                "It changes nothing"
            }
            ("apiregistration.k8s.io", "APIService") if has_spec => {
                remove(&mut adapted["spec"], &["service", "caBundle", "insecureSkipTLSVerify"]);
                "Its server is left out"
            }
            _ => return None,
        };
        let is_its_retired = |crd: &&Object| {
            manifest["kind"] == crd["spec"]["names"]["kind"]
                && self.retired_of(crd).any(|it| manifest["apiVersion"] == it)
        };
        if let Some(crd) = self.crds.iter().find(is_its_retired) {
            versions::drop_retired_fields(&mut adapted["spec"], crd);
        }
        self.stand_ins.list(what, &id);
        if verb == Verb::Apply && flux::is_reconciled(&id) {
            self.state.lock().originals.insert(id, manifest.clone());
        }
        let kept =
            REMEMBERED.iter().filter_map(|field| Some((field.to_string(), manifest["spec"].get(field)?.clone())));
        let original = json!({"digest": sha256(manifest.to_string()), "spec": kept.collect::<Map<_, _>>()});
        set_metadata(&mut adapted, "annotations", ORIGINAL, &original.to_string());
        Some(adapted.into())
    }

    fn kustomization(&self, manifest: &Object, adapted: &mut Value) -> &'static str {
        let (state, spec) = (self.state.lock(), &mut adapted["spec"]);
        // A root is applied as its file has it, and may get its `decryption` only from a patch of its own.
        if !spec["decryption"].is_null()
            || (state.stage == Stage::Warming && self.subject.roots.base.contains(manifest))
        {
            spec["patches"] =
                manifest.items("/spec/patches").iter().cloned().chain([offline::decrypting_patch()]).collect();
        }
        remove(spec, &["decryption", "kubeConfig", "wait", "healthChecks", "healthCheckExprs"]);
        // The rehearsal asks for each reconcile itself. The timeout is what ends a wait for termination.
        (spec["interval"], spec["retryInterval"], spec["timeout"]) = (NEVER.into(), NEVER.into(), "30s".into());
        let is_remote = Kustomizations.is_remote(manifest);
        spec["suspend"] = (is_remote || (manifest.is_suspended() && state.stage != Stage::Warming)).into();
        let source = Kustomizations.source(manifest);
        if self.subject.mapped.contains_key(&source) {
            spec["sourceRef"] =
                json!({"kind": Kind::GIT_REPOSITORY.kind, "namespace": source.namespace, "name": twin(&source).name});
        }
        let dependencies = manifest.items("/spec/dependsOn").iter().zip(dependencies::of(manifest));
        // An expression may read a status that only the real cluster would have.
        let awaited = dependencies.filter(|(_, (id, _))| !state.excused.contains(id));
        spec["dependsOn"] = awaited.map(|(_, (id, _))| json!({"name": id.name, "namespace": id.namespace})).collect();
        if state.stage == Stage::InTurns && !self.stand_ins.is_live(&manifest.id()) {
            set_metadata(adapted, "labels", HELD, "");
        }
        "All that it waits for counts as healthy, and no pod or operator runs"
    }

    fn release(&self, manifest: &Object, adapted: &mut Value) -> &'static str {
        let Some(chart) = self.chart_of(manifest) else {
            remove(&mut adapted["metadata"]["labels"], &[SERVED]);
            return "Its chart or its cluster is out of reach, so only an uninstall is seen";
        };
        releases::adapt(manifest, &chart, &mut adapted["spec"]);
        adapted["spec"]["suspend"] = (manifest.is_suspended() && self.state.lock().stage != Stage::Warming).into();
        set_metadata(adapted, "labels", SERVED, chart.repository);
        "Its hooks and tests do not run, and all that it waits for counts as healthy"
    }

    /// `None` if the release cannot be played.
    pub fn chart_of(&self, release: &Object) -> Option<LocalChart<'_>> {
        let origin = Some(helm::origin(release)).filter(|_| self.has_helm && !HelmReleases.is_remote(release))?;
        let applied = || self.subject.repository_for(self.state.lock().originals.get(&origin)?);
        let repository = self.subject.mapped.get(&origin).map(String::as_str).or_else(applied)?;
        Some(LocalChart { source: twin(&origin), repository, served: &self.subject.repositories[repository] })
    }

    fn source(&self, manifest: &Object, adapted: &mut Value) -> &'static str {
        let served = self.subject.repository_for(manifest).filter(|_| manifest.is(Kind::GIT_REPOSITORY));
        let Some(repository) = served else {
            adapted["spec"]["suspend"] = true.into();
            remove(&mut adapted["metadata"]["labels"], &[SERVED]);
            return "It is not fetched";
        };
        let is_suspended = manifest.is_suspended() && self.state.lock().stage != Stage::Warming;
        let mut spec =
            json!({"url": self.urls[repository], "ref": {"branch": MAIN}, "interval": NEVER, "suspend": is_suspended});
        for field in ["ignore", "include", "sparseCheckout"].into_iter().filter(|it| !manifest["spec"][it].is_null()) {
            spec[field] = manifest["spec"][field].clone();
        }
        adapted["spec"] = spec;
        set_metadata(adapted, "labels", SERVED, repository);
        "The lab serves it from local files"
    }

    fn crd(&self, manifest: &Object, adapted: &mut Value) -> Option<&'static str> {
        if let Some(own) = self.crds.iter().find(|it| it.name() == manifest.name()) {
            // A CRD that the repository has written says itself which versions the real cluster serves.
            let assumed = self.retired_of(own).filter(|_| manifest["spec"] == own["spec"]);
            adapted["spec"] = versions::widened(own, manifest.served_versions().into_iter().chain(assumed));
            return Some("It is the CRD of the controller that runs");
        }
        adapted["spec"].as_object_mut()?.remove("conversion").map(|_| "Its conversion webhook is left out")
    }
}

/// The GitRepository that the lab serves in place of a mapped source.
pub fn twin(source: &ObjectId) -> ObjectId {
    let prefix = if source.is(Kind::GIT_REPOSITORY) { String::new() } else { source.kind.to_lowercase() + "-" };
    Kind::GIT_REPOSITORY.id(&source.namespace, &format!("{prefix}{}", source.name))
}

/// Whoever has written such a HelmChart, it can only package what the lab serves.
fn is_of_a_played_release(chart: &Object) -> bool {
    let is_plain = chart["spec"]["sourceRef"]["kind"] == Kind::GIT_REPOSITORY.kind && chart["spec"]["verify"].is_null();
    is_plain && chart.label(SERVED).is_some()
}

/// Kubernetes would erase a real folder of this machine for a host path.
fn volume(spec: &mut Value) -> &'static str {
    spec["persistentVolumeReclaimPolicy"] = "Retain".into();
    if !spec["hostPath"].is_null() {
        spec["hostPath"] = json!({"path": format!("/nonexistent/{:.12}", sha256(spec["hostPath"].to_string()))});
    }
    "It has no real storage"
}

pub fn remove(value: &mut Value, fields: &[&str]) {
    if let Some(all) = value.as_object_mut() {
        all.retain(|field, _| !fields.contains(&field.as_str()));
    }
}

fn set_metadata(manifest: &mut Value, map: &str, key: &str, value: &str) {
    let mut entries = manifest["metadata"][map].as_object().cloned().unwrap_or_default();
    entries.insert(key.into(), value.into());
    manifest["metadata"][map] = entries.into();
}
