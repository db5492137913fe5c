//! What Flux has made of the cluster at each of a scenario's checks, in a form that two runs can be compared in.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::flux::{self, Owner};
use crate::model::history::{Event, History};
use crate::model::object::{Object, ObjectId, World, fields};

/// What has changed since the check before. `null` is what has gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The id of the check.
    pub at: String,
    /// By object, and then by `exists`, `identity`, `inventory`, `reason` or a JSON pointer.
    pub changes: BTreeMap<String, Aspects>,
}

type Aspects = BTreeMap<String, Value>;

/// The check under which a gate reports a difference in this aspect.
pub fn check_for(aspect: &str) -> &'static str {
    match aspect {
        "exists" => "same-objects",
        "identity" => "same-uids",
        "inventory" => "same-inventory",
        "reason" => "same-status",
        _ => "same-data",
    }
}

/// Of the owners, and of the objects that Flux has applied. The last one is at `the-end`.
pub fn states(history: &History) -> Vec<State> {
    let applied: BTreeSet<_> =
        history.requests().filter(|(_, it)| flux::has_applied(it)).map(|(_, it)| &it.object).collect();
    let (mut uids, mut known, mut states) = (BTreeMap::<ObjectId, BTreeSet<&str>>::new(), BTreeMap::new(), Vec::new());
    let mut look = |at: &str, world: &World, uids: &BTreeMap<ObjectId, BTreeSet<&str>>| {
        let watched = uids.iter().filter(|(id, _)| applied.contains(id) || flux::is_owner(id));
        let changes = watched.filter_map(|(id, uids)| {
            let now = aspects(id, uids.len(), world);
            let changes = changes(&known.insert(id.clone(), now.clone()).unwrap_or_default(), now);
            (!changes.is_empty()).then(|| (id.to_string(), changes))
        });
        states.push(State { at: at.into(), changes: changes.collect() });
    };
    let end = history.replay(|moment| match moment.event {
        Event::Object { object, .. } => drop(uids.entry(object.id()).or_default().insert(object.uid())),
        Event::Checked { id, .. } => look(id, moment.world, &uids),
        _ => {}
    });
    look("the-end", &end, &uids);
    states
}

/// `lives` is the number of UIDs that it has had.
fn aspects(id: &ObjectId, lives: usize, world: &World) -> Aspects {
    let Some(live) = world.get(id) else { return Aspects::new() };
    let mut aspects = Aspects::from([("exists".into(), json!(true)), ("identity".into(), json!(lives))]);
    if let Some(owner) = Owner::of(live) {
        aspects.insert("inventory".into(), owner.tracked(world).iter().map(ObjectId::to_string).collect());
        aspects.extend(owner.condition("Ready").map(|ready| ("reason".into(), ready.reason.into())));
    } else {
        flatten(String::new(), &content(live), &mut aspects);
    }
    aspects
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
    match value {
        Value::Object(entries) => entries.iter().for_each(|(key, field)| {
            flatten(fields::child(&pointer, key), field, aspects);
        }),
        // SOPS makes another ciphertext in each run. This is how one begins in base64.
        Value::String(text) if text.starts_with("RU5DW0FF") => drop(aspects.insert(pointer, "encrypted".into())),
        other => drop(aspects.insert(pointer, other.clone())),
    }
}

fn changes(before: &Aspects, mut now: Aspects) -> Aspects {
    let gone = before.keys().filter(|aspect| !now.contains_key(*aspect));
    // An object that has gone takes all its fields along.
    let gone: Vec<_> =
        gone.filter(|aspect| !now.is_empty() || *aspect == "exists").map(|it| (it.clone(), Value::Null)).collect();
    now.retain(|aspect, value| before.get(aspect) != Some(value));
    now.extend(gone);
    now
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    #[test]
    fn a_state_has_what_changed_since_the_last_check() {
        let mut story = Story::synced(&[map("a"), map("b"), map("c")]);
        story.event(Event::Checked { id: "first".into(), failure: None, describes: None });
        story.apply("apps", &map("a"), json!({"data": {"a/b": "new"}})).delete(Actor::Kustomize, &map("b"));
        story.delete(Actor::Kustomize, &map("c")).apply("apps", &map("c"), json!({}));
        let [first, end] = &states(&story.history)[..] else { panic!("there are not two states") };
        assert_eq!(first.changes["Kustomization/flux-system/apps"]["inventory"][2], "ConfigMap/app/c");
        let expected = json!({
            "ConfigMap/app/a": {"/data/a~1b": "new"}, "ConfigMap/app/b": {"exists": null}, "ConfigMap/app/c": {"identity": 2},
        });
        assert_eq!(json!(end.changes), expected);
    }
}
