//! What must be live and tracked, by Flux's documentation. It shares no code with the renderer or with the judge.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::app::{App, Declared, says};
use super::feature::Feature::{DeletionDelete, DeletionOrphan, DeletionWait, Force, PruneOff, Suspended};
use super::manifests::EDITION;
use super::spec::{merged, refusal};
use crate::flux::kustomize::kustomization_id;
use crate::model::object::ObjectId;

const SUCCEEDED: &str = "ReconciliationSucceeded";

#[derive(Default)]
pub struct Model {
    live: BTreeMap<ObjectId, Live>,
    /// What has been deleted at some time, or has been declared and not created.
    missed: BTreeSet<ObjectId>,
    kustomizations: BTreeMap<&'static str, Status>,
}

struct Live {
    object: Value,
    watched: Vec<&'static str>,
    /// The Kustomization that last applied it.
    owner: Option<&'static str>,
    /// What people have added, and an apply leaves alone.
    lasting: Value,
}

#[derive(Default)]
struct Status {
    reason: &'static str,
    cause: Option<&'static str>,
    tracked: BTreeSet<ObjectId>,
    /// It declares an object that it must not create, and Flux does not say whether it tracks those.
    may_track_more: bool,
}

impl Model {
    /// `elsewhere` is what other Kustomizations declare.
    pub fn reconcile(&mut self, app: &App, elsewhere: &[Declared]) {
        if app.has(Suspended) {
            return;
        }
        let (declared, mut status) = (app.declared(), self.kustomizations.remove(app.name).unwrap_or_default());
        let to_apply = declared.iter().filter(|it| !self.is_skipped(it)).collect_vec();
        let is_stuck =
            |it: &&Declared| self.needs_replacing(it) && !app.has(Force) && !says(&it.object, "force", "enabled");
        if let Some(refusal) = refusal(app) {
            (status.reason, status.cause) = (refusal.reason, Some(refusal.cause));
        } else if to_apply.iter().any(is_stuck) {
            (status.reason, status.cause) = ("ReconciliationFailed", Some("immutable"));
        } else {
            to_apply.into_iter().for_each(|it| self.apply(app, it));
            let ids: BTreeSet<_> = declared.iter().map(|it| it.id.clone()).collect();
            let stale = status.tracked.difference(&ids).filter(|id| elsewhere.iter().all(|it| it.id != **id));
            stale.filter(|_| !app.has(PruneOff)).for_each(|id| self.prune(app, id));

            let (tracked, never_made): (BTreeSet<_>, BTreeSet<_>) = ids.into_iter().partition(|id| self.is_live(id));
            let is_ill = tracked.iter().any(|id| self.live[id].object["status"]["conditions"][0].is_object());
            let reason = if is_ill { "HealthCheckFailed" } else { SUCCEEDED };
            status = Status { reason, cause: None, tracked, may_track_more: !never_made.is_empty() };
            self.missed.extend(never_made);
        }
        self.kustomizations.insert(app.name, status);
    }

    pub fn finalize(&mut self, app: &App) {
        let tracked = self.kustomizations.remove(app.name).unwrap_or_default().tracked;
        let policy = [
            (Suspended, false),
            (DeletionOrphan, false),
            (DeletionDelete, true),
            (DeletionWait, true),
            (PruneOff, false),
        ];
        tracked.iter().filter(|_| app.features.choose(policy).unwrap_or(true)).for_each(|id| self.prune(app, id));
        self.missed.insert(kustomization_id(app.name));
    }

    fn is_skipped(&self, Declared { id, object, .. }: &Declared) -> bool {
        let live = self.live.get(id);
        is_hands_off(object)
            || live.is_some_and(|live| is_hands_off(&live.object) || says(object, "ssa", "IfNotPresent"))
    }

    fn needs_replacing(&self, Declared { id, object, .. }: &Declared) -> bool {
        let fixed = |it: &Value| match it["immutable"] == true {
            true => json!([it["data"], it["stringData"]]),
            false => it["spec"]["selector"].clone(),
        };
        self.live.get(id).is_some_and(|live| fixed(&live.object) != fixed(object))
    }

