//! Helm's record of a release: one Secret for each revision.
//!
//! A revision holds values and rendered Secrets. Only the names of its objects are taken out of it, before it is
//! recorded, and all the rest is redacted like any Secret's data.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Target;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::{archive, yaml};

/// The field that a recorded revision has in addition.
pub const FACTS: &str = "manifestLists";
const PREFIX: &str = "sh.helm.release.v1.";
const TYPE: &str = "helm.sh/release.v1";
/// Helm stores at most 1 MiB, compressed.
const MAX_BYTES: usize = 64 << 20;

pub fn is_revision(id: &ObjectId) -> bool {
    id.is(Kind::SECRET) && id.name.starts_with(PREFIX)
}

pub fn revision_id(target: &Target, number: &Value) -> ObjectId {
    Kind::SECRET.id(&target.storage_namespace, &format!("{PREFIX}{}.v{number}", target.name))
}

/// Gives a revision its facts. Any other object stays as it is.
pub fn with_facts(mut object: Value) -> Value {
    if object["kind"] == Kind::SECRET.kind && object["type"] == TYPE {
        object[FACTS] = json!(listed_in(&object));
    }
    object
}

/// An object that Helm makes around an action, and that is no part of the release.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub object: ObjectId,
    /// Such as `pre-upgrade`.
    pub events: Vec<String>,
}

#[derive(Deserialize)]
struct Release {
    namespace: String,
    #[serde(default)]
    manifest: String,
    #[serde(default)]
    hooks: Value,
}

impl Release {
    fn stored_in(secret: &Value) -> Option<Self> {
        let packed = BASE64.decode(BASE64.decode(secret["data"]["release"].as_str()?).ok()?).ok()?;
        serde_json::from_slice(&archive::gunzip(&packed, MAX_BYTES).ok()?).ok()
    }

    fn ids_in(&self, manifests: &str) -> Option<Vec<ObjectId>> {
        let placed = |id: ObjectId| {
            if id.namespace.is_empty() { ObjectId { namespace: self.namespace.clone(), ..id } } else { id }
        };
        Some(yaml::objects_leniently(manifests).ok()?.iter().map(Object::id).map(placed).collect())
    }
}

/// `None` if it cannot be read.
fn listed_in(secret: &Value) -> Option<Vec<ObjectId>> {
    let release = Release::stored_in(secret)?;
    release.ids_in(&release.manifest)
}

/// The revision must not be redacted yet.
pub fn hooks(revision: &Object) -> Vec<Hook> {
    let Some(release) = Release::stored_in(revision) else { return Vec::new() };
    let read = |hook: &Value| {
        let object = release.ids_in(hook["manifest"].as_str()?)?.pop()?;
        Some(Hook { object, events: Vec::deserialize(&hook["events"]).unwrap_or_default() })
    };
    release.hooks.as_array().into_iter().flatten().filter_map(read).collect()
}

pub fn is_unreadable(object: &Object) -> bool {
    object.get(FACTS).is_some_and(Value::is_null)
}

/// The objects in a revision. Those of cluster-wide kinds have the release's namespace too.
pub fn listed(revision: &Object) -> Vec<ObjectId> {
    Vec::deserialize(&revision[FACTS]).unwrap_or_default()
}

/// The oldest first.
pub fn revisions<'w>(target: &Target, world: &'w World) -> Vec<&'w Object> {
    let is_its = |it: &&Object| {
        it.namespace() == target.storage_namespace && it["type"] == TYPE && it.label("name") == Some(&target.name)
    };
    let number = |it: &&Object| it.label("version").and_then(|number| number.parse::<u64>().ok());
    world.of(Kind::SECRET).filter(is_its).sorted_by_key(number).collect()
}

/// Such as `deployed` or `pending-upgrade`.
pub fn status(revision: &Object) -> &str {
    revision.label("status").unwrap_or_default()
}

/// An upgrade deletes by the deployed revision, and an uninstall or a rollback by the newest.
pub fn tracked(target: &Target, world: &World) -> BTreeSet<ObjectId> {
    let revisions = revisions(target, world);
    let newest = revisions.last().filter(|it| status(it) != "uninstalled");
    let deployed = revisions.iter().rfind(|it| status(it) == "deployed");
    let as_live = |id: ObjectId| {
        let cluster_wide = ObjectId { namespace: String::new(), ..id.clone() };
        if world.get(&cluster_wide).is_some() { cluster_wide } else { id }
    };
    newest.into_iter().chain(deployed).flat_map(|it| listed(it)).map(as_live).collect()
}
