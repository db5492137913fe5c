//! Kubernetes objects as plain JSON, and their names.

pub mod fields;
mod id;
mod name;
mod pattern;
pub mod selector;
mod world;

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::id::{Kind, ObjectId};
pub use self::name::ObjectName;
pub use self::pattern::{ObjectPattern, Objects};
pub use self::world::World;

/// One version of an object. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Object(Arc<Value>);

impl Object {
    /// Drops the two things that would make up most of a history and that no check reads.
    pub fn trimmed(mut object: Value) -> Self {
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        if object["kind"] == Kind::CRD.kind {
            let versions = object.pointer_mut("/spec/versions").and_then(Value::as_array_mut).into_iter().flatten();
            versions.filter_map(Value::as_object_mut).for_each(|version| drop(version.remove("schema")));
        }
        object.into()
    }

    pub fn id(&self) -> ObjectId {
        ObjectId {
            kind: self.text("/kind").into(),
            group: group_of(self.text("/apiVersion")).into(),
            namespace: self.namespace().into(),
            name: self.name().into(),
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self["kind"] == kind.kind && group_of(self.text("/apiVersion")) == kind.group
    }

    /// As `Value::pointer`, which allocates twice for each key. Settling asks this of every object.
    pub fn pointer(&self, pointer: &str) -> Option<&Value> {
        let Some(plain) = pointer.strip_prefix('/').filter(|it| !it.contains('~')) else {
            return self.0.pointer(pointer);
        };
        plain.split('/').try_fold(&*self.0, |value, key| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })
    }

    /// The string at a JSON pointer, or the empty string.
    pub fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// The list at a JSON pointer, or the empty list.
    pub fn items(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn name(&self) -> &str {
        self.metadata("name")
    }

    pub fn namespace(&self) -> &str {
        self.metadata("namespace")
    }

    pub fn uid(&self) -> &str {
        self.metadata("uid")
    }

    pub fn resource_version(&self) -> u64 {
        self.metadata("resourceVersion").parse().unwrap_or(0)
    }

    pub fn generation(&self) -> i64 {
        self["metadata"]["generation"].as_i64().unwrap_or(0)
    }

    pub fn is_terminating(&self) -> bool {
        !self.metadata("deletionTimestamp").is_empty()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self["metadata"]["labels"][key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> {
        self.items("/metadata/finalizers").iter().filter_map(Value::as_str)
    }

    /// The UIDs in `ownerReferences`.
    pub fn parents(&self) -> impl Iterator<Item = &str> {
        self.items("/metadata/ownerReferences").iter().filter_map(|reference| reference["uid"].as_str())
    }

    pub fn conditions(&self) -> impl Iterator<Item = Condition<'_>> {
        self.items("/status/conditions").iter().map(|condition| {
            let field = |name| condition.get(name).and_then(Value::as_str).unwrap_or_default();
            Condition {
                kind: field("type"),
                status: field("status"),
                reason: field("reason"),
                message: field("message"),
                observed_generation: condition["observedGeneration"].as_i64(),
            }
        })
    }

    pub fn condition(&self, kind: &str) -> Option<Condition<'_>> {
        self.conditions().find(|condition| condition.kind == kind)
    }

    /// Whether the condition of this type is `True`.
    pub fn holds(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == "True")
    }

    /// Whether deleting `self` takes `other` with it: as its Namespace, its CRD or its parent.
    pub fn contains(&self, other: &Object) -> bool {
        (self.is(Kind::NAMESPACE) && other.namespace() == self.name())
            || (self.is(Kind::CRD)
                && other["kind"] == self["spec"]["names"]["kind"]
                && group_of(other.text("/apiVersion")) == self.text("/spec/group"))
            || other.parents().any(|parent| parent == self.uid())
    }

    /// Of a CRD, each as an `apiVersion`.
    pub fn served_versions(&self) -> Vec<String> {
        let served = self.items("/spec/versions").iter().filter(|version| version["served"] == true);
        served
            .filter_map(|version| Some(format!("{}/{}", self.text("/spec/group"), version["name"].as_str()?)))
            .collect()
    }

    fn metadata(&self, field: &str) -> &str {
        self["metadata"][field].as_str().unwrap_or_default()
    }
}

/// An entry of `status.conditions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition<'a> {
    pub kind: &'a str,
    pub status: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    pub observed_generation: Option<i64>,
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        Self(Arc::new(value))
    }
}

impl Deref for Object {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}