    fn apply(&mut self, app: &App, declared: &Declared) {
        if self.needs_replacing(declared) {
            self.delete(&declared.id);
        }
        let before = self.live.remove(&declared.id);
        let keeps_drift = app.drift_ignored.as_ref().is_some_and(|selector| selector.matches(&declared.object));
        let drift = before.as_ref().filter(|_| keeps_drift).and_then(|live| live.object.pointer(EDITION));
        let drift = drift.map(|edition| json!({"metadata": {"annotations": {"edition": edition}}}));
        let lasting = before.map_or(json!({}), |live| live.lasting);
        let object = merged([declared.object.clone(), lasting.clone()].into_iter().chain(drift));
        self.live.insert(
            declared.id.clone(),
            Live { object, watched: declared.watched.clone(), owner: Some(app.name), lasting },
        );
    }

    fn prune(&mut self, app: &App, id: &ObjectId) {
        let is_protected = |object| is_hands_off(object) || says(object, "prune", "disabled");
        if self.live.get(id).is_some_and(|live| live.owner == Some(app.name) && !is_protected(&live.object)) {
            self.delete(id);
        }
    }

    pub fn is_live(&self, id: &ObjectId) -> bool {
        self.live.contains_key(id)
    }

    pub fn is_ready(&self, app: &App) -> bool {
        self.kustomizations.get(app.name).is_some_and(|status| status.reason == SUCCEEDED)
    }

    /// A person creates it.
    pub fn create(&mut self, Declared { id, object, watched, .. }: Declared) {
        self.live.insert(id, Live { object, watched, owner: None, lasting: json!({}) });
    }

    /// A person changes it. Unless the change `lasts`, the next apply undoes it.
    pub fn edit(&mut self, id: &ObjectId, patch: &Value, lasts: bool) {
        if let Some(Live { object, lasting, .. }) = self.live.get_mut(id) {
            [object].into_iter().chain(lasts.then_some(lasting)).for_each(|it| json_patch::merge(it, patch));
        }
    }

    pub fn delete(&mut self, id: &ObjectId) {
        self.live.remove(id);
        self.missed.insert(id.clone());
    }

    /// The keys of an `expect` step about the objects.
    pub fn objects(&self) -> Value {
        let (reborn, first): (Vec<_>, Vec<_>) = self.live.keys().partition(|id| self.missed.contains(id));
        let gone = self.missed.iter().filter(|id| !self.is_live(id));
        let mut keys = merged([json!({"survives": names(first), "exists": names(reborn), "gone": names(gone)})]);
        for (id, Live { object, watched, .. }) in self.live.iter().filter(|(_, live)| !live.watched.is_empty()) {
            let fields: Map<_, _> =
                watched.iter().map(|field| (field.to_string(), json!(object.pointer(field)))).collect();
            keys["fields"][id.to_string()] = fields.into();
        }
        keys
    }

    /// The keys of an `expect` step about a Kustomization, while it exists.
    pub fn status(&self, app: &App) -> Option<Value> {
        let Status { reason, cause, tracked, may_track_more } = self.kustomizations.get(app.name)?;
        let inventory = match may_track_more {
            true => names(tracked).map(|names| json!({"has": names})),
            false => Some(json!({"is": names(tracked).unwrap_or_default()})),
        };
        let message = cause.map(|cause| json!({"has": [cause]}));
        Some(merged([json!({"kustomization": app.name, "reason": reason, "message": message, "inventory": inventory})]))
    }
}

fn is_hands_off(object: &Value) -> bool {
    says(object, "reconcile", "disabled") || says(object, "ssa", "Ignore")
}

/// `None` for none, which leaves the key out.
fn names<'a>(ids: impl IntoIterator<Item = &'a ObjectId>) -> Option<Vec<String>> {
    Some(ids.into_iter().map(ObjectId::to_string).collect_vec()).filter(|names| !names.is_empty())
}
