//! What a real cluster held at one moment. These types are the file: a field that is not named here is never saved.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::archive;
use super::complaint::about_json;
use super::format::Format;
use super::object::{Kind, ObjectId};

pub const MAX_PACKED_BYTES: u64 = 32 << 20;
const MAX_UNPACKED_BYTES: usize = 256 << 20;
const MAX_OBJECTS: usize = 500_000;
const MAX_CRDS: usize = 5_000;
/// Owners may form a ring.
const MAX_NESTING: usize = 32;
/// A parsed value takes dozens of bytes, however short its text is.
const MAX_VALUES: usize = 20_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub format: Format,
    /// In RFC 3339.
    pub taken_at: String,
    /// Its name in the kubeconfig.
    pub context: String,
    pub kubernetes: String,
    /// The kinds that could not be read, each as `Kind.group`. Their lists below say nothing.
    pub unknown: BTreeSet<String>,
    pub controllers: Vec<Deployed>,
    pub crds: Vec<Crd>,
    pub storage_classes: Vec<StorageClass>,
    pub volumes: Vec<Volume>,
    pub sources: Vec<Source>,
    /// The Kustomizations and the HelmReleases.
    pub owners: Vec<Owner>,
    /// Only those that Flux reads variables or values from.
    pub config_maps: Vec<ConfigMap>,
    /// In the order of their ids.
    pub objects: Vec<Live>,
}

