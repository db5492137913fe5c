//! The ConfigMaps and Secrets that owners take variables or values from, where Flux has not applied them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use itertools::Itertools;
use regex::bytes::Regex;
use serde_json::json;

use super::StandIns;
use crate::flux::{self, Owner};
use crate::judge::rehearsal::is_stand_in;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::run::rehearse::checkout::entry::in_flux_namespace;
use crate::run::rehearse::checkout::snapshot::path_of;
use crate::run::rehearse::subject::Subject;

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\$\{(?<name>[A-Za-z_]\w*)(?<default>:?=|:-)?").unwrap());

/// What someone applied by hand before Flux could start: a root often reads the very ConfigMap that it applies.
pub fn written_in_git(holder: &ObjectId, subject: &Subject) -> Option<Object> {
    let root = subject.roots.base.iter().find(|it| it.is(Kind::KUSTOMIZATION)).map(path_of).unwrap_or_default();
    let fits = |it: &&Object| {
        it["kind"] == holder.kind && it.name() == holder.name && ["", &holder.namespace].contains(&it.namespace())
    };
    let nearness = |path: &str| path.split('/').zip(root.split('/')).take_while(|(a, b)| a == b).count();
    let reached = subject.manifests(|it| &it.base).into_iter().map(|(it, _)| it).find(fits);
    let anywhere =
        || subject.own().files.base.documents().filter(|(_, it)| fits(it)).max_by_key(|(path, _)| nearness(path));
    let mut manifest = serde_json::Value::clone(&in_flux_namespace(reached.or_else(|| Some(anywhere()?.1))?));
    manifest["metadata"]["namespace"] = holder.namespace.clone().into();
    Some(manifest.into())
}

/// Gives each of these holders, and each earlier stand-in, the variables that no real one has. Returns whether that
/// changed any.
pub async fn provide(
    missing: BTreeSet<ObjectId>,
    world: &World,
    stand_ins: &StandIns,
    subject: &Subject,
) -> Result<bool> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for owner in flux::owners(world) {
        let is_made_up = |id: &ObjectId| {
            missing.contains(id)
                || world.get(id).is_some_and(|it| it.label(crate::judge::rehearsal::STAND_IN).is_some())
        };
        owner.value_holders().into_iter().filter(is_made_up).for_each(|id| users.entry(id).or_default().push(owner));
    }
    let mut has_acted = false;
    for (holder, users) in users {
        let live = world.get(&holder);
        let is_real = live.is_some_and(|it| !is_stand_in(it));
        // A HelmRelease asks each holder for a key of its own.
        let known: BTreeSet<_> =
            users.iter().filter(|it| !it.is(Kind::HELM_RELEASE)).flat_map(|user| defined(*user, world)).collect();
        let names = users.iter().filter(|_| !is_real).flat_map(|user| needed(*user, &holder, subject));
        let names = names.filter(|it| !known.contains(it));
        let encode = |value: String| if holder.is(Kind::SECRET) { BASE64.encode(value) } else { value };
        let data: BTreeMap<_, _> = names.map(|name| (name.clone(), encode(subject.settings.value_of(&name)))).collect();
        let metadata = json!({"name": holder.name, "namespace": holder.namespace});
        let manifest = json!({"apiVersion": "v1", "kind": holder.kind, "metadata": metadata, "data": data});
        let applied = stand_ins.create("Its variables are made up, or are from .fluxquake.yaml", manifest).await?;
        has_acted |= applied.is_some_and(|it| live.is_none_or(|live| live["data"] != it["data"]));
    }
    Ok(has_acted)
}

/// Those that git gives it, which a made-up value must not override.
fn defined(owner: Owner, world: &World) -> Vec<String> {
    let holders = owner.value_holders();
    let real = holders.iter().filter_map(|id| world.get(id)).filter(|it| !is_stand_in(it)).map(|it| &it["data"]);
    real.filter_map(|it| it.as_object()).flat_map(|it| it.keys().cloned()).collect()
}

/// A variable with a default keeps that, unless its real value is given.
fn needed(owner: Owner, holder: &ObjectId, subject: &Subject) -> Vec<String> {
    if owner.is(Kind::HELM_RELEASE) {
        let references = owner.items("/spec/valuesFrom").iter().filter(|it| it["name"] == holder.name);
        return references.map(|it| it["valuesKey"].as_str().unwrap_or("values.yaml").into()).collect();
    }
    let sides = subject.repositories.values().flat_map(|served| served.files.both());
    let files =
        sides.flat_map(|side| side.reach(&owner).files.into_iter().filter_map(|path| side.tree.file(&path).cloned()));
    let texts = files.chain([owner["spec"].to_string().into()]).collect_vec();
    let uses = texts.iter().flat_map(|text| VARIABLE.captures_iter(text));
    let names = uses.map(|it| (String::from_utf8_lossy(&it["name"]).into_owned(), it.name("default").is_some()));
    names.filter(|(name, has_default)| !has_default || subject.settings.is_given(name)).map(|(name, _)| name).collect()
}
