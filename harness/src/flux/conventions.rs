//! What all of Flux's controllers do in the same way.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Flags, Work};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::version::Controller;

pub const NAMESPACE: &str = "flux-system";
pub const FINALIZER: &str = "finalizers.fluxcd.io";
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

pub fn deployment_id(controller: Controller) -> ObjectId {
    Kind::DEPLOYMENT.id(NAMESPACE, controller.name())
}

/// `name` is in `flux-system`, unless it is written as `namespace/name`.
pub fn id_in_scenario(kind: Kind, name: &str) -> ObjectId {
    let (namespace, name) = name.split_once('/').unwrap_or((NAMESPACE, name));
    kind.id(namespace, name)
}

/// The source that a `sourceRef` or a `chartRef` in this object names.
pub fn referent(reference: &Value, object: &Object) -> ObjectId {
    let field = |name: &str| reference[name].as_str().filter(|text| !text.is_empty());
    let id =
        Kind::GIT_REPOSITORY.id(field("namespace").unwrap_or(object.namespace()), field("name").unwrap_or_default());
    ObjectId { kind: field("kind").unwrap_or_default().into(), ..id }
}

/// The manifest of a Kustomization, a HelmRelease or a source.
pub fn manifest(id: &ObjectId, spec: Value) -> Value {
    let version = if id.is(Kind::HELM_RELEASE) { "v2" } else { "v1" };
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    json!({"apiVersion": format!("{}/{version}", id.group), "kind": id.kind, "metadata": metadata, "spec": spec})
}

/// `None` if the field is not set.
pub fn duration_at(object: &Object, pointer: &str) -> Option<Duration> {
    humantime::parse_duration(object.text(pointer)).ok()
}

/// An owner may name a revision such as `1.0.0@sha256:…` by its digest alone.
pub fn names_revision(named: &str, revision: &str) -> bool {
    revision == named || revision.split_once('@').is_some_and(|(_, digest)| digest == named)
}

/// An object of any kind that a Flux controller reconciles.
pub trait FluxObject {
    fn is_suspended(&self) -> bool;

    /// Whether it has been deleted, and its controller has not let it go yet.
    fn awaits_finalizing(&self) -> bool;

    /// Whether a reconcile has begun and has not written its result.
    fn is_progressing(&self) -> bool;

    /// Whether a reconcile has followed the last request for one.
    fn has_answered_request(&self) -> bool;

    /// Empty until a source has an artifact.
    fn artifact_revision(&self) -> &str;

    /// Whether a source's artifact has this revision, or this digest in it.
    fn is_at(&self, revision: &str) -> bool {
        names_revision(revision, self.artifact_revision())
    }
}

impl FluxObject for Object {
    fn is_suspended(&self) -> bool {
        self["spec"]["suspend"] == true
    }

    fn awaits_finalizing(&self) -> bool {
        self.is_terminating() && self.finalizers().any(|finalizer| finalizer == FINALIZER)
    }

    fn is_progressing(&self) -> bool {
        self.condition("Ready").is_some_and(|ready| ready.status == "Unknown")
    }

    fn has_answered_request(&self) -> bool {
        self.annotation(REQUESTED_AT).is_none_or(|at| at == self.text("/status/lastHandledReconcileAt"))
    }

    fn artifact_revision(&self) -> &str {
        self.text("/status/artifact/revision")
    }
}

/// The ServiceAccount that its controller has to impersonate for an owner.
pub(super) fn account(owner: &Object, flags: Flags) -> Option<ObjectId> {
    let names = [Some(owner.text("/spec/serviceAccountName")), flags.value("default-service-account")];
    let name = names.into_iter().flatten().find(|name| !name.is_empty())?;
    Some(Kind::SERVICE_ACCOUNT.id(owner.namespace(), name))
}

/// The source, if these flags forbid the owner to use it.
pub(super) fn if_forbidden(source: ObjectId, owner: &Object, flags: Flags) -> Option<ObjectId> {
    (flags.switch("no-cross-namespace-refs") == Some(true) && source.namespace != owner.namespace()).then_some(source)
}

pub(super) fn status_inventory(owner: &Object) -> BTreeSet<ObjectId> {
    let entries = owner.items("/status/inventory/entries").iter();
    entries.filter_map(|entry| ObjectId::from_inventory(entry["id"].as_str()?)).collect()
}

/// The ConfigMaps and Secrets in a list of references.
pub(super) fn holders(owner: &Object, pointer: &str) -> Vec<ObjectId> {
    let holder = |reference: &Value| {
        let id = Kind::SECRET.id(owner.namespace(), reference["name"].as_str()?);
        Some(ObjectId { kind: reference["kind"].as_str()?.into(), ..id })
    };
    owner.items(pointer).iter().filter_map(holder).collect()
}

/// The JSON pointers of those ignore rules that select the manifest.
pub(super) fn ignored_fields<'o>(rules: &'o [Value], manifest: &Object) -> Vec<&'o str> {
    let rules = rules.iter().filter(|rule| super::target::selects(&rule["target"], manifest));
    rules.filter_map(|rule| rule["paths"].as_array()).flatten().filter_map(|path| path.as_str()).collect()
}

/// What a controller owes an object whose status does not yet answer its deletion, its spec or a reconcile request.
/// `has_other_news` is anything else that wakes this controller.
pub(super) fn owed(object: &Object, has_other_news: bool) -> Option<Work> {
    if object.is_terminating() {
        return object.awaits_finalizing().then_some(Work::Finalize);
    }
    let generation = Some(object.generation());
    let saw_spec = object["status"]["observedGeneration"].as_i64() == generation
        || object.conditions().any(|condition| condition.observed_generation == generation);
    (!object.is_suspended() && (!saw_spec || !object.has_answered_request() || has_other_news))
        .then_some(Work::Reconcile)
}
