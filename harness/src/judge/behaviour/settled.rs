//! What Flux's own objects, and those that it has applied, are like once the lab has settled.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::status::{self, Revisions};
use super::{Aspect, Aspects};
use crate::flux::settling::Rhythm;
use crate::flux::{self, Owner};
use crate::model::history::{Event, History, Moment};
use crate::model::object::{Object, ObjectId, World, fields};

/// UIDs and the ports of the lab's servers are new in each run.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static OF_THE_RUN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|([0-9]{1,3}\.){3}[0-9]{1,3}:[0-9]{5}").unwrap()
});
/// Kubernetes picks these by chance.
const ALLOTTED: [&str; 2] = ["/spec/clusterIP", "/spec/clusterIPs"];
/// How a value that SOPS has encrypted begins, as text and in base64. It makes another in each run.
const CIPHERTEXT: [&str; 2] = ["ENC[AES", "RU5DW0FF"];

pub struct Observer<'h> {
    applied: HashSet<&'h ObjectId>,
    uids: HashMap<ObjectId, HashSet<&'h str>>,
    /// The objects that have changed since the last look.
    touched: BTreeSet<ObjectId>,
    known: HashMap<ObjectId, Aspects>,
    rhythm: Rhythm,
    revisions: Revisions<'h>,
}

impl<'h> Observer<'h> {
    pub fn new(history: &'h History) -> Self {
        let applies = history.requests().filter(|(_, request)| flux::has_applied(request));
        let (uids, touched, known, rhythm) = Default::default();
        let applied = applies.map(|(_, request)| &request.object).collect();
        Self { applied, uids, touched, known, rhythm, revisions: Revisions::of(history) }
    }

    pub fn follow(&mut self, moment: &Moment<'h, '_>) {
        self.rhythm.follow(moment.event, moment.previous_version());
        let Event::Object { object, .. } = moment.event else { return };
        let id = object.id();
        if self.applied.contains(&id) || flux::is_reconciled(&id) {
            self.uids.entry(id.clone()).or_default().insert(object.uid());
            self.touched.insert(id);
        }
    }

    /// What has changed since the last look.
    pub fn look(&mut self, world: &World) -> BTreeMap<String, Aspects> {
        let steadied = self.rhythm.steadied(world);
        let world = steadied.as_ref().unwrap_or(world);
        let mut changes = BTreeMap::new();
        // What a release tracks is stored outside it, so any owner may have changed.
        self.touched.extend(flux::owners(world).map(|owner| owner.id()));
        for id in std::mem::take(&mut self.touched) {
            let now = world.get(&id).map(|live| self.aspects_of(live, world)).unwrap_or_default();
            let changed = changes_between(&self.known.insert(id.clone(), now.clone()).unwrap_or_default(), now);
            if !changed.is_empty() {
                changes.insert(id.to_string(), changed);
            }
        }
        changes
    }

    fn aspects_of(&self, live: &Object, world: &World) -> Aspects {
        let id = live.id();
        let lives = self.uids.get(&id).map_or(0, HashSet::len);
        let mut aspects = Aspects::from([(Aspect::Exists, json!(true)), (Aspect::Identity, json!(lives))]);
        if self.applied.contains(&id) {
            flatten(String::new(), &content(live), &mut aspects);
        }
        if let Some(owner) = Owner::of(live) {
            aspects.insert(Aspect::Inventory, owner.tracked(world).iter().map(ObjectId::to_string).collect());
            aspects.extend(status::of(owner, &self.revisions));
        }
        for condition in live.conditions().filter(|_| flux::is_reconciled(&id)) {
            let aspect = Aspect::Condition(condition.kind.into());
            if condition.kind == "Ready" {
                aspects.extend([(aspect, condition.status.into()), (Aspect::Reason, condition.reason.into())]);
            } else {
                aspects.insert(aspect, format!("{} {}", condition.status, condition.reason).into());
            }
        }
        aspects
    }
}

/// What people and git put into an object, without what the cluster and the harness add.
pub fn content(object: &Object) -> Value {
    let mut content = object.as_object().cloned().unwrap_or_default();
    content.remove("status");
    if let Some(Value::Object(metadata)) = content.get_mut("metadata") {
        metadata.retain(|key, value| {
            if let Some(entries) = value.as_object_mut() {
                entries.remove(flux::REQUESTED_AT);
            }
            ["labels", "annotations", "finalizers"].contains(&key.as_str()) && *value != json!({})
        });
    }
    content.into()
}

fn flatten(pointer: String, value: &Value, aspects: &mut Aspects) {
    let value = match value {
        Value::Object(entries) => {
            entries.iter().for_each(|(key, field)| flatten(fields::child(&pointer, key), field, aspects));
            return;
        }
        _ if ALLOTTED.contains(&pointer.as_str()) => return,
        Value::String(text) if CIPHERTEXT.iter().any(|start| text.starts_with(start)) => "encrypted".into(),
        Value::String(text) => OF_THE_RUN.replace_all(text, "…").into(),
        other => other.clone(),
    };
    aspects.insert(Aspect::Field(pointer), value);
}

fn changes_between(before: &Aspects, mut now: Aspects) -> Aspects {
    // An object that has gone takes all its fields along.
    let has_gone = |aspect: &&Aspect| !now.contains_key(aspect) && (!now.is_empty() || **aspect == Aspect::Exists);
    let gone: Vec<_> = before.keys().filter(has_gone).map(|aspect| (aspect.clone(), Value::Null)).collect();
    now.retain(|aspect, value| before.get(aspect) != Some(value));
    now.extend(gone);
    now
}
