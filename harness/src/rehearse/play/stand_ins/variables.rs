//! The ConfigMaps and Secrets that owners take variables or values from, where Flux has not applied them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use super::maker::StandIns;
use crate::flux::{self, Owner};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::StandInKind;
use crate::rehearse::facts::Answer;
use crate::rehearse::marks::{self, STAND_IN};
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::reach::path_of;
use crate::rehearse::plan::variables;

/// What someone applied by hand before Flux could start: a root often reads the very ConfigMap that it applies.
pub fn written_in_git(holder: &ObjectId, plan: &ClusterPlan) -> Option<Object> {
    let fits = |manifest: &Object| {
        manifest["kind"] == holder.kind
            && manifest.name() == holder.name
            && ["", &holder.namespace].contains(&manifest.namespace())
    };
    let root = plan.roots.base.iter().find(|root| root.is(Kind::KUSTOMIZATION)).map(path_of).unwrap_or_default();
    let nearness = |path: &str| path.split('/').zip(root.split('/')).take_while(|(one, other)| one == other).count();
    let nearest = || {
        let anywhere = plan.own().revisions.base.documents().filter(|(_, manifest)| fits(manifest));
        anywhere.max_by_key(|(path, _)| nearness(path)).map(|(_, manifest)| manifest)
    };
    let mut manifest =
        Value::clone(plan.manifests().base.into_iter().find(|manifest| fits(manifest)).or_else(nearest)?);
    manifest["metadata"]["namespace"] = holder.namespace.clone().into();
    Some(manifest.into())
}

/// Gives each `missing` ConfigMap or Secret, and each earlier stand-in, the variables that no real one has. Returns
/// whether that changed any.
pub async fn provide(
    missing: &BTreeSet<ObjectId>,
    world: &World,
    plan: &ClusterPlan,
    stand_ins: &StandIns,
) -> Result<bool> {
    let is_made_up =
        |id: &ObjectId| missing.contains(id) || world.get(id).is_some_and(|live| live.label(STAND_IN).is_some());
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for owner in flux::owners(world) {
        for holder in owner.value_holders().into_iter().filter(is_made_up) {
            users.entry(holder).or_default().push(owner);
        }
    }
    let mut has_acted = false;
    for (holder, users) in users {
        let live = world.get(&holder);
        let mut data = BTreeMap::new();
        // Once Flux has applied the real one, the made-up values are taken out of it.
        if live.is_none_or(marks::is_stand_in) {
            for name in lacking(&holder, &users, world, plan) {
                let answer = plan.facts.variable(&name);
                if let Answer::Guessed(value) = &answer {
                    stand_ins.made_up_values.lock().insert(value.clone());
                }
                data.insert(name, if holder.is(Kind::SECRET) { BASE64.encode(answer.value()) } else { answer.value() });
            }
        }
        let metadata = json!({"name": holder.name, "namespace": holder.namespace});
        let manifest = json!({"apiVersion": "v1", "kind": holder.kind, "metadata": metadata, "data": data});
        let applied = stand_ins.create(StandInKind::Variables, manifest).await?;
        has_acted |= applied.is_some_and(|applied| live.is_none_or(|live| live["data"] != applied["data"]));
    }
    Ok(has_acted)
}

/// The keys that its users need in this ConfigMap or Secret. A made-up value must not override one that git gives.
fn lacking(holder: &ObjectId, users: &[Owner], world: &World, plan: &ClusterPlan) -> BTreeSet<String> {
    let (releases, kustomizations): (Vec<&Owner>, Vec<_>) = users.iter().partition(|user| user.is(Kind::HELM_RELEASE));
    let holders = kustomizations.iter().flat_map(|user| user.value_holders()).filter_map(|id| world.get(&id));
    let real = holders.filter(|holder| !marks::is_stand_in(holder)).filter_map(|holder| holder["data"].as_object());
    let defined: BTreeSet<_> = real.flat_map(|data| data.keys()).collect();

    let revisions = || plan.repositories.values().flat_map(|served| served.revisions.both());
    let used =
        kustomizations.iter().flat_map(|user| revisions().flat_map(|revision| variables::used_by(user, revision)));
    // A variable with a default keeps that, unless its real value is given.
    let needed = used.filter(|(name, has_default)| !has_default || plan.facts.variable(name).is_known());
    let mut keys: BTreeSet<_> = needed.map(|(name, _)| name).filter(|name| !defined.contains(name)).collect();

    // Without any variable, Flux would not even fill in the defaults.
    if keys.is_empty() && defined.is_empty() && !kustomizations.is_empty() {
        keys.insert("FLUXQUAKE_STAND_IN".into());
    }

    let references = releases.iter().flat_map(|release| release.items("/spec/valuesFrom"));
    let own = references.filter(|reference| reference["name"] == holder.name);
    keys.extend(own.map(|reference| reference["valuesKey"].as_str().unwrap_or("values.yaml").to_owned()));
    keys
}