/// A controller of Flux.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployed {
    pub name: String,
    pub version: Option<semver::Version>,
    pub flags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crd {
    pub group: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    /// Only those that are served.
    pub versions: Vec<CrdVersion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrdVersion {
    pub name: String,
    pub storage: bool,
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageClass {
    pub name: String,
    pub reclaim_policy: String,
    pub allows_expansion: bool,
    pub is_default: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    pub reclaim_policy: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub id: ObjectId,
    /// Only the host and the path.
    pub url: String,
    pub revision: String,
    pub ready: bool,
    pub suspended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    pub id: ObjectId,
    pub source: ObjectId,
    /// The last that it applied.
    pub revision: String,
    pub ready: bool,
    pub suspended: Option<Setter>,
    /// Of a Kustomization: the fields of its spec that are in `OWNER_FIELDS`. Of a release: the `path` of a chart in git.
    pub spec: BTreeMap<String, Value>,
    /// Whether its spec has no other field that changes what it applies.
    pub is_plain: bool,
    pub inventory: BTreeSet<ObjectId>,
}

pub const OWNER_FIELDS: [&str; 6] =
    ["path", "prune", "deletionPolicy", "force", "targetNamespace", "serviceAccountName"];

/// Who has set a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Setter {
    /// Flux undoes that when it next applies the object.
    Kubectl,
    /// It came from git or from a chart, which may have dropped it since.
    Flux,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigMap {
    pub id: ObjectId,
    pub data: BTreeMap<String, String>,
    /// Whether it has a value that Flux has not set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_edited: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Live {
    pub id: ObjectId,
    /// Kubernetes deletes it once all of these are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owned_by: Vec<ObjectId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applied_by: Option<ObjectId>,
    /// By their keys in `PROTECTIONS`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub protections: BTreeMap<String, Setter>,
    /// Whether it has the label or the annotation that lets Flux replace it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forced: bool,
    /// Of an owner, or of what Flux has applied: the fields of its spec that only others have set, as JSON pointers.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub set_by_hand: BTreeSet<String>,
    /// Of an owner or a source: the other objects that its spec names.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub needs: BTreeSet<ObjectId>,
    /// Of a StatefulSet that a person or an autoscaler has scaled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u8>,
    /// Of a PVC that is bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volume: Option<String>,
}

/// The labels or annotations that keep Flux or Helm from deleting an object.
pub const PROTECTIONS: [(&str, &str); 4] = [
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
    ("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
    ("helm.sh/resource-policy", "keep"),
];

impl Snapshot {
    pub fn pack(&self) -> Result<Vec<u8>> {
        archive::gzip(&serde_json::to_vec(self)?)
    }

    /// Anyone may have written it.
    pub fn unpack(packed: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        ensure!(packed.len() as u64 <= MAX_PACKED_BYTES, "it is past the limit of {} MiB", MAX_PACKED_BYTES >> 20);
        ensure!(archive::is_gzip(packed), "it is not gzipped. Give the file as `fluxquake snapshot` wrote it");
        let json = archive::gunzip(packed, MAX_UNPACKED_BYTES).context("it is damaged or too large")?;
        let values = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        ensure!(values <= MAX_VALUES, "it has more than {MAX_VALUES} values");
        let refuse = |error| anyhow!("it is no snapshot: {}", about_json(&error));
        // First, since a newer format may differ in any other way too.
        let Header { format } = serde_json::from_slice(&json).map_err(refuse)?;
        Format::try_from(format).map_err(|why| anyhow!(why))?;

        let mut snapshot: Self = serde_json::from_slice(&json).map_err(refuse)?;
        ensure!(snapshot.objects.len() <= MAX_OBJECTS, "it has more than {MAX_OBJECTS} objects");
        ensure!(snapshot.crds.len() <= MAX_CRDS, "it has more than {MAX_CRDS} CRDs");
        snapshot.time().context("its `takenAt` is no time")?;
        snapshot.sort();
        Ok(snapshot)
    }

    /// The lookups below need this order.
    pub fn sort(&mut self) {
        self.objects.sort_by(|one, other| one.id.cmp(&other.id));
        self.volumes.sort_by(|one, other| one.name.cmp(&other.name));
    }

    pub fn time(&self) -> Option<SystemTime> {
        humantime::parse_rfc3339(&self.taken_at).ok()
    }

    /// Without the schemas and the contents of ConfigMaps, which only a lab needs.
    #[must_use]
    pub fn abridged(&self) -> Self {
        let abridge = |crd: &Crd| {
            let versions = crd.versions.iter().map(|CrdVersion { name, storage, .. }| CrdVersion {
                name: name.clone(),
                storage: *storage,
                schema: Value::Null,
            });
            Crd {
                versions: versions.collect(),
                group: crd.group.clone(),
                kind: crd.kind.clone(),
                plural: crd.plural.clone(),
                ..*crd
            }
        };
        Self {
            format: Format,
            taken_at: self.taken_at.clone(),
            context: self.context.clone(),
            kubernetes: self.kubernetes.clone(),
            unknown: self.unknown.clone(),
            controllers: self.controllers.clone(),
            crds: self.crds.iter().map(abridge).collect(),
            storage_classes: self.storage_classes.clone(),
            volumes: self.volumes.clone(),
            sources: self.sources.clone(),
            owners: self.owners.clone(),
            config_maps: Vec::new(),
            objects: self.objects.clone(),
        }
    }

    /// Whether an object of this kind that it lacks did not exist.
    pub fn knows(&self, kind: Kind) -> bool {
        !self.unknown.contains(&kind.id("", "").qualified_kind())
    }

    /// Whether it shows the volume of each PVC.
    pub fn knows_the_storage(&self) -> bool {
        self.knows(Kind::CLAIM) && self.knows(Kind::VOLUME)
    }

    pub fn object(&self, id: &ObjectId) -> Option<&Live> {
        self.objects.binary_search_by(|live| live.id.cmp(id)).ok().map(|position| &self.objects[position])
    }

    /// The object, what has applied it or else owns it, and so on upwards.
    pub fn lineage<'s>(&'s self, id: &'s ObjectId) -> impl Iterator<Item = &'s ObjectId> {
        let above = |id: &&ObjectId| {
            let live = self.object(id)?;
            live.applied_by.as_ref().or(live.owned_by.first()).filter(|above| above != id)
        };
        std::iter::successors(Some(id), above).take(MAX_NESTING)
    }

    pub fn owner(&self, id: &ObjectId) -> Option<&Owner> {
        self.owners.iter().find(|owner| owner.id == *id)
    }

    pub fn source(&self, id: &ObjectId) -> Option<&Source> {
        self.sources.iter().find(|source| source.id == *id)
    }

    /// That of the object's kind.
    pub fn crd(&self, id: &ObjectId) -> Option<&Crd> {
        self.crds.iter().find(|crd| crd.kind == id.kind && crd.group == id.group)
    }

    pub fn volume(&self, name: &str) -> Option<&Volume> {
        self.volumes
            .binary_search_by(|volume| volume.name.as_str().cmp(name))
            .ok()
            .map(|position| &self.volumes[position])
    }

    pub fn volume_of(&self, claim: &ObjectId) -> Option<&Volume> {
        self.volume(self.object(claim)?.volume.as_deref()?)
    }
}

impl Volume {
    pub fn is_retained(&self) -> bool {
        self.reclaim_policy == "Retain"
    }
}

impl Owner {
    pub fn path(&self) -> String {
        super::tree::join("", self.spec.get("path").and_then(Value::as_str).unwrap_or_default())
    }
}

/// The commit in a revision such as `main@sha1:0a1b`.
pub fn commit_in(revision: &str) -> Option<&str> {
    let (_, commit) = revision.rsplit_once("sha1:")?;
    (!commit.is_empty() && commit.chars().all(|digit| digit.is_ascii_hexdigit())).then_some(commit)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn a_file_of_format_1_opens_whole() {
        let packed = include_bytes!("../../tests/stored/format-1/snapshot.json.gz");
        let written: Value = serde_json::from_slice(&archive::gunzip(packed, 1 << 24).unwrap()).unwrap();
        assert_eq!(serde_json::json!(Snapshot::unpack(packed).unwrap()), written);
    }

    #[rstest]
    #[case(b"{}".to_vec(), "not gzipped")]
    #[case(Snapshot::default().pack().unwrap()[..30].to_vec(), "damaged")]
    #[case(Snapshot::default().pack().unwrap(), "takenAt")]
    #[case(archive::gzip(br#"{"format": 2, "crds": 7}"#).unwrap(), "reads format 1, not 2")]
    #[case(archive::gzip(&b"[0,".repeat(MAX_VALUES / 2 + 1)).unwrap(), "more than 20000000 values")]
    fn a_bad_file_is_refused_with_its_cause(#[case] packed: Vec<u8>, #[case] cause: &str) {
        assert!(format!("{:#}", Snapshot::unpack(&packed).unwrap_err()).contains(cause));
    }
}
